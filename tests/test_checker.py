"""Orderings, right and wrong. The manual's page shows one mistake of each kind, and test_docs.py runs those."""

import re
import signal

import pytest
from support import run_python

SET_UP = """
ok(lib.aclrtSetDevice(0))
a, b, event = made(lib.aclrtCreateStream), made(lib.aclrtCreateStream), made(lib.aclrtCreateEvent)
x, y, pinned, host = upload([1] * 64), upload([1] * 64), made(lib.aclrtMallocHost, 8), ffi.new("float[8]")
sync = lib.aclrtSynchronizeStream
"""
WRITE = "glu(x, y, a); "
ORDER = "lib.aclrtRecordEvent(event, a); lib.aclrtStreamWaitEvent(b, event); "
READ = "; download(y, 2)"

PROGRAMS = {
    WRITE + "sync(a)" + READ: None,
    WRITE + "sync(b)" + READ: "missing-sync",
    WRITE + "sync(NULL)" + READ: "missing-sync",
    WRITE + "lib.aclrtSynchronizeDevice()" + READ: None,
    WRITE + "lib.aclrtDestroyStream(a)" + READ: None,
    WRITE + "lib.aclrtDestroyStreamForce(a)" + READ: "missing-sync",
    WRITE + "lib.aclrtResetDevice(0); lib.aclrtFree(y)": None,
    WRITE + "asked(lib.aclrtStreamQuery, a, kind='aclrtStreamStatus')" + READ: None,
    WRITE + "lib.aclrtRecordEvent(event, a); lib.aclrtSynchronizeEvent(event)" + READ: None,
    "lib.aclrtRecordEvent(event, a); " + WRITE + "lib.aclrtSynchronizeEvent(event)" + READ: "missing-sync",
    WRITE + ORDER + "sync(b)" + READ: None,
    WRITE + ORDER + "glu(x, y, b)": None,
    ORDER + WRITE + "glu(x, y, b)": "stream-race",
    WRITE + "sync(a); glu(x, y, b)": None,
    WRITE + "glu(y, x + 64, b)": "stream-race",
    WRITE + "glu(x, y, NULL)": "stream-race",
    WRITE + "glu(x, y, b, offset=2)": None,
    "glu(x, y, a, step=2, count=16); glu(x, y, b, offset=1, step=2, count=16)": None,
    "glu(x, y, a, step=6, count=9); glu(x, y, b, offset=1, step=4, count=9)": None,
    "glu(x, y, a, step=5, count=9); glu(x, y, b, offset=1, step=4, count=9)": "stream-race",
    WRITE + "download(x, 2); download(y + 8, 2)": None,
    WRITE + "lib.aclrtMemset(x, 4, 0, 4)": "missing-sync",
    WRITE + "lib.aclrtMemcpyAsync(host, 8, y, 8, TO_HOST, a); lib.aclrtFree(y)": None,
    WRITE + "lib.aclrtMemcpyAsync(host, 8, y, 8, TO_HOST, b)": "stream-race",
    WRITE + "lib.aclrtMemcpyAsync(pinned, 8, y, 8, TO_HOST, a); lib.aclrtFreeHost(pinned)": "missing-sync",
    "z = malloc(16); lib.aclrtMemsetAsync(z, 16, 0, 16, a); glu(z, y, a)": None,
    "z = malloc(16); glu(z, z, a)": "uninitialized",
    "glu(x, pinned, a)": "host-pointer",
    "assert lib.aclrtMemcpy(host, 32, y + 252, 8, TO_HOST)": "out-of-bounds",
    "lib.aclrtFree(x); [lib.aclrtFree(malloc(256)) for _ in range(99)]; assert glu(x, y, a)": "use-after-free",
    "lib.aclrtDestroyStream(a); assert glu(x, y, a)": "stale-handle",
    "import pyaclnn; on_thread(lambda: pyaclnn.convolution(*[np.ones((1, 1, 2), 'f4')] * 2))": None,
}


def findings(stderr):
    return [kind for kind in re.findall(r"^aclnn_ref: ([a-z-]+):", stderr, re.M) if kind != "leak"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_programs(program):
    assert findings(run_python(SET_UP + program, ACLNN_REF_CHECK="1").stderr) == list(filter(None, [PROGRAMS[program]]))


def test_repeats_are_folded_and_counted():
    source = SET_UP + "for _ in range(50): glu(malloc(16), y, a)\nassert lib.aclrefGetFindingCount() == 50"
    stderr = run_python(source, ACLNN_REF_CHECK="1").stderr
    assert findings(stderr) == ["uninitialized"]
    assert "50 uninitialized" in stderr.splitlines()[-1]


def test_abort_and_silence():
    mistake = SET_UP + WRITE + "download(y, 2)"
    assert run_python(mistake, check=False, ACLNN_REF_CHECK="abort").returncode == -signal.SIGABRT
    assert run_python(mistake).stderr == ""


def test_the_trace_has_a_line_per_call():
    lines = run_python(
        SET_UP + WRITE + "status_of('Glu', tensor([3]), 0, NULL)", ACLNN_REF_TRACE="1"
    ).stderr.splitlines()
    assert len(lines) == 2
    assert re.fullmatch(r"aclnn_ref: trace aclnnGlu\(self=FLOAT\[4\].*dim=0.*\) -> status 0 in [\d.]+ us", lines[0])
    assert "status 161001" in lines[1] and "out is NULL" in lines[1]
