"""pyaclnn run: any command, with a toolkit folder and its environment."""

import argparse
import hashlib
import os
import signal
import sys
from pathlib import Path

from pyaclnn import _toolkit
from pyaclnn._library import get_library
from pyaclnn._settings import set_soc

# torch_npu refuses the name of the default target.
_USUAL_PRODUCT = "Ascend910B3"

# These are a shell's statuses.
_CANNOT_RUN, _NOT_FOUND = 126, 127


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


def _settings(arguments: argparse.Namespace) -> dict[str, str]:
    settings = {"ACLNN_REF_SOC": arguments.soc or os.environ.get("ACLNN_REF_SOC") or _USUAL_PRODUCT}
    if arguments.check and os.environ.get("ACLNN_REF_CHECK") != "abort":
        settings["ACLNN_REF_CHECK"] = "1"
    if arguments.trace:
        settings["ACLNN_REF_TRACE"] = "1"
    return settings


def _run(arguments: argparse.Namespace) -> int:
    command = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not command or not command[0]:
        raise ValueError("give a command, as in `pyaclnn run -- python train.py`")
    settings = _settings(arguments)
    environment = _toolkit.environment(_cached_toolkit(), os.environ | settings)
    for notice in _toolkit.override_notices(os.environ):
        print(notice, file=sys.stderr)
    # The library would complain of a variable that a flag replaces.
    for name in settings:
        os.environ.pop(name, None)
    set_soc(settings["ACLNN_REF_SOC"])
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
    parser.usage = "%(prog)s [-h] [--soc NAME] [--check] [--trace] -- COMMAND ..."
    parser.description = "Exits as the command does; with 127 if there is no such command, and 2 for unusable input."
    parser.add_argument("--soc", metavar="NAME", help=f"the product; default: ACLNN_REF_SOC, or else {_USUAL_PRODUCT}")
    parser.add_argument("--check", action="store_true", help="report mistakes, as ACLNN_REF_CHECK=1 does")
    parser.add_argument("--trace", action="store_true", help="print each operator call, as ACLNN_REF_TRACE=1 does")
    parser.add_argument("words", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")
    parser.set_defaults(run=_run)
