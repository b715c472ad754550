"""A folder shaped like the vendor's toolkit, for builds and frameworks that look for one."""

import importlib.util
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from pyaclnn._library import get_library, package_file
from pyaclnn._locks import folder_lock

_MARKER = ".aclnn_ref_toolkit"
_LIBRARY = "libaclnn_ref.so"
_VENDOR_LIBRARIES = (
    *("ascendcl", "acl_rt", "runtime", "nnopbase", "acl_op_compiler", "fmk_onnx_parser"),
    *("opapi", "opapi_nn", "opapi_cv", "opapi_math", "opapi_transformer", "cust_opapi"),
    # torch_npu looks in these for an operator that we lack, and would otherwise find a real toolkit's.
    *("aclnn_ops_infer", "aclnn_ops_train", "aclnn_math", "aclnn_sparse", "aclnn_fft", "aclnn_rand"),
    *("ge_runner", "graph", "acl_tdt_channel"),
    # The profilers of PyTorch and torch_npu write no trace unless they can open these.
    *("mspti", "msprofiler", "ascend_hal"),
)
_EMPTY_FOLDERS = ("opp/lib64", "runtime", "compiler")

# The loader splits its path at the first two, and puts something else in the place of the others.
_SPECIAL_TO_LOADER = re.compile(r"[:;]|\$\{?(LIB|ORIGIN|PLATFORM)\b\}?")

# At this level torch_npu passes the name of a missing operator to aclAppLog. The library prints no log.
_LOG_LEVEL = {"ASCEND_GLOBAL_LOG_LEVEL": "2"}


class _Override(NamedTuple):
    """A variable that makes a run silently wrong unless it has this value. An empty one stands for being unset."""

    name: str
    value: str
    reason: str

    @property
    def notice(self) -> str:
        change = f"set to {self.value}" if self.value else "unset"
        return f"pyaclnn: {self.name} is {change}, since {self.reason}"


_OVERRIDES = (
    _Override("TASK_QUEUE_ENABLE", "0", "torch_npu silently drops operators after one failure on its queue"),
    _Override(
        "ASCEND_CUSTOM_OPP_PATH", "", "torch_npu would call the operators of another toolkit with our descriptors"
    ),
)


def _fixed_variables(root: Path) -> dict[str, str]:
    homes = dict.fromkeys(["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_CUSTOM_PATH"], str(root))
    return homes | {"ASCEND_OPP_PATH": str(root / "opp")} | _LOG_LEVEL


def override_notices(inherited: Mapping[str, str]) -> list[str]:
    return [each.notice for each in _OVERRIDES if inherited.get(each.name, "") not in ("", each.value)]


def environment(root: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """What sourcing the folder's set_env.sh makes of an environment."""
    kept = {name: value for name, value in inherited.items() if name not in {each.name for each in _OVERRIDES}}
    overridden = {each.name: each.value for each in _OVERRIDES if each.value}
    libraries = ":".join(filter(None, [str(root / "lib64"), inherited.get("LD_LIBRARY_PATH")]))
    return {**kept, **_fixed_variables(root), **overridden, "LD_LIBRARY_PATH": libraries}


def _override_lines(each: _Override) -> list[str]:
    return [
        f'[ "${{{each.name}:-{each.value}}}" = "{each.value}" ] || echo {shlex.quote(each.notice)} >&2',
        f"export {each.name}={each.value}" if each.value else f"unset {each.name}",
    ]


def _set_env_script(root: Path) -> str:
    lines = [
        "# Points builds and programs at this folder. Use it with `source`.",
        *(f"export {name}={shlex.quote(place)}" for name, place in _fixed_variables(root).items()),
        *(line for each in _OVERRIDES for line in _override_lines(each)),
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
    # It is the very file that pyaclnn loads, after an upgrade too, so a process that uses both has one state.
    _link(root / "lib64" / _LIBRARY, get_library())
    for name in _VENDOR_LIBRARIES:
        _link(root / "lib64" / f"lib{name}.so", _LIBRARY)


def _add_collectives(root: Path) -> None:
    _link(root / "lib64/libhccl.so", package_file("lib", "libhccl.so"))
    _link(root / "lib64/libhcomm.so", "libhccl.so")
    # Where pyzmq was built against the system's libzmq, it has none of its own, and libhccl finds that one.
    zmq = importlib.util.find_spec("zmq")
    bundled = Path(zmq.origin).parents[1].glob("pyzmq.libs/libzmq-*.so*") if zmq and zmq.origin else ()
    for library in bundled:
        _link(root / "lib64/libaclnn_ref_zmq.so", library)


def _fill(root: Path) -> None:
    _add_headers(root)
    _add_libraries(root)
    _add_collectives(root)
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
    if special := _SPECIAL_TO_LOADER.search(str(root)):
        raise ValueError(f"the toolkit cannot be in {root}, since {special[0]!r} has a meaning in LD_LIBRARY_PATH")
    # The marker is the first file to appear, so it is looked for last.
    if root.exists() and (not root.is_dir() or any(root.iterdir())) and not marker.is_file():
        raise FileExistsError(f"{root} exists and was not made by this command; choose a new or empty folder")
    root.mkdir(parents=True, exist_ok=True)
    with folder_lock(root):
        if not marker.is_file():
            marker.write_text("Made by pyaclnn, which may refresh this folder.\n")
        _fill(root)
    return root
