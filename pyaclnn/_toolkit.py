"""A folder shaped like the vendor's toolkit, for builds and frameworks that look for one."""

import fcntl
import os
import shlex
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from pyaclnn._library import get_library

_MARKER = ".aclnn_ref_toolkit"
_LIBRARY = "libaclnn_ref.so"
_VENDOR_LIBRARIES = (
    *("ascendcl", "acl_rt", "nnopbase", "acl_op_compiler", "fmk_onnx_parser"),
    *("opapi", "opapi_nn", "opapi_cv", "opapi_math", "opapi_transformer", "cust_opapi"),
    *("hccl", "ge_runner", "graph", "acl_tdt_channel"),
)
_EMPTY_FOLDERS = ("opp/lib64", "runtime", "compiler")

# After one failure on its queue's thread, torch_npu drops operators silently, and may hang. A user's own value wins.
_DEFAULTS = {"TASK_QUEUE_ENABLE": "0"}


def _places(root: Path) -> dict[str, str]:
    homes = dict.fromkeys(["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_CUSTOM_PATH"], str(root))
    return homes | {"ASCEND_OPP_PATH": str(root / "opp")}


def environment(root: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """What sourcing the folder's set_env.sh makes of an environment."""
    defaults = {name: inherited.get(name) or value for name, value in _DEFAULTS.items()}
    libraries = ":".join(filter(None, [str(root / "lib64"), inherited.get("LD_LIBRARY_PATH")]))
    return {**inherited, **_places(root), **defaults, "LD_LIBRARY_PATH": libraries}


def _set_env_script(root: Path) -> str:
    lines = [
        "# Points builds and programs at this folder. Use it with `source`.",
        *(f"export {name}={shlex.quote(place)}" for name, place in _places(root).items()),
        *(f'export {name}="${{{name}:-{value}}}"' for name, value in _DEFAULTS.items()),
        'export LD_LIBRARY_PATH="$ASCEND_HOME_PATH/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"',
    ]
    return "\n".join(lines) + "\n"


def _files_below(folder: Any, place: Path) -> Iterator[tuple[Path, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_below(entry, place / entry.name)
        else:
            yield place / entry.name, entry.read_bytes()


def _cleared(path: Path) -> Path:
    """An old file is removed rather than written to: it may be a link, or mapped by a running program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _write(path: Path, content: bytes) -> None:
    if path.is_symlink() or not path.is_file() or path.read_bytes() != content:
        _cleared(path).write_bytes(content)


def _link(path: Path, target: Path | str) -> None:
    if not path.is_symlink() or path.readlink() != Path(target):
        _cleared(path).symlink_to(target)


def _add_headers(root: Path) -> None:
    include = root / "include"
    for path, content in _files_below(resources.files("pyaclnn") / "include", include):
        _write(path, content)
    # With these, every spelling of a header works from include/ alone.
    for header in [*include.glob("aclnnop/*.h"), include / "aclnn/opdev"]:
        _link(include / header.name, header.relative_to(include))
    _link(root / "acllib/include", "../include")


def _add_libraries(root: Path) -> None:
    # Either link is the very file that pyaclnn loads, so a process that uses both has one state.
    library = root / "lib64" / _LIBRARY
    if not library.exists() or not library.samefile(get_library()):
        try:
            os.link(get_library(), _cleared(library))
        except OSError:
            library.symlink_to(get_library())
    for name in _VENDOR_LIBRARIES:
        _link(root / "lib64" / f"lib{name}.so", _LIBRARY)


def _fill(root: Path) -> None:
    _add_headers(root)
    _add_libraries(root)
    for folder in _EMPTY_FOLDERS:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for script in ("set_env.sh", "bin/setenv.bash"):
        _write(root / script, os.fsencode(_set_env_script(root)))


def lay_out(folder: Path | str) -> Path:
    """Fills a new or empty folder, or mends one that was made here.

    Processes take turns at it, and what is right already is not touched, so the programs that use it can run on.
    """
    root = Path(folder).resolve()
    marker = root / _MARKER
    # The marker is the first file to appear, so it is looked for last.
    if root.exists() and (not root.is_dir() or any(root.iterdir())) and not marker.is_file():
        raise FileExistsError(f"{root} exists and was not made by this command; choose a new or empty folder")
    root.mkdir(parents=True, exist_ok=True)
    with marker.open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        turn.write("Made by pyaclnn, which may refresh this folder.\n")
        _fill(root)
    return root
