"""Work that waits on its stream: behind host code, events, notifies and values; and its failures."""

import threading
import time
from functools import partial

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
    plan,
    tensor,
    upload,
)
from support.processes import run_python
from support.streams import (
    LARGE,
    as_callback,
    close_gate,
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

pytestmark = pytest.mark.usefixtures("fresh_device")


def is_complete(event):
    return asked(lib.aclrtQueryEventStatus, event, kind="aclrtEventRecordedStatus")


def bad_pick(stream):
    """As an INT32, the bits of 1.0 are far out of range."""
    return pick(upload([1, 2]), upload([1]), malloc(4), stream)


def test_work_behind_a_host_function_waits_and_keeps_its_order():
    (stream,), x, pinned, event = new_streams(1), upload([2, 3]), made(lib.aclrtMallocHost, 4), ex_event()
    seen, release = [], close_gate(stream)
    ok(multiply(x, x + 4, stream), lib.aclrtMemcpyAsync(pinned, 4, x, 4, TO_HOST, stream))
    host_function(stream, lambda: seen.append((ffi.cast("float *", pinned)[0], threading.get_ident())))
    ok(lib.aclrtMemsetAsync(x + 4, 4, 0, 4, stream), lib.aclrtRecordEvent(event, stream))
    assert (download(x, 2), is_idle(stream), is_complete(event)) == ([2, 3], False, False)
    timed = partial(lib.aclrtSynchronizeStreamWithTimeout, stream), lib.aclrtSynchronizeDeviceWithTimeout
    assert [wait(20) for wait in timed] + [lib.aclrtSynchronizeEventWithTimeout(event, 20)] == [507046, 507046, 507047]
    assert f"stream {number_of(stream)} waits for a host function" in message()
    release()
    ok(lib.aclrtSynchronizeEvent(event))
    assert (download(x, 2), is_idle(stream), is_complete(event)) == ([6, 0], True, True)
    assert seen[0][0] == 6 and seen[0][1] != threading.get_ident()


def test_a_synchronise_waits_only_for_what_came_before_it():
    (stream,), statuses = new_streams(1), []
    release = close_gate(stream)
    waiter = threading.Thread(target=lambda: statuses.append(lib.aclrtSetDevice(0) or sync(stream)))
    waiter.start()
    time.sleep(0.5)
    release_later = close_gate(stream)
    release()
    waiter.join()
    assert statuses == [0] and not is_idle(stream)
    release_later()


def test_a_program_that_needs_no_queue_starts_no_thread():
    source = """
        import os
        ok(lib.aclrtSetDevice(0))
        (a, b), x, future, threads = new_streams(2), upload([2, 3]), flagged_event(), os.listdir("/proc/self/task")
        with capture(a) as graph:
            ok(multiply(x, x + 4, a))
        ok(lib.aclrtStreamWaitEvent(b, future), lib.aclmdlRIExecuteAsync(graph, a))
        assert download(x, 1) == [6] and os.listdir("/proc/self/task") == threads
        ok(lib.aclrtRecordEvent(future, a), multiply(x, x + 4, b))
        assert download(x, 1) == [18] and os.listdir("/proc/self/task") == threads
    """
    run_python(source)


def test_threads_that_share_a_stream_each_have_their_work_done_at_launch():
    size, late = 1 << 22, []

    def fill(memory):
        ok(lib.aclrtSetDevice(0))
        for value in range(100):
            ok(lib.aclrtMemsetAsync(memory, size, value, size, NULL))
            late.append(ffi.cast("uint8_t *", memory)[size - 1] != value)

    threads = [threading.Thread(target=fill, args=[malloc(size)]) for _ in range(3)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert late == [False] * 300


def test_a_record_behind_a_wait_for_a_later_record_is_still_to_come():
    (first, second), x = new_streams(2), upload([2, 3])
    future, behind = flagged_event(9), made(lib.aclrtCreateEvent)
    ok(lib.aclrtStreamWaitEvent(first, future), lib.aclrtRecordEvent(behind, first))
    ok(lib.aclrtStreamWaitEvent(second, behind), multiply(x, x + 4, second))

    def answers():
        return [
            lib.aclrtSynchronizeEventWithTimeout(behind, 1),
            is_complete(behind),
            asked(lib.aclrtQueryEvent, behind, kind="aclrtEventStatus"),
            lib.aclrtEventElapsedTime(ffi.new("float *"), behind, behind),
        ]

    assert answers() == [507047, 0, 1, 107006] and lib.aclrtSynchronizeStreamWithTimeout(second, 1) == 507046
    assert f"stream {number_of(second)} waits for stream {number_of(first)}, which waits for a record" in message()
    ok(lib.aclrtMemsetAsync(x + 4, 4, 0, 4, NULL), lib.aclrtRecordEvent(future, NULL), sync(second))
    assert answers() == [0, 1, 0, 0] and download(x, 1) == [0]
    assert made(lib.aclrtEventElapsedTime, future, behind, kind="float") > 0


def test_any_number_of_records_may_be_awaited():
    (stream,), events = new_streams(1), [flagged_event() for _ in range(5000)]
    ok(*(lib.aclrtStreamWaitEvent(stream, event) for event in events))
    ok(*(lib.aclrtRecordEvent(event, NULL) for event in events[:0:-1]))
    assert not is_idle(stream) and lib.aclrtRecordEvent(events[0], NULL) == 0 and is_idle(stream)


def test_a_flag_stays_raised_until_its_reset():
    (stream,), event = new_streams(1), flagged_event()
    wait = partial(lib.aclrtStreamWaitEvent, stream, event)
    ok(lib.aclrtRecordEvent(event, NULL), wait(), wait(), lib.aclrtResetEvent(event, stream))
    assert is_idle(stream) and wait() == 0 and not is_idle(stream)
    ok(lib.aclrtRecordEvent(event, NULL), sync(stream))


def test_an_old_record_does_not_let_a_wait_overtake_the_latest():
    (first, second), event, future = new_streams(2), flagged_event(), flagged_event()
    ok(lib.aclrtRecordEvent(event, first), lib.aclrtStreamWaitEvent(first, future), lib.aclrtRecordEvent(event, first))
    assert lib.aclrtStreamWaitEvent(second, event) == 0 and not is_idle(second)
    ok(lib.aclrtRecordEvent(future, NULL), sync(second))


def test_an_event_that_is_destroyed_leaves_no_stream_waiting():
    (first, second), recorded, never = new_streams(2), flagged_event(), flagged_event()
    release = close_gate(first)
    ok(lib.aclrtRecordEvent(recorded, first), lib.aclrtStreamWaitEvent(second, recorded))
    ok(lib.aclrtStreamWaitEvent(NULL, never), lib.aclrtDestroyEvent(recorded), lib.aclrtDestroyEvent(never))
    assert not is_idle(second) and sync(NULL) == 107017 and "destroyed" in message()
    release()
    ok(sync(second))


def test_each_record_of_a_notify_lets_one_wait_pass():
    (stream,), notify = new_streams(1), made(lib.aclrtCreateNotify, 0)
    ok(*(lib.aclrtWaitAndResetNotify(notify, stream, 0) for _ in range(2)))
    assert [lib.aclrtRecordNotify(notify, NULL) or is_idle(stream) for _ in range(2)] == [False, True]
    assert [lib.aclrtWaitAndResetNotify(notify, stream, 1), lib.aclrtSynchronizeStream(stream)] == [0, 107019]
    assert "waited 1 s for a record of notify" in message()
    assert [lib.aclrtCreateNotify(ffi.new("void **"), 1), lib.aclrtRecordNotify(ex_event(), NULL)] == [107000, 107017]
    assert [lib.aclrtDestroyNotify(each) for each in (notify, notify, NULL)] == [0, 107017, 100000]


@pytest.mark.parametrize(
    ("condition", "value", "unmet", "met"),
    [("GEQ", 5, 4, 6), ("GEQ", 2**64 - 1, 2**63, 0), ("EQ", 5, 6, 5), ("AND", 6, 9, 4), ("NOR", 1, 2**64 - 2, 2**63)],
)
def test_waits_for_values(condition, value, unmet, met):
    (stream,), place, flag = new_streams(1), malloc(8), getattr(lib, "ACL_STREAM_WAIT_VALUE_" + condition)
    ok(lib.aclrtValueWrite(place, unmet, 0, stream), lib.aclrtValueWait(place, value, flag, stream))
    assert not is_idle(stream) and lib.aclrtValueWrite(place, met, 0, NULL) == 0 and is_idle(stream)


def test_a_value_is_noticed_without_any_call():
    (stream,), pinned, passed = new_streams(1), ffi.cast("uint64_t *", made(lib.aclrtMallocHost, 8)), threading.Event()
    pinned[0] = 0
    ok(lib.aclrtValueWait(pinned, 1, lib.ACL_STREAM_WAIT_VALUE_EQ, stream))
    host_function(stream, passed.set)
    assert not passed.wait(0.05)
    pinned[0] = 1
    assert passed.wait(60)


@pytest.mark.parametrize("function", [lib.aclrtValueWait, lib.aclrtValueWrite])
def test_refused_values(function):
    place = malloc(12)
    wrong = (NULL, 0), (place + 4, 0), (place + 8, 0), (ffi.new("uint64_t *"), 0), (place, 4)
    assert [function(address, 0, flag, NULL) for address, flag in wrong] == [100000] + [107000] * 4


def test_callbacks_run_on_the_subscribed_thread():
    (stream,), me, seen = new_streams(1), threading.get_ident(), []

    def call_back(name, blocks):
        return lib.aclrtLaunchCallback(as_callback(lambda: seen.append(name)), NULL, blocks, stream)

    assert [call_back("none", 1), lib.aclrtUnSubscribeReport(me, stream)] == [107015, 107011]
    assert [lib.aclrtSubscribeReport(me, stream) for _ in range(2)] == [0, 107011]
    assert [call_back("first", 0), is_idle(stream), call_back("second", 1), is_idle(stream)] == [0, True, 0, False]
    assert [call_back("third", 0), call_back("none", 2), on_thread(lambda: lib.aclrtProcessReport(10))] == [
        0,
        100000,
        507012,
    ]
    assert [lib.aclrtProcessReport(timeout) for timeout in (0, -1, 10, 10, 10)] == [107000, 0, 0, 0, 507012]
    assert seen == ["first", "second", "third"] and is_idle(stream)
    assert [lib.aclrtUnSubscribeReport(thread, stream) for thread in (me + 1, me)] == [107012, 0]


def test_a_thread_that_waits_for_callbacks_is_released_with_its_last_stream():
    (stream,), statuses = new_streams(1), []
    thread = threading.Thread(target=lambda: statuses.append(lib.aclrtProcessReport(-1)))
    thread.start()
    ok(lib.aclrtSubscribeReport(thread.ident, stream))
    time.sleep(0.5)
    ok(lib.aclrtDestroyStream(stream))
    thread.join(60)
    assert statuses == [107012]


@pytest.mark.parametrize("call", ["copy", "nonzero"])
def test_what_cannot_be_put_off_waits_for_the_stream(call):
    (stream,), x, result = new_streams(1), upload([2, 0]), ffi.new("float *", 7)
    threading.Timer(0.05, close_gate(stream)).start()
    ok(multiply(x, x + 4, stream))
    if call == "copy":
        assert lib.aclrtMemcpyAsync(result, 4, x, 4, TO_HOST, stream) == 0 == result[0]
    else:
        places, count = tensor([2, 1], malloc(16), dtype="INT64"), ffi.new("uint64_t *")
        ok(launch("Nonzero", tensor([2], x), places, stream=stream))
        assert made(lambda shape: lib.aclGetViewShape(places, shape, count), kind="int64_t *")[0] == 0


def test_a_failure_skips_what_follows_and_passes_through_events():
    (first, second), x, event, seen = new_streams(2), upload([2, 3]), ex_event(), []
    release = close_gate(first)
    ok(bad_pick(first), multiply(x, x + 4, first), lib.aclrtRecordEvent(event, first))
    host_function(first, lambda: seen.append("it ran"))
    ok(lib.aclrtStreamWaitEvent(second, event), multiply(x, x + 4, second))
    release()
    cause = f"work on stream {number_of(first)} failed: aclnnIndexSelect: index[0] is 1065353216"
    for wait in partial(lib.aclrtSynchronizeEvent, event), partial(sync, second):
        assert wait() == 161002 and cause in (text := message()) and text.count("EZ1001") == 1
    ok(multiply(x, x + 4, first))
    assert [sync(first), sync(first), sync(second), download(x, 1), seen] == [161002, 0, 0, [2], []]
    assert multiply(x, x + 4, first) == 0 and download(x, 1) == [6]


def test_a_devices_synchronise_reports_every_streams_failure_once():
    streams = new_streams(2)
    for stream in streams:
        release = close_gate(stream)
        ok(bad_pick(stream))
        release()
    assert lib.aclrtSynchronizeDevice() == 161002 and message().count("index[0] is") == 2
    ok(lib.aclrtSynchronizeDevice())


@pytest.mark.parametrize(("stops", "statuses"), [(False, [161002]), (True, [161002, 161002, 0])])
def test_the_failure_of_a_stream_that_ends_is_reported_once(stops, statuses):
    (stream,) = new_streams(1)
    assert [lib.aclrtSetStreamFailureMode(stream, stops), bad_pick(stream), sync(stream)] == [0, 161002, 0]
    release = close_gate(stream)
    ok(bad_pick(stream))
    release()
    assert [sync(stream) for _ in statuses[1:]] + [lib.aclrtDestroyStream(stream)] == statuses


def test_each_queued_launch_of_an_executor_has_its_own_addresses():
    (first, second), values, factor = new_streams(2), upload(range(64)), upload([2])
    target = tensor([1], values)
    executor = plan("InplaceMul", target, tensor([1], factor))[2]
    ok(lib.aclSetAclOpExecutorRepeatable(executor))
    releases = close_gate(first), close_gate(second)
    for place in range(64):
        ok(lib.aclSetTensorAddr(executor, 0, target, values + 4 * place))
        ok(lib.aclnnInplaceMul(NULL, 0, executor, (first, second, NULL)[place % 3]))
    ok(lib.aclDestroyAclOpExecutor(executor), lib.aclDestroyTensor(target), *(release() for release in releases))
    assert lib.aclrtSynchronizeDevice() == 0 and download(values, 64) == list(range(0, 128, 2))


@pytest.mark.parametrize("work", ["launch", "copy", "value"])
@pytest.mark.parametrize("loss", ["freed", "unmapped"])
def test_queued_work_whose_memory_is_gone_fails_and_touches_nothing(work, loss):
    (stream,), factor = new_streams(1), upload([0, 0])
    lost = malloc(LARGE) if loss == "freed" else reserve(1)
    if loss == "unmapped":
        mapped(lost)
    release = close_gate(stream)
    ok(
        {
            "launch": lambda: multiply(lost, factor, stream),
            "copy": lambda: lib.aclrtMemcpyAsync(lost, 4, factor, 4, TO_DEVICE, stream),
            "value": lambda: lib.aclrtValueWait(lost, 1, lib.ACL_STREAM_WAIT_VALUE_EQ, stream),
        }[work]()
    )
    ok((lib.aclrtFree if loss == "freed" else lib.aclrtUnmapMem)(lost))
    successor = malloc(LARGE)
    ok(lib.aclrtMemcpy(successor, 4, ffi.new("float *", 5), 4, TO_DEVICE), release())
    assert sync(stream) == 107000 and f"which was {loss} before" in message()
    assert download(successor, 1) == [5] and lib.aclrtFree(successor) == 0


def test_a_stream_that_is_destroyed_by_force_drops_its_work_and_fails_those_who_wait():
    (first, second), x, event = new_streams(2), upload([2, 3]), ex_event()
    release = close_gate(first)
    ok(multiply(x, x + 4, first), lib.aclrtRecordEvent(event, first), lib.aclrtStreamWaitEvent(second, event))
    ok(lib.aclrtDestroyStreamForce(first))
    release()
    assert sync(second) == 107023 and "aclrtDestroyStreamForce dropped it" in message() and download(x, 1) == [2]


@pytest.mark.parametrize("end", ["stream", "context", "device"])
def test_ending_a_stream_waits_for_its_work(end):
    context = made(lib.aclrtCreateContext, 0) if end == "context" else None
    (stream,), x = new_streams(1), upload([2, 3])
    threading.Timer(0.05, close_gate(stream)).start()
    ok(multiply(x, x + 4, stream))
    ok(
        {
            "stream": lambda: lib.aclrtDestroyStream(stream),
            "context": lambda: lib.aclrtDestroyContext(context),
            "device": lambda: lib.aclrtResetDeviceForce(0),
        }[end]()
    )
    assert lib.aclrtSetDevice(0) == 0 and download(x, 1) == [6]


def test_stream_attributes():
    (stream,), value = new_streams(1), ffi.new("aclrtStreamAttrValue *")
    fields = "failureMode", "overflowSwitch", "userCustomTag", "cacheOpInfoSwitch", "streamPriority"
    for attribute, (field, number) in enumerate(zip(fields, (1, 1, 77, 1, 5), strict=True), 1):
        assert lib.aclrtGetStreamAttribute(stream, attribute, value) == 0 == getattr(value, field)
        ok(lib.aclrtSetStreamAttribute(stream, attribute, ffi.new("aclrtStreamAttrValue *", {field: number})))
        assert lib.aclrtGetStreamAttribute(stream, attribute, value) == 0 and getattr(value, field) == number
    assert [asked(lib.aclrtStreamGetPriority, stream, kind="uint32_t"), lib.aclrtSetStreamFailureMode(stream, 0)] == [
        5,
        207000,
    ]
    for function in lib.aclrtSetStreamAttribute, lib.aclrtGetStreamAttribute:
        assert [function(stream, *rest) for rest in ((0, value), (6, value), (3, NULL))] == [107000, 107000, 100000]
    assert lib.aclrtSetStreamAttribute(stream, 2, value) == 100000
