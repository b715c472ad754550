"""Convolution and its gradients."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pyaclnn._arrays import Array, Ints, TensorLike, as_input, as_int, as_ints, output_for, result_of
from pyaclnn._call import run
from pyaclnn._library import lib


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
        bool(transposed),
        as_ints("output_padding", output_padding, axes),
        as_int("groups", groups, 32),
    )


def _format_of(x: Array) -> int:
    return int({3: lib.ACL_FORMAT_NCL, 4: lib.ACL_FORMAT_NCHW}.get(x.ndim, lib.ACL_FORMAT_NCDHW))


def _output_channels(w: Array, a: _Attributes) -> int:
    return 0 if w.ndim < 2 else int(w.shape[1] * a.groups if a.transposed else w.shape[0])


def _output_shape(x: Array, w: Array, a: _Attributes) -> list[int]:
    """Empty for arguments that the library is about to refuse."""
    axes = x.ndim - 2
    pairs = [a.padding[2 * i : 2 * i + 2] for i in range(axes)]
    totals = [2 * p for p in a.padding] if len(a.padding) == axes else [sum(pair) for pair in pairs]
    extra = a.output_padding if a.transposed else [0] * axes
    if axes < 1 or {w.ndim - 2, len(a.stride), len(a.dilation), len(extra)} != {axes} or min(a.stride) < 1:
        return [0] * x.ndim
    shape = [x.shape[0], _output_channels(w, a)]
    for size, kernel, stride, padding, dilation, more in zip(
        x.shape[2:], w.shape[2:], a.stride, totals, a.dilation, extra, strict=True
    ):
        span = dilation * (kernel - 1) + 1
        room = size + padding - span
        steps = room // stride if room >= 0 else -(-room // stride)  # as C divides
        shape.append((size - 1) * stride - padding + span + more if a.transposed else steps + 1)
    return shape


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
    float32, unless `out` says otherwise.
    """
    x, w = as_input("input", input), as_input("weight", weight)
    b = None if bias is None else as_input("bias", bias)
    a = _attributes(x, stride, padding, dilation, transposed, output_padding, groups)
    y = output_for(
        out, _output_shape(x, w, a), x.dtype if x.dtype == w.dtype else np.float32, input=x, weight=w, bias=b
    )
    mode = as_int("cube_math_type", cube_math_type, 8)
    run("aclnnConvolution", x, w, b, *a, y, mode, results=[y], format=_format_of(x))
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
    mask = tuple(map(bool, output_mask))
    channels = g.shape[1] if g.ndim > 1 else 0
    dx = np.empty(x.shape, x.dtype) if any(mask[:1]) else None
    dw = np.empty(w.shape, w.dtype) if any(mask[1:2]) else None
    db = np.empty(channels, g.dtype) if any(mask[2:3]) else None
    mode, wanted = as_int("cube_math_type", cube_math_type, 8), [d for d in (dx, dw, db) if d is not None]
    run(
        "aclnnConvolutionBackward",
        g,
        x,
        w,
        [channels],
        *a,
        mask,
        mode,
        dx,
        dw,
        db,
        results=wanted,
        format=_format_of(x),
    )
    return result_of(None, dx), result_of(None, dw), result_of(None, db)
