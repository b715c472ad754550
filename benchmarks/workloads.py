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
from timing import Run
from torch import Tensor

import pyaclnn

aten = torch.ops.aten
HALF, BF16 = torch.float16, torch.bfloat16


@dataclass
class Race:
    ours: Run
    peers: dict[str, Run] = field(default_factory=dict)
    flops: int = 0
    moved: int = 0  # bytes that must be read or written
    is_dense: bool = False


def _bytes(*tensors: Tensor) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def _eager_and_compiled(eager: Run, function: Callable[..., object], *arguments: object) -> dict[str, Run]:
    torch.compiler.reset()
    fused = partial(torch.compile(function), *arguments)
    fused()
    return {"PyTorch": eager, "torch.compile": fused}


def _channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last)


class Layer(NamedTuple):
    input: tuple[int, ...]
    weight: tuple[int, ...]
    stride: int = 1
    padding: int = 0
    dilation: int = 1
    groups: int = 1
    transposed: bool = False
    dtype: torch.dtype = torch.float32
    channels_last: bool = False

    def is_dense(self) -> bool:
        """Whether it is a plain FLOAT layer with enough arithmetic for every contender to near the FMA peak."""
        is_plain = self.groups == 1 and not self.transposed and not self.channels_last and self.dtype == torch.float32
        return is_plain and self.weight[0] >= 32 and math.prod(self.input[2:]) > 1

    def attributes(self) -> tuple[Any, ...]:
        n = len(self.input) - 2
        return [self.stride] * n, [self.padding] * n, [self.dilation] * n, self.transposed, [0] * n, self.groups

    def tensors(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x, w = torch.randn(self.input, dtype=self.dtype), torch.randn(self.weight, dtype=self.dtype)
        if self.channels_last:
            x, w = _channels_last(x), _channels_last(w)
        bias = torch.randn(self.weight[1] * self.groups if self.transposed else self.weight[0], dtype=self.dtype)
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
    "1x1 2048>1000@1, batch 1": Layer((1, 2048, 1, 1), (1000, 2048, 1, 1)),
    "3x3 64@56 FLOAT16": Layer((2, 64, 56, 56), (64, 64, 3, 3), 1, 1, dtype=HALF),
    "3x3 128@28 BF16": Layer((4, 128, 28, 28), (128, 128, 3, 3), 1, 1, dtype=BF16),
    "3x3 128@28, channels-last": Layer((4, 128, 28, 28), (128, 128, 3, 3), 1, 1, channels_last=True),
    "depthwise 3x3 144@56": Layer((8, 144, 56, 56), (144, 1, 3, 3), 1, 1, groups=144),
    "depthwise 3x3/2 96@112": Layer((4, 96, 112, 112), (96, 1, 3, 3), 2, 1, groups=96),
    "depthwise 3x3/2 96@112, channels-last": Layer(
        (4, 96, 112, 112), (96, 1, 3, 3), 2, 1, groups=96, channels_last=True
    ),
    "depthwise 3x3 144@56, channels-last": Layer(
        (8, 144, 56, 56), (144, 1, 3, 3), 1, 1, groups=144, channels_last=True
    ),
    "depthwise 3x3 576@14": Layer((8, 576, 14, 14), (576, 1, 3, 3), 1, 1, groups=576),
    "depthwise 7x7 192@28": Layer((8, 192, 28, 28), (192, 1, 7, 7), 1, 3, groups=192),
    "32 groups 256@28": Layer((8, 256, 28, 28), (256, 8, 3, 3), 1, 1, groups=32),
    "dilated 6 256@48": Layer((1, 256, 48, 48), (256, 256, 3, 3), 1, 6, 6),
    "dilated 12 256@33": Layer((2, 256, 33, 33), (256, 256, 3, 3), 1, 12, 12),
    "patches 16x16/16": Layer((8, 3, 224, 224), (768, 3, 16, 16), 16),
    "1-D 384@3000/2": Layer((1, 384, 3000), (384, 384, 3), 2, 1),
    "1-D dilated 512": Layer((1, 64, 16000), (64, 64, 3), 1, 512, 512),
    "3-D 32@16x56x56": Layer((1, 32, 16, 56, 56), (32, 32, 3, 3, 3), 1, 1),
    "transposed 4x4/2": Layer((8, 256, 16, 16), (256, 128, 4, 4), 2, 1, transposed=True),
    "transposed 4x4 100>512@1": Layer((1, 100, 1, 1), (100, 512, 4, 4), transposed=True),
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


def _aten_peers(function: Callable[..., Any], tensors: tuple[Tensor, ...], *rest: object) -> dict[str, Run]:
    """On most CPUs, PyTorch's fastest way to a 16-bit convolution is through FLOAT."""

    def through_float() -> object:
        results = function(*(tensor.float() for tensor in tensors), *rest)
        return [result.to(tensors[0].dtype) for result in (results if isinstance(results, tuple) else [results])]

    native: dict[str, Run] = {"PyTorch": partial(function, *tensors, *rest)}
    return native if tensors[0].dtype == torch.float32 else {**native, "PyTorch through FLOAT": through_float}


def convolution(layer: Layer) -> Race:
    x, w, bias, y = layer.tensors()
    peers = _aten_peers(torch.convolution, (x, w, bias), *layer.attributes())
    # ONNX Runtime has neither these dtypes and layouts, nor a way to hold it to an instruction set.
    if layer.dtype == torch.float32 and not layer.channels_last and os.environ.get("ONEDNN_MAX_CPU_ISA") != "AVX2":
        peers["ONNX Runtime"] = _onnx_convolution(layer, x, w, bias, y)
    ours = partial(pyaclnn.convolution, x, w, bias, *layer.attributes(), out=y)
    return Race(ours, peers, layer.flops(x, y), is_dense=layer.is_dense())


def convolution_backward(layer: Layer) -> Race:
    x, w, bias, g = layer.tensors()
    peers = _aten_peers(aten.convolution_backward, (g, x, w), bias.shape, *layer.attributes(), [True] * 3)
    ours = partial(pyaclnn.convolution_backward, g, x, w, *layer.attributes())
    return Race(ours, peers, 2 * layer.flops(x, g), is_dense=layer.is_dense())


def glu(shape: tuple[int, ...], dim: int, dtype: torch.dtype = torch.float32, backward: bool = True) -> Race:
    x = torch.randn(shape, dtype=dtype)
    y, dx = aten.glu(x, dim), x.clone()
    if not backward:
        peers = _eager_and_compiled(partial(aten.glu.out, x, dim, out=y), aten.glu, x, dim)
        return Race(partial(pyaclnn.glu, x, dim, out=y), peers, moved=_bytes(x, y))
    eager = partial(aten.glu_backward.grad_input, y, x, dim, grad_input=dx)
    peers = _eager_and_compiled(eager, aten.glu_backward, y, x, dim)
    return Race(partial(pyaclnn.glu_backward, y, x, dim, out=dx), peers, moved=_bytes(x, y, dx))


def glu_across(shape: tuple[int, ...]) -> Race:
    """The input is transposed or channels-last, and the result row-major."""
    x = torch.randn(shape).t() if len(shape) == 2 else _channels_last(torch.randn(shape))

    def row_major_glu(x: Tensor) -> Tensor:
        return torch.nn.functional.glu(x, 1).contiguous()

    peers = _eager_and_compiled(partial(row_major_glu, x), row_major_glu, x)
    return Race(partial(pyaclnn.glu, x, 1), peers, moved=x.nbytes * 3 // 2)


def _rms_norm(x: Tensor, gamma: Tensor) -> Tensor:
    return torch.rms_norm(x, gamma.shape, gamma, 1e-6)


def _add_rms_norm(x: Tensor, other: Tensor, gamma: Tensor) -> tuple[Tensor, Tensor]:
    total = x + other
    return _rms_norm(total, gamma), total


def _inplace_add_rms_norm(x: Tensor, other: Tensor, gamma: Tensor) -> Tensor:
    return _rms_norm(other.add_(x), gamma)


def _rms_norm_grad(dy: Tensor, x: Tensor, rstd: Tensor, gamma: Tensor) -> tuple[Tensor, Tensor]:
    normalized, scaled = x * rstd, dy * gamma
    return (scaled - normalized * (scaled * normalized).mean(-1, keepdim=True)) * rstd, (dy * normalized).sum(0)


def norm(kind: str, rows: int, width: int, dtype: torch.dtype = torch.float32) -> Race:
    x, other = (torch.randn(rows, width, dtype=dtype) for _ in range(2))
    gamma = torch.randn(width, dtype=dtype)
    rstd = torch.from_numpy(pyaclnn.rms_norm(x, gamma)[1])
    choices: dict[str, tuple[Callable[..., object], Callable[..., object], tuple[Tensor, ...], int]] = {
        "in place": (pyaclnn.inplace_add_rms_norm, _inplace_add_rms_norm, (x, other, gamma), 4),
        "add": (pyaclnn.add_rms_norm, _add_rms_norm, (x, other, gamma), 4),
        "plain": (pyaclnn.rms_norm, _rms_norm, (x, gamma), 2),
        "grad": (pyaclnn.rms_norm_grad, _rms_norm_grad, (other, x, rstd, gamma), 3),
    }
    ours, theirs, tensors, passes = choices[kind]
    peers = _eager_and_compiled(partial(theirs, *tensors), theirs, *tensors)
    return Race(partial(ours, *tensors), peers, moved=passes * x.nbytes)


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
_IMAGES = (24, 64, 64, 64)

SUITES: dict[str, dict[str, Callable[[], Race]]] = {
    "convolution": {name: partial(convolution, layer) for name, layer in LAYERS.items()},
    "streaming": {
        "GluBackward": partial(glu, (2048, 8192), -1),
        "GluBackward BF16, dim 1": partial(glu, (32, 1024, 512), 1, BF16),
        "InplaceAddRmsNorm": partial(norm, "in place", 4096, 4096),
        "InplaceAddRmsNorm FLOAT16": partial(norm, "in place", 4096, 4096, HALF),
        "InplaceAddRmsNorm BF16, rows of 128": partial(norm, "in place", 131072, 128, BF16),
        "bilinear backward x2": partial(_backward, _IMAGES, (128, 128)),
        "bilinear backward x2, NHWC FLOAT16": partial(_backward, (48, 64, 64, 64), (128, 128), nhwc=True, dtype=HALF),
        "bilinear backward 65>513, corners": partial(_backward, (4, 21, 65, 65), (513, 513), align=True),
        "bilinear backward 60x45>97x133": partial(_backward, (48, 32, 60, 45), (97, 133)),
        "MaxUnpool3dBackward": partial(unpool, backward=True),
    },
    "convolution-backward": {name: partial(convolution_backward, layer) for name, layer in LAYERS.items()},
    "companions": {
        "Glu": partial(glu, (2048, 8192), -1, backward=False),
        "Glu, transposed": partial(glu_across, (2048, 2048)),
        "Glu, channels-last": partial(glu_across, (8, 128, 56, 56)),
        "RmsNorm": partial(norm, "plain", 4096, 4096),
        "AddRmsNorm": partial(norm, "add", 4096, 4096),
        "RmsNormGrad": partial(norm, "grad", 4096, 4096),
        "MaxUnpool3d": partial(unpool, backward=False),
        "UpsampleBilinear2d x2": partial(resize, pyaclnn.upsample_bilinear2d, _IMAGES, (128, 128)),
        "UpsampleBilinear2d x2, NHWC": partial(resize, pyaclnn.upsample_bilinear2d, _IMAGES, (128, 128), nhwc=True),
        "UpsampleBilinear2d x2, NHWC of width 1": partial(
            resize, pyaclnn.upsample_bilinear2d, (4, 64, 2000, 1), (4000, 1), nhwc=True
        ),
    },
}
