"""The folder that `pyaclnn golden` writes: a manifest, and a folder of .bin files for each case."""

import json
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pyaclnn._cases.model import VERSION, Case, CaseError, Slot
from pyaclnn._cases.reading import MANIFEST, case_as_json, cases_of, check_version, parse_json, read_text
from pyaclnn._cases.running import Planned, plan_case, run_case
from pyaclnn._library import AclnnError, __version__
from pyaclnn._settings import get_soc
from pyaclnn.testing._report import strict_json

ROLES = ("input", "rounded", "exact")
_STAGE_PREFIX = ".pyaclnn-unfinished-"


class StoredCase(NamedTuple):
    case: Case
    outputs: list[Slot]  # those that have goldens


def file_of(case: Case, label: str, role: str) -> str:
    """No role's file has the name that a dump would, so a dump never overwrites its golden, or is mistaken for it."""
    return f"{case.name}/{label}.{role}.bin"


def read_manifest(folder: Path) -> list[StoredCase]:
    """Paths follow from the names, which are checked as in a case file. The manifest's own are never opened."""
    path = folder / MANIFEST
    if not path.is_file():
        raise FileNotFoundError(f"{folder} has no {MANIFEST}, so it was not made by `pyaclnn golden`")
    entries = parse_json(str(path), read_text(path)).entries(("version", "cases"), ignores_others=True)
    check_version(entries)
    if entries.keys() != {"version", "cases"}:
        raise ValueError(f"{path} lacks a version or cases, so it was not made by `pyaclnn golden`")
    lines, stored = list(entries["cases"].members()), []
    for line, case in zip(lines, cases_of(lines), strict=True):
        slots = {slot.label: slot for slot in case.slots() if slot.is_output}
        listed = line.at("outputs", line.value.get("outputs")).entries(slots)
        stored.append(StoredCase(case, [slots[label] for label in listed]))
    return stored


def _check_refusal(case: Case, refusal: AclnnError | None) -> None:
    if refusal and not case.may_be_refused:
        raise CaseError(case.where, "args", f'{refusal}; if that is meant, add "status": {refusal.status}')


def _write_case(planned: Planned, stage: Path) -> dict[str, Any]:
    """Returns its entry in the manifest."""
    case, (refusal, start, rounded, exact) = planned.case, run_case(planned)
    if refusal:
        _check_refusal(case, refusal)
        return case_as_json(case) | {"status": refusal.status, "inputs": {}, "outputs": {}}
    inputs = {slot.label: start[slot.label] for slot in case.slots() if slot.is_input}
    (stage / case.name).mkdir()
    for role, memories in zip(ROLES, (inputs, rounded, exact), strict=True):
        for label, memory in memories.items():
            (stage / file_of(case, label, role)).write_bytes(memory.view("u1").data)
    return case_as_json(case) | {
        "status": 0,
        "inputs": {label: file_of(case, label, "input") for label in inputs},
        "outputs": {label: {role: file_of(case, label, role) for role in ROLES[1:]} for label in exact},
    }


def _manifest_text(entries: list[dict[str, Any]]) -> str:
    """It has a line for each case."""
    head = json.dumps({"version": VERSION, "library": __version__, "product": get_soc()}).removesuffix("}")
    return f'{head}, "cases": [\n' + ",\n".join(json.dumps(strict_json(entry)) for entry in entries) + "\n]}\n"


def _earlier_cases(folder: Path, cases: list[Case]) -> list[Case]:
    """Those that the folder holds now. Refuses a folder that is someone else's, or that has links to elsewhere."""
    if not folder.exists():
        return []
    is_ours = (folder / MANIFEST).is_file()
    if not folder.is_dir() or not (is_ours or all(path.name.startswith(_STAGE_PREFIX) for path in folder.iterdir())):
        raise FileExistsError(f"{folder} exists and was not made by this command; choose a new or empty folder")
    earlier = [stored.case for stored in read_manifest(folder)] if is_ours else []
    for path in (folder / case.name for case in [*earlier, *cases]):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            raise FileExistsError(f"{path} is in the way of a case's folder; remove it")
    return earlier


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _move_in(stage: Path, folder: Path, earlier: list[Case]) -> None:
    """Only this command's files are replaced, since users may keep their dumps beside them."""
    (folder / MANIFEST).unlink(missing_ok=True)
    for case in earlier:
        for slot in case.slots():
            for role in ROLES:
                (folder / file_of(case, slot.label, role)).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / case.name).rmdir()
    for path in stage.glob("*/*"):
        (folder / path.parent.name).mkdir(exist_ok=True)
        path.replace(folder / path.relative_to(stage))
    (stage / MANIFEST).replace(folder / MANIFEST)


def write_folder(cases: list[Case], folder: Path, progress: Callable[[str], None]) -> int:
    """Changes nothing unless every case can be written. Returns how many are refused, as their lines expect."""
    earlier, plans = _earlier_cases(folder, cases), [plan_case(case) for case in cases]
    for planned in plans:
        _check_refusal(*planned)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(_STAGE_PREFIX + "*"):  # of a run that was killed
        shutil.rmtree(stale, ignore_errors=True)
    stage, entries = Path(tempfile.mkdtemp(prefix=_STAGE_PREFIX, dir=folder)), []
    try:
        for number, planned in enumerate(plans, 1):
            progress(f"[{number}/{len(plans)}] {planned.case.name}")
            entries.append(_write_case(planned, stage))
        (stage / MANIFEST).write_text(_manifest_text(entries), "utf-8")
        with _ignoring_ctrl_c():  # Halfway through, the folder has neither its old cases nor its new ones.
            _move_in(stage, folder, earlier)
    finally:
        shutil.rmtree(stage)
        with suppress(OSError):  # they are empty only after a failure
            for path in created:
                path.rmdir()
    return sum(entry["status"] != 0 for entry in entries)
