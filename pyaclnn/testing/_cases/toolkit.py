"""Another toolkit, in a child process that may crash or hang without harm. child.py is the other end."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyaclnn._descriptors import DTYPE_CODES
from pyaclnn._library import package_file
from pyaclnn.testing._cases.model import Case, Tensor
from pyaclnn.testing._cases.running import Memories

_SHORTEST_START_SECONDS = 60  # a device's runtime takes its time, however short the cases are
_EXIT_SECONDS = 5

# The script's path and the command are arguments, so the shell never reads them as code.
_SOURCE_THEN_RUN = 'command=("${@:2}") script=$1; set --; source "$script" >&2 </dev/null; exec "${command[@]}"'


class ToolkitError(OSError):
    pass


class Reply(NamedTuple):
    status: int
    message: str
    memories: Memories  # after a launch that succeeded


def _on_the_wire(kind: str, value: Any) -> Any:
    """JSON has no scalars that keep their dtype."""
    if value is None or not kind.startswith("scalar"):
        return value
    if kind == "scalar_list":
        return [_on_the_wire("scalar", member) for member in value]
    return {"bytes": value.tobytes().hex(), "dtype": DTYPE_CODES[value.dtype]}


def _tensor_on_the_wire(label: str, _: object, tensor: Tensor) -> dict[str, Any]:
    storage = tensor.storage or (tensor.shape if tensor.is_dense else (tensor.memory_size,))
    layout = {key: getattr(tensor, key) for key in ("shape", "dtype", "strides", "offset", "format")}
    return layout | {"storage": storage, "file": label, "bytes": tensor.memory_bytes}


class Toolkit:
    def __init__(self, folder: Path, device: int, timeout: float) -> None:
        folder = folder.absolute()
        root = next((root for root in (folder, folder / "latest") if (root / "lib64/libascendcl.so").exists()), None)
        if root is None:
            raise FileNotFoundError(f"{folder} has no lib64/libascendcl.so, so it is not a toolkit")
        self._libraries, self._timeout = root / "lib64", timeout
        self._command = [
            sys.executable,
            "-I",
            str(package_file("testing", "_cases", "child.py")),
            str(root),
            str(device),
        ]
        scripts = (folder / "set_env.sh", root / "set_env.sh", root / "bin/setenv.bash")
        if script := next(filter(Path.is_file, scripts), None):
            self._command = ["bash", "-c", _SOURCE_THEN_RUN, "bash", str(script), *self._command]
        self._child: subprocess.Popen[bytes] | None = None
        self.product = ""

    def __enter__(self) -> "Toolkit":
        self._scratch = tempfile.TemporaryDirectory(prefix="pyaclnn-verify-")
        self._files = Path(self._scratch.name)
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._scratch.cleanup()

    def _start(self) -> None:
        search = os.pathsep.join(filter(None, [str(self._libraries), os.environ.get("LD_LIBRARY_PATH")]))
        with (self._files / ".log").open("wb") as log:
            self._child = subprocess.Popen(
                [*self._command, str(self._files)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"LD_LIBRARY_PATH": search},
            )
        self.product = self._ask({}, max(self._timeout, _SHORTEST_START_SECONDS))["product"]

    def _stop(self, patience: float = _EXIT_SECONDS) -> int | None:
        """The end of its input asks the child to leave. Returns its exit status, unless it had to be killed."""
        child, self._child = self._child, None
        if child is None:
            return None
        try:
            child.communicate(timeout=patience)
        except subprocess.TimeoutExpired:
            child.kill()
            with suppress(subprocess.TimeoutExpired):  # a process that is stuck in a driver cannot even be killed
                child.communicate(timeout=_EXIT_SECONDS)
            return None
        return child.returncode

    def _last_words(self) -> str:
        with (self._files / ".log").open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - 400, 0))
            lines = log.read().decode(errors="replace").strip().splitlines()
        return f"; its last words: {lines[-1]}" if lines else ""

    def _ask(self, request: dict[str, Any], timeout: float) -> Any:
        """Both messages are files, and the pipes carry one byte each way, so that nothing blocks but the wait."""
        assert self._child and self._child.stdin and self._child.stdout
        (self._files / ".request").write_text(json.dumps(request), "utf-8")
        with suppress(BrokenPipeError):
            os.write(self._child.stdin.fileno(), b"\n")
        if not select.select([self._child.stdout], [], [], timeout)[0]:
            self._stop(patience=0)
            raise ToolkitError(f"the toolkit hung: it gave no answer in {timeout:g} s")
        if not os.read(self._child.stdout.fileno(), 1):
            status = self._stop() or 0
            how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
            raise ToolkitError(f"the toolkit {how}{self._last_words()}")
        reply = json.loads((self._files / ".reply").read_text("utf-8"))
        if not reply["can_go_on"]:
            self._stop()
        if "error" in reply:
            raise ToolkitError(f"the toolkit {reply['error']}")
        return reply

    def call(self, case: Case, memories: Memories) -> Reply:
        """Without memories, only phase one runs."""
        if self._child is None:
            self._start()
        values = case.map_tensors(_tensor_on_the_wire)
        arguments = [(p.kind, _on_the_wire(p.kind, values[p.c_name])) for p in case.operator.parameters]
        request = {"op": case.operator.name, "arguments": arguments, "launches": bool(memories)}
        try:
            for label, memory in memories.items():
                (self._files / label).write_bytes(memory.view("u1").data)
            reply = self._ask(request, self._timeout)
            after = {label: np.fromfile(self._files / label, "u1").view(m.dtype) for label, m in memories.items()}
        finally:
            for label in memories:
                (self._files / label).unlink(missing_ok=True)
        return Reply(reply["status"], reply["message"], after)
