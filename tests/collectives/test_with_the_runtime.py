"""Collectives under the checker, protection and capture, and the settings that ranks start with."""

import shutil
import sys

import numpy as np
import pytest
from support.device import lib, message, ok
from support.processes import run, run_python
from support.ranks import FAILED, INT32, SUM, TOOLKIT, free, get, join, put
from support.streams import capture, close_gate, ex_event, flagged_event, new_streams, sync

PRELUDE = """from support.ranks import *
ok(lib.aclrtSetDevice(0))
ranks, xs = join(2), [put(np.ones(4, np.float32)) for _ in range(2)]
"""
ADD_UP = "for rank, x in zip(ranks, xs): ok(rank.call('AllReduce', x, x, 4, FP32, SUM))\n"
WAIT = "ok(*(sync(rank.stream) for rank in ranks))\n"
CHECKED = {"ACLNN_REF_CHECK": "1", "ACLNN_REF_IGNORE": "leak"}


def test_a_correct_program_under_the_checker_and_protection():
    source = PRELUDE + ADD_UP + WAIT + "assert get(xs[1], 4).tolist() == [2] * 4"
    assert run_python(source, ACLNN_REF_PROTECT="1", **CHECKED).stderr == ""


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (ADD_UP + "get(xs[0], 4)", ["missing-sync", "HcclAllReduce on stream", "writing it as recvBuf"]),
        ("xs[1] = xs[0]\n" + ADD_UP, ["stream-race", "HcclAllReduce"]),
        ("xs[0] = malloc(16)\n" + ADD_UP, ["uninitialized", "HcclAllReduce: sendBuf"]),
        ("xs[0] = (host := np.ones(4)).ctypes.data\n" + ADD_UP, ["host-pointer", "HcclAllReduce: sendBuf"]),
        ("assert ranks[0].call('Send', xs[0], 5, FP32, 1) == PARA", ["out-of-bounds", "HcclSend: sendBuf"]),
        ("free(xs[0])\nassert ranks[0].call('Recv', xs[0], 1, FP32, 1) == PARA", ["use-after-free", "HcclRecv"]),
    ],
)
def test_the_checker_judges_a_collective_as_an_operator(mistake, words):
    said = run_python(f"{PRELUDE}{mistake}\n{WAIT}", **CHECKED).stderr
    assert all(word in said.splitlines()[0] for word in words), said


def test_the_trace_has_each_ranks_call():
    said = run_python(PRELUDE + ADD_UP + WAIT, ACLNN_REF_TRACE="1").stderr
    assert said.count("aclnn_ref: trace HcclAllReduce(count 4, FP32, SUM) -> status 0 in ") == 2


def test_a_graph_on_one_rank_meets_plain_calls_on_another(fresh_device):
    ranks, xs = join(2), [put(np.int32([1, 0])), put(np.int32([1, 0]))]

    def step(rank):
        x, other = xs[rank.number], 1 - rank.number
        ok(rank.call("AllReduce", x, x, 1, INT32, SUM))
        ok(rank.call("Recv", x + 4, 1, INT32, other) if other == 0 else rank.call("Send", x, 1, INT32, other))

    with capture(ranks[0].stream) as graph:
        step(ranks[0])
    for _ in range(3):
        ok(lib.aclmdlRIExecuteAsync(graph, ranks[0].stream))
        step(ranks[1])
    ok(*(sync(rank.stream) for rank in ranks), *(rank.destroy() for rank in ranks))
    assert [get(x, 2, np.int32).tolist() for x in xs] == [[8, 0], [8, 8]]

    ok(lib.aclmdlRIExecuteAsync(graph, ranks[0].stream))
    assert sync(ranks[0].stream) == FAILED and "HcclCommDestroy" in message()
    free(xs[0])
    assert lib.aclmdlRIExecuteAsync(graph, ranks[0].stream) == 107000 and "HcclAllReduce: sendBuf" in message()
    ok(lib.aclmdlRIDestroy(graph))


@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_limit_on_waits_for_events(fresh_device, is_recorded):
    (waiter, recorder), event = new_streams(2), ex_event() if is_recorded else flagged_event(lib.ACL_EVENT_EXTERNAL)
    release = close_gate(recorder)
    ok(is_recorded and lib.aclrtRecordEvent(event, recorder), lib.aclrtSetOpWaitTimeout(1))
    ok(lib.aclrtStreamWaitEvent(waiter, event), lib.aclrtSetOpWaitTimeout(0))
    assert lib.aclrtSynchronizeStream(waiter) == 107019 and "it waited 1 s for a record of event" in message()
    release()


@pytest.mark.parametrize(
    ("variables", "devices", "sharers"),
    [
        ({"LOCAL_WORLD_SIZE": "2", "WORLD_SIZE": "8"}, 2, 2),
        ({"WORLD_SIZE": "3"}, 3, 3),
        ({"LOCAL_WORLD_SIZE": "2", "ACLNN_REF_DEVICES": "4"}, 4, 2),
        ({"LOCAL_WORLD_SIZE": "2", "ASCEND_RT_VISIBLE_DEVICES": "4,5,6"}, 3, 2),
        ({"LOCAL_WORLD_SIZE": "many"}, 1, 1),
    ],
)
def test_each_rank_gets_a_device_and_a_share_of_the_cpus(variables, devices, sharers):
    source = "print(made(lib.aclrtGetDeviceCount, kind='uint32_t'), lib.aclrefGetThreads())"
    cpus = int(run_python(source, ACLNN_REF_THREADS="").stdout.split()[1])
    done = run_python(source, ACLNN_REF_THREADS="", **variables)
    assert (done.stdout, done.stderr) == (f"{devices} {max(cpus // sharers, 1)}\n", "")


LOADING = """if True:
    import ctypes, pathlib
    hccl, runtime = ctypes.CDLL("libhccl.so"), ctypes.CDLL("libaclnn_ref.so")
    assert hccl.HcclSetConfig(0, 1) == 0 and "libzmq" not in pathlib.Path("/proc/self/maps").read_text()
    runtime.aclGetRecentErrMsg.restype = ctypes.c_char_p
    print(hccl.HcclGetRootInfo(ctypes.create_string_buffer(4108)), runtime.aclGetRecentErrMsg())
"""


def test_zeromq_is_opened_at_first_use_and_its_absence_is_explained(tmp_path):
    assert run(sys.executable, "-c", LOADING, LD_LIBRARY_PATH=str(TOOLKIT / "lib64")).stdout == "0 None\n"
    for name in "libhccl.so", "libaclnn_ref.so":
        shutil.copy(TOOLKIT / "lib64" / name, tmp_path)
    (tmp_path / "libzmq.so.5").write_text("This hides the system's.")
    said = run(sys.executable, "-c", LOADING, LD_LIBRARY_PATH=str(tmp_path)).stdout
    assert said.startswith("7 ") and "collectives need ZeroMQ" in said
