"""The standards. Each judges finite elements block by block, and then gives its metrics."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pyaclnn.testing._dtypes import Thresholds
from pyaclnn.testing._report import Metric

Floats = NDArray[np.float64]


class Standard(Protocol):
    def judge(self, error: Floats, golden: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """From |actual - golden| and golden: each error as a multiple of what is allowed, and which are too large."""

    def metrics(self, finite: int) -> list[Metric]: ...


def at_most(name: str, value: float, threshold: float) -> Metric:
    return Metric(name, value, "<=", threshold, value <= threshold)


def none_allowed(name: str, count: int) -> Metric:
    return at_most(name, count, 0)


class MixedTolerance:
    """99% of the elements within atol + rtol * |golden|, and every error within the limit or within 32 ULP."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._outside = 0
        self._largest = self._largest_beyond_ulps = 0.0

    def judge(self, error: Floats, golden: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        t, size = self._thresholds, np.abs(golden)
        allowed = t.atol + t.rtol * size
        outside = error > allowed
        self._outside += int(np.count_nonzero(outside))
        self._largest = max(self._largest, float(error.max()))
        large = np.flatnonzero(error > t.limit)
        ulp = np.ldexp(np.sign(size.flat[large]), np.frexp(size.flat[large])[1] - 1 - t.fraction_bits)
        beyond = large[error.flat[large] > 32 * ulp]
        self._largest_beyond_ulps = float(error.flat[beyond].max(initial=self._largest_beyond_ulps))
        outside.flat[beyond] = True
        return error / allowed, outside

    def metrics(self, finite: int) -> list[Metric]:
        share = (finite - self._outside) / finite if finite else 1.0
        limit = self._thresholds.limit
        largest = (
            at_most("largest absolute error", self._largest, limit)
            if self._largest <= limit or self._largest == self._largest_beyond_ulps
            else at_most("largest absolute error beyond 32 ULP", self._largest_beyond_ulps, limit)
        )
        return [Metric("share within tolerance", share, ">=", 0.99, 100 * self._outside <= finite), largest]


class RelativeError:
    """With e = |actual - golden| / (|golden| + 1e-7): the mean of e below T, and its maximum below 10 T."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._threshold = thresholds.relative
        self._total = self._largest = 0.0

    def judge(self, error: Floats, golden: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        relative = error / (np.abs(golden) + 1e-7)
        self._total += float(relative.sum())
        self._largest = max(self._largest, float(relative.max()))
        return relative / (10 * self._threshold), relative >= 10 * self._threshold

    def metrics(self, finite: int) -> list[Metric]:
        mean, t = self._total / max(finite, 1), self._threshold
        return [
            Metric("mean relative error (MERE)", mean, "<", t, mean < t),
            Metric("largest relative error (MARE)", self._largest, "<", 10 * t, self._largest < 10 * t),
        ]


class OwnTolerance:
    """Every element within atol + rtol * |golden|."""

    def __init__(self, rtol: float, atol: float) -> None:
        self._rtol, self._atol = float(rtol), float(atol)
        self._outside = 0

    def judge(self, error: Floats, golden: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        allowed = self._atol + self._rtol * np.abs(golden)
        outside = error > allowed
        self._outside += int(np.count_nonzero(outside))
        return np.where(allowed > 0, error / allowed, outside + error), outside

    def metrics(self, finite: int) -> list[Metric]:
        return [none_allowed(f"elements beyond {self._atol:g} + {self._rtol:g} * |golden|", self._outside)]


class ZeroTrial:
    """Judges a result of zeros alongside the real one. If that passes too, a pass says nothing."""

    def __init__(self, standard: Standard, elements: int) -> None:
        self._standard, self._elements = standard, elements
        self._largest, self._has_failed = 0.0, False

    def add(self, size: Floats) -> None:
        if self._has_failed:
            return
        self._largest = max(self._largest, float(size.max()))
        self._standard.judge(size, size)
        # A metric that fails even when it is spread over all the elements cannot recover.
        self._has_failed = not self._passes(self._elements)

    def _passes(self, finite: int) -> bool:
        return all(metric.passed for metric in self._standard.metrics(finite))

    def warnings(self, finite: int) -> tuple[str, ...]:
        if self._largest == 0 or not self._passes(finite):
            return ()
        return (
            f"the tolerance is so loose for this golden, whose largest magnitude is {self._largest:.3g}, that zeros "
            "would pass; give a smaller atol, or scale the inputs up",
        )


def bits_differ(actual: NDArray[Any], golden: NDArray[Any]) -> NDArray[np.bool_]:
    """For one dtype, in either byte order."""
    first, second = (x.astype(x.dtype.newbyteorder("="), copy=False).view(f"u{x.itemsize}") for x in (actual, golden))
    return np.asarray(first != second)
