"""Verdicts on whole cases, and on a folder of dumps."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyaclnn.testing._archives import Key
from pyaclnn.testing._cases.folder import StoredCase, file_of, read_manifest
from pyaclnn.testing._cases.model import Case, Slot, Tensor
from pyaclnn.testing._cases.running import is_written
from pyaclnn.testing._compare import Source, compare_sources
from pyaclnn.testing._criteria import Criteria
from pyaclnn.testing._dtypes import is_integer, name_of, part_dtype
from pyaclnn.testing._dumps import BinaryDump, Dump, open_dump
from pyaclnn.testing._report import Comparison

_SUFFIXES = ("", ".bin", ".raw", ".dat", ".out", ".npy", ".npz", ".pt", ".pth", ".txt", ".csv", ".tsv")
_WORDS = {0: ("PASS", "passed"), 1: ("FAIL", "failed"), 2: ("ERROR", "could not be judged")}


class Outcome(NamedTuple):
    against: str
    comparison: Comparison


@dataclass
class Verdict:
    name: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by label
    failures: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # unusable input, which says nothing about the kernel
    note: str = ""

    @property
    def exit_status(self) -> int:
        return 2 if self.errors else int(bool(self.failures) or not all(c for _, c in self.outcomes.values()))

    @property
    def has_same_bits(self) -> bool:
        return bool(self.outcomes) and all(c and c.standard == "exact" for _, c in self.outcomes.values())

    def to_dict(self) -> dict[str, Any]:
        outputs = {label: {"against": against, **c.to_dict()} for label, (against, c) in self.outcomes.items()}
        problems = self.errors + self.failures
        return {"name": self.name, "passed": self.exit_status == 0, "problems": problems, "outputs": outputs}

    def __str__(self) -> str:
        note = self.note
        if self.outcomes and not self.exit_status:
            note = "the same bits" if self.has_same_bits else "within tolerance"
        details = self.errors + self.failures
        for label, (against, comparison) in self.outcomes.items():
            if comparison:
                details += [f"{label}: Warning: {warning}." for warning in comparison.warnings]
                if comparison.passes_mixed is False:
                    details.append(f"{label}: the vendor's mixed tolerance would fail it")
                if comparison.wrong:
                    places = "".join(f"; {c.share:.0%} lie at {c.description}" for c in comparison.clusters)
                    details.append(f"{label}: the standard lets {comparison.wrong} wrong elements pass{places}")
            else:
                details.append(f"{label}, against the {against} golden: {comparison}")
        head = f"{_WORDS[self.exit_status][0]:5} {self.name}" + f" ({note})" * bool(note)
        return "\n".join([head, *(textwrap.indent(detail, " " * 6) for detail in details)])


def summary(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.exit_status for verdict in verdicts)
    parts = [f"{counts[status]} {words[1]}" for status, words in _WORDS.items() if counts[status] or status < 2]
    return f"{len(verdicts)} cases: {', '.join(parts)}."


def _written_parts(*sources: Source) -> tuple[Source, ...]:
    """Of a result and its two goldens. An output with room to spare, as rstdOut may have, is filled from its start."""
    shape = sources[0].shape
    last, whole = tuple(slice(extent - 1, extent) for extent in shape), tuple(slice(0, extent) for extent in shape)
    if is_written(*(np.ravel(golden[last]) for golden in sources[1:])).all():
        return sources
    flat = [np.ravel(source[whole]) for source in sources]
    written = is_written(*flat[1:])
    return tuple(elements[written] for elements in flat)


class Judge:
    """A result passes against either golden: it may be as exact as can be, or round just as the product does."""

    def __init__(self, criteria: Criteria, against: str | None) -> None:
        if criteria.standard == "exact" and against == "exact":
            raise ValueError("--standard exact compares bits, which only the rounded golden has")
        self._criteria, self._against = criteria, against

    def _criteria_for(self, case: Case, tensor: Tensor) -> Criteria:
        """The command's options come before the case's own. A dump that was widened keeps its output's precision."""
        asked, dtype = self._criteria, tensor.numpy_dtype
        if not asked.has_own_tolerance and asked.takes_own_tolerance:
            asked = replace(asked, rtol=case.criteria.rtol, atol=case.criteria.atol)
        if is_integer(dtype):
            return asked
        own = name_of("the output", part_dtype(dtype))
        return replace(asked, precision=asked.precision or case.criteria.precision or own)

    def judge(self, case: Case, tensor: Tensor, actual: Source, rounded: Source, exact: Source) -> Outcome:
        criteria = self._criteria_for(case, tensor)
        actual, rounded, exact = _written_parts(actual, rounded, exact)
        if criteria.standard == "exact" or (self._against != "exact" and actual.dtype == rounded.dtype):
            bits = compare_sources(actual, rounded, Criteria("exact"))
            if bits or criteria.standard == "exact":
                return Outcome("rounded", bits)
        outcomes = [
            Outcome(name, compare_sources(actual, golden, criteria))
            for name, golden in (("exact", exact), ("rounded", rounded))
            if self._against in (None, name)
        ]
        return min(outcomes, key=lambda outcome: (not outcome.comparison, outcome.comparison.wrong))


def _elements(dump: Dump, tensor: Tensor, dtype: np.dtype[Any]) -> Source:
    """A file holds the tensor's memory, gaps and all, unless it states the tensor's own shape."""
    if tensor.is_dense or dump.shape == tensor.shape:
        return dump.source(dtype, tensor.shape)
    memory = dump.source(dtype, (tensor.memory_size,))[(slice(0, tensor.memory_size),)]
    return tensor.elements_in(np.ascontiguousarray(memory))


def _find_dumps(folder: Path, stored: StoredCase, slot: Slot) -> list[Path]:
    """CASE/OUTPUT.suffix, or CASE.suffix for an archive or a lone output. Letter case does not count in OUTPUT."""
    own, names = folder / stored.case.name, {(slot.label + suffix).lower() for suffix in _SUFFIXES}
    found = sorted(path for path in own.iterdir() if path.name.lower() in names) if own.is_dir() else []
    suffixes = _SUFFIXES if len(stored.outputs) == 1 else (".npz", ".pt", ".pth")
    return found + [path for suffix in suffixes if (path := folder / (stored.case.name + suffix)).is_file()]


def _judge_dump(path: Path, goldens: Path, stored: StoredCase, slot: Slot, judge: Judge) -> Outcome:
    case, tensor = stored.case, slot.tensor
    shares_archive = len(stored.outputs) > 1 and path.stem == case.name != slot.label
    dump = open_dump(path, Key(slot.label, is_required=shares_archive))
    dtype = dump.dtype_given(tensor.numpy_dtype)
    if dtype is None or is_integer(dtype) != is_integer(tensor.numpy_dtype):
        raise ValueError(f"{path} holds {dtype}, but the output has {name_of('the output', tensor.numpy_dtype)}")
    rounded, exact = (
        _elements(BinaryDump(goldens / file_of(case, slot.label, role), own), tensor, own)
        for role, own in (("rounded", tensor.numpy_dtype), ("exact", tensor.exact_dtype))
    )
    against, comparison = judge.judge(case, tensor, _elements(dump, tensor, dtype), rounded, exact)
    return Outcome(against, replace(comparison, warnings=comparison.warnings + dump.notes()))


def _judge_case(dumps: Path, goldens: Path, stored: StoredCase, judge: Judge) -> Verdict:
    verdict = Verdict(stored.case.name)
    for slot in stored.outputs:
        paths = _find_dumps(dumps, stored, slot)
        if not paths:
            verdict.failures.append(f"{slot.label}: there is no dump, such as {dumps / verdict.name / slot.label}.bin")
        elif len(paths) > 1:
            verdict.errors.append(f"{slot.label}: {paths[0]} and {paths[1]} may both be its dump; keep one")
        else:
            try:
                verdict.outcomes[slot.label] = _judge_dump(paths[0], goldens, stored, slot, judge)
            except (OSError, ValueError, TypeError, ImportError) as error:
                verdict.errors.append(f"{slot.label}: {error}")
    return verdict


def judge_folder(dumps: Path, goldens: Path, judge: Judge) -> Iterator[Verdict]:
    cases = [stored for stored in read_manifest(goldens) if stored.outputs]
    if not cases:
        raise ValueError(f"no case of {goldens} has an output, so there is nothing to compare")
    if not any(_find_dumps(dumps, stored, slot) for stored in cases for slot in stored.outputs):
        raise ValueError(f"{dumps} has no dumps, such as {cases[0].case.name}/{cases[0].outputs[0].label}.bin")
    return (_judge_case(dumps, goldens, stored, judge) for stored in cases)
