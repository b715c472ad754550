"""The inputs that cannot take just any value, by what their operators declare; codegen/parameters.py describes it.

The operator has accepted the call before any of this is asked. Like those of inputs.py, these bytes must never change.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyaclnn._arrays import Array, Result
from pyaclnn._call import run
from pyaclnn._library import lib
from pyaclnn.testing._cases.draws import any_values, uniform, words
from pyaclnn.testing._cases.model import Case, Slot, Tensor

_PREFIX_MODE, _PATTERN_SIDE = 5, 2048
_CUTS_TERMS = 2  # a groupType
_SCALES = 2.0**-12, 2.0**-10  # so that the sums of INT8 products fit FLOAT16
Stream = np.random.PCG64


def _distinct(stream: Stream, lines: int, count: int, bound: int) -> NDArray[np.uint64]:
    """No two in a line are equal. Each has a stretch to itself."""
    stretch = np.uint64(bound // count)
    order = np.argsort(words(stream, lines * count).reshape(-1, count), kind="stable").astype(np.uint64)
    places = order * stretch + words(stream, lines * count).reshape(-1, count) % stretch
    turns = words(stream, len(order))[:, None] % np.uint64(bound)
    return np.asarray((places + turns) % np.uint64(bound), np.uint64)


def _below(stream: Stream, tensor: Tensor, bound: int, distinct_along: int | None) -> Array:
    dtype, shape, axis = tensor.numpy_dtype, tensor.shape or (1,), distinct_along
    bound = max(min(bound, int(np.iinfo(dtype).max) if dtype.kind in "iu" else 2 if dtype.kind == "b" else 256), 1)
    if axis is None or shape[axis] > bound:
        return (words(stream, tensor.size) % np.uint64(bound)).astype(dtype)
    lines = _distinct(stream, tensor.size // shape[axis], shape[axis], bound)
    return np.moveaxis(lines.reshape(*np.delete(shape, axis), -1), -1, axis).astype(dtype).ravel()


def _extent(tensor: Tensor, axis: int) -> int:
    shape = tensor.shape or (1,)
    return shape[min(axis, len(shape) - 1)]


def _between(stream: Stream, case: Case, slot: Slot, low: float, high: float) -> Array:
    return uniform(stream, slot.tensor, float(low), float(high))


def _indices(
    stream: Stream, case: Case, slot: Slot, into: str, axis: int | str, distinct_along: int | str | None, unless: str
) -> Array:
    def value_of(number_or_name: int | str | None) -> Any:
        return case.args[number_or_name] if isinstance(number_or_name, str) else number_or_name

    table = case.args.get(into, 1)
    table = table[0] if isinstance(table, (list, tuple)) else table or 1
    bound = _extent(table, value_of(axis)) if isinstance(table, Tensor) else table
    may_repeat = distinct_along is None or (unless and case.args[unless])
    along = value_of(distinct_along) if slot.tensor.shape else 0
    return _below(stream, slot.tensor, bound, None if may_repeat else along)


def _flat_indices(stream: Stream, case: Case, slot: Slot, into: str, distinct_unless: str) -> Array:
    are_distinct = distinct_unless and not case.args[distinct_unless]
    return _below(
        stream, replace(slot.tensor, shape=(slot.tensor.size,)), case.args[into].size, 0 if are_distinct else None
    )


def _index_list(stream: Stream, case: Case, slot: Slot, into: str, distinct_unless: str) -> Array:
    if slot.tensor.dtype == lib.ACL_BOOL:
        return any_values(stream, slot.tensor)
    earlier = case.args[slot.parameter.c_name][: int(slot.label.rpartition(".")[2])]
    axis = sum(len(entry.shape) if entry.dtype == lib.ACL_BOOL and entry.size else 1 for entry in earlier)
    are_distinct = distinct_unless and not case.args[distinct_unless]
    return _below(stream, slot.tensor, _extent(case.args[into], axis), -1 if are_distinct else None)


def _cuts(stream: Stream, count: int, total: int) -> NDArray[np.uint64]:
    """Where each of so many groups ends, if they have `total` members in all."""
    return np.append(np.sort(words(stream, count - 1) % np.uint64(total + 1)), np.uint64(total))


def _group_ends(stream: Stream, case: Case, slot: Slot, of: str) -> Array:
    return _cuts(stream, slot.tensor.size, math.prod(case.args[of].shape[:-1])).astype(slot.tensor.numpy_dtype)


def _counts(stream: Stream, tensor: Tensor, total: int) -> Array:
    return np.diff(_cuts(stream, tensor.size, total), prepend=np.uint64(0)).astype(tensor.numpy_dtype)


def _group_counts(stream: Stream, case: Case, slot: Slot, of: str) -> Array:
    return _counts(stream, slot.tensor, math.prod(case.args[of].shape[:-1]))


def _group_list(stream: Stream, case: Case, slot: Slot) -> Array:
    x = case.args["x"]
    if len(x) > 1:
        counts: Array = np.array([member.shape[0] for member in x], slot.tensor.numpy_dtype)
    else:
        counts = _counts(stream, slot.tensor, x[0].shape[case.args["groupType"] == _CUTS_TERMS])
    return counts if case.args["groupListType"] else np.cumsum(counts)


def _rising_indices(stream: Stream, case: Case, slot: Slot, bound: str) -> Array:
    return np.sort(_below(stream, slot.tensor, case.args[bound], None))


def _permutation(stream: Stream, case: Case, slot: Slot) -> Array:
    return np.argsort(words(stream, slot.tensor.size), kind="stable").astype(slot.tensor.numpy_dtype)


def _scales(stream: Stream, case: Case, slot: Slot) -> Array:
    if slot.tensor.numpy_dtype.kind not in "iu":
        return uniform(stream, slot.tensor, *_SCALES)
    packed = np.empty(slot.tensor.size, slot.tensor.numpy_dtype)
    run("aclnnTransQuantParamV2", uniform(stream, replace(slot.tensor, dtype=lib.ACL_FLOAT), *_SCALES), None, packed)
    return packed


def _slots(stream: Stream, case: Case, slot: Slot, into: str, tiled_in: str) -> Array:
    """A matrix of slots has a row for each batch, and those have caches of their own."""
    cache = case.args[into].shape
    if len(slot.tensor.shape) == 2:
        return _below(stream, slot.tensor, cache[2], -1)
    is_tiled = case.args.get("cacheModeOptional") == tiled_in
    return _below(stream, slot.tensor, cache[0] * cache[-2 if is_tiled else 1], -1)


def _coordinates(stream: Stream, case: Case, slot: Slot, into: str) -> Array:
    *leading, count = slot.tensor.shape
    extents = case.args[into].shape[:count]
    places = _below(stream, replace(slot.tensor, shape=(math.prod(leading),)), math.prod(extents), 0)
    return np.stack(np.unravel_index(places, extents), -1).astype(slot.tensor.numpy_dtype).ravel()


def _run_starts(stream: Stream, case: Case, slot: Slot, of: str, into: str) -> Array:
    axis = case.args["axis"]
    return _below(stream, slot.tensor, case.args[into].shape[axis] - case.args[of].shape[axis] + 1, None)


def _group_starts(stream: Stream, case: Case, slot: Slot, of: str) -> Array:
    starts = np.append(np.uint64(0), _cuts(stream, slot.tensor.size, case.args[of].size))
    if case.args.get("includeLastOffset") and len(starts) > 2:
        starts[-2] = starts[-1]
    return starts[:-1].astype(slot.tensor.numpy_dtype)


def _repeats(stream: Stream, case: Case, slot: Slot, total: str, axis: str) -> Array:
    """One number may stand for those of all the slices."""
    wanted = _extent(case.args[total], case.args[axis]) if axis else case.args[total]
    if slot.tensor.size > 1:
        return _counts(stream, slot.tensor, wanted)
    repeated = case.args.get("self")
    slices = 1 if repeated is None else _extent(repeated, case.args["dim"]) if "dim" in case.args else repeated.size
    return np.array([wanted // max(slices, 1)], slot.tensor.numpy_dtype)


def _batch_sizes(stream: Stream, case: Case, slot: Slot) -> Array:
    batch = max(case.args["input"].shape[0] // slot.tensor.size, 1)
    sizes = np.sort(words(stream, slot.tensor.size - 1) % np.uint64(batch))[::-1] + np.uint64(1)
    return np.append(np.uint64(batch), sizes).astype(slot.tensor.numpy_dtype)


def _positive_definite(stream: Stream, case: Case, slot: Slot) -> Array:
    """The diagonal outweighs the rest of each row."""
    values, order = any_values(stream, slot.tensor).reshape(slot.tensor.shape), slot.tensor.shape[-1]
    values = np.where(np.tri(order, dtype=bool), values, np.swapaxes(values, -1, -2).conj())
    values[..., range(order), range(order)] = 2 * order
    return values.ravel()


def _unpooling_indices(stream: Stream, case: Case, slot: Slot) -> Array:
    """They are distinct in each volume, since a device may otherwise keep either value."""
    tensor, count = slot.tensor, math.prod(slot.tensor.shape[-len(case.args["outputSize"]) :])
    bound = min(math.prod(case.args["outputSize"]), int(np.iinfo(tensor.numpy_dtype).max))
    return np.asarray(_distinct(stream, tensor.size // count, count, bound), tensor.numpy_dtype).ravel()


def _pooling_indices(stream: Stream, case: Case, slot: Slot, forward: str) -> Array:
    """A device relies on each being within its window, so they are those of pooling a random input."""
    x, shape = case.args["self"], slot.tensor.shape
    if "kernelSize" in case.args:
        attributes = [case.args[name] for name in ("kernelSize", "stride", "padding", "dilation", "ceilMode")]
    else:  # adaptive pooling takes the size of its result
        channels_last = slot.tensor.format in (lib.ACL_FORMAT_NHWC, lib.ACL_FORMAT_NDHWC)
        attributes = [list((shape[:-1] if channels_last else shape)[-3 if forward.endswith("3d") else -2 :])]
    indices = np.empty(shape, slot.tensor.numpy_dtype)
    values = (words(stream, x.size) >> np.uint64(40)).astype(np.float32).reshape(x.shape)
    run(forward, values, *attributes, Result(), indices, format=x.format)
    return indices.ravel()


def _attention_mask(stream: Stream, case: Case, slot: Slot) -> Array:
    """From 2 on, sparseMode promises a pattern, which a device relies on."""
    mode, shape = case.args["sparseMode"], slot.tensor.shape
    if mode < 2 or len(shape) < 2:
        return any_values(stream, slot.tensor)
    queries, keys = np.ogrid[: shape[-2], : shape[-1]]
    if mode == _PREFIX_MODE and "prefixOptional" in case.args:
        prefixes = np.reshape(case.args["prefixOptional"] or 0, (-1, 1, 1, 1))[: shape[0] if len(shape) == 4 else 1]
        pattern = (keys > queries + shape[-1] - shape[-2]) & (keys >= prefixes)
    elif shape[-2] >= shape[-1] == _PATTERN_SIDE:
        pattern = np.where(queries < _PATTERN_SIDE, keys > queries, keys >= _PATTERN_SIDE // 2)
    else:
        return any_values(stream, slot.tensor)  # with one query, inference ignores the mode
    return np.broadcast_to(pattern, (1,) * (pattern.ndim - len(shape)) + shape).astype(slot.tensor.numpy_dtype).ravel()


_DOMAINS: dict[str, Callable[..., Array]] = {
    "Between": _between,
    "Indices": _indices,
    "IndexList": _index_list,
    "FlatIndices": _flat_indices,
    "GroupEnds": _group_ends,
    "GroupCounts": _group_counts,
    "GroupList": _group_list,
    "RisingIndices": _rising_indices,
    "Permutation": _permutation,
    "Scales": _scales,
    "Slots": _slots,
    "Coordinates": _coordinates,
    "RunStarts": _run_starts,
    "GroupStarts": _group_starts,
    "Repeats": _repeats,
    "BatchSizes": _batch_sizes,
    "PositiveDefinite": _positive_definite,
    "PoolingIndices": _pooling_indices,
    "UnpoolingIndices": _unpooling_indices,
    "AttentionMask": _attention_mask,
}


def valid_values(stream: Stream, case: Case, slot: Slot) -> Array:
    if slot.parameter.values is None:
        return any_values(stream, slot.tensor)
    kind, fields = slot.parameter.values
    return _DOMAINS[kind](stream, case, slot, **fields)
