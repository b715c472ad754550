"""Convolution and its gradients."""

from collections.abc import Iterable
from typing import NamedTuple

from pyaclnn._arrays import Array, Ints, Result, TensorLike, as_bool, as_input, as_int, as_ints, output_for, result_of
from pyaclnn._call import run


class _Attributes(NamedTuple):
    """In the order of both prototypes."""

    stride: list[int]
    padding: list[int]
    dilation: list[int]
    transposed: bool
    output_padding: list[int]
    groups: int


def _attributes(
    x: Array, stride: Ints, padding: Ints, dilation: Ints, transposed: bool, output_padding: Ints, groups: int
) -> _Attributes:
    axes = max(x.ndim - 2, 0)
    return _Attributes(
        as_ints("stride", stride, axes),
        as_ints("padding", padding, axes),
        as_ints("dilation", dilation, axes),
        as_bool("transposed", transposed),
        as_ints("output_padding", output_padding, axes),
        as_int("groups", groups, 32),
    )


def convolution(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike = None,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    transposed: bool = False,
    output_padding: Ints = 0,
    groups: int = 1,
    *,
    cube_math_type: int = 0,
    out: TensorLike = None,
) -> TensorLike:
    """aclnnConvolution in one to three dimensions, with the arguments of `torch.convolution`.

    `padding` may also hold a before and an after for each axis, in 2-D and forward 1-D. `cube_math_type` 1 and 3
    compute float32 as HF32, and 2 computes in float16. The result has the dtype that input and weight share, or else
    float32, unless `out` says otherwise. On the default target, a transposed one has the input's.
    """
    x, w = as_input("input", input), as_input("weight", weight)
    b = None if bias is None else as_input("bias", bias)
    a = _attributes(x, stride, padding, dilation, transposed, output_padding, groups)
    y = output_for(out)
    run("aclnnConvolution", x, w, b, *a, y, as_int("cube_math_type", cube_math_type, 8))
    return result_of(out, y)


def convolution_backward(
    grad_output: TensorLike,
    input: TensorLike,
    weight: TensorLike,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    transposed: bool = False,
    output_padding: Ints = 0,
    groups: int = 1,
    *,
    output_mask: Iterable[bool] = (True, True, True),
    cube_math_type: int = 0,
) -> tuple[TensorLike, TensorLike, TensorLike]:
    """aclnnConvolutionBackward: the gradients of input, weight and bias, with None where `output_mask` is false."""
    g, x, w = as_input("grad_output", grad_output), as_input("input", input), as_input("weight", weight)
    a = _attributes(x, stride, padding, dilation, transposed, output_padding, groups)
    mask = tuple(as_bool("each value of output_mask", value) for value in output_mask)
    mode = as_int("cube_math_type", cube_math_type, 8)
    dx, dw, db = results = Result(), Result(), Result()
    run("aclnnConvolutionBackward", g, x, w, list(g.shape[1:2]), *a, mask, mode, *results)
    return result_of(None, dx), result_of(None, dw), result_of(None, db)
