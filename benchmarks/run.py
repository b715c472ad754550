"""Times the library beside its peers. Tables go to standard output as Markdown, and progress to standard error."""

import argparse
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import attention
import composed
import fused
import general
import numpy as np
import torch
from matplotlib.figure import Figure
from timing import Run, keep_freed_pages, print_table, race
from workloads import LAYERS, SUITES, Layer, Race

import pyaclnn
from pyaclnn.testing import golden

PROBE_ROUNDS = 25
BESIDE_PYTORCH = {"general": general.ROWS, "attention": attention.ROWS, "fused": fused.ROWS}

# The calls of probes.c in its order, each with the decimals to show.
PROBED_CALLS = {
    "48 elements, from C": 2,
    "48 elements, with 2,000 uses of their allocation pending": 2,
    "the same, on eight streams": 2,
    "4 million elements, from C": 0,
}
WATCHERS = {"TRACE": "1", "REPORT": os.devnull, "RECORD": os.devnull, "FIND_NAN": "1"}


def measure(name: str, workload: Race, peak: float) -> tuple[list[str], float, float]:
    """A table row, the speed-up over the fastest peer, and the share of what the machine can do."""
    contenders = {"ours": workload.ours, **workload.peers}
    if workload.moved:
        source = torch.ones(workload.moved // 8)
        contenders["copy"] = partial(source.clone().copy_, source)
    best = race(name, contenders)
    peer = min(workload.peers, key=best.__getitem__)
    speedup = best[peer] / best["ours"]
    share = best["copy"] / best["ours"] if workload.moved else workload.flops / best["ours"] / peak
    return [name, f"{best['ours'] * 1e3:.2f}", peer, f"{speedup:.2f}x", f"{share:.0%}"], speedup, share


def run_suite(suite: str, peak: float) -> dict[str, float]:
    rows, speedups, shares, dense = [], {}, [], []
    for name, build in SUITES[suite].items():
        workload = build()
        row, speedups[name], share = measure(name, workload, peak)
        rows.append(row)
        shares.append(share)
        if workload.is_dense:
            dense.append(speedups[name])
    limit = "a copy's speed" if workload.moved else "the FMA peak"
    header = [suite, "ours, ms", "fastest peer", "speed-up", f"of {limit}"]
    mean, share = statistics.geometric_mean(speedups.values()), statistics.geometric_mean(shares)
    of_dense = f" ({statistics.geometric_mean(dense):.2f}x on the {len(dense)} dense rows)" if dense else ""
    print_table(
        suite, header, rows, f"Geometric means: {mean:.2f}x the fastest peer{of_dense}, {share:.0%} of {limit}."
    )
    return speedups


def run_beside_pytorch(suite: str) -> dict[str, float]:
    rows, speedups = [], {}
    for name, build in BESIDE_PYTORCH[suite].items():
        best = race(name, dict(zip(("ours", "PyTorch"), build(), strict=True)))
        speedups[name] = best["PyTorch"] / best["ours"]
        rows.append([name, f"{best['ours'] * 1e3:.2f}", f"{speedups[name]:.2f}x"])
    mean = statistics.geometric_mean(speedups.values())
    print_table(suite, [suite, "ours, ms", "speed-up"], rows, f"Geometric mean: {mean:.2f}x PyTorch.")
    return speedups


def variants_of(layer: Layer) -> dict[str, Run]:
    x, w, _, y = layer.tensors()
    threads = pyaclnn.get_threads()

    def call(x: torch.Tensor, w: torch.Tensor, y: torch.Tensor, mode: int = 0, threads: int = threads) -> None:
        pyaclnn.set_threads(threads)
        pyaclnn.convolution(x, w, None, *layer.attributes(), cube_math_type=mode, out=y)

    x_last, w_last, y_last = (t.contiguous(memory_format=torch.channels_last) for t in (x, w, y))
    return {
        "one thread": partial(call, x, w, y, threads=1),
        "FLOAT16": partial(call, x.half(), w.half(), y.half()),
        "BF16": partial(call, x.bfloat16(), w.bfloat16(), y.bfloat16()),
        "HF32": partial(call, x, w, y, 3),
        "exact golden": partial(golden, pyaclnn.convolution, x, w, None, *layer.attributes()),
        "channels-last": partial(call, x_last, w, y_last),
        "weights too": partial(call, x_last, w_last, y_last),
        "ten times the batch": partial(call, x.repeat(10, 1, 1, 1), w, y.repeat(10, 1, 1, 1)),
        "dense": partial(call, x, w, y),
    }


def run_variants() -> None:
    rows = []
    dense_layers = "3x3 64@56", "3x3 128@28, batch 1", "3x3 256@14", "3x3 512@7, batch 1", "dilated 6 256@48"
    for name in (*dense_layers, "3x3 64>3@256", "depthwise 3x3 144@56"):
        best = race(name, variants_of(LAYERS[name]))
        dense = best.pop("dense")
        rows.append([name, *(f"{seconds / dense:.2f}" for seconds in best.values())])
    print_table("variants", ["time, as a multiple of dense FLOAT", *best], rows)


def tiny_python_call(function: Callable[..., object]) -> float:
    call = partial(function, np.ones((2, 4, 3), np.float32), np.ones((2, 4, 6), np.float32), -1)
    return min(timeit.repeat(call, number=1000, repeat=30)) / 1000


def probe_with(program: str, settings: dict[str, str], rounds: int) -> dict[str, list[list[float]]]:
    """The figures of each run, by its one setting, or "" for none. A process has one, so processes take turns."""
    runs: dict[str, list[list[float]]] = {name: [] for name in ("", *settings)}
    for name in list(runs) * rounds:
        variables = {f"ACLNN_REF_{name}": settings[name]} if name else {}
        output = subprocess.check_output(program, env={**os.environ, **variables}, stderr=subprocess.DEVNULL)
        runs[name].append([float(figure) for figure in output.split()])
    return runs


def time_watchers(program: str) -> None:
    runs = probe_with(program, WATCHERS, PROBE_ROUNDS // 5)
    best = {name: np.min(figures, axis=0)[[1, -1]] for name, figures in runs.items()}
    rows = [[name, *(f"{ratio:.1f}" for ratio in best[name] / best[""])] for name in WATCHERS]
    print_table("watchers, times as long as without", ["Setting", "48 elements", "4 million elements"], rows)


def run_probes(program: str) -> float:
    """Returns the FMA peak."""
    print("  the FMA peak and single calls ...", file=sys.stderr, flush=True)
    runs = probe_with(program, {"CHECK": "1"}, PROBE_ROUNDS)
    peak = max(run[0] for run in runs[""] + runs["CHECK"])
    print(f"{pyaclnn.get_isa()}, {pyaclnn.get_threads()} threads, FMA peak {peak:.0f} GFLOP/s.")
    rows = [
        [name, *(f"{min(run[column] for run in runs[check]):.{digits}f}" for check in runs)]
        for column, (name, digits) in enumerate(PROBED_CALLS.items(), 1)
    ]
    for name, function in {
        "from Python": pyaclnn.glu_backward,
        "through pyaclnn.ops": pyaclnn.ops.glu_backward,
    }.items():
        rows.append([f"48 elements, {name}", f"{tiny_python_call(function) * 1e6:.1f}", ""])
    print_table("calls", ["GluBackward, both phases", "us", "with the checker, us"], rows)
    time_watchers(program)
    return peak * 1e9


def draw_chart(path: Path, results: dict[str, dict[str, float]]) -> None:
    heights = [len(speedups) + 2 for speedups in results.values()]
    figure = Figure(figsize=(8, 0.19 * sum(heights) + 1), layout="constrained")
    grid = figure.subplots(len(results), sharex=True, squeeze=False, height_ratios=heights)
    for axes, (suite, speedups) in zip(grid[:, 0], results.items(), strict=True):
        colors = ["tab:blue" if speedup >= 1 else "tab:red" for speedup in speedups.values()]
        bars = axes.barh(list(speedups), [speedup - 1 for speedup in speedups.values()], left=1, color=colors)
        axes.bar_label(bars, [f"{speedup:.2f}" for speedup in speedups.values()], fontsize=7, padding=2)
        axes.set_xscale("log")
        axes.set_xticks([0.5, 1, 2, 4, 8, 16, 32], ["0.5", "1", "2", "4", "8", "16", "32"])
        axes.set(title=suite, xlim=(0.3, 32), ylim=(len(speedups) - 0.4, -0.6))
        axes.minorticks_off()
        axes.tick_params(labelsize=8)
    axes.set_xlabel("speed-up over the fastest peer")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", required=True, help="the program built from probes.c")
    parser.add_argument("--chart", type=Path, required=True)
    parts = [*SUITES, *BESIDE_PYTORCH, "integers", "composed", "variants"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()

    keep_freed_pages()
    torch.set_num_threads(pyaclnn.get_threads())
    peak = run_probes(arguments.probes)
    results = {suite: run_suite(suite, peak) for suite in SUITES if suite in arguments.only}
    results |= {suite: run_beside_pytorch(suite) for suite in BESIDE_PYTORCH if suite in arguments.only}
    if "integers" in arguments.only:
        fused.run_integer_products()
    if "composed" in arguments.only:
        composed.run()
    if "variants" in arguments.only:
        run_variants()
    if results:
        draw_chart(arguments.chart, results)
        print(f"The chart is {arguments.chart}", file=sys.stderr)


if __name__ == "__main__":
    main()
