"""PyTorch's operators as calls of the library. Each handler takes its ATen operator's arguments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

import pyaclnn
from pyaclnn.torch import _layouts
from pyaclnn.torch._bridge import to_tensor

aten = torch.ops.aten


def _per_axis(input: Tensor, values: Sequence[int]) -> list[int]:
    """ATen lets one value stand for all spatial axes."""
    return list(values) * (input.dim() - 2) if len(values) == 1 else list(values)


def _attributes(input: Tensor, *attributes: Any) -> list[Any]:
    return [_per_axis(input, value) if isinstance(value, Sequence) else value for value in attributes]


def convolution(input: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any, cube_math_type: int) -> Tensor:
    """Traced models call aten._convolution, which adds some switches for cuDNN after the six attributes."""
    attributes = _attributes(input, *rest[:6])
    output = pyaclnn.convolution(input, weight, bias, *attributes, cube_math_type=cube_math_type)
    return to_tensor(output, _layouts.of_convolution(input, weight, *attributes))


def convolution_backward(
    grad: Tensor, input: Tensor, weight: Tensor, _bias_sizes: object, *rest: Any, cube_math_type: int
) -> tuple[Tensor | None, ...]:
    *attributes, mask = _attributes(input, *rest)
    gradients = pyaclnn.convolution_backward(
        grad, input, weight, *attributes, output_mask=mask, cube_math_type=cube_math_type
    )
    order = _layouts.of_convolution(input, weight, *attributes)
    return tuple(None if d is None else to_tensor(d, order if d.ndim > 1 else None) for d in gradients)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    return to_tensor(pyaclnn.glu(input, dim), _layouts.of_elementwise(input))


def glu_backward(grad: Tensor, input: Tensor, dim: int) -> Tensor:
    return to_tensor(pyaclnn.glu_backward(grad, input, dim))


def _nhwc(tensor: Tensor) -> Tensor:
    return tensor.permute(0, 2, 3, 1)


def _new_like(model: Tensor, shape: Sequence[int]) -> Tensor:
    return torch.empty_permuted(shape, _layouts.of_image(model), dtype=model.dtype, device="cpu")


def upsample(input: Tensor, size: Sequence[int], *attributes: Any) -> Tensor:
    out = _new_like(input, [*input.shape[:2], *size])
    if input.dtype == torch.float64:  # aclnn has this dtype for NHWC alone, and any strides will do
        pyaclnn.upsample_bilinear2d(_nhwc(input), size, *attributes, format="NHWC", out=_nhwc(out))
    else:
        pyaclnn.upsample_bilinear2d(input, size, *attributes, out=out)
    return out


def upsample_backward(grad: Tensor, _size: Sequence[int], input_size: Sequence[int], *attributes: Any) -> Tensor:
    out = _new_like(grad, input_size)
    pyaclnn.upsample_bilinear2d_backward(grad, input_size, *attributes, out=out)
    return out


def max_unpool3d(input: Tensor, indices: Tensor, size: Sequence[int], *_stride_and_padding: object) -> Tensor:
    return to_tensor(pyaclnn.max_unpool3d(input, indices, size))


def max_unpool3d_backward(grad: Tensor, _dim: int, indices: Tensor, sparse_grad: bool = False) -> Tensor:
    """Autograd shows this one as a gather over the flattened volumes."""
    return to_tensor(pyaclnn.max_unpool3d_backward(grad[..., None, None, :], indices[..., None, None, :])[..., 0, 0, :])


def _in_unpool_backward() -> bool:
    node = torch._C._current_autograd_node()  # type: ignore[attr-defined,unused-ignore]
    return node is not None and node.name().startswith("MaxUnpool3DBackward")


class Handler(NamedTuple):
    name: str
    run: Callable[..., Any]
    uses_cube: bool = False
    applies: Callable[[], bool] = lambda: True


HANDLERS: dict[Any, Handler] = {
    aten.convolution.default: Handler("aclnnConvolution", convolution, uses_cube=True),
    aten._convolution.default: Handler("aclnnConvolution", convolution, uses_cube=True),
    aten.convolution_backward.default: Handler("aclnnConvolutionBackward", convolution_backward, uses_cube=True),
    aten.glu.default: Handler("aclnnGlu", glu),
    aten.glu_backward.default: Handler("aclnnGluBackward", glu_backward),
    aten.upsample_bilinear2d.default: Handler("aclnnUpsampleBilinear2d", upsample),
    aten.upsample_bilinear2d_backward.default: Handler("aclnnUpsampleBilinear2dBackwardV2", upsample_backward),
    aten.max_unpool3d.default: Handler("aclnnMaxUnpool3d", max_unpool3d),
    aten.gather.default: Handler("aclnnMaxUnpool3dBackward", max_unpool3d_backward, applies=_in_unpool_backward),
}

# Under inference_mode these arrive whole, rather than as the operators above.
COMPOSITES = {
    *(aten.conv1d, aten.conv2d, aten.conv3d, aten._convolution, aten._convolution_mode),
    *(aten.conv_transpose1d, aten.conv_transpose2d, aten.conv_transpose3d, aten.upsample_bilinear2d),
}

# The operators above, whose `out=` forms are emulated through them.
WITH_OUT_FORMS = {operator.overloadpacket for operator in HANDLERS} - {aten.gather}

# These show that a model keeps its tensors in oneDNN's own layout, whose convolutions pass no dispatcher.
ONEDNN = {aten.to_mkldnn, aten.mkldnn_convolution}
