"""The default standard, whose absolute tolerance follows the golden's own size.

A sum that cancels is small, but its error is that of its neighbours. So each element may be off by a share of the
*spread* of the golden around it, the median absolute deviation. Unlike a mean or a maximum, that is not raised by a few
huge elements, or by a mask's fill value.
"""

import numpy as np
from numpy.typing import NDArray

from pyaclnn.testing._dtypes import Thresholds
from pyaclnn.testing._report import Metric
from pyaclnn.testing._standards import Floats, at_most

_SAMPLE, _FEW_ELEMENTS, _FLAT_RUN = 4096, 1024, 64

# A golden without any spread tells no size, so its zeros may be off by this share of its one value, or of 1.
_NOISE = 2**-16


def _spread_along(values: Floats, axis: int) -> Floats:
    """The lower median, since the mean of two middle values could lie between a fill value and the data."""
    middle = (values.shape[axis] - 1) // 2
    deviations = np.abs(values - np.take(np.partition(values, middle, axis), [middle], axis))
    return np.take(np.partition(deviations, middle, axis), [middle], axis)


def _overall_spread(golden: Floats) -> float:
    """Zeros and the commonest value are left out, since either may fill most of a tensor."""
    values = golden[golden != 0]
    if values.size > _SAMPLE:
        values = values[np.random.default_rng(0).integers(values.size, size=_SAMPLE)]
    distinct, counts = np.unique(values, return_counts=True)
    if counts.max(initial=0) > 1:
        values = values[values != distinct[counts.argmax()]]
    return float(_spread_along(values, 0)[0]) if values.size else 0.0


def _spread_of_lines(golden: Floats) -> Floats:
    """For each element, the largest spread among the lines that it lies in. Flat data is cut into short runs."""
    if golden.ndim == 1:
        runs = np.pad(golden, (0, -golden.size % _FLAT_RUN), "symmetric").reshape(-1, _FLAT_RUN)
        return np.repeat(_spread_along(runs, 1), _FLAT_RUN)[: golden.size]
    spread = np.zeros(golden.shape)
    for axis in range(golden.ndim):
        np.maximum(spread, _spread_along(golden, axis), out=spread)
    return spread


class ScaledTolerance:
    """Every element within rtol * |golden| + a share of the golden's spread + `slack`."""

    def __init__(self, thresholds: Thresholds, slack: float) -> None:
        self._thresholds, self._slack = thresholds, slack
        self._spread = self._worst = 0.0

    def _usual_tolerance(self, golden: Floats) -> float:
        """A block that is too small or too uniform to tell keeps the spread of the one before."""
        if golden.size >= _FEW_ELEMENTS or not self._spread:
            self._spread = _overall_spread(golden) or self._spread
        return self._thresholds.of_spread * self._spread or _NOISE * min(float(np.abs(golden).max()) or 1, 1)

    def judge(self, error: Floats, golden: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        t = self._thresholds
        relative, usual = t.rtol * np.abs(golden) + self._slack, self._usual_tolerance(golden)
        excess = error / (relative + usual)
        if excess.max() > 1:  # only then are the lines worth their time
            excess = error / (relative + np.maximum(t.of_spread * _spread_of_lines(golden), usual))
        self._worst = max(self._worst, float(excess.max()))
        return excess, excess > 1

    def metrics(self, finite: int) -> list[Metric]:
        return [at_most("largest error over its tolerance", self._worst, 1)]
