"""pyaclnn run: any command, with a toolkit folder and its environment."""

import argparse
import hashlib
import os
import signal
import sys
from pathlib import Path

from pyaclnn import _toolkit
from pyaclnn._library import get_library, lib
from pyaclnn._settings import set_soc

# torch_npu refuses the name of the default target.
_USUAL_PRODUCT = "Ascend910B3"

_SWITCHES = {
    "CHECK": "report mistakes",
    "TRACE": "print each operator call",
    "DRY_RUN": "check every call and count memory, but compute nothing",
    "FIND_NAN": "name each operator that makes Inf or NaN",
}

# These are a shell's statuses.
_UNUSABLE, _CANNOT_RUN, _NOT_FOUND = 2, 126, 127


def _cached_toolkit() -> Path:
    """One folder for each installation. It stays, since a program that is built in it records its path."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).resolve()
    installation = hashlib.sha256(os.fsencode(get_library())).hexdigest()[:12]
    advice = "set XDG_CACHE_HOME to another folder"
    try:
        return _toolkit.lay_out(cache / "pyaclnn" / f"toolkit-{installation}")
    except ValueError as error:
        raise ValueError(f"{error}; {advice}") from error
    except OSError as error:
        raise OSError(f"cannot make the toolkit in {cache}: {error}; {advice}") from error


def _file_name(flag: str, name: str) -> str:
    """The command may change its folder. A % in the present one's name is no placeholder."""
    if not name:
        raise ValueError(f"{flag} needs the name of a file")
    return name if name == "-" else os.path.join(os.getcwd().replace("%", "%%"), os.path.expanduser(name))


def _settings(arguments: argparse.Namespace) -> dict[str, str]:
    settings = {"SOC": arguments.soc or os.environ.get("ACLNN_REF_SOC") or _USUAL_PRODUCT}
    for name in _SWITCHES:
        if getattr(arguments, name.lower()) and os.environ.get(f"ACLNN_REF_{name}") != "abort":
            settings[name] = "1"
    if arguments.memory is not None:
        settings["MEMORY"] = arguments.memory
    for name in ("record", "report"):
        if getattr(arguments, name) is not None:
            settings[name.upper()] = _file_name(f"--{name}", getattr(arguments, name))
    return {f"ACLNN_REF_{name}": value for name, value in settings.items()}


def _are_accepted(settings: dict[str, str]) -> bool:
    """The library judges them, and says on stderr what is wrong. For a bad product it raises an error instead."""
    os.environ.update(settings)
    set_soc(os.environ.pop("ACLNN_REF_SOC"))
    return bool(lib.aclrefGetThreads())


def _run(arguments: argparse.Namespace) -> int:
    command = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not command or not command[0]:
        raise ValueError("give a command, as in `pyaclnn run -- python train.py`")
    settings = _settings(arguments)
    environment = _toolkit.environment(_cached_toolkit(), os.environ | settings)
    for notice in _toolkit.override_notices(os.environ):
        print(notice, file=sys.stderr)
    if not _are_accepted(settings):
        return _UNUSABLE
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # The command takes this process's place, so every signal reaches it, and its exit status is ours.
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"pyaclnn run: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION ...] -- COMMAND ..."
    parser.description = "Exits as the command does; with 127 if there is no such command, and 2 for unusable input."
    parser.epilog = "Each option sets the variable of its name, such as ACLNN_REF_DRY_RUN=1 for --dry-run."
    parser.add_argument("--soc", metavar="NAME", help=f"the product; default: ACLNN_REF_SOC, or else {_USUAL_PRODUCT}")
    parser.add_argument("--memory", metavar="SIZE", help="each device's size, such as 64G, or card for the product's")
    for name, meaning in _SWITCHES.items():
        parser.add_argument(f"--{name.lower().replace('_', '-')}", action="store_true", help=meaning)
    parser.add_argument("--record", metavar="FILE", help="write the distinct calls as a case file for pyaclnn verify")
    parser.add_argument("--report", metavar="FILE", help="write what happened as JSON; - prints a table on stderr")
    parser.add_argument("words", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")
    parser.set_defaults(run=_run)
