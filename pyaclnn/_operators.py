"""The core and companion operators beside convolution, with the arguments that PyTorch users expect."""

from typing import cast

import numpy as np

from pyaclnn._arrays import (
    Array,
    Ints,
    Result,
    TensorLike,
    as_bool,
    as_float,
    as_input,
    as_int,
    as_ints,
    as_output,
    output_for,
    result_of,
)
from pyaclnn._call import run
from pyaclnn._library import lib

_UNPOOL_STRIDE_AND_PADDING = [1, 1, 1], [0, 0, 0]  # neither affects the result


def glu(input: TensorLike, dim: int = -1, *, out: TensorLike = None) -> TensorLike:
    """aclnnGlu: a * sigmoid(b), for the halves a and b of `input` along `dim`."""
    x, axis = as_input("input", input), as_int("dim", dim)
    y = output_for(out)
    run("aclnnGlu", x, axis, y)
    return result_of(out, y)


def glu_backward(grad_out: TensorLike, input: TensorLike, dim: int = -1, *, out: TensorLike = None) -> TensorLike:
    """aclnnGluBackward: the gradient of `glu` with respect to `input`. `out` may be `input` itself."""
    g, x = as_input("grad_out", grad_out), as_input("input", input)
    dx = output_for(out)
    run("aclnnGluBackward", g, x, as_int("dim", dim), dx)
    return result_of(out, dx)


def max_unpool3d(input: TensorLike, indices: TensorLike, output_size: Ints, *, out: TensorLike = None) -> TensorLike:
    """aclnnMaxUnpool3d: puts each value at its index in a zeroed (D, H, W) volume. The last repeat wins."""
    x, where, size = as_input("input", input), as_input("indices", indices), as_ints("output_size", output_size, 3)
    y = output_for(out)
    run("aclnnMaxUnpool3d", x, where, size, *_UNPOOL_STRIDE_AND_PADDING, y)
    return result_of(out, y)


def max_unpool3d_backward(grad_output: TensorLike, indices: TensorLike, *, out: TensorLike = None) -> TensorLike:
    """aclnnMaxUnpool3dBackward: the element of `grad_output` at each index into its flattened last three axes."""
    g, where = as_input("grad_output", grad_output), as_input("indices", indices)
    # The operator's `self` only lends its shape to the result, so one array stands for both.
    dx = np.empty(where.shape, g.dtype) if out is None else as_output("out", out)
    run("aclnnMaxUnpool3dBackward", g, dx, where, list(g.shape[-3:]), *_UNPOOL_STRIDE_AND_PADDING, dx)
    return result_of(out, dx)


def _fused_rstd() -> Result:
    """One product leaves the fused operators' rstd unwritten, which must not look like a result."""
    return Result(unwritten=np.nan)


def _array_of(result: Result) -> Array:
    return cast(Array, result.array)


def inplace_add_rms_norm(x1: TensorLike, x2: TensorLike, gamma: TensorLike, epsilon: float = 1e-6) -> Array:
    """aclnnInplaceAddRmsNorm: `x2` becomes x1 + x2, and `x1` that sum's RMS normalisation. Returns 1 / RMS."""
    scale = as_input("gamma", gamma)
    first = as_output("x1", x1)
    second = as_output("x2", x2)
    rstd = _fused_rstd()
    run("aclnnInplaceAddRmsNorm", first, second, scale, as_float("epsilon", epsilon), rstd)
    return _array_of(rstd)


def add_rms_norm(
    x1: TensorLike, x2: TensorLike, gamma: TensorLike, epsilon: float = 1e-6
) -> tuple[Array, Array, Array]:
    """aclnnAddRmsNorm: the RMS normalisation of x1 + x2, its 1 / RMS, and the sum."""
    first, second, scale = as_input("x1", x1), as_input("x2", x2), as_input("gamma", gamma)
    y, rstd, total = results = Result(), _fused_rstd(), Result()
    run("aclnnAddRmsNorm", first, second, scale, as_float("epsilon", epsilon), *results)
    return _array_of(y), _array_of(rstd), _array_of(total)


def rms_norm(x: TensorLike, gamma: TensorLike, epsilon: float = 1e-6) -> tuple[Array, Array]:
    """aclnnRmsNorm: `x` normalised over the trailing axes that `gamma` covers, and its 1 / RMS."""
    data, scale = as_input("x", x), as_input("gamma", gamma)
    y, rstd = results = Result(), Result()
    run("aclnnRmsNorm", data, scale, as_float("epsilon", epsilon), *results)
    return _array_of(y), _array_of(rstd)


def rms_norm_grad(dy: TensorLike, x: TensorLike, rstd: TensorLike, gamma: TensorLike) -> tuple[Array, Array]:
    """aclnnRmsNormGrad: the gradients of `x` and, always in float32, of `gamma`."""
    grad, data, scale = as_input("dy", dy), as_input("x", x), as_input("gamma", gamma)
    dx, dgamma = results = Result(), Result()
    run("aclnnRmsNormGrad", grad, data, as_input("rstd", rstd), scale, *results)
    return _array_of(dx), _array_of(dgamma)


def _image_format(format: str) -> tuple[int, slice]:
    """The format's code, and where it keeps H and W."""
    if format not in ("NCHW", "NHWC"):
        raise ValueError(f'format must be "NCHW" or "NHWC", not {format!r}')
    return getattr(lib, f"ACL_FORMAT_{format}"), slice(format.index("H"), format.index("W") + 1)


def _resize_attributes(
    align_corners: bool, scales_h: float | None, scales_w: float | None
) -> tuple[bool, float, float]:
    return (
        as_bool("align_corners", align_corners),
        0.0 if scales_h is None else as_float("scales_h", scales_h),
        0.0 if scales_w is None else as_float("scales_w", scales_w),
    )


def upsample_bilinear2d(
    input: TensorLike,
    output_size: Ints,
    align_corners: bool = False,
    scales_h: float | None = None,
    scales_w: float | None = None,
    *,
    format: str = "NCHW",
    out: TensorLike = None,
) -> TensorLike:
    """aclnnUpsampleBilinear2d: `input` resized to `output_size`, which is (H, W)."""
    x, size, (layout, _) = as_input("input", input), as_ints("output_size", output_size, 2), _image_format(format)
    y, attributes = output_for(out), _resize_attributes(align_corners, scales_h, scales_w)
    run("aclnnUpsampleBilinear2d", x, size, *attributes, y, format=layout)
    if x.size == 0 and not isinstance(y, Result):
        y[...] = 0  # with nothing to resize, the operator leaves `out` as it was
    return result_of(out, y)


def _resize_backward(
    name: str,
    grad_out: TensorLike,
    input_size: Ints,
    attributes: tuple[bool, float, float],
    format: str,
    out: TensorLike,
) -> TensorLike:
    g, size, (layout, image) = (
        as_input("grad_out", grad_out),
        as_ints("input_size", input_size, 1),
        _image_format(format),
    )
    dx = output_for(out)
    run(name, g, list(g.shape[image]), size, *attributes, dx, format=layout)
    return result_of(out, dx)


def upsample_bilinear2d_backward(
    grad_out: TensorLike,
    input_size: Ints,
    align_corners: bool = False,
    scales_h: float | None = None,
    scales_w: float | None = None,
    *,
    format: str = "NCHW",
    out: TensorLike = None,
) -> TensorLike:
    """aclnnUpsampleBilinear2dBackwardV2: the gradient of `upsample_bilinear2d`. `input_size` is the result's shape.

    In pyaclnn.ops, which keeps the C names, this is `upsample_bilinear2d_backward_v2`.
    """
    attributes = _resize_attributes(align_corners, scales_h, scales_w)
    return _resize_backward("aclnnUpsampleBilinear2dBackwardV2", grad_out, input_size, attributes, format, out)


def upsample_bilinear2d_backward_v1(
    grad_out: TensorLike,
    input_size: Ints,
    align_corners: bool = False,
    scales_h: float | None = None,
    scales_w: float | None = None,
    *,
    format: str = "NCHW",
    out: TensorLike = None,
) -> TensorLike:
    """aclnnUpsampleBilinear2dBackward, the older form, in which most products ignore the scales.

    In pyaclnn.ops, which keeps the C names, this is `upsample_bilinear2d_backward`.
    """
    attributes = _resize_attributes(align_corners, scales_h, scales_w)
    return _resize_backward("aclnnUpsampleBilinear2dBackward", grad_out, input_size, attributes, format, out)
