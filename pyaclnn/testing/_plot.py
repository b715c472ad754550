"""The error map: the last axis across, all the others down, and in each cell the worst element that it covers."""

import math
from pathlib import Path

import numpy as np

from pyaclnn.testing._compare import Judged
from pyaclnn.testing._report import Comparison

try:
    from matplotlib import colormaps
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise ImportError("--plot needs matplotlib; install pyaclnn's extra `plot`, or `pip install matplotlib`") from None

_MOST_ROWS, _MOST_COLUMNS = 200, 400  # fewer than the picture has pixels, so that no cell is lost
_RANGE = 100


class ErrorMap:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape or (1,)
        self._rows, self._columns = math.prod(self._shape[:-1]), self._shape[-1]
        self._cells = np.zeros((min(self._rows, _MOST_ROWS), min(self._columns, _MOST_COLUMNS)))

    def add(self, judged: Judged) -> None:
        *leading, last = (np.arange(part.start, part.stop) for part in judged.box)
        rows = np.ravel(np.ravel_multi_index(np.ix_(*leading), self._shape[:-1])) if leading else np.zeros(1, int)
        columns, starts = np.unique(last * self._cells.shape[1] // self._columns, return_index=True)
        excess = np.where(judged.wrong, np.maximum(judged.excess, 1.001), judged.excess).reshape(len(rows), -1)
        cells = np.ix_(rows * len(self._cells) // self._rows, columns)
        np.maximum.at(self._cells, cells, np.maximum.reduceat(excess, starts, axis=1))

    def save(self, path: Path, comparison: Comparison) -> None:
        figure = Figure(figsize=(9, 5.5), dpi=110, layout="constrained")
        axes = figure.subplots()
        image = axes.imshow(
            np.ma.masked_where(np.isinf(self._cells), self._cells.clip(1 / _RANGE, _RANGE)),
            cmap=colormaps["RdBu_r"].with_extremes(bad="black"),
            norm=LogNorm(1 / _RANGE, _RANGE),
            extent=(-0.5, self._columns - 0.5, self._rows - 0.5, -0.5),
            aspect="auto",
            interpolation="nearest",
        )
        last = len(self._shape) - 1
        axes.set_xlabel(f"axis {last}")
        axes.set_ylabel({0: "", 1: "axis 0"}.get(last, f"axes 0 to {last - 1}, flattened"))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        where = [f"{cluster.share:.0%} of the wrong elements: {cluster.description}" for cluster in comparison.clusters]
        axes.set_title("\n".join([str(comparison).splitlines()[0], *where[:3]]), loc="left", fontsize=10)
        figure.colorbar(image, label="error / allowed error (red: wrong; black: NaN or Inf disagree)", extend="both")
        figure.savefig(path)
