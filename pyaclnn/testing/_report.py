"""What a comparison finds, as data and as text."""

import math
from dataclasses import asdict, dataclass
from typing import Any

_TITLES = {
    "scaled": "scaled tolerance",
    "mixed": "mixed tolerance",
    "relative": "relative error",
    "exact": "exact",
    "own": "own tolerance",
}


@dataclass(frozen=True)
class Metric:
    """A measure, and the rule `value relation threshold` that it must meet."""

    name: str
    value: float
    relation: str
    threshold: float
    passed: bool


@dataclass(frozen=True)
class Element:
    index: tuple[int, ...]
    actual: float
    golden: float
    error: float
    wrong: bool  # outside what the standard allows one element


@dataclass(frozen=True)
class Cluster:
    """`share` of the wrong elements have an index from `first` to `last` on `axis`, as `description` details."""

    axis: int
    first: int
    last: int
    share: float
    description: str


def strict_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.8g}"


@dataclass(frozen=True)
class Comparison:
    """True if it passed. `str` gives the report."""

    passed: bool
    standard: str
    precision: str
    shape: tuple[int, ...]
    metrics: tuple[Metric, ...]
    wrong: int  # elements outside what the standard allows one element
    nan_mismatches: int
    inf_mismatches: int
    nonfinite_matches: int  # NaN or Inf in both; they count for no metric
    worst: tuple[Element, ...]
    clusters: tuple[Cluster, ...]
    warnings: tuple[str, ...] = ()  # reasons to doubt the verdict
    passes_mixed: bool | None = None  # beside the scaled standard: the verdict of the vendor's

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """Ready for strict JSON: NaN and Inf become strings."""
        return dict(strict_json(asdict(self)))

    def __str__(self) -> str:
        verdict = "PASS" if self.passed else "FAIL"
        lines = [f"{verdict}: {_TITLES[self.standard]}, {self.precision}, shape {list(self.shape)}"]
        for m in self.metrics:
            rule = f"needs {m.relation} {m.threshold:.6g}"
            lines.append(f"  {'ok  ' if m.passed else 'FAIL'}  {m.name}: {_number(m.value)} ({rule})")
        if self.passes_mixed is not None:
            lines.append(f"The vendor's mixed tolerance would {'pass' if self.passes_mixed else 'fail'} it.")
        if self.nonfinite_matches:
            lines.append(f"{self.nonfinite_matches} elements are the same NaN or Inf in both, and are left out.")
        if self.wrong:
            lines.append(f"{self.wrong} of {math.prod(self.shape)} elements are wrong.")
        lines += [f"  {cluster.share:.0%} of them lie at {cluster.description}" for cluster in self.clusters]
        if self.worst:
            lines.append("The worst:")
        for e in self.worst:
            lines.append(f"  {list(e.index)}: {_number(e.actual)}, golden {_number(e.golden)}, off by {e.error:.3g}")
        return "\n".join(lines + [f"Warning: {warning}." for warning in self.warnings])
