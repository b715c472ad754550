"""Where wrong elements gather. Tail and tiling bugs fill a few indices of one axis; rounding noise does not."""

import numpy as np
from numpy.typing import NDArray

from pyaclnn.testing._report import Cluster

_MOST_BINS = 1 << 16
_CHANCE = 0.01  # a pattern that scattered errors would form more often than this is not reported
_TILES = [2**power for power in range(1, 11)]

Counts = NDArray[np.int64]


def _busiest(counts: Counts) -> NDArray[np.intp]:
    """The places that hold the errors, without those that only have strays."""
    hot = np.flatnonzero(counts >= counts.max() / 4)
    touched = np.flatnonzero(counts)
    return hot if counts[hot].sum() >= 0.8 * counts.sum() and len(touched) > 1.5 * len(hot) else touched


def is_telling(fraction: float, count: int) -> bool:
    """Whether so many scattered errors would seldom all fall in this fraction of the places."""
    return count > 0 and fraction**count < _CHANCE


def _is_run(places: NDArray[np.intp]) -> bool:
    return int(places[-1] - places[0]) + 1 == len(places)


class AxisProfile:
    """Counts wrong elements by their index on one axis, in bins if the axis is long."""

    def __init__(self, axis: int, extent: int) -> None:
        self.axis, self.extent = axis, extent
        self.bin_width = -(-extent // _MOST_BINS)
        self.counts: Counts = np.zeros(-(-extent // self.bin_width), np.int64)
        self._by_residue: Counts = np.zeros(_TILES[-1], np.int64)
        self._first, self._last = extent, -1

    def add(self, indices: NDArray[np.intp]) -> None:
        self.counts += np.bincount(indices // self.bin_width, minlength=len(self.counts))
        self._by_residue += np.bincount(indices % _TILES[-1], minlength=_TILES[-1])
        self._first, self._last = min(self._first, int(indices.min())), max(self._last, int(indices.max()))

    def cluster(self) -> Cluster | None:
        if self._last < 0:
            return None
        places = _busiest(self.counts)
        count = int(self.counts[places].sum())
        first = max(int(places[0]) * self.bin_width, self._first)
        last = min((int(places[-1]) + 1) * self.bin_width - 1, self._last)
        span = last - first + 1
        if _is_run(places) and is_telling(span / self.extent, count):
            return self._found(first, last, count, self._run_text(first, last))
        if tile := self._tile_pattern(span):
            return tile
        if self.bin_width == 1 and len(places) <= 8 and is_telling(len(places) / self.extent, count - len(places)):
            return self._found(first, last, count, f"indices {', '.join(map(str, places))}")
        if span <= self.extent / 2 and is_telling(span / self.extent, count - 2):
            return self._found(first, last, count, self._run_text(first, last))
        return None

    def _tile_pattern(self, span: int) -> Cluster | None:
        """The same few positions in every tile; of several tile sizes, the one that pins them down best."""
        best, narrowest = None, 0.51
        for tile in (tile for tile in _TILES if tile < span):
            counts = self._by_residue.reshape(-1, tile).sum(axis=0)
            places = _busiest(counts)
            count, fraction = int(counts[places].sum()), len(places) / tile
            if _is_run(places) and fraction < narrowest and is_telling(fraction, count - 4):
                where = f"position {places[0]}" if len(places) == 1 else f"positions {places[0]} to {places[-1]}"
                best, narrowest = self._found(self._first, self._last, count, f"{where} of every {tile}"), fraction
        return best

    def _run_text(self, first: int, last: int) -> str:
        if first == last:
            return f"index {first}"
        if last == self.extent - 1 or first == 0:
            return f"the {'last' if first else 'first'} {last - first + 1} indices ({first} to {last})"
        return f"indices {first} to {last}"

    def _found(self, first: int, last: int, count: int, where: str) -> Cluster:
        return Cluster(self.axis, first, last, count / int(self.counts.sum()), f"{where} on axis {self.axis}")
