"""Orderings, right and wrong. The manual's page shows one mistake of each kind, and test_docs.py runs those."""

import re
import signal

import pytest
from support.processes import run_python

SET_UP = """
ok(lib.aclrtSetDevice(0))
a, b, event = made(lib.aclrtCreateStream), made(lib.aclrtCreateStream), made(lib.aclrtCreateEvent)
x, y, pinned, host = upload([1] * 64), upload([1] * 64), made(lib.aclrtMallocHost, 8), ffi.new("float[8]")
sync = lib.aclrtSynchronizeStream
"""
WRITE = "glu(x, y, a); "
ORDER = "lib.aclrtRecordEvent(event, a); lib.aclrtStreamWaitEvent(b, event); "
READ = "; download(y, 2)"

# Stream b waits for a record that is still to come, and `event` is recorded behind that wait.
BEHIND = "c, future = made(lib.aclrtCreateStream), made(lib.aclrtCreateEventWithFlag, 1); "
BEHIND += "ok(lib.aclrtStreamWaitEvent(b, future), lib.aclrtRecordEvent(event, b)); "
ARRIVES, FOLLOW = "ok(lib.aclrtRecordEvent(future, a)); ", "ok(lib.aclrtStreamWaitEvent(c, event)); "

SQUARE, ROW, RSTD = "tensor([4, 4], x)", "tensor([4], y + 128)", "tensor([4, 1], y + 192)"
OTHER, TURNED, SHIFTED = "tensor([4, 4], y)", "tensor([4, 4], x, [1, 4])", "tensor([4, 4], x, offset=4)"
IMAGE = "tensor([1, 1, 4], {}, format='NCL')"
CONVOLVE = (
    f"launch('Convolution', {IMAGE.format('x')}, tensor([1, 1, 1], x + 64, format='NCL'), NULL, ints(1), ints(0), "
)
CONVOLVE += f"ints(1), False, NULL, 1, {IMAGE}, 0, workspace={{}})"
RANGE = "*(lib.aclCreateScalar(np.float32(value).tobytes(), lib.ACL_FLOAT) for value in (0, 4, 1))"
POOL = "pool = malloc(lib.aclrefGetThreads() << 22); "

# Work on stream a waits until `release()`.
GATE = "release = close_gate(a); "
GRAPH = "with capture(a) as graph: {}\nreplay = lambda stream: lib.aclmdlRIExecuteAsync(graph, stream)\n"
EDGE = "lib.aclrtRecordEvent(edge := ex_event(), {}); lib.aclrtStreamWaitEvent({}, edge); "
FORK, JOIN = EDGE.format("a", "b"), EDGE.format("b", "a")
VALUE = "flag = upload([0, 0]); lib.aclrtValueWait(flag, 1, 1, b); glu(x, y, b); "

PATCH = "ok(launch('InplaceIndexCopy', tensor([4], {}), 0, tensor([1], upload([0]), dtype='INT32'), tensor([1], {})))"
STATISTICS = "*[tensor([4], x)] * 4, tensor([4], malloc(16))"
NORM_GRADIENT = f"ok(launch('BatchNormBackward', {SQUARE}, {SQUARE}, {STATISTICS}, {{}}, 1e-5, "
NORM_GRADIENT += f"lib.aclCreateBoolArray([True, False, False], 3), {OTHER}, NULL, NULL))"

PROGRAMS = {
    NORM_GRADIENT.format(False): None,
    NORM_GRADIENT.format(True): "uninitialized",
    PATCH.format("malloc(16)", "x"): None,
    PATCH.format("x", "malloc(16)"): "uninitialized",
    GATE + WRITE + "download(y, 2); assert lib.aclrefGetFindingCount() == 1; release()": "missing-sync",
    GATE + WRITE + "lib.aclrtFree(y); release(); assert sync(a)": "missing-sync",
    GATE + WRITE + "lib.aclrtSynchronizeStreamWithTimeout(a, 1); is_idle(a)" + READ + "; release()": "missing-sync",
    WRITE + "seen = threading.Event(); host_function(a, seen.set); seen.wait()" + READ: "missing-sync",
    GATE + WRITE + "host_function(a, lambda: download(y, 2)); " + WRITE + "release(); sync(a)": None,
    BEHIND + "glu(x, y, b); " + WRITE + ARRIVES + "sync(b)": None,
    BEHIND + "glu(x, y, b); " + ARRIVES + WRITE + "sync(b)": "stream-race",
    BEHIND + "glu(x, y, b); lib.aclrtFree(y); " + ARRIVES + "assert sync(b)": "use-after-free",
    VALUE + WRITE + "lib.aclrtValueWrite(flag, 1, 0, a); sync(b)": None,
    VALUE + WRITE + "lib.aclrtValueWrite(flag, 1, 0, NULL); sync(b)": "stream-race",
    VALUE + WRITE + "lib.aclrtMemsetAsync(flag, 1, 1, 1, a); sync(b)": None,
    GRAPH.format(WRITE) + "download(y, 2)": None,
    GRAPH.format(WRITE) + "replay(b)" + READ: "missing-sync",
    GRAPH.format(WRITE) + "replay(b); sync(b); replay(a); replay(a)": None,
    GRAPH.format(WRITE) + "replay(b); replay(a)": "stream-race",
    GRAPH.format(WRITE) + "lib.aclrtFree(y); assert replay(a)": "use-after-free",
    GRAPH.format("glu(z := malloc(16), y, a)") + "lib.aclrtMemset(z, 16, 0, 16); replay(a)": None,
    GRAPH.format("glu(malloc(16), y, a)") + "replay(a)": "uninitialized",
    GRAPH.format(WRITE + FORK + "glu(x, y, b); " + JOIN + WRITE) + "replay(a); replay(a); sync(a)" + READ: None,
    GRAPH.format(FORK + WRITE + "glu(x, y, b); " + JOIN) + "replay(a)": "stream-race",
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
    "z = malloc(24); glu(z, z, a, offset=4)": "uninitialized",
    BEHIND + WRITE + ARRIVES + FOLLOW + "ok(glu(x, y, c))": None,
    BEHIND + FOLLOW + WRITE + ARRIVES + "ok(glu(x, y, c))": None,
    BEHIND + WRITE + ARRIVES + "lib.aclrtSynchronizeEvent(event)" + READ: None,
    BEHIND + ARRIVES + WRITE + FOLLOW + "ok(glu(x, y, c))": "stream-race",
    BEHIND + "lib.aclrtRecordEvent(event, NULL); " + WRITE + ARRIVES + FOLLOW + "ok(glu(x, y, c))": "stream-race",
    # In each round, b's reset takes effect only after the record that b awaits.
    BEHIND + "\nfor _ in range(3): ok(lib.aclrtResetEvent(future, b)); " + WRITE + ARRIVES + "ok(glu(x, y, b)); "
    "sync(b); ok(lib.aclrtStreamWaitEvent(b, future))": None,
    # The record that c awaits is itself made behind b's wait.
    BEHIND + "later = made(lib.aclrtCreateEventWithFlag, 1); lib.aclrtStreamWaitEvent(c, later); "
    "lib.aclrtRecordEvent(later, b); " + WRITE + ARRIVES + "ok(glu(x, y, c))": None,
    WRITE + "lib.aclrtSynchronizeStream(made(lib.aclrtCtxGetCurrentDefaultStream))" + READ: "missing-sync",
    "glu(x, y); lib.aclrtSynchronizeStream(made(lib.aclrtCtxGetCurrentDefaultStream))" + READ: None,
    "ok(glu(x, x, offset=3))": "overlap",
    "ok(glu(x, x, offset=4))": None,
    "ok(launch('Glu', tensor([8], x, [2]), 0, tensor([4], x, [2], 1)))": None,
    f"ok(launch('GluBackward', tensor([4, 2], y), {SQUARE}, 1, {SQUARE}))": None,
    f"ok(launch('GluBackward', tensor([4, 2], y), {SQUARE}, 1, {TURNED}))": "overlap",
    f"ok(launch('RmsNorm', {SQUARE}, {ROW}, 0, {SQUARE}, {RSTD}))": None,
    f"ok(launch('RmsNorm', {SQUARE}, {ROW}, 0, {SHIFTED}, {RSTD}))": "overlap",
    f"ok(launch('RmsNorm', {SQUARE}, {ROW}, 0, {OTHER}, {SQUARE}))": "overlap",
    f"ok(launch('AddRmsNorm', {SQUARE}, {OTHER}, {ROW}, 0, {OTHER}, {RSTD}, {SQUARE}))": None,
    f"assert launch('AddRmsNorm', {SQUARE}, {OTHER}, {ROW}, 0, {SQUARE}, {RSTD}, {SQUARE})": "overlap",
    f"assert launch('InplaceAddRmsNorm', {SQUARE}, {SQUARE}, {ROW}, 0, {RSTD})": "overlap",
    POOL + f"ok({CONVOLVE.format('y', 'pool')})": None,
    POOL + f"ok({CONVOLVE.format('x', 'pool')})": "overlap",
    POOL + f"assert {CONVOLVE.format('pool + 64', 'pool')} == 161002": "overlap",
    f"ok(launch('Arange', {RANGE}, tensor([4], y)))": None,
    f"ok(launch('Arange', {RANGE}, tensor([5], y)))": "uninitialized",
    "ok(launch('Max', tensor([0], x), tensor([], y)))": "uninitialized",
    "ok(lib.aclrtMemcpy(y, 8, host, 8, TO_HOST))": "wrong-direction",
    "ok(lib.aclrtMemcpyAsync(y, 8, x, 8, TO_DEVICE, a))": "wrong-direction",
    "ok(lib.aclrtMemcpyAsync(y, 8, pinned, 8, ON_DEVICE, a))": "wrong-direction",
    "ok(lib.aclrtMemcpy2d(host, 4, y, 4, 4, 2, TO_DEVICE))": "wrong-direction",
    "ok(*(lib.aclrtMemcpy(y, 8, host, 8, kind) for kind in (1, 4, 5)), lib.aclrtMemcpy(pinned, 8, host, 8, 0))": None,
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


def test_races_in_one_pool_agree_with_a_model_of_every_element():
    source = """
        ok(lib.aclrtSetDevice(0))
        rng, size = np.random.default_rng(0), 600
        streams, event = [made(lib.aclrtCreateStream) for _ in range(3)], made(lib.aclrtCreateEvent)
        pool = upload([1] * size)
        reads, writes, races = np.zeros((3, size), int), np.zeros((3, size), int), 0  # each stream's latest use
        seen, host = np.zeros((3, 3), int), np.zeros(3, int)  # whose work each stream, and the host, has waited for
        for time in range(1, 3000):
            s, t = rng.integers(3, size=2)
            if rng.random() < 0.1:
                ok(lib.aclrtRecordEvent(event, streams[t]), lib.aclrtStreamWaitEvent(streams[s], event))
                seen[s] = np.maximum(seen[s], seen[t])
            if rng.random() < 0.01:
                ok(lib.aclrtSynchronizeStream(streams[t]))
                host = np.maximum(host, seen[t])
            count, step, first, offset = map(int, rng.integers([1, 1, 0, 0], [6, 4, size - 20, size - 20]))
            read, written = np.arange(first, first + 2 * count), offset + step * np.arange(count)
            seen[s] = np.maximum(seen[s], host)
            seen[s, s] = time
            races += (writes[:, read].max(1) > seen[s]).any()
            races += (np.maximum(reads, writes)[:, written].max(1) > seen[s]).any()
            races += np.isin(written, read).any()
            reads[s, read] = writes[s, written] = time
            ok(glu(pool + 4 * first, pool, streams[s], offset, step, count))
            assert lib.aclrefGetFindingCount() == races, time
        assert 300 < races < 3000
    """
    run_python(source, ACLNN_REF_CHECK="1")


@pytest.mark.parametrize(
    ("between", "found"),
    [
        ("glu(x, pool, b, 2 + i % 2000)", True),
        ("glu(x, pool, b, 2 + i); sync(b)", True),
        ("glu(x, pool, b, 2 + i)", False),
    ],
    ids=["repeated uses", "finished uses", "past the limit"],
)
def test_how_long_a_use_is_remembered(between, found):
    source = f"pool = malloc(1 << 16); glu(x, pool, a)\nfor i in range(5000): {between}\nglu(x, pool, b)"
    assert findings(run_python(SET_UP + source, ACLNN_REF_CHECK="1").stderr) == ["stream-race"] * found


def test_each_refusal_is_printed_but_is_no_finding():
    source = """
        import pyaclnn, pytest
        for _ in range(2):
            pytest.raises(pyaclnn.AclnnError, pyaclnn.glu, [1.0, 2.0], 7)
        pytest.raises(pyaclnn.AclnnError, pyaclnn.max_unpool3d, [[[[1]]]], [[[[5]]]], 1)
        assert lib.aclrtFree(NULL) and "devPtr" in message()
    """
    lines = run_python(source, ACLNN_REF_CHECK="abort").stderr.splitlines()
    starts = ["aclnnGlu: dim is 7"] * 2 + ["aclnnMaxUnpool3d: indices[0, 0, 0, 0] is 5"]
    assert all(line.startswith(f"aclnn_ref: refused with 161002: {s}") for line, s in zip(lines, starts, strict=True))
    assert run_python(source).stderr == ""


INTERRUPTED = {
    "by Ctrl-C": """
        def interrupt(*_):
            raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        for delay in range(1, 2000):
            try:
                signal.setitimer(signal.ITIMER_REAL, (50 + delay % 97) * 1e-6)
                work()
            except KeyboardInterrupt:
                pass
    """,
    "by the end of the process": """
        for _ in range(8):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """,
}


@pytest.mark.parametrize("how", INTERRUPTED)
def test_an_interrupted_python_call_leaks_nothing_of_the_users(how):
    source = f"""
        import pyaclnn, signal, time
        x = np.ones((1, 1, 3), "f4")
        def work():
            while True:
                pyaclnn.convolution_backward(x[..., :1], x, x)
        {INTERRUPTED[how]}
        lib.aclCreateDataBuffer(NULL, 0), tensor([1])
    """
    leaks = re.findall(r"leak: \w+: (.*) still alive", run_python(source, ACLNN_REF_CHECK="1").stderr)
    assert leaks == ["1 tensor is", "1 data buffer is"]


def test_abort_and_silence():
    mistake = SET_UP + WRITE + "download(y, 2)"
    assert run_python(mistake, check=False, ACLNN_REF_CHECK="abort").returncode == -signal.SIGABRT
    assert run_python(mistake).stderr == ""


@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        ("", {"missing-sync", "leak"}),
        ("leak", {"missing-sync"}),
        ("overlap,missing-sync", {"leak"}),
        (" Leak; MISSING-SYNC, ", set()),
    ],
)
def test_ignored_kinds_are_neither_shown_nor_counted(ignored, left):
    source = SET_UP + WRITE + "download(y, 2); print(lib.aclrefGetFindingCount())"
    done = run_python(source, ACLNN_REF_CHECK="1" if left else "abort", ACLNN_REF_IGNORE=ignored)
    assert set(re.findall(r"^aclnn_ref: ([a-z-]+): ", done.stderr, re.M)) == left
    assert int(done.stdout) == ("missing-sync" in left) and bool(done.stderr) == bool(left)


def test_an_ignored_mistake_still_touches_no_invalid_memory():
    source = SET_UP + "lib.aclrtFree(y); assert glu(x, y) == 161002"
    assert (
        "use-after-free:"
        not in run_python(source, ACLNN_REF_CHECK="abort", ACLNN_REF_IGNORE="use-after-free,leak").stderr
    )


def test_the_trace_has_a_line_per_call():
    lines = run_python(
        SET_UP + WRITE + "status_of('Glu', tensor([3]), 0, NULL)", ACLNN_REF_TRACE="1"
    ).stderr.splitlines()
    assert len(lines) == 2
    assert re.fullmatch(r"aclnn_ref: trace aclnnGlu\(self=FLOAT\[4\].*dim=0.*\) -> status 0 in [\d.]+ us", lines[0])
    assert "status 161001" in lines[1] and "out is NULL" in lines[1]
