"""Calls a toolkit's operators by the documented API alone. Usage: child.py TOOLKIT DEVICE FOLDER

It runs as a script and never imports pyaclnn, whose library must not be in this process. Each byte on its input
announces a request in FOLDER, and a byte on its output the reply.
"""

import ctypes as C
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

_TO_DEVICE, _TO_HOST, _HUGE_PAGES_FIRST = 1, 2, 0
_PR_SET_PDEATHSIG = 1
_MOST_UNTOUCHED_BYTES = 1 << 20  # phase one needs addresses, but never reads what is there
_PLAIN: dict[str, Any] = {"bool": C.c_bool, "int8": C.c_int8, "int32": C.c_int32, "int64": C.c_int64}
_PLAIN |= {"uint64": C.c_uint64, "float": C.c_float, "double": C.c_double, "dtype": C.c_int}
_ARRAYS: dict[str, Any] = {"int_array": C.c_int64, "float_array": C.c_float, "bool_array": C.c_bool}


class Unable(Exception):
    """Something other than the operator has failed. The text goes on from "the toolkit"."""


class Runtime:
    def __init__(self, root: Path, device: int) -> None:
        self._root, self._device = root, C.c_int32(device)
        self._loaded: dict[Path, C.CDLL] = {}
        self.stream = C.c_void_p()

    def _libraries(self) -> Iterator[Path]:
        """A custom build of an operator comes before the toolkit's own, as it does for PyTorch."""
        lib64, custom = self._root / "lib64", os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep)
        yield from (lib64 / "libascendcl.so", lib64 / "libnnopbase.so")
        yield from (Path(folder, "op_api/lib/libcust_opapi.so") for folder in custom if folder)
        yield from sorted(self._root.glob("opp/vendors/*/op_api/lib/libcust_opapi.so"))
        yield from (lib64 / "libopapi.so", *sorted(lib64.glob("libopapi_*.so")))

    def function(self, name: str, result: Any = C.c_int) -> Any:
        paths = [path for path in self._libraries() if path.exists()]
        for path in (
            paths if not name.startswith(("aclnn", "aclStft")) else [path for path in paths if "opapi" in path.name]
        ):
            try:
                library = self._loaded[path] = self._loaded.get(path) or C.CDLL(str(path))
            except OSError as error:
                raise Unable(f"cannot be loaded: {error}") from None
            if function := getattr(library, name, None):
                function.restype = result
                return function
        raise Unable(f"lacks {name}")

    def message(self) -> str:
        return (self.function("aclGetRecentErrMsg", C.c_char_p)() or b"").decode(errors="replace").strip()

    def must(self, name: str, *arguments: Any) -> None:
        if status := self.function(name)(*arguments):
            raise Unable(f"failed in {name} with {status}: {self.message()}")

    def start(self) -> str:
        """Returns the product's name."""
        self.must("aclInit", None)
        self.must("aclrtSetDevice", self._device)
        self.must("aclrtCreateStream", C.byref(self.stream))
        return (self.function("aclrtGetSocName", C.c_char_p)() or b"an unnamed product").decode(errors="replace")

    def finish(self) -> None:
        self.must("aclrtDestroyStream", self.stream)
        self.must("aclrtResetDevice", self._device)
        self.must("aclFinalize")


def _counted(element: Any, values: list[Any]) -> tuple[Any, C.c_uint64]:
    return (element * len(values))(*values), C.c_uint64(len(values))


class Call:
    """One operator's descriptors and device memory."""

    def __init__(self, runtime: Runtime, folder: Path, launches: bool, cleanup: ExitStack) -> None:
        self._runtime, self._folder, self._launches, self._cleanup = runtime, folder, launches, cleanup
        self._buffers: list[tuple[Path, C.c_void_p, int]] = []

    def _allocate(self, size: int) -> C.c_void_p:
        address = C.c_void_p()
        self._runtime.must("aclrtMalloc", C.byref(address), C.c_size_t(max(size, 1)), _HUGE_PAGES_FIRST)
        self._cleanup.callback(self._runtime.function("aclrtFree"), address)
        return address

    def _copy(self, target: Any, source: Any, size: int, direction: int) -> None:
        self._runtime.must("aclrtMemcpy", target, C.c_size_t(size), source, C.c_size_t(size), direction)

    def _tensor(self, tensor: dict[str, Any]) -> tuple[Any, ...]:
        size = tensor["bytes"] if self._launches else min(tensor["bytes"], _MOST_UNTOUCHED_BYTES)
        address, file = self._allocate(size), self._folder / tensor["file"]
        if self._launches and size:
            self._copy(address, file.read_bytes(), size, _TO_DEVICE)
            self._buffers.append((file, address, size))
        shape, strides, storage = (_counted(C.c_int64, tensor[key]) for key in ("shape", "strides", "storage"))
        return *shape, tensor["dtype"], strides[0], C.c_int64(tensor["offset"]), tensor["format"], *storage, address

    def argument(self, kind: str, value: Any, is_member: bool = False) -> Any:
        if value is None or kind in _PLAIN or kind == "string":
            return None if value is None else value.encode() if kind == "string" else _PLAIN[kind](value)
        if kind in _ARRAYS:
            parts: tuple[Any, ...] = _counted(_ARRAYS[kind], value)
        elif kind.endswith("_list"):
            parts = _counted(C.c_void_p, [self.argument(kind.removesuffix("_list"), member, True) for member in value])
        else:
            parts = self._tensor(value) if kind == "tensor" else (bytes.fromhex(value["bytes"]), value["dtype"])
        name = kind.title().replace("_", "")
        handle = C.c_void_p(self._runtime.function(f"aclCreate{name}", C.c_void_p)(*parts))
        if not handle:
            raise Unable(f"failed in aclCreate{name}: {self._runtime.message()}")
        if not is_member:  # a list destroys its members
            self._cleanup.callback(self._runtime.function(f"aclDestroy{name}"), handle)
        return handle

    def run(self, name: str, arguments: list[Any]) -> dict[str, Any]:
        runtime, size, executor = self._runtime, C.c_uint64(), C.c_void_p()
        status = runtime.function(name + "GetWorkspaceSize")(*arguments, C.byref(size), C.byref(executor))
        if status or not self._launches:  # an executor that is never launched cannot be destroyed
            return {"status": status, "message": runtime.message() if status else "", "can_go_on": bool(status)}
        workspace = self._allocate(size.value) if size.value else None
        status = runtime.function(name)(workspace, size, executor, runtime.stream)
        status = status or runtime.function("aclrtSynchronizeStream")(runtime.stream)
        if status:  # a device's fault would fail every later launch too
            return {"status": status, "message": runtime.message(), "can_go_on": False}
        for file, address, count in self._buffers:
            self._copy(content := C.create_string_buffer(count), address, count, _TO_HOST)
            file.write_bytes(content)
        return {"status": 0, "message": "", "can_go_on": True}


def _answer(runtime: Runtime, folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    """The first request is empty, and starts the runtime."""
    try:
        if not request:
            return {"product": runtime.start(), "can_go_on": True}
        with ExitStack() as cleanup:
            call = Call(runtime, folder, request["launches"], cleanup)
            return call.run(request["op"], [call.argument(*argument) for argument in request["arguments"]])
    except Unable as error:
        return {"error": str(error), "can_go_on": False}


def main(root: str, device: str, files: str) -> None:
    C.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # a hung child must not outlive a parent that was killed
    replies = os.dup(1)
    os.dup2(2, 1)  # toolkits log to standard output
    runtime, folder = Runtime(Path(root), int(device)), Path(files)
    while os.read(0, 1):
        reply = _answer(runtime, folder, json.loads((folder / ".request").read_text("utf-8")))
        (folder / ".reply").write_text(json.dumps(reply), "utf-8")
        os.write(replies, b"\n")
    runtime.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
