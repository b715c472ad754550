"""pyaclnn golden, compare and verify."""

import argparse
import json
import math
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyaclnn._settings import get_soc, set_soc
from pyaclnn.testing._archives import Key
from pyaclnn.testing._cases.folder import handling_signals, write_folder
from pyaclnn.testing._cases.judging import Judge, Verdict, judge_folder, summary
from pyaclnn.testing._cases.reading import read_cases
from pyaclnn.testing._cases.toolkit import Toolkit
from pyaclnn.testing._cases.verifying import adopt_product, verify_cases
from pyaclnn.testing._compare import Judged
from pyaclnn.testing._criteria import STANDARDS, Criteria
from pyaclnn.testing._dtypes import dtype_named
from pyaclnn.testing._dumps import open_dump
from pyaclnn.testing._pair import Given, Pair

_STATUSES = "Exits with 0 for a pass, 1 for a mismatch and 2 for unusable input."
_LONGEST_TIMEOUT = 86_400


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def _cleaning_up_when_stopped() -> Iterator[None]:
    """SIGTERM and SIGHUP would end the process at once, and leave its scratch folders behind."""
    fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    with handling_signals(fatal, lambda number, _: sys.exit(128 + number)):
        yield


def _add_criteria(parser: argparse.ArgumentParser) -> None:
    parser.description = _STATUSES
    parser.add_argument(
        "--standard", choices=STANDARDS, default="scaled", help="default: scaled; the vendor's is mixed"
    )
    parser.add_argument("--precision", help="whose thresholds apply, such as hf32; default: the result's dtype")
    parser.add_argument("--rtol", type=float, help="with --atol: each element must be within atol + rtol * |golden|")
    parser.add_argument("--atol", type=float)
    parser.add_argument("--against", choices=("exact", "rounded"), help="of a case's two goldens; default: either")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _criteria(arguments: argparse.Namespace) -> Criteria:
    return Criteria(arguments.standard, arguments.precision, arguments.rtol, arguments.atol)


def _report(verdicts: Iterable[Verdict], as_json: bool) -> int:
    """Prints each verdict as it comes, and returns the exit status."""
    kept = []
    for verdict in verdicts:
        print(verdict, file=sys.stderr if as_json else sys.stdout, flush=True)
        kept.append(verdict)
    status = max(verdict.exit_status for verdict in kept)
    as_data = {"passed": status == 0, "cases": [verdict.to_dict() for verdict in kept]}
    print(json.dumps(as_data, indent=2) if as_json else summary(kept))
    return status


def _forget_settings_of_the_recorded_run() -> None:
    """They may still be exported. One would replace the case file, and under the other our toolkit computes nothing."""
    for name in ("ACLNN_REF_RECORD", "ACLNN_REF_DRY_RUN"):
        os.environ.pop(name, None)


def add_golden(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", metavar="CASES.jsonl", type=Path)
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder, or one that this command made")
    parser.add_argument("--soc", help="the product, such as Ascend910B3; default: ACLNN_REF_SOC")
    parser.set_defaults(run=_golden)


@_cleaning_up_when_stopped()
def _golden(arguments: argparse.Namespace) -> int:
    _forget_settings_of_the_recorded_run()
    if arguments.soc:
        set_soc(arguments.soc)
    cases = read_cases(arguments.cases, _tell)
    refused = write_folder(cases, arguments.folder, _tell)
    others = f"; {refused} more are refused, as their lines expect" if refused else ""
    print(f"Wrote {len(cases) - refused} cases for {get_soc()} to {arguments.folder}{others}.")
    return 0


def add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", metavar="CASES.jsonl", type=Path)
    parser.add_argument("--toolkit", metavar="DIR", type=Path, required=True, help="the folder that holds lib64")
    parser.add_argument("--soc", help="the product that we play; default: ACLNN_REF_SOC, or else the toolkit's")
    parser.add_argument("--device", type=int, default=0, help="default: 0")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=60, help="for each case; default: 60")
    _add_criteria(parser)
    parser.set_defaults(run=_verify)


@_cleaning_up_when_stopped()
def _verify(arguments: argparse.Namespace) -> int:
    _forget_settings_of_the_recorded_run()
    if not 0 < arguments.timeout <= _LONGEST_TIMEOUT:
        raise ValueError(f"--timeout is {arguments.timeout:g}; it must be above 0, and at most {_LONGEST_TIMEOUT}")
    if not 0 <= arguments.device < 2**31:
        raise ValueError(f"--device is {arguments.device}; it must be a device's number")
    judge, cases = Judge(_criteria(arguments), arguments.against), read_cases(arguments.cases, _tell)
    if arguments.soc:
        set_soc(arguments.soc)
    with Toolkit(arguments.toolkit, arguments.device, arguments.timeout) as toolkit:
        if not (arguments.soc or os.environ.get("ACLNN_REF_SOC")):
            adopt_product(toolkit)
        print(f"The toolkit is {toolkit.product}, and this library is {get_soc()}.", file=sys.stderr)
        return _report(verify_cases(cases, toolkit, judge), arguments.json)


def add_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("actual", metavar="ACTUAL", type=Path, help="raw, .npy, .npz, .pt or text; or a folder of them")
    parser.add_argument("golden", metavar="GOLDEN", type=Path, help="likewise; or a folder of `pyaclnn golden`")
    _add_criteria(parser)
    files = parser.add_argument_group("for two files")
    files.add_argument("--dtype", help="of files that do not name theirs: float32, bfloat16, hifloat8, ...")
    files.add_argument("--golden-dtype", help="of GOLDEN, if it differs from --dtype")
    files.add_argument("--shape", nargs="+", help="of raw or flat files, such as 2,3,4")
    files.add_argument("--key", help="which array to take, from a .npz or .pt file that has several")
    files.add_argument("--golden-key", help="of GOLDEN, if it differs from --key")
    files.add_argument("--plot", metavar="FILE.png", type=Path, help="draw an error map (needs matplotlib)")
    parser.set_defaults(run=_compare)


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


def _open_pair(arguments: argparse.Namespace) -> Pair:
    dtype, golden_dtype = (dtype_named(name) if name else None for name in (arguments.dtype, arguments.golden_dtype))
    given = Given(dtype, golden_dtype, _parse_shape(arguments.shape) if arguments.shape else None)
    actual = open_dump(arguments.actual, Key(arguments.key))
    golden = open_dump(arguments.golden, Key(arguments.golden_key or arguments.key))
    return Pair(actual, golden, given, _criteria(arguments))


def _compare_files(arguments: argparse.Namespace) -> int:
    pair = _open_pair(arguments)
    progress, error_map = _ProgressBar(math.prod(pair.shape)), None
    if arguments.plot:
        from pyaclnn.testing._plot import ErrorMap

        if not arguments.plot.parent.is_dir():
            raise FileNotFoundError(f"the folder of {arguments.plot} does not exist")
        error_map = ErrorMap(pair.shape)

    def watch(judged: Judged) -> None:
        progress.advance(judged.wrong.size)
        if error_map:
            error_map.add(judged)

    comparison = pair.compare(watch)
    if error_map:
        error_map.save(arguments.plot, comparison)
    print(json.dumps(comparison.to_dict(), indent=2) if arguments.json else comparison)
    return 0 if comparison else 1


def _compare(arguments: argparse.Namespace) -> int:
    are_folders = arguments.actual.is_dir()
    if not are_folders and arguments.actual.exists() and arguments.golden.is_dir():
        raise ValueError(f"{arguments.golden} is a folder, so {arguments.actual} must be a folder of dumps")
    for_files = ("dtype", "golden_dtype", "shape", "key", "golden_key", "plot")
    for option in for_files if are_folders else ("against",):
        if getattr(arguments, option):
            raise ValueError(f"--{option.replace('_', '-')} is only for two {'files' if are_folders else 'folders'}")
    if not are_folders:
        return _compare_files(arguments)
    judge = Judge(_criteria(arguments), arguments.against)
    return _report(judge_folder(arguments.actual, arguments.golden, judge), arguments.json)
