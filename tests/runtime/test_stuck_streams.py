"""Waits that cannot end, and the ends of a process with work pending. Each program has a process of its own."""

import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.processes import run_python

SET_UP = """
import os, signal, time
ok(lib.aclrtSetDevice(0))
(a, b), x, event, host = new_streams(2), upload([2, 3, 0, 0]), flagged_event(), ffi.new("float *")
"""
STUCK = "ok(lib.aclrtStreamWaitEvent(a, event), multiply(x, x + 4, a))\n"

# The library cannot know that this thread will never help.
BYSTANDER = "threading.Thread(target=time.sleep, args=[900], daemon=True).start()\n"


def run_program(*parts, **settings):
    return run_python(SET_UP + "".join(map(textwrap.dedent, parts)), **settings)


CAUSES = {
    STUCK: "stream 1 waits for a record of event 1, which no stream has been given",
    "ok(lib.aclrtValueWait(x + 8, 4, 1, a))": "to equal 4",
    "ok(lib.aclrtWaitAndResetNotify(made(lib.aclrtCreateNotify, 0), a, 0))": "stream 1 waits for a record of notify 1",
    "close_gate(a)": "stream 1 waits for a host function to return",
    "ok(lib.aclrtSubscribeReport(7, a), lib.aclrtLaunchCallback(as_callback(print), NULL, 1, a))": "thread 0x7 must",
    "other = flagged_event(); ok(lib.aclrtStreamWaitEvent(b, other), lib.aclrtRecordEvent(event, b));"
    "ok(lib.aclrtStreamWaitEvent(a, event), lib.aclrtRecordEvent(other, a))": "event 1, which is held up in stream 2",
}


@pytest.mark.parametrize("cause", CAUSES)
def test_each_kind_of_wait_that_can_never_end_is_refused_with_its_cause(cause):
    waits = """
        ok(lib.aclrtRecordEvent(behind := ex_event(), a))
        print(lib.aclrtSynchronizeStream(a), message())
        print(lib.aclrtSynchronizeDevice(), message())
        print(lib.aclrtMemcpyAsync(host, 4, x, 4, TO_HOST, a), message())
        print(lib.aclrtSynchronizeEvent(behind), message())
        print(lib.aclrtResetDevice(0), message())
        assert lib.aclrtSetDevice(0) == 0 and sync(a) == 107017
    """
    lines = run_program(cause, waits).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["507046"] * 3 + ["507047", "507046"]
    assert all("can never return" in line and CAUSES[cause] in line for line in lines), lines


def test_a_stream_goes_on_after_such_a_refusal_and_a_joining_thread_is_no_help():
    rest = """
        assert on_thread(lambda: lib.aclrtSetDevice(0) or lib.aclrtSynchronizeStream(a)) == 507046
        ok(lib.aclrtRecordEvent(event, b), lib.aclrtSynchronizeStream(a))
        assert download(x, 1) == [6]
    """
    run_program(STUCK, rest)


@pytest.mark.parametrize("pause", ["time.sleep(0.5)", "threading.Event().wait(0.5)", "os.system('sleep 0.5')"])
def test_a_wait_goes_on_while_another_thread_may_still_help(pause):
    rest = f"""
        threading.Thread(target=lambda: ({pause}, lib.aclrtSetDevice(0), lib.aclrtRecordEvent(event, b))).start()
        assert lib.aclrtSynchronizeStream(a) == 0 and download(x, 1) == [6]
    """
    assert run_program(STUCK, rest).stderr == ""


def test_host_code_that_waits_for_its_own_stream_is_refused():
    rest = "host_function(a, lambda: print(lib.aclrtSynchronizeDevice(), message())); ok(sync(a))"
    assert (
        "507046 aclrtSynchronizeDevice: it can never return, since the host code" in run_program(BYSTANDER, rest).stdout
    )


def test_a_wait_with_no_work_behind_it_does_not_hold_up_a_reset():
    run_program(
        BYSTANDER, "ok(lib.aclrtStreamWaitEvent(a, event), lib.aclrtResetEvent(event, a), lib.aclrtResetDevice(0))"
    )


def test_waits_that_are_in_doubt_say_so_and_end():
    """These take their time, so they run side by side."""
    replaying = """
        with capture(b) as graph:
            ok(multiply(x, x + 4, b))
        ok(lib.aclmdlRIExecuteAsync(graph, a))
    """
    calls = {
        "lib.aclrtSynchronizeStream(a)": "507046 aclrtSynchronizeStream: nothing has moved for 30 seconds",
        "lib.aclrtDestroyStream(a)": "507046 aclrtDestroyStream: nothing has moved for 10 seconds",
        "lib.aclmdlRIDestroy(graph)": "107037 aclmdlRIDestroy: the time ran out",
    }
    with ThreadPoolExecutor(len(calls)) as pool:
        runs = pool.map(lambda call: run_program(BYSTANDER, STUCK, replaying, f"print({call}, message())"), calls)
    for done, start in zip(runs, calls.values(), strict=True):
        assert done.stdout.startswith(start) and CAUSES[STUCK] in done.stdout
        assert done.stderr.count("may never return: " + CAUSES[STUCK]) == 1


@pytest.mark.parametrize("cause", [STUCK, "close_gate(a)"])
def test_ctrl_c_ends_a_wait_and_other_signals_do_not(cause):
    rest = """
        for number in signal.SIGINT, signal.SIGALRM:
            signal.signal(number, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        assert lib.aclrtSynchronizeStreamWithTimeout(a, 1300) == 507046 and "the time ran out" in message()
        signal.setitimer(signal.ITIMER_REAL, 0)

        def press_until_noticed():
            while not is_over.wait(0.25):
                os.kill(os.getpid(), signal.SIGINT)

        is_over, presser = threading.Event(), threading.Thread(target=press_until_noticed)
        presser.start()
        print(lib.aclrtSynchronizeStream(a), message())
        is_over.set(), presser.join()
    """
    assert "SIGINT interrupted it: stream 1 waits for" in run_program(BYSTANDER, cause, rest).stdout


def test_a_forked_child_starts_with_empty_queues():
    rest = """
        release, behind = close_gate(b), ex_event()
        ok(multiply(x + 4, x + 4, b), lib.aclrtRecordEvent(behind, b), lib.aclrtValueWait(x + 8, 1, 1, NULL))
        time.sleep(0.05)
        if os.fork() == 0:
            ok(lib.aclrtSynchronizeDevice(), lib.aclrtSynchronizeEvent(behind))
            for stream in a, b, NULL:
                host_function(stream, lambda: None)
                ok(multiply(x, x + 4, stream), lib.aclrtSynchronizeStream(stream))
            os._exit(download(x, 2) != [54, 3])
        assert os.wait()[1] == 0
        ok(release(), lib.aclrtRecordEvent(event, b), lib.aclrtValueWrite(x + 8, 1, 0, a), lib.aclrtSynchronizeDevice())
        assert download(x, 2) == [18, 9]
    """
    run_program(STUCK, rest)


@pytest.mark.parametrize("check", ["0", "1"])
def test_a_process_may_finalise_and_exit_with_work_pending(check):
    rest = """
        big = malloc(1 << 24)
        ok(lib.aclrtValueWait(x + 8, 1, 1, NULL), lib.aclrtStreamWaitEvent(b, go := flagged_event()))
        ok(*(lib.aclrtMemsetAsync(big, 1 << 24, 0, 1 << 24, b) for _ in range(4000)))
        ok(lib.aclrtRecordEvent(go, new_streams(1)[0]), lib.aclFinalize())
        assert not is_idle(b)
    """
    run_program(STUCK, rest, ACLNN_REF_CHECK=check)


def test_memory_may_be_freed_while_queued_work_is_using_it():
    rest = """
        for _ in range(10):
            big, release = malloc(1 << 26), close_gate(a)
            ok(lib.aclrtMemsetAsync(big, 1 << 26, 1, 1 << 26, a), release(), time.sleep(0.002), lib.aclrtFree(big))
            assert sync(a) in (0, 107000)
    """
    run_program(rest)
