"""Weights in the FRACTAL_NZ format, which no plain array can describe."""

from typing import Any, NoReturn

from pyaclnn._arrays import IS_EXACT, Array, TensorLike, as_input
from pyaclnn._descriptors import DTYPE_CODES, RawTensor
from pyaclnn._library import lib


class NzWeight:
    """What `ops.trans_matmul_weight` returns. The matrix products take it for their right-hand factor.

    `blocks` has the elements as a device stores them, in an array of the matrix's shape.
    """

    __slots__ = ("_plain", "blocks")

    def __init__(self, plain: Array, blocks: Array) -> None:
        self._plain, self.blocks = plain, blocks

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            "a FRACTAL_NZ weight can only be a matrix product's right-hand factor; its bytes are in .blocks"
        )


def as_factor(name: str, value: TensorLike) -> Array | RawTensor:
    if type(value) is not NzWeight:
        return as_input(name, value)
    if IS_EXACT.get():
        return as_input(name, value._plain)
    blocks = value.blocks
    strides = tuple(stride // blocks.itemsize for stride in blocks.strides)
    return RawTensor(blocks.shape, DTYPE_CODES[blocks.dtype], strides, 0, lib.ACL_FORMAT_FRACTAL_NZ, blocks)
