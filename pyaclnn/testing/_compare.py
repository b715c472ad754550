"""The comparison itself, block by block, so that its memory does not grow with the arrays."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pyaclnn._arrays import as_float64
from pyaclnn.testing._border import BorderProfile
from pyaclnn.testing._clusters import AxisProfile
from pyaclnn.testing._criteria import Criteria
from pyaclnn.testing._dtypes import dtype_of_precision, is_integer, normal_range, part_dtype, rounded_to
from pyaclnn.testing._report import Cluster, Comparison, Element
from pyaclnn.testing._scaled import ScaledTolerance
from pyaclnn.testing._standards import Floats, ZeroTrial, bits_differ, none_allowed

_BLOCK_ELEMENTS = 1 << 18
_WORST_KEPT = 5

Box = tuple[slice, ...]


class Source(Protocol):
    """An array, or a file that is read a box at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, box: Box, /) -> Any: ...


class Judged(NamedTuple):
    """A block's errors as multiples of what is allowed, with Inf where NaN or Inf disagree, and its wrong elements."""

    box: Box
    excess: Floats
    wrong: NDArray[np.bool_]


def _boxes(shape: tuple[int, ...], fortran: set[bool]) -> Iterator[Box]:
    """Boxes with long runs in each of the given memory orders."""
    block = [1] * len(shape)
    for order in fortran:
        room = math.isqrt(_BLOCK_ELEMENTS * 4) if len(fortran) > 1 else _BLOCK_ELEMENTS
        for axis in range(len(shape)) if order else reversed(range(len(shape))):
            block[axis] = max(block[axis], min(shape[axis], room))
            room = max(room // shape[axis], 1)
    for starts in itertools.product(*(range(0, extent, step) for extent, step in zip(shape, block, strict=True))):
        yield tuple(slice(s, min(s + step, extent)) for s, step, extent in zip(starts, block, shape, strict=True))


def _forgive_range(a: Floats, g: Floats, dtype: np.dtype[Any]) -> None:
    """Where the dtype cannot hold a wider golden, the Inf, 0 or subnormal that it rounds to is right."""
    (smallest, largest), size = normal_range(dtype), np.abs(g)
    beyond = np.flatnonzero(((size < smallest) | (size > largest)) & (a != g))
    held, found = as_float64(rounded_to(g.flat[beyond], dtype)), a.flat[beyond]
    right = (held == found) | (np.isnan(held) & np.isnan(found))
    g.flat[beyond[right]] = found[right]


class _Parts:
    """A complex source, with its real and imaginary parts along one more axis."""

    def __init__(self, whole: Source) -> None:
        self._whole, self.shape, self.dtype = whole, (*whole.shape, 2), part_dtype(whole.dtype)

    def __getitem__(self, box: Box) -> NDArray[Any]:
        values = np.asarray(self._whole[box[:-1]])
        return np.stack([values.real, values.imag], -1)[..., box[-1]]


def as_reals(actual: Source, golden: Source) -> tuple[Source, Source]:
    """Each part of a complex number is judged as an element of its own."""
    if (actual.dtype.kind == "c") != (golden.dtype.kind == "c"):
        raise TypeError(f"actual has dtype {actual.dtype} and golden {golden.dtype}; both must be complex, or neither")
    return (_Parts(actual), _Parts(golden)) if actual.dtype.kind == "c" else (actual, golden)


class _Tally:
    def __init__(self, shape: tuple[int, ...], criteria: Criteria, judged_as: str) -> None:
        self.standard, self.bitwise = criteria.new_standard(judged_as), criteria.standard == "exact"
        self.dtype = dtype_of_precision(judged_as)
        is_scaled = isinstance(self.standard, ScaledTolerance)
        self.vendors = Criteria("mixed").new_standard(judged_as) if is_scaled else None
        for_zeros = None if is_scaled else criteria.new_standard(judged_as)  # zeros cannot pass the scaled one
        self.zeros = ZeroTrial(for_zeros, math.prod(shape)) if for_zeros else None
        self.profiles = [AxisProfile(axis, extent) for axis, extent in enumerate(shape)]
        self.border = BorderProfile(shape)
        self.finite = self.wrong = self.nan_mismatches = self.inf_mismatches = 0
        self.worst: list[tuple[float, Element]] = []

    def _nonfinite_mismatches(self, a: Floats, g: Floats, finite: NDArray[np.bool_]) -> NDArray[np.bool_]:
        nan_differs = np.isnan(a) != np.isnan(g)
        inf_differs = ~finite & (a != g) & ~np.isnan(a) & ~np.isnan(g)
        self.nan_mismatches += int(np.count_nonzero(nan_differs))
        self.inf_mismatches += int(np.count_nonzero(inf_differs))
        return np.asarray(nan_differs | inf_differs)

    def _judge(
        self, actual: NDArray[Any], golden: NDArray[Any], a: Floats, g: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        if self.zeros:
            self.zeros.add(np.where(np.isfinite(g), np.abs(g), 0))
        if self.standard and not is_integer(self.dtype) and golden.dtype != self.dtype:
            _forgive_range(a, g, self.dtype)
        finite = np.isfinite(a) & np.isfinite(g)
        integers = is_integer(actual.dtype) and is_integer(golden.dtype)  # float64 would blur the large ones
        error, finite_golden, all_finite = np.abs(a - g), g, bool(finite.all())
        self.finite += int(np.count_nonzero(finite))
        if not all_finite:
            error[~finite], finite_golden = 0, np.where(finite, g, 0)
        if self.standard:
            if integers and np.abs(g).max() >= 2**53:
                error = np.abs(actual.astype(object) - golden.astype(object)).astype(np.float64)
            excess, wrong = self.standard.judge(error, finite_golden)
            if self.vendors:
                self.vendors.judge(error, finite_golden)
        else:
            wrong = finite & (bits_differ(actual, golden) if self.bitwise else actual != golden if integers else a != g)
            excess = np.where(wrong, 1 + error, 0)
        if not all_finite:
            mismatches = self._nonfinite_mismatches(a, g, finite)
            excess[mismatches], wrong[mismatches] = np.inf, True
        return excess, wrong

    def add(self, box: Box, actual: NDArray[Any], golden: NDArray[Any]) -> Judged:
        a, g = as_float64(actual), as_float64(golden)
        excess, wrong = self._judge(actual, golden, a, g)
        if wrong.any():
            self.wrong += int(np.count_nonzero(wrong))
            indices = [along + part.start for along, part in zip(np.nonzero(wrong), box, strict=True)]
            self.border.add(indices)
            for profile, along in zip(self.profiles, indices, strict=True):
                profile.add(along)
        judged = Judged(box, excess, wrong)
        self._keep_worst(judged, actual if is_integer(actual.dtype) else a, golden if is_integer(golden.dtype) else g)
        return judged

    def _keep_worst(self, judged: Judged, actual: NDArray[Any], golden: NDArray[Any]) -> None:
        flat = judged.excess.ravel()
        candidates = np.flatnonzero(flat > (self.worst[-1][0] if len(self.worst) == _WORST_KEPT else 0))
        if len(candidates) > _WORST_KEPT:
            candidates = candidates[flat[candidates] >= np.partition(flat[candidates], -_WORST_KEPT)[-_WORST_KEPT]]
        for position in candidates[np.argsort(-flat[candidates], kind="stable")[:_WORST_KEPT]]:
            at = np.unravel_index(position, judged.excess.shape)
            index = tuple(int(i) + part.start for i, part in zip(at, judged.box, strict=True))
            a, g = actual[at].item(), golden[at].item()
            self.worst.append((float(flat[position]), Element(index, a, g, abs(a - g), bool(judged.wrong[at]))))
        self.worst = sorted(self.worst, key=lambda entry: (-entry[0], entry[1].index))[:_WORST_KEPT]

    def clusters(self) -> tuple[Cluster, ...]:
        border, its_axes = self.border.cluster() or (None, set())
        return tuple(filter(None, [border, *(p.cluster() for p in self.profiles if p.axis not in its_axes)]))


def compare_sources(
    actual: Source, golden: Source, criteria: Criteria, watch: Callable[[Judged], None] | None = None
) -> Comparison:
    """`watch` sees each block once it is judged."""
    actual, golden = as_reals(actual, golden)
    shape, size = actual.shape, math.prod(actual.shape)
    if shape != golden.shape:
        raise ValueError(f"actual has shape {list(shape)} but golden has {list(golden.shape)}; nothing is broadcast")
    if size == 0:
        raise ValueError(f"both arrays are empty (shape {list(shape)}), so there is nothing to compare")
    judged_as = criteria.judged_as(actual.dtype, golden.dtype)
    tally = _Tally(shape or (1,), criteria, judged_as)
    rules = tally.standard
    with np.errstate(all="ignore"):
        for box in _boxes(shape or (1,), {getattr(source, "fortran_order", False) for source in (actual, golden)}):
            judged = tally.add(box, *(np.atleast_1d(source[box[: len(shape)]]) for source in (actual, golden)))
            if watch:
                watch(judged)
    mismatches = tally.nan_mismatches + tally.inf_mismatches
    metrics = (
        *(rules.metrics(tally.finite) if rules else [none_allowed("differing elements", tally.wrong - mismatches)]),
        none_allowed("NaN disagreements", tally.nan_mismatches),
        none_allowed("Inf disagreements", tally.inf_mismatches),
    )
    vendors = tally.vendors and not mismatches and all(m.passed for m in tally.vendors.metrics(tally.finite))
    return Comparison(
        passed=all(metric.passed for metric in metrics),
        standard="own" if criteria.has_own_tolerance else criteria.standard if rules else "exact",
        precision=judged_as,
        shape=shape,
        metrics=metrics,
        wrong=tally.wrong,
        nan_mismatches=tally.nan_mismatches,
        inf_mismatches=tally.inf_mismatches,
        nonfinite_matches=size - tally.finite - mismatches,
        worst=tuple(element for _, element in tally.worst),
        clusters=tally.clusters(),
        warnings=tally.zeros.warnings(tally.finite) if tally.zeros else (),
        passes_mixed=None if vendors is None else bool(vendors),
    )
