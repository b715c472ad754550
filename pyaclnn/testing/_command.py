"""pyaclnn compare"""

import argparse
import json
import math
import re
import sys
from pathlib import Path

from pyaclnn.testing._compare import STANDARDS, Judged, compare_sources
from pyaclnn.testing._dtypes import dtype_named
from pyaclnn.testing._files import open_pair


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Exits with 0 for a pass, 1 for a mismatch and 2 for unusable input."
    parser.add_argument("actual", metavar="ACTUAL", type=Path, help="a .npy file, or a raw little-endian dump")
    parser.add_argument("golden", metavar="GOLDEN", type=Path, help="likewise")
    parser.add_argument("--standard", choices=STANDARDS, default="mixed", help="default: mixed tolerance")
    parser.add_argument("--precision", help="whose thresholds apply, such as hf32; default: the dtype of ACTUAL")
    parser.add_argument("--dtype", help="of files that do not name theirs: float32, bfloat16, hifloat8, ...")
    parser.add_argument("--golden-dtype", help="of GOLDEN, if it differs from --dtype")
    parser.add_argument("--shape", nargs="+", help="of raw files, such as 2,3,4")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--plot", metavar="FILE.png", type=Path, help="draw an error map (needs matplotlib)")
    parser.set_defaults(run=run)


def _parse_shape(words: list[str]) -> tuple[int, ...]:
    extents = re.split(r"[\sx,]+", " ".join(words).strip("()[], "))
    if not all(extent.isdecimal() for extent in extents):
        raise ValueError(f"--shape is {' '.join(words)!r}; it must be whole numbers, such as 2,3,4")
    return tuple(map(int, extents))


class _ProgressBar:
    """Shown only on a terminal, and erased when it is full."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._shown = total, 0, -1

    def advance(self, count: int) -> None:
        self._done += count
        percent = 100 * self._done // self._total
        if percent != self._shown and sys.stderr.isatty():
            bar = f"comparing [{'#' * (percent // 4):25}] {percent}%" if percent < 100 else "\x1b[K"
            print(f"\r{bar}", end="", file=sys.stderr, flush=True)
        self._shown = percent


def run(arguments: argparse.Namespace) -> int:
    names = arguments.dtype, arguments.golden_dtype or arguments.dtype
    first, second = (dtype_named(name) if name else None for name in names)
    shape = _parse_shape(arguments.shape) if arguments.shape else None
    actual, golden = open_pair((arguments.actual, arguments.golden), (first, second), shape)
    progress, error_map = _ProgressBar(math.prod(actual.shape)), None
    if arguments.plot:
        from pyaclnn.testing._plot import ErrorMap

        if not arguments.plot.parent.is_dir():
            raise FileNotFoundError(f"the folder of {arguments.plot} does not exist")
        error_map = ErrorMap(actual.shape)

    def watch(judged: Judged) -> None:
        progress.advance(judged.wrong.size)
        if error_map:
            error_map.add(judged)

    comparison = compare_sources(actual, golden, arguments.standard, arguments.precision, watch)
    if error_map:
        error_map.save(arguments.plot, comparison)
    print(json.dumps(comparison.to_dict(), indent=2) if arguments.json else comparison)
    return 0 if comparison else 1
