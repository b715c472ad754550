"""Capturing, replaying and updating graphs, and each mistake in doing so."""

import json
from types import SimpleNamespace

import pytest
from support.device import (
    NULL,
    TO_DEVICE,
    TO_HOST,
    asked,
    download,
    ffi,
    launch,
    lib,
    made,
    malloc,
    message,
    ok,
    on_thread,
    tensor,
    upload,
)
from support.streams import (
    GLOBAL,
    LARGE,
    RELAXED,
    THREAD_LOCAL,
    capture,
    close_gate,
    end_capture,
    ex_event,
    flagged_event,
    host_function,
    is_idle,
    multiply,
    new_streams,
    number_of,
    pick,
    sync,
)
from support.virtual import mapped, reserve

import pyaclnn

pytestmark = pytest.mark.usefixtures("fresh_device")
replay, record, wait = lib.aclmdlRIExecuteAsync, lib.aclrtRecordEvent, lib.aclrtStreamWaitEvent
begin_group, begin_update = lib.aclmdlRICaptureTaskGrpBegin, lib.aclmdlRICaptureTaskUpdateBegin
end_update = lib.aclmdlRICaptureTaskUpdateEnd


def end_group(stream):
    return asked(lib.aclmdlRICaptureTaskGrpEnd, stream, kind="void *")


def capture_status(stream):
    return made(lambda status: lib.aclmdlRICaptureGetInfo(stream, status, NULL), kind="aclmdlRICaptureStatus")


def fork(event, source, target):
    ok(record(event, source), wait(target, event))


def test_nothing_runs_until_a_replay_and_each_reads_memory_afresh():
    (stream, other), x, seen = new_streams(2), upload([1, 0]), []
    pinned = ffi.cast("float *", made(lib.aclrtMallocHost, 8))
    with capture(stream) as graph:
        ok(lib.aclrtMemcpyAsync(x + 4, 4, pinned, 4, TO_DEVICE, stream), multiply(x, x + 4, stream))
        ok(lib.aclrtMemcpyAsync(pinned + 1, 4, x, 4, TO_HOST, stream))
        host_function(stream, lambda: seen.append(pinned[1]))
        assert capture_status(stream) == lib.ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE and capture_status(other) == 0
    assert sync(stream) == 0 and download(x, 2) == [1, 0] and not seen
    for pinned[0], where in (2, stream), (3, other), (5, NULL):
        ok(replay(graph, where), sync(where))
    assert seen == [2, 6, 30]
    assert [lib.aclmdlRIDestroy(graph), replay(graph, stream), lib.aclmdlRIDestroy(NULL)] == [0, 107017, 100000]


def test_a_stream_may_come_back_through_another():
    (a, b, c), x, event = new_streams(3), upload([1, 2, 3]), ex_event()
    with capture(a) as graph:
        fork(event, a, b), fork(event, b, c)
        ok(multiply(x + 4, x + 8, c))
        fork(event, c, b), fork(event, b, a)
        ok(multiply(x, x + 4, a))
    ok(lib.aclrtDestroyStream(b), lib.aclrtDestroyStream(c), lib.aclrtSynchronizeEvent(event), replay(graph, a))
    assert download(x, 3) == [6, 6, 3]


@pytest.fixture
def capturing():
    """Stream `a` is capturing, `b` has joined it and come back, and `c` is outside."""
    (a, b, c), x = new_streams(3), upload([2, 3])
    with capture(c) as finished:
        ok(begin_group(c), multiply(x, x + 4, c))
        group = end_group(c)
    inside, outside = ex_event(), ex_event()
    ok(record(outside, c), lib.aclmdlRICaptureBegin(a, GLOBAL))
    fork(inside, a, b)
    ok(multiply(x, x + 4, b))
    fork(inside, b, a)
    graph = made(lambda handle: lib.aclmdlRICaptureGetInfo(b, NULL, handle))
    return SimpleNamespace(**locals(), host=ffi.new("float *"))


def own_group(s):
    return begin_group(s.a) or end_group(s.a)


# The status, and words of the message. Each of these leaves the capture as it was.
HARMLESS = {
    "begin with NULL": (lambda s: lib.aclmdlRICaptureBegin(NULL, 0), 100000, "stream is NULL"),
    "end with NULL": (lambda s: end_capture(NULL), 100000, "stream is NULL"),
    "ask for nothing": (lambda s: lib.aclmdlRICaptureGetInfo(s.a, NULL, NULL), 100000, "both NULL"),
    "unknown mode": (lambda s: lib.aclmdlRICaptureBegin(s.c, 3), 107000, "mode is 3"),
    "outside event": (lambda s: wait(s.a, s.outside), 107024, "recorded outside"),
    "replay it": (lambda s: replay(s.graph, s.c), 107026, "still being captured"),
    "destroy it": (lambda s: lib.aclmdlRIDestroy(s.graph), 107026, "still being captured"),
    "update it": (lambda s: begin_update(s.c, own_group(s)), 107026, "still being captured"),
    "synchronise": (lambda s: sync(s.b), 107027, "cannot be synchronised"),
    "synchronise the device": (lambda s: lib.aclrtSynchronizeDevice(), 107027, "with its device"),
    "query": (lambda s: lib.aclrtStreamQuery(s.a, ffi.new("aclrtStreamStatus *")), 107027, "cannot be queried"),
    "destroy the stream": (lambda s: lib.aclrtDestroyStreamForce(s.b), 107027, "cannot be destroyed"),
    "begin again": (lambda s: lib.aclmdlRICaptureBegin(s.b, 0), 107027, "another capture"),
    "replay on it": (lambda s: replay(s.finished, s.a), 107027, "cannot replay"),
    "update on it": (lambda s: begin_update(s.a, s.group), 107027, "cannot update"),
    "shape from data": (
        lambda s: launch("Nonzero", tensor([2], s.x), tensor([2, 1], malloc(16), dtype="INT64"), stream=s.a),
        107027,
        "aclnnNonzero: stream",
    ),
    "synchronise an event": (lambda s: lib.aclrtSynchronizeEvent(s.inside), 107028, "in the capture"),
    "query an event": (
        lambda s: lib.aclrtQueryEventStatus(s.inside, ffi.new("aclrtEventRecordedStatus *")),
        107028,
        "in the capture",
    ),
    "time an event": (lambda s: lib.aclrtEventElapsedTime(s.host, s.outside, s.inside), 107028, "endEvent was"),
    "end elsewhere": (lambda s: end_capture(s.c), 107029, "not capturing"),
    "group elsewhere": (lambda s: begin_group(s.c), 107029, "not capturing"),
    "copy": (lambda s: lib.aclrtMemcpy(s.host, 4, s.x, 4, TO_HOST), 107030, "would happen now"),
    "set": (lambda s: lib.aclrtMemset(s.x, 4, 0, 4), 107030, "would happen now"),
    "default stream joins": (lambda s: wait(NULL, s.inside), 107031, "default stream"),
    "default stream begins": (
        lambda s: lib.aclmdlRICaptureBegin(made(lib.aclrtCtxGetCurrentDefaultStream), 0),
        107031,
        "default stream",
    ),
    "group twice": (lambda s: (begin_group(s.a), begin_group(s.a), end_group(s.a))[1], 107033, "open already"),
    "group unopened": (lambda s: lib.aclmdlRICaptureTaskGrpEnd(s.a, ffi.new("void **")), 107033, "no task group"),
    "end in a group": (lambda s: (begin_group(s.a), end_capture(s.a), end_group(s.a))[1], 107033, "group open"),
    "update twice": (lambda s: begin_update(s.c, s.group) or begin_update(s.c, s.group), 107033, "update open"),
    "update unopened": (lambda s: end_update(s.c), 107033, "no update open"),
    "beside a group": (lambda s: (begin_group(s.a), multiply(s.x, s.x, s.b), end_group(s.a))[1], 107034, "add nothing"),
    "end on a joined stream": (lambda s: end_capture(s.b), 107036, "only joined"),
    "unpinned copy": (lambda s: lib.aclrtMemcpyAsync(s.x, 4, s.host, 4, TO_DEVICE, s.a), 107041, "unpinned"),
    "plain event": (lambda s: record(made(lib.aclrtCreateEvent), s.a), 207000, "aclrtCreateEventExWithFlag"),
    "flagged event": (lambda s: wait(s.a, flagged_event()), 207000, "ACL_EVENT_EXTERNAL"),
    "too few tasks": (lambda s: begin_update(s.c, s.group) or end_update(s.c), 507000, "0 in the update, but 1"),
}


@pytest.mark.parametrize("mistake", HARMLESS)
def test_mistakes_that_leave_the_capture_valid(capturing, mistake):
    make, status, words = HARMLESS[mistake]
    assert make(capturing) == status and words in message()
    ok(end_capture(capturing.a), replay(capturing.graph, capturing.a))
    assert download(capturing.x, 1) == [6]


def meet_another_capture(s):
    ok(lib.aclmdlRICaptureBegin(s.c, GLOBAL), record(s.outside, s.c))
    assert [wait(s.a, s.outside), capture_status(s.b), multiply(s.x, s.x, s.a)] == [107032, 2, 507903]
    return end_capture(s.c) or end_capture(s.a)


FATAL = {
    "work after the join": (lambda s: multiply(s.x, s.x, s.b) or end_capture(s.a), 107025),
    "a stream that only waits": (lambda s: wait(s.c, s.inside) or end_capture(s.a), 107025),
    "a join to a stream that has left": (
        lambda s: wait(s.c, s.inside) or fork(s.inside, s.c, s.b) or end_capture(s.a),
        107025,
    ),
    "another thread": (lambda s: on_thread(lambda: lib.aclrtSetDevice(0) or end_capture(s.a)), 107038),
    "another capture": (meet_another_capture, 507903),
}


@pytest.mark.parametrize("mistake", FATAL)
def test_mistakes_that_end_the_capture(capturing, mistake):
    make, status = FATAL[mistake]
    assert [make(capturing), replay(capturing.graph, NULL), lib.aclrtSynchronizeDevice()] == [status, 107017, 0]
    assert multiply(capturing.x, capturing.x + 4, capturing.b) == 0 and download(capturing.x, 1) == [6]


def test_a_reset_ends_an_open_capture(capturing):
    ok(begin_update(capturing.c, capturing.group), lib.aclrtResetDeviceForce(0), lib.aclrtSetDevice(0))
    assert [replay(capturing.graph, NULL), replay(capturing.finished, NULL)] == [107017, 0]
    assert download(capturing.x, 1) == [6]


@pytest.mark.parametrize(
    ("mode", "here", "elsewhere"),
    [(GLOBAL, [1, 1, 0], [1, 0, 0]), (THREAD_LOCAL, [1, 1, 0], [0, 0, 0]), (RELAXED, [0, 0, 0], [0, 0, 0])],
)
def test_whose_blocking_calls_a_capture_forbids(mode, here, elsewhere):
    (stream,), x = new_streams(1), malloc(4)

    def is_refused_in_each_own_mode():
        for own in range(3):
            swapped = ffi.new("aclmdlRICaptureMode *", own)
            ok(lib.aclrtSetDevice(0), lib.aclmdlRICaptureThreadExchangeMode(swapped))
            status = lib.aclrtMemset(x, 4, 0, 4)
            assert swapped[0] == GLOBAL and lib.aclmdlRICaptureThreadExchangeMode(swapped) == 0 and swapped[0] == own
            yield status // 107030

    with capture(stream, mode):
        assert list(is_refused_in_each_own_mode()) == here
        assert on_thread(lambda: list(is_refused_in_each_own_mode())) == elsewhere


def test_a_relaxed_capture_may_end_on_another_thread_but_cannot_take_unpinned_memory():
    (stream,) = new_streams(1)
    ok(lib.aclmdlRICaptureBegin(stream, RELAXED))
    assert lib.aclrtMemcpyAsync(malloc(4), 4, ffi.new("float *"), 4, TO_DEVICE, stream) == 107027
    ok(on_thread(lambda: lib.aclrtSetDevice(0) or end_capture(stream)))


def test_the_oldest_product_has_no_graphs():
    pyaclnn.set_soc("Ascend910A")
    (stream,) = new_streams(1)
    assert lib.aclmdlRICaptureBegin(stream, GLOBAL) == 207000 and capture_status(stream) == 0


def test_an_update_acts_in_its_streams_order_and_a_replay_looks_only_in_its_turn():
    (stream, updates), x = new_streams(2), upload([1, 2, 3, 5])
    with capture(stream) as graph:
        ok(begin_group(stream), multiply(x, x + 4, stream))
        group = end_group(stream)

    def update(*places):
        return (
            begin_update(updates, group)
            or any(multiply(x, x + 4 * at, updates) for at in places)
            or end_update(updates)
        )

    release_update = close_gate(updates)
    assert [update(2), update(3, 3), replay(graph, stream), download(x, 1)] == [0, 507000, 0, [2]]
    release_replay = close_gate(stream)
    ok(replay(graph, stream), release_update(), sync(updates), release_replay(), sync(stream))
    assert download(x, 1) == [6]
    assert [lib.aclmdlRIDestroy(graph), begin_update(updates, group)] == [0, 107017]


def test_an_external_event_acts_at_each_replay():
    (stream,), x, event = new_streams(1), upload([1, 2]), flagged_event(lib.ACL_EVENT_EXTERNAL)
    with capture(stream) as graph:
        ok(wait(stream, event), lib.aclrtResetEvent(event, stream), multiply(x, x + 4, stream))
    ok(replay(graph, stream), replay(graph, stream), record(event, NULL))
    assert lib.aclrtSynchronizeStreamWithTimeout(stream, 50) == 507046 and not is_idle(stream)
    ok(record(event, NULL), lib.aclmdlRIDestroy(graph))
    assert download(x, 1) == [4]


@pytest.mark.parametrize("grouped", [False, True])
def test_a_replay_names_memory_that_was_freed(grouped):
    (stream,), x, lost = new_streams(1), upload([2]), malloc(LARGE)
    with capture(stream) as graph:
        ok(grouped and begin_group(stream), multiply(lost, x, stream), grouped and not end_group(stream))
    ok(lib.aclrtFree(lost))
    successor = malloc(LARGE)
    assert (replay(graph, stream) or sync(stream)) == 107000 and successor != lost and lib.aclrtFree(successor) == 0
    assert f"aclnnInplaceMul: selfRef at {int(ffi.cast('uintptr_t', lost)):#x} lies in allocation" in message()


def test_a_graph_follows_memory_that_is_mapped_anew():
    (stream,), place = new_streams(1), reserve(1)
    mapped(place)
    with capture(stream) as graph:
        ok(lib.aclrtMemsetAsync(place, 4, 0x40, 4, stream))
    assert lib.aclrtUnmapMem(place) == 0 and replay(graph, stream) == 107000 and "was unmapped" in message()
    mapped(place)
    assert replay(graph, stream) == 0 and download(place, 1) == [pytest.approx(3.0039215)]


def test_a_replay_that_fails_tells_the_next_synchronise_and_can_be_repeated():
    (stream,), x, index = new_streams(1), upload([2, 3]), upload([1])
    ok(lib.aclrtSetStreamFailureMode(stream, lib.ACL_STOP_ON_FAILURE))
    with capture(stream) as graph:
        ok(pick(x, index, malloc(4), stream), multiply(x, x + 4, stream))
    assert [replay(graph, stream), sync(stream), download(x, 1)] == [0, 161002, [2]] and "index[0] is" in message()
    assert [lib.aclrtMemset(index, 4, 0, 4), replay(graph, stream), sync(stream), download(x, 1)] == [0, 0, 0, [6]]


def test_the_dump(capturing, tmp_path):
    ok(end_capture(capturing.a))
    graph, path = capturing.graph, tmp_path / "graph.json"
    ok(lib.aclmdlRIDebugJsonPrint(graph, bytes(path), 0))
    tasks, (a, b) = json.loads(path.read_text()), (f"stream{number_of(each)}" for each in (capturing.a, capturing.b))
    assert [(task["tid"], task["args"].get("follows")) for task in tasks] == [
        (a, None),
        (b, 0),
        (b, None),
        (b, None),
        (a, 3),
    ]
    assert tasks[2]["name"] == "aclnnInplaceMul" and list(tasks[2]["args"]["memory"]) == ["selfRef", "other"]
    ids = [asked(lib.aclmdlRIGetId, each, kind="uint32_t") for each in (graph, capturing.finished)]
    assert tasks[0]["pid"] == ids[0] != ids[1]
    assert [lib.aclmdlRIDebugJsonPrint(graph, each, 0) for each in (bytes(tmp_path), b"/dev/full")] == [107009, 107010]


def test_the_profiling_functions_succeed():
    configuration = lib.aclprofCreateConfig([0], 1, 0, NULL, 1)
    steps = lib.aclprofStart, lib.aclprofStop, lib.aclprofDestroyConfig
    ok(lib.aclprofInit(b"folder", 6), *(step(configuration) for step in steps), lib.aclprofFinalize())
    assert [step(NULL) for step in steps] + [lib.aclprofInit(NULL, 0)] == [100000] * 4
