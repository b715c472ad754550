"""Ranks that disagree, end or never come. A device would hang in each of these."""

import ctypes
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.device import ffi, lib, made, message, ok
from support.processes import run_python
from support.ranks import (
    FAILED,
    FP32,
    INT8,
    INT32,
    MAX,
    PARA,
    REMOTE,
    SUM,
    TCP_CONNECT,
    TIMEOUT,
    Rank,
    as_processes,
    batch,
    config,
    free,
    get,
    hccl,
    join,
    on_threads,
    put,
    root_info,
    start_process,
    statuses_of,
)
from support.streams import close_gate, ex_event, host_function, pick, sync

pytestmark = pytest.mark.usefixtures("fresh_device")

SMALL, LARGE = 4, 1 << 20


def zeros(count=LARGE):
    return put(np.zeros(count, np.float32))


@pytest.mark.parametrize(
    ("odd_call", "words"),
    [
        (lambda x: ("Reduce", x, x, LARGE, FP32, SUM, 0), "HcclReduce(count 1048576, FP32, SUM, root 0)"),
        (lambda x: ("Reduce", x, x, SMALL, INT32, SUM, 0), "HcclReduce(count 4, INT32, SUM, root 0)"),
        (lambda x: ("Reduce", x, x, SMALL, FP32, MAX, 0), "HcclReduce(count 4, FP32, MAX, root 0)"),
        (lambda x: ("Reduce", x, x, SMALL, FP32, SUM, 1), "HcclReduce(count 4, FP32, SUM, root 1)"),
        (lambda x: ("AllReduce", x, x, SMALL, FP32, SUM), "HcclAllReduce(count 4, FP32, SUM)"),
        (lambda x: ("Barrier",), "HcclBarrier()"),
    ],
)
def test_a_mismatch_names_both_calls_at_once_and_breaks_the_communicator(odd_call, words):
    ranks, x, y = join(3), zeros(), zeros()
    ok(ranks[0].call("Reduce", x, x, SMALL, FP32, SUM, 0), ranks[2].call(*odd_call(y)))
    for rank in ranks[0], ranks[2], ranks[1], ranks[0]:
        ok(rank.call("Reduce", x, x, SMALL, FP32, SUM, 0))
        code, said = rank.failure()
        assert code == PARA and f"failed on rank {rank.number} of 3: the ranks disagree" in said
        assert said.endswith(f" called HcclReduce(count 4, FP32, SUM, root 0), but rank 2 called {words}")
    ok(*(rank.destroy() for rank in ranks))


def test_uneven_counts_that_disagree():
    def program(rank):
        x, expected = zeros(99), [1, 1, 5] if rank.number == 1 else [1, 1, 1]
        ok(rank.call("AlltoAllV", x, [1, 1, 1], [0, 1, 2], FP32, x + 40, expected, [0, 1, 2], FP32))
        ok(rank.call("Barrier"))
        code, said = rank.failure()
        assert code == PARA and "rank 2 sends 1 elements (4 bytes) to rank 1, whose counts ask for 5" in said

    as_processes(3, program)


def test_a_send_and_a_receive_that_disagree():
    ranks, x = join(2), zeros(99)
    ok(ranks[0].call("Send", x, 3, FP32, 1), ranks[1].call("BatchSendRecv", *batch((1, x + 40, 12, INT8, 0))))
    cause = "rank 0 called HcclSend(count 3, FP32, to rank 1), but rank 1 called HcclRecv(count 12, INT8, from rank 0)"
    assert [(code, cause in said) for code, said in map(Rank.failure, ranks)] == [(PARA, True)] * 2
    assert not get(x, 99).any()
    ok(*(rank.destroy() for rank in ranks))


def test_a_fault_skips_its_stream_and_passes_through_events():
    ranks, x, side, event, ran = join(2), zeros(), made(lib.aclrtCreateStream), ex_event(), []
    ok(ranks[0].call("Broadcast", x, 1, FP32, 0))
    host_function(ranks[0].stream, lambda: ran.append(True))
    ok(lib.aclrtRecordEvent(event, ranks[0].stream), lib.aclrtStreamWaitEvent(side, event), ranks[1].call("Barrier"))
    assert sync(side) == FAILED and "the ranks disagree" in message() and not ran
    ok(*(rank.destroy() for rank in ranks))


def leave_a_child_behind(_):
    if os.fork() == 0:
        time.sleep(20)


def die_in_a_call(rank):
    ok(rank.call("AllReduce", x := zeros(), x, LARGE, FP32, SUM))
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("dead", [0, 1])
@pytest.mark.parametrize("ending", [lambda _: None, leave_a_child_behind, die_in_a_call])
def test_a_dead_peer_is_named(dead, ending):
    info, x = root_info(), zeros()
    peer = start_process(info, dead, 2, ending)
    rank = Rank(info, 1 - dead, 2, config(timeout=15))
    while peer.exitcode is None:
        time.sleep(0.01)
    ok(rank.call("AllReduce", x, x, LARGE, FP32, SUM))
    code, said = rank.failure()
    assert code == REMOTE and "HcclAllReduce(count 1048576, FP32, SUM)" in said and f"rank {dead} has ended" in said
    ok(rank.destroy())


def test_a_send_to_a_peer_that_exits_without_receiving_fails():
    info, x = root_info(), zeros()
    start_process(info, 1, 2, lambda _: time.sleep(0.3))
    rank = Rank(info, 0, 2)
    ok(rank.call("Send", x, 1, FP32, 1))
    assert rank.failure()[0] == REMOTE and rank.destroy() == 0


def test_the_others_go_on_until_they_need_a_rank_that_has_left():
    ranks, x = join(3), put(np.int32([5, 0]))
    ok(ranks[2].destroy(), ranks[0].call("Send", x, 1, INT32, 1))
    ranks[1].do("Recv", x + 4, 1, INT32, 0)
    ok(sync(ranks[0].stream), ranks[0].call("Barrier"))
    code, said = ranks[0].failure()
    assert code == REMOTE and "rank 2 has ended its part with HcclCommDestroy" in said
    ok(ranks[0].destroy(), ranks[1].destroy(), get(x, 2, np.int32)[1] != 5)


@pytest.mark.parametrize("count", [1, 16 * LARGE])
def test_a_rank_that_exits_right_after_its_synchronise_loses_nothing(count):
    values = np.arange(count, dtype=np.int32)

    def program(rank):
        x = put(values * (rank.number == 0))
        time.sleep(0.1 * rank.number)
        rank.do("Broadcast", x, count, INT32, 0)
        assert rank.number == 0 or np.array_equal(get(x, count, np.int32), values)

    as_processes(3, program)


def test_the_timeout_names_who_never_came(monkeypatch):
    monkeypatch.setenv("HCCL_EXEC_TIMEOUT", "1.5")
    ranks, x = join(4), zeros()
    ok(*(ranks[number].call("AllReduce", x, zeros(), LARGE, FP32, SUM) for number in (0, 2)))
    for rank in ranks[0], ranks[2]:
        code, said = rank.failure()
        assert code == TIMEOUT and "HcclAllReduce(" in said and "HCCL_EXEC_TIMEOUT" in said
        assert "waited 1.5 seconds for rank 1, rank 3, which never made the matching call" in said
    ok(*(rank.destroy() for rank in ranks))


def test_two_ranks_that_both_send_first_time_out_by_their_configuration(monkeypatch):
    monkeypatch.setenv("HCCL_EXEC_TIMEOUT", "0")
    ranks, x = join(2, config(timeout=1)), zeros()
    for rank in ranks:
        ok(rank.call("Send", x, 1, FP32, 1 - rank.number), rank.call("Recv", zeros(), 1, FP32, 1 - rank.number))
    assert all(code == TIMEOUT and "waits in HcclSend(count 1" in said for code, said in map(Rank.failure, ranks))
    ok(*(rank.destroy() for rank in ranks))


def test_a_call_that_its_stream_skips_is_told_to_the_peers():
    ranks, x, index = join(2), ffi.cast("void *", zeros()), ffi.cast("void *", put(np.int32([9])))
    release = close_gate(ranks[0].stream)
    ok(pick(x, index, ffi.cast("void *", zeros()), ranks[0].stream), *(rank.call("Barrier") for rank in ranks))
    release()
    assert sync(ranks[0].stream) == 161002
    code, said = ranks[1].failure()
    assert code == REMOTE and "rank 0 has dropped HcclBarrier(), since its stream has failed" in said
    ok(*(rank.destroy() for rank in ranks))


def test_freeing_the_memory_of_a_call_that_waits_ends_it():
    info, x = root_info(), zeros(3 * LARGE)
    peer = start_process(info, 1, 2, lambda _: time.sleep(60))
    rank = Rank(info, 0, 2)
    # A stopped peer reads nothing, so libzmq still has pieces of x to send.
    os.kill(peer.pid, signal.SIGSTOP)
    ok(rank.call("Send", x, 3 * LARGE, FP32, 1))
    assert lib.aclrtSynchronizeStreamWithTimeout(rank.stream, 200) == 507046
    free(x)
    assert sync(rank.stream) == 107000 and "freed the memory or destroyed the stream of HcclSend" in message()
    peer.kill()
    ok(rank.destroy())


def test_destroying_a_stream_by_force_ends_its_call():
    ranks = join(2)
    ok(ranks[0].call("Barrier"), lib.aclrtDestroyStreamForce(ranks[0].stream), ranks[0].destroy())
    ok(ranks[1].call("Barrier"))
    assert ranks[1].failure()[0] == REMOTE and ranks[1].destroy() == 0


def test_destroying_a_communicator_waits_for_calls_that_move_and_drops_the_others():
    ranks, x = join(2), put(np.int32([1, 2]))
    ok(ranks[0].call("AllReduce", x, x, 1, INT32, SUM), ranks[0].call("Barrier"))
    with ThreadPoolExecutor() as pool:
        destroyed = pool.submit(lambda: (ranks[0].destroy(), message()))
        time.sleep(0.1)
        ranks[1].do("AllReduce", x + 4, x + 4, 1, INT32, SUM)
        code, said = destroyed.result()
    assert code == TIMEOUT and "queued calls (1) are dropped" in said and get(x, 2, np.int32).tolist() == [3, 3]
    assert sync(ranks[0].stream) == FAILED and ranks[1].destroy() == 0


def try_to_join(info, size, number):
    return hccl("CommInitRootInfo", size, info, number, ctypes.byref(ctypes.c_void_p())), message()


@pytest.mark.parametrize(
    ("callers", "status", "words"),
    [
        ([(4, 0), (4, 2)], TIMEOUT, "rank 1, rank 3 of 4 never came within 1 seconds; HCCL_CONNECT_TIMEOUT"),
        ([(3, 1), (3, 1)], PARA, "two callers have joined as rank 1"),
        ([(3, 0), (2, 1)], PARA, "the ranks disagree: nRanks is"),
    ],
)
def test_ranks_that_cannot_meet(monkeypatch, callers, status, words):
    monkeypatch.setenv("HCCL_CONNECT_TIMEOUT", "1")
    info = root_info()
    answers = on_threads(2, lambda index: try_to_join(info, *callers[index]))
    assert all(code == status and words in said for code, said in answers), answers
    code, said = try_to_join(info, 1, 0)
    assert code == TCP_CONNECT and "nobody at tcp://127.0.0.1:" in said


def test_a_rank_that_dies_while_it_waits_for_the_others():
    info = root_info()
    peer = start_process(info, 1, 3, None)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(try_to_join, info, 3, 0)
        time.sleep(2)
        peer.kill()
        code, said = answer.result()
    assert code == REMOTE and "rank 1 joined, but has ended" in said


def test_ctrl_c_ends_the_wait_for_other_ranks():
    source = """
        import signal, time
        from support.ranks import *
        signal.signal(signal.SIGINT, lambda *_: None)
        def press_again_and_again():
            while True:
                time.sleep(0.13)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        info = root_info()
        threading.Thread(target=press_again_and_again, daemon=True).start()
        print(hccl("CommInitRootInfo", 2, info, 0, ctypes.byref(ctypes.c_void_p())), message(), flush=True)
        os._exit(0)
    """
    assert run_python(source).stdout.startswith("20 HcclCommInitRootInfo: SIGINT interrupted")


def test_a_forked_child_has_no_part_in_its_parents_communicator():
    ranks, x = join(2), put(np.int32([1, 2]))
    ok(ranks[0].call("AllReduce", x, x, 1, INT32, SUM), ranks[0].call("Barrier"))
    child = start_process(root_info(), 0, 1, lambda _: ok(ranks[0].destroy() != PARA))
    assert statuses_of([child]) == [0]
    ok(ranks[1].call("AllReduce", x + 4, x + 4, 1, INT32, SUM), ranks[1].call("Barrier"))
    ok(*(sync(rank.stream) for rank in ranks), *(rank.destroy() for rank in ranks))
    assert get(x, 2, np.int32).tolist() == [3, 3]
