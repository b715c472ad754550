"""The folder that `pyaclnn golden` writes: a manifest, and a folder of .bin files for each case."""

import json
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pyaclnn._library import AclnnError, __version__
from pyaclnn._locks import folder_lock
from pyaclnn._settings import get_soc
from pyaclnn.testing._cases.model import VERSION, Case, CaseError, Slot
from pyaclnn.testing._cases.reading import MANIFEST, case_as_json, cases_of, check_version, parse_json, read_text
from pyaclnn.testing._cases.running import Planned, plan_case, run_case
from pyaclnn.testing._report import strict_json

ROLES = ("input", "rounded", "exact")
_STAGE_PREFIX = ".pyaclnn-unfinished-"
# The old manifest has this name while files are moved in, so that a run which is killed then leaves the folder ours.
_OLD_MANIFEST = ".pyaclnn-old-manifest.json"


class StoredCase(NamedTuple):
    case: Case
    outputs: list[Slot]  # those that have goldens


def file_of(case: Case, label: str, role: str) -> str:
    """No role's file has the name that a dump would, so a dump never overwrites its golden, or is mistaken for it."""
    return f"{case.name}/{label}.{role}.bin"


def read_manifest(folder: Path) -> list[StoredCase]:
    if (folder / MANIFEST).is_file():
        return _stored_cases(folder / MANIFEST)
    if (folder / _OLD_MANIFEST).is_file():
        raise FileNotFoundError(f"{folder} is incomplete, since `pyaclnn golden` was killed; run that again")
    raise FileNotFoundError(f"{folder} has no {MANIFEST}, so it was not made by `pyaclnn golden`")


def _stored_cases(path: Path) -> list[StoredCase]:
    """Paths follow from the names, which are checked as in a case file. The manifest's own are never opened."""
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
    manifest = next((folder / name for name in (MANIFEST, _OLD_MANIFEST) if (folder / name).is_file()), None)
    if not folder.is_dir() or not (manifest or all(path.name.startswith(_STAGE_PREFIX) for path in folder.iterdir())):
        raise FileExistsError(f"{folder} exists and was not made by this command; choose a new or empty folder")
    earlier = [stored.case for stored in _stored_cases(manifest)] if manifest else []
    for path in (folder / case.name for case in [*earlier, *cases]):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            raise FileExistsError(f"{path} is in the way of a case's folder; remove it")
    return earlier


@contextmanager
def handling_signals(numbers: Iterable[int], handler: Callable[[int, Any], None] | signal.Handlers) -> Iterator[None]:
    handlers = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in handlers.items():
            signal.signal(number, earlier)


def _move_in(stage: Path, folder: Path, earlier: list[Case]) -> None:
    """Only this command's files are replaced, since users may keep their dumps beside them."""
    if (folder / MANIFEST).is_file():
        (folder / MANIFEST).replace(folder / _OLD_MANIFEST)
    elif not (folder / _OLD_MANIFEST).is_file():
        (stage / _OLD_MANIFEST).write_text(_manifest_text([]), "utf-8")
        (stage / _OLD_MANIFEST).replace(folder / _OLD_MANIFEST)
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
    (folder / _OLD_MANIFEST).unlink()


def _replace_cases(plans: list[Planned], folder: Path, progress: Callable[[str], None]) -> list[dict[str, Any]]:
    """The caller has locked the folder, so any stage in it is that of a run which was killed."""
    earlier = _earlier_cases(folder, [planned.case for planned in plans])
    for stale in folder.glob(_STAGE_PREFIX + "*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGE_PREFIX, dir=folder) as name:
        stage, entries = Path(name), []
        for number, planned in enumerate(plans, 1):
            progress(f"[{number}/{len(plans)}] {planned.case.name}")
            entries.append(_write_case(planned, stage))
        (stage / MANIFEST).write_text(_manifest_text(entries), "utf-8")
        # Halfway through, the folder has neither its old cases nor its new ones.
        with handling_signals((signal.SIGINT, signal.SIGTERM, signal.SIGHUP), signal.SIG_IGN):
            _move_in(stage, folder, earlier)
    return entries


def write_folder(cases: list[Case], folder: Path, progress: Callable[[str], None]) -> int:
    """Changes nothing unless every case can be written. Returns how many are refused, as their lines expect."""
    _earlier_cases(folder, cases)  # a folder that will not do is refused before any work
    plans = [plan_case(case) for case in cases]
    for planned in plans:
        _check_refusal(*planned)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(folder, waits=False):
        try:
            return sum(entry["status"] != 0 for entry in _replace_cases(plans, folder, progress))
        finally:
            with suppress(OSError):  # they are empty only after a failure
                for path in created:
                    path.rmdir()
