"""A folder shaped like the vendor's toolkit, for builds that look for one."""

import os
import shlex
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from pyaclnn._library import get_library

_MARKER = ".aclnn_ref_toolkit"
_LIBRARY = "libaclnn_ref.so"
_VENDOR_LIBRARIES = (
    *("ascendcl", "acl_rt", "nnopbase", "acl_op_compiler", "fmk_onnx_parser"),
    *("opapi", "opapi_nn", "opapi_cv", "opapi_math", "opapi_transformer", "cust_opapi"),
)

_SET_ENV = """\
# Points builds and programs at this folder. Use it with `source`.
export ASCEND_HOME_PATH={root}
export ASCEND_TOOLKIT_HOME="$ASCEND_HOME_PATH"
export ASCEND_CUSTOM_PATH="$ASCEND_HOME_PATH"
export ASCEND_OPP_PATH="$ASCEND_HOME_PATH/opp"
export LD_LIBRARY_PATH="$ASCEND_HOME_PATH/lib64${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
"""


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


def _add_headers(root: Path) -> None:
    include = root / "include"
    for path, content in _files_below(resources.files("pyaclnn") / "include", include):
        _cleared(path).write_bytes(content)
    # With these, every spelling of a header works from include/ alone.
    for header in [*include.glob("aclnnop/*.h"), include / "aclnn/opdev"]:
        _cleared(include / header.name).symlink_to(header.relative_to(include))
    _cleared(root / "acllib/include").symlink_to("../include")


def _add_libraries(root: Path) -> None:
    # Either link is the very file that pyaclnn loads, so a process that uses both has one state.
    library = _cleared(root / "lib64" / _LIBRARY)
    try:
        os.link(get_library(), library)
    except OSError:
        library.symlink_to(get_library())
    for name in _VENDOR_LIBRARIES:
        _cleared(root / "lib64" / f"lib{name}.so").symlink_to(_LIBRARY)
    (root / "opp/lib64").mkdir(parents=True, exist_ok=True)


def lay_out(folder: str) -> Path:
    """Fills a new or empty folder, or refreshes one that was made here."""
    root = Path(folder).resolve()
    if root.exists() and not (root / _MARKER).is_file() and (not root.is_dir() or any(root.iterdir())):
        raise FileExistsError(f"{root} exists and was not made by this command; choose a new or empty folder")
    _cleared(root / _MARKER).write_text("Made by `pyaclnn toolkit`, which may refresh this folder.\n")
    _add_headers(root)
    _add_libraries(root)
    for script in ("set_env.sh", "bin/setenv.bash"):
        _cleared(root / script).write_text(_SET_ENV.format(root=shlex.quote(str(root))))
    return root
