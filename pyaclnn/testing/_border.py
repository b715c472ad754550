"""Whether the wrong elements frame the tensor, as they do when its padding is wrong."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyaclnn.testing._clusters import is_telling
from pyaclnn.testing._report import Cluster

_MOST_AXES = 4  # three spatial ones, and channels that may follow them
_MOST_CELLS = 1 << 20
_DEEPEST = 64


class _Edge(NamedTuple):
    axis: int  # among those that are watched
    at_end: bool


Depths = dict[_Edge, int]


class BorderProfile:
    """Counts wrong elements by their place on the trailing axes together. The middle of each axis is one cell."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        first = max(len(shape) - _MOST_AXES, 1 if len(shape) > 2 else 0)  # a batch has no border
        self.axes = [axis for axis in range(first, len(shape)) if shape[axis] > 2]
        self._size = math.prod(shape)
        self._extents = [shape[axis] for axis in self.axes]
        self._depth = min(int(_MOST_CELLS ** (1 / max(len(self.axes), 1))) // 2 - 1, _DEEPEST)
        self._counts = np.zeros([min(extent, 2 * self._depth + 1) for extent in self._extents], np.int64)

    def add(self, indices: list[NDArray[np.intp]]) -> None:
        """Takes the indices of some wrong elements on each axis of the tensor."""
        cells = [
            np.maximum(np.minimum(indices[axis], self._depth), indices[axis] - extent + count)
            for axis, extent, count in zip(self.axes, self._extents, self._counts.shape, strict=True)
        ]
        if cells:
            np.add.at(self._counts.reshape(-1), np.ravel_multi_index(tuple(cells), self._counts.shape), 1)

    def _left_inside(self, depths: Depths) -> tuple[NDArray[np.int64], list[int]]:
        """The counts and the extents that are left when the edges are peeled off to these depths."""
        cuts = [(depths[_Edge(axis, False)], depths[_Edge(axis, True)]) for axis in range(len(self.axes))]
        box = tuple(slice(low, count - high) for (low, high), count in zip(cuts, self._counts.shape, strict=True))
        return self._counts[box], [extent - sum(cut) for cut, extent in zip(cuts, self._extents, strict=True)]

    def _inside(self, depths: Depths) -> tuple[int, int]:
        """How many wrong elements, and how many places, are left."""
        counts, extents = self._left_inside(depths)
        return int(counts.sum()), math.prod(extents)

    def _densest_layer(self, depths: Depths) -> tuple[float, _Edge | None]:
        counts, extents = self._left_inside(depths)
        best: tuple[float, _Edge | None] = 0.0, None
        for edge, depth in depths.items():
            layer = np.moveaxis(counts, edge.axis, 0)[-1 if edge.at_end else 0]
            density = int(layer.sum()) * extents[edge.axis] / math.prod(extents)
            if depth < self._depth and extents[edge.axis] > 1 and density > best[0]:
                best = density, edge
        return best

    def _peel(self) -> Depths:
        """Takes off the layers that are about as wrong as the worst, and puts back edges that the others cover."""
        depths = {_Edge(axis, at_end): 0 for axis in range(len(self.axes)) for at_end in (False, True)}
        worst, edge = density, _ = self._densest_layer(depths)
        while edge and density >= worst / 4:
            depths[edge] += 1
            density, edge = self._densest_layer(depths)
        for edge in depths:
            if self._inside(depths | {edge: 0})[0] - self._inside(depths)[0] <= self._counts.sum() / 50:
                depths[edge] = 0
        return depths

    def cluster(self) -> tuple[Cluster, set[int]] | None:
        """The border and its axes. One edge alone is a tail, which its axis reports."""
        total = int(self._counts.sum())
        if not total:
            return None
        depths = self._peel()
        edges = [edge for edge, depth in depths.items() if depth]
        wrong_inside, places_inside = self._inside(depths)
        share, fraction = 1 - wrong_inside / total, 1 - places_inside / math.prod(self._extents)
        stands_out = share >= 0.8 and fraction <= 0.9 and 1 - share <= (1 - fraction) / 4
        evidence = total // 2 - sum(depths.values()) - 4 * wrong_inside  # the depths were chosen to fit the errors
        is_whole = total - wrong_inside == round(fraction * self._size)
        if len(edges) < 2 or not stands_out or not (is_whole or is_telling(fraction, evidence)):
            return None
        sides: dict[int, list[str]] = {}
        for edge in edges:
            sides.setdefault(self.axes[edge.axis], []).append(f"{'last' if edge.at_end else 'first'} {depths[edge]}")
        where = "; ".join(f"{' and '.join(words)} on axis {axis}" for axis, words in sides.items())
        last = edges[-1].axis
        return Cluster(self.axes[last], 0, self._extents[last] - 1, share, f"the border ({where})"), set(sides)
