"""The inputs that cannot take just any value. The operator has accepted the call before any of this is asked."""

from typing import Any, NamedTuple

import numpy as np

from pyaclnn._arrays import Array
from pyaclnn._cases.model import Case, Slot, Tensor
from pyaclnn._library import lib


class Indices(NamedTuple):
    """They are below `bound`. Where a device may keep either of two that are equal, they are distinct along an axis."""

    bound: int
    distinct_along: int | None = None


_POSITIVE = {"rstd", "runningVar", "saveInvstd", "totalWeight", "softmaxSumOptional"}
_PREFIX_MODE, _PATTERN_SIDE = 5, 2048


def range_of(case: Case, slot: Slot) -> tuple[float, float] | None:
    op, name = case.operator.name, slot.parameter.c_name
    if name in _POSITIVE or (name == "weight" and "NLLLoss" in op) or op == "aclnnMultinomial":
        return 1.0, 2.0
    return (0.0, 1.0) if name in ("prob", "labels") else None


def _extent(tensor: Tensor, axis: int) -> int:
    return (tensor.shape or (1,))[axis]


def _axis_of_entry(entries: list[Tensor], place: int) -> int:
    return sum(len(entry.shape) if entry.dtype == lib.ACL_BOOL and entry.size else 1 for entry in entries[:place])


def indices_of(case: Case, slot: Slot) -> Indices | None:
    op, name, args = case.operator.name.replace("Inplace", ""), slot.parameter.c_name, case.args
    table: Any = args.get("self") or args.get("selfRef")
    if name == "index":
        replaces = op == "aclnnIndexCopy" or args.get("reduce") == 0
        along = args["dim"] if "Scatter" in op and slot.tensor.shape else 0
        return Indices(_extent(table, args["dim"]), along if replaces else None)
    if name == "target" and "NLLLoss" in op:
        return Indices(_extent(table, min(len(table.shape) - 1, 1)))
    if op in ("aclnnIndex", "aclnnIndexPutImpl") and name == "indices" and slot.tensor.dtype != lib.ACL_BOOL:
        axis = _axis_of_entry(args["indices"], int(slot.label.removeprefix("indices.")))
        return Indices(_extent(table, axis), -1 if args.get("accumulate") is False else None)
    if op.startswith("aclnnEmbedding") and name == "indices":
        return Indices(args["numWeights"] if "numWeights" in args else (table or args["weight"]).shape[0])
    return None


def pooling_of(case: Case, slot: Slot) -> tuple[str, list[object]] | None:
    """For the indices of max pooling: the operator that makes them, and its arguments after the input."""
    op, args = case.operator.name, case.args
    if slot.parameter.c_name != "indices" or "MaxPool" not in op:
        return None
    if "Adaptive" not in op:
        return op.removesuffix("Backward"), [
            args[n] for n in ("kernelSize", "stride", "padding", "dilation", "ceilMode")
        ]
    shape = slot.tensor.shape
    return op.removesuffix("Backward"), [
        list(shape[-3:-1] if slot.tensor.format == lib.ACL_FORMAT_NHWC else shape[-2:])
    ]


def mask_pattern_of(case: Case, slot: Slot) -> Array | None:
    """The attention mask that a sparseMode from 2 on promises, which a device relies on."""
    mode, shape = case.args.get("sparseMode", 0), slot.tensor.shape
    if slot.parameter.c_name != "attenMaskOptional" or mode < 2 or len(shape) < 2:
        return None
    queries, keys = np.ogrid[: shape[-2], : shape[-1]]
    if mode == _PREFIX_MODE and "prefixOptional" in case.args:
        prefixes = np.reshape(case.args["prefixOptional"] or 0, (-1, 1, 1, 1))[: shape[0] if len(shape) == 4 else 1]
        pattern = (keys > queries + shape[-1] - shape[-2]) & (keys >= prefixes)
    elif shape[-2] >= shape[-1] == _PATTERN_SIDE:
        pattern = np.where(queries < _PATTERN_SIDE, keys > queries, keys >= _PATTERN_SIDE // 2)
    else:
        return None  # with one query, inference ignores the mode
    return np.broadcast_to(pattern, (1,) * (pattern.ndim - len(shape)) + shape).astype(slot.tensor.numpy_dtype).ravel()
