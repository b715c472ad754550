"""What is timed. Each workload builds its tensors only when its turn comes."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import onnx
import onnxruntime
import torch
from torch import Tensor

import pyaclnn

aten = torch.ops.aten
Run = Callable[[], object]
HALF, BF16 = torch.float16, torch.bfloat16


@dataclass
class Race:
    ours: Run
    peers: dict[str, Run] = field(default_factory=dict)
    flops: int = 0
    moved: int = 0  # bytes that must be read or written


def _bytes(*tensors: Tensor) -> int:
    return sum(tensor.nbytes for tensor in tensors)


class Layer(NamedTuple):
    input: tuple[int, ...]
    weight: tuple[int, ...]
    stride: int = 1
    padding: int = 0
    dilation: int = 1
    groups: int = 1
    transposed: bool = False

    def attributes(self) -> tuple[Any, ...]:
        n = len(self.input) - 2
        return [self.stride] * n, [self.padding] * n, [self.dilation] * n, self.transposed, [0] * n, self.groups

    def tensors(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x, w = torch.randn(self.input), torch.randn(self.weight)
        bias = torch.randn(self.weight[1] * self.groups if self.transposed else self.weight[0])
        return x, w, bias, torch.convolution(x, w, bias, *self.attributes())

    def flops(self, x: Tensor, y: Tensor) -> int:
        return 2 * (x if self.transposed else y).numel() * math.prod(self.weight[1:])


LAYERS = {
    "stem 7x7/2": Layer((8, 3, 224, 224), (64, 3, 7, 7), 2, 3),
    "3x3 64@56": Layer((8, 64, 56, 56), (64, 64, 3, 3), 1, 1),
    "3x3 128@28, batch 1": Layer((1, 128, 28, 28), (128, 128, 3, 3), 1, 1),
    "3x3 256@14": Layer((8, 256, 14, 14), (256, 256, 3, 3), 1, 1),
    "3x3 512@7, batch 1": Layer((1, 512, 7, 7), (512, 512, 3, 3), 1, 1),
    "3x3/2 128@56": Layer((8, 128, 56, 56), (128, 128, 3, 3), 2, 1),
    "3x3 37>53@45x51": Layer((3, 37, 45, 51), (53, 37, 3, 3), 1, 1),
    "3x3 64>3@256": Layer((1, 64, 256, 256), (3, 64, 3, 3), 1, 1),
    "1x1 256>64@56": Layer((8, 256, 56, 56), (64, 256, 1, 1)),
    "1x1/2 256>512@56": Layer((8, 256, 56, 56), (512, 256, 1, 1), 2),
    "1x1 2048>512@7, batch 1": Layer((1, 2048, 7, 7), (512, 2048, 1, 1)),
    "depthwise 3x3 144@56": Layer((8, 144, 56, 56), (144, 1, 3, 3), 1, 1, groups=144),
    "depthwise 3x3/2 96@112": Layer((4, 96, 112, 112), (96, 1, 3, 3), 2, 1, groups=96),
    "depthwise 7x7 192@28": Layer((8, 192, 28, 28), (192, 1, 7, 7), 1, 3, groups=192),
    "32 groups 256@28": Layer((8, 256, 28, 28), (256, 8, 3, 3), 1, 1, groups=32),
    "dilated 6 256@48": Layer((1, 256, 48, 48), (256, 256, 3, 3), 1, 6, 6),
    "dilated 12 256@33": Layer((2, 256, 33, 33), (256, 256, 3, 3), 1, 12, 12),
    "patches 16x16/16": Layer((8, 3, 224, 224), (768, 3, 16, 16), 16),
    "1-D 384@3000/2": Layer((1, 384, 3000), (384, 384, 3), 2, 1),
    "1-D dilated 512": Layer((1, 64, 16000), (64, 64, 3), 1, 512, 512),
    "3-D 32@16x56x56": Layer((1, 32, 16, 56, 56), (32, 32, 3, 3, 3), 1, 1),
    "transposed 4x4/2": Layer((8, 256, 16, 16), (256, 128, 4, 4), 2, 1, transposed=True),
    "transposed 1-D 16/8": Layer((1, 256, 800), (256, 128, 16), 8, 4, transposed=True),
    "transposed 3-D 2/2": Layer((1, 64, 16, 32, 32), (64, 32, 2, 2, 2), 2, transposed=True),
}


def _onnx_convolution(layer: Layer, x: Tensor, w: Tensor, bias: Tensor, y: Tensor) -> Run:
    """The weights are constants, so ONNX Runtime packs them beforehand."""
    helper, (stride, padding, dilation, *_) = onnx.helper, layer.attributes()
    kind = "ConvTranspose" if layer.transposed else "Conv"
    node = helper.make_node(
        kind, ["x", "w", "b"], ["y"], strides=stride, pads=padding * 2, dilations=dilation, group=layer.groups
    )
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, t.shape)] for name, t in (("x", x), ("y", y))]
    constants = [onnx.numpy_helper.from_array(t.numpy(), name) for name, t in (("w", w), ("b", bias))]
    graph = helper.make_graph([node], "layer", ends[0], ends[1], constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = pyaclnn.get_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return partial(onnxruntime.InferenceSession(model.SerializeToString(), options).run, None, {"x": x.numpy()})


def convolution(layer: Layer) -> Race:
    x, w, bias, y = layer.tensors()
    peers: dict[str, Run] = {"PyTorch": partial(torch.convolution, x, w, bias, *layer.attributes())}
    if "ONEDNN_MAX_CPU_ISA" not in os.environ:  # ONNX Runtime cannot be held to an instruction set
        peers["ONNX Runtime"] = _onnx_convolution(layer, x, w, bias, y)
    ours = partial(pyaclnn.convolution, x.numpy(), w.numpy(), bias.numpy(), *layer.attributes(), out=y.numpy())
    return Race(ours, peers, layer.flops(x, y))


def convolution_backward(layer: Layer) -> Race:
    x, w, bias, g = layer.tensors()
    peer = partial(aten.convolution_backward, g, x, w, bias.shape, *layer.attributes(), [True] * 3)
    return Race(
        partial(pyaclnn.convolution_backward, g, x, w, *layer.attributes()), {"PyTorch": peer}, 2 * layer.flops(x, g)
    )


def glu(shape: tuple[int, ...], dim: int, dtype: torch.dtype = torch.float32, backward: bool = True) -> Race:
    x = torch.randn(shape, dtype=dtype)
    y, dx = aten.glu(x, dim), x.clone()
    if not backward:
        return Race(
            partial(pyaclnn.glu, x, dim, out=y), {"PyTorch": partial(aten.glu.out, x, dim, out=y)}, 0, _bytes(x, y)
        )
    peer = partial(aten.glu_backward.grad_input, y, x, dim, grad_input=dx)
    return Race(partial(pyaclnn.glu_backward, y, x, dim, out=dx), {"PyTorch": peer}, 0, _bytes(x, y, dx))


def norm(kind: str, rows: int, width: int, dtype: torch.dtype = torch.float32) -> Race:
    x, other = (torch.randn(rows, width, dtype=dtype) for _ in range(2))
    gamma = torch.randn(width, dtype=dtype)
    leaves = [t.clone().requires_grad_() for t in (x, gamma)]
    y, rstd = torch.rms_norm(leaves[0], [width], leaves[1], 1e-6), pyaclnn.rms_norm(x, gamma)[1]
    normalize = partial(torch.rms_norm, normalized_shape=[width], weight=gamma, eps=1e-6)
    choices: dict[str, tuple[Run, Run, int]] = {
        "in place": (partial(pyaclnn.inplace_add_rms_norm, x, other, gamma), lambda: normalize(other.add_(x)), 4),
        "add": (partial(pyaclnn.add_rms_norm, x, other, gamma), lambda: normalize(x + other), 4),
        "plain": (partial(pyaclnn.rms_norm, x, gamma), partial(normalize, x), 2),
        "grad": (
            partial(pyaclnn.rms_norm_grad, other, x, rstd, gamma),
            partial(torch.autograd.grad, y, leaves, other, retain_graph=True),
            3,
        ),
    }
    ours, peer, passes = choices[kind]
    return Race(ours, {"PyTorch": peer}, 0, passes * x.nbytes)


def unpool(backward: bool) -> Race:
    volume = torch.randn(4, 32, 32, 64, 64)
    values, indices = aten.max_pool3d_with_indices(volume, [2] * 3)
    size, moved = volume.shape[2:], _bytes(volume, values, indices)
    if backward:
        peer: Run = partial(torch.gather, volume.flatten(2), 2, indices.flatten(2), out=values.flatten(2))
        return Race(partial(pyaclnn.max_unpool3d_backward, volume, indices, out=values), {"PyTorch": peer}, 0, moved)
    peer = partial(aten.max_unpool3d.out, values, indices, size, [2] * 3, [0] * 3, out=volume)
    return Race(partial(pyaclnn.max_unpool3d, values, indices, size, out=volume), {"PyTorch": peer}, 0, moved)


def resize(
    function: Callable[..., object],
    shape: tuple[int, ...],
    size: tuple[int, int],
    align: bool = False,
    nhwc: bool = False,
    dtype: torch.dtype = torch.float32,
) -> Race:
    layout = torch.channels_last if nhwc else torch.contiguous_format
    x, y = (torch.randn(s, dtype=dtype).contiguous(memory_format=layout) for s in (shape, (*shape[:2], *size)))
    if function is pyaclnn.upsample_bilinear2d:
        peer: Run = partial(aten.upsample_bilinear2d.out, x, size, align, out=y)
        return Race(partial(function, x, size, align, out=y), {"PyTorch": peer}, 0, _bytes(x, y))
    peer = partial(aten.upsample_bilinear2d_backward.grad_input, y, size, shape, align, grad_input=x)
    return Race(partial(function, y, shape, align, out=x), {"PyTorch": peer}, 0, _bytes(x, y))


_backward = partial(resize, pyaclnn.upsample_bilinear2d_backward)
_IMAGES = (8, 64, 64, 64)

SUITES: dict[str, dict[str, Callable[[], Race]]] = {
    "convolution": {name: partial(convolution, layer) for name, layer in LAYERS.items()},
    "streaming": {
        "GluBackward": partial(glu, (2048, 8192), -1),
        "GluBackward, dim 0": partial(glu, (4096, 4096), 0),
        "GluBackward BF16, dim 1": partial(glu, (32, 1024, 512), 1, BF16),
        "InplaceAddRmsNorm": partial(norm, "in place", 4096, 4096),
        "InplaceAddRmsNorm FLOAT16": partial(norm, "in place", 4096, 4096, HALF),
        "InplaceAddRmsNorm BF16, rows of 128": partial(norm, "in place", 131072, 128, BF16),
        "bilinear backward x2": partial(_backward, _IMAGES, (128, 128)),
        "bilinear backward x2, NHWC FLOAT16": partial(_backward, _IMAGES, (128, 128), nhwc=True, dtype=HALF),
        "bilinear backward 65>513, corners": partial(_backward, (4, 21, 65, 65), (513, 513), align=True),
        "bilinear backward 60x45>97x133": partial(_backward, (8, 32, 60, 45), (97, 133)),
        "MaxUnpool3dBackward": partial(unpool, backward=True),
    },
    "convolution-backward": {name: partial(convolution_backward, layer) for name, layer in LAYERS.items()},
    "companions": {
        "Glu": partial(glu, (2048, 8192), -1, backward=False),
        "RmsNorm": partial(norm, "plain", 4096, 4096),
        "AddRmsNorm": partial(norm, "add", 4096, 4096),
        "RmsNormGrad": partial(norm, "grad", 4096, 4096),
        "MaxUnpool3d": partial(unpool, backward=False),
        "UpsampleBilinear2d x2": partial(resize, pyaclnn.upsample_bilinear2d, _IMAGES, (128, 128)),
        "UpsampleBilinear2d x2, NHWC": partial(resize, pyaclnn.upsample_bilinear2d, _IMAGES, (128, 128), nhwc=True),
        "UpsampleBilinear2dBackward x2": partial(resize, pyaclnn.upsample_bilinear2d_backward_v1, _IMAGES, (128, 128)),
    },
}
