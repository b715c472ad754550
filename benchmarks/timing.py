"""How contenders are timed, and their table."""

import ctypes
import math
import sys
import time
from collections.abc import Callable

ROUNDS, TURN_SECONDS, PAUSE_SECONDS = 6, 0.05, 0.015

Run = Callable[[], object]


def keep_freed_pages() -> None:
    """With malloc's M_MMAP_MAX and M_TRIM_THRESHOLD, so that no contender pays for page faults."""
    for option, value in ((-4, 0), (-1, 2**31 - 1)):
        ctypes.CDLL(None).mallopt(option, value)


def race(title: str, contenders: dict[str, Run]) -> dict[str, float]:
    """Each contender's best time. They take turns, so that all meet the same noise."""
    print(f"  {title} ...", file=sys.stderr, flush=True)
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            time.sleep(PAUSE_SECONDS)  # the last contender's threads stop spinning
            stop = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < stop:
                run()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(title: str, header: list[str], rows: list[list[str]], closing: str = "") -> None:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    print(
        f"\n### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + (closing and f"\n{closing}"),
        flush=True,
    )
