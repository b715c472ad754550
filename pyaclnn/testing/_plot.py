"""The error map: the last axis across and others down, and in each cell the worst element that it covers."""

import math
from pathlib import Path

import numpy as np

from pyaclnn.testing._compare import Judged
from pyaclnn.testing._report import Comparison

try:
    from matplotlib import colormaps
    from matplotlib.axes import Axes
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise ImportError("--plot needs matplotlib; install pyaclnn's extra `plot`, or `pip install matplotlib`") from None

_MOST_ROWS, _MOST_COLUMNS = 150, 150  # fewer than a panel has pixels, so that no cell is lost
_RANGE = 100
_MOST_RINGED = 150  # so few wrong cells would be hard to find, so each gets a ring


class _Panel:
    """The axes from `first` on. Those before it are laid on top of each other."""

    def __init__(self, shape: tuple[int, ...], first: int) -> None:
        self._first, self._shape = first, shape[first:]
        self._rows, self._columns = math.prod(self._shape[:-1]), self._shape[-1]
        self._cells = np.zeros((min(self._rows, _MOST_ROWS), min(self._columns, _MOST_COLUMNS)))

    def add(self, judged: Judged) -> None:
        *leading, last = (np.arange(part.start, part.stop) for part in judged.box[self._first :])
        rows = np.ravel(np.ravel_multi_index(np.ix_(*leading), self._shape[:-1])) if leading else np.zeros(1, int)
        columns, starts = np.unique(last * self._cells.shape[1] // self._columns, return_index=True)
        excess = np.where(judged.wrong, np.maximum(judged.excess, 1.001), judged.excess)
        excess = excess.reshape(-1, len(rows), len(last)).max(axis=0)
        cells = np.ix_(rows * len(self._cells) // self._rows, columns)
        np.maximum.at(self._cells, cells, np.maximum.reduceat(excess, starts, axis=1))

    def _ring_wrong_cells(self, axes: Axes) -> None:
        rows, columns = np.nonzero(self._cells > 1)
        height, width = self._cells.shape
        if len(rows) <= min(_MOST_RINGED, self._cells.size / 100):
            x, y = (columns + 0.5) * self._columns / width - 0.5, (rows + 0.5) * self._rows / height - 0.5
            axes.scatter(x, y, s=90, facecolors="none", edgecolors="red", linewidths=1.5)

    def draw(self, axes: Axes) -> AxesImage:
        image = axes.imshow(
            np.ma.masked_where(np.isinf(self._cells), self._cells.clip(1 / _RANGE, _RANGE)),
            cmap=colormaps["RdBu_r"].with_extremes(bad="black"),
            norm=LogNorm(1 / _RANGE, _RANGE),
            extent=(-0.5, self._columns - 0.5, self._rows - 0.5, -0.5),
            aspect="auto",
            interpolation="nearest",
        )
        self._ring_wrong_cells(axes)
        # A margin keeps the frame from covering the first and last cells, where tails and borders lie.
        axes.set_xlim(-0.5 - self._columns / 40, self._columns - 0.5 + self._columns / 40)
        axes.set_ylim(self._rows - 0.5 + self._rows / 40, -0.5 - self._rows / 40)
        last = self._first + len(self._shape) - 1
        axes.set_xlabel(f"axis {last}")
        rows = {0: "", 1: "axis 0"}.get(last, f"axes 0 to {last - 1}, flattened")
        axes.set_ylabel(f"axis {self._first}, with the worst of all planes" if self._first else rows)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        return image


class ErrorMap:
    """Among many planes a wrong row would colour every cell, so a second panel shows the planes as one."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        has_planes = math.prod(shape[:-2]) > 1
        self._panels = [_Panel(shape or (1,), first) for first in ([0, len(shape) - 2] if has_planes else [0])]

    def add(self, judged: Judged) -> None:
        for panel in self._panels:
            panel.add(judged)

    def save(self, path: Path, comparison: Comparison) -> None:
        figure = Figure(figsize=(10, 5.5), dpi=110, layout="constrained")
        grid = figure.subplots(1, len(self._panels), squeeze=False)[0]
        images = [panel.draw(axes) for panel, axes in zip(self._panels, grid, strict=True)]
        lines = [str(comparison).splitlines()[0]]
        if comparison.wrong:
            lines[0] += f"; {comparison.wrong} wrong, the worst at {list(comparison.worst[0].index)}"
        lines += [f"{c.share:.0%} of the wrong elements: {c.description}" for c in comparison.clusters[:3]]
        figure.suptitle("\n".join(lines), x=0.01, horizontalalignment="left", fontsize=10)
        label = "error / allowed error (red: wrong; black: NaN or Inf disagree)"
        figure.colorbar(images[0], ax=grid, label=label, extend="both")
        figure.savefig(path)
