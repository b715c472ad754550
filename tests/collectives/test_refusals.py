"""What a call refuses at once, and what a communicator tells of itself."""

import ctypes

import numpy as np
import pytest
from support.data import A2, A5
from support.device import ffi, lib, made, message, ok
from support.ranks import (
    FP32,
    INT8,
    INT32,
    MAX,
    NOT_FOUND,
    NOT_SUPPORT,
    PARA,
    PROD,
    PTR,
    SUM,
    SYSCALL,
    batch,
    config,
    get,
    hccl,
    join,
    library,
    put,
    root_info,
)
from support.streams import sync

import pyaclnn

pytestmark = pytest.mark.usefixtures("fresh_device")

NAMES = "INT8 INT16 INT32 FP16 FP32 INT64 UINT64 UINT8 UINT16 UINT32 FP64 BFP16 INT128 13 HIF8 E4M3 E5M2 E8M0 18"
ON_910, ON_A2 = {"INT8", "INT32", "INT64", "FP16", "FP32"}, {"INT8", "INT16", "INT32", "INT64", "FP16", "FP32", "BFP16"}
ON_950 = ON_A2 | {"UINT64", "FP64"}


def refuses(status, words, code):
    said = message()
    assert code == status and words in said, (code, said)


@pytest.mark.parametrize(
    ("product", "reduced", "moved"),
    [
        ("Ascend910A", ON_910, range(11)),
        (A2, ON_A2, range(12)),
        ("Ascend910_9381", ON_A2, range(12)),
        (A5, ON_950, [*range(12), 14, 15, 16, 17]),
        (None, ON_950, [*range(12), 14, 15, 16, 17]),
    ],
)
def test_the_dtypes_of_each_product(product, reduced, moved):
    pyaclnn.set_soc(product)
    (rank,), x = join(1), put(np.zeros(4))

    def taken(name, arguments):
        statuses = {each: rank.call(name, *arguments(code)) for code, each in enumerate(NAMES.split())}
        assert set(statuses.values()) <= {0, NOT_SUPPORT}
        return {each for each, status in statuses.items() if status == 0}

    is_950, products = reduced == ON_950, reduced - {"INT16", "BFP16"}
    uneven = reduced - {"UINT64", "FP64"} if is_950 else reduced - {"INT64"}
    assert taken("AllReduce", lambda t: (x, x, 1, t, SUM)) == taken("Reduce", lambda t: (x, x, 1, t, MAX, 0)) == reduced
    assert taken("ReduceScatter", lambda t: (x, x, 1, t, PROD)) == products
    assert taken("ReduceScatterV", lambda t: (x, [1], [0], x, 1, t, SUM)) == uneven
    assert taken("ReduceScatterV", lambda t: (x, [1], [0], x, 1, t, PROD)) == (uneven & products if is_950 else set())
    for name, arguments in [
        ("Broadcast", lambda t: (x, 1, t, 0)),
        ("AlltoAllV", lambda t: (x, [1], [0], t, x, [1], [0], t)),
        ("BatchSendRecv", lambda t: batch((0, x, 1, t, 0), (1, x, 1, t, 0))),
    ]:
        assert taken(name, arguments) == {NAMES.split()[code] for code in moved}
    ok(sync(rank.stream), rank.destroy())


def test_refused_calls_name_their_cause_and_leave_the_communicator_whole():
    pyaclnn.set_soc(A2)
    ranks, x, vast = join(2), put(np.ones(64, np.float32)), 0x800000000
    call, comm, stream = ranks[0].call, ranks[0].comm, ranks[0].stream
    ok(hccl("AllReduce", 0, 0, 0, 99, 99, 0, 0), hccl("Send", 0, 0, 99, 9, 0, 0), hccl("BatchSendRecv", 0, 0, 0, 0))
    refuses(PTR, "HcclAllReduce: sendBuf is NULL", call("AllReduce", 0, x, vast, 99, 99))
    refuses(PTR, "recvBuf is NULL", call("Reduce", x, 0, 1, FP32, SUM, 1))
    refuses(PTR, "sendBuf is NULL", call("Scatter", 0, x, 1, FP32, 0))
    refuses(PTR, "comm is NULL", hccl("AllGather", x, x, vast, 99, 0, stream))
    refuses(PTR, "stream is NULL", hccl("Barrier", comm, 0))
    refuses(PTR, "stream is NULL", hccl("Recv", x, 1, FP32, 1, comm, 0))
    refuses(PTR, "rdispls is NULL", call("AlltoAllV", x, [1, 1], [0, 1], FP32, x, [1, 1], 0, FP32))
    refuses(PTR, "sendCountMatrix is NULL", call("AlltoAllVC", x, 0, FP32, x, FP32))
    refuses(PTR, "buf is NULL", call("BatchSendRecv", *batch((0, x, 1, FP32, 1), (1, 0, 1, FP32, 1))))
    refuses(PARA, "root is 2; it must be below the number of ranks, 2", call("Broadcast", x, 1, 99, 2))
    refuses(PARA, "destRank is 2", call("Send", x, 1, 99, 2))
    refuses(PARA, "count is 34359738368", call("AllReduce", x, x, vast, 99, SUM))
    refuses(PARA, "recvCounts is 34359738368", call("AllGatherV", x, 1, x, [1, vast], [0, 1], FP32))
    refuses(PARA, "recvDispls[1] is", call("AllGatherV", x, 1, x, [1, 1], [0, 2**62], FP32))
    refuses(PARA, "sendRecvType is 2", call("BatchSendRecv", *batch((2, x, 1, FP32, 1))))
    refuses(PARA, "sends itself 1 of FP32 by sendCount, but receives 2", call("AlltoAll", x, 1, FP32, x, 2, FP32))
    refuses(PARA, "but receives 1 of INT32", call("AlltoAll", x, 1, FP32, x, 1, INT32))
    refuses(PARA, "two parts of recvBuf", call("AllGatherV", x, 2, x, [2, 2], [0, 1], FP32))
    refuses(PARA, "two parts of buf", call("BatchSendRecv", *batch((1, x, 5, INT8, 1), (1, x + 4, 1, FP32, 1))))
    refuses(PARA, "recvBuf covers bytes 0 to 512 of allocation", call("AllGather", x, x, 64, FP32))
    refuses(NOT_SUPPORT, "op is 255", call("AllReduce", x, x, 1, FP32, 255))
    refuses(NOT_SUPPORT, f"is FP64; on {A2} it must be one of INT8, INT16", call("AllReduce", x, x, 1, 10, SUM))
    refuses(PARA, "no group open", hccl("GroupEnd"))
    ok(lib.aclrtDestroyStream(gone := made(lib.aclrtCreateStream)))
    refuses(PARA, "after aclrtDestroyStream", call("Barrier", stream=gone))

    ok(ranks[0].call("AllReduce", x, x, 1, FP32, SUM))
    ranks[1].do("AllReduce", x + 4, x + 4, 1, FP32, SUM)
    ok(sync(stream), *(rank.destroy() for rank in ranks))
    assert get(x, 3).tolist() == [2, 2, 1]
    refuses(PARA, "is no communicator", ranks[0].destroy())
    refuses(PARA, "is no communicator", hccl("Barrier", x, stream))


def test_what_joining_refuses():
    info, comm = root_info(), ctypes.byref(ctypes.c_void_p())
    refuses(PTR, "rootInfo is NULL", hccl("GetRootInfo", 0))
    refuses(PTR, "comm is NULL", hccl("CommInitRootInfo", 1, info, 0, 0))
    refuses(PTR, "config is NULL", hccl("CommInitRootInfoConfig", 1, info, 0, 0, comm))
    refuses(PARA, "nRanks is 0", hccl("CommInitRootInfo", 0, info, 0, comm))
    refuses(PARA, "nRanks is 1025; it must be from 1 to 1024", hccl("CommInitRootInfo", 1025, info, 0, comm))
    refuses(PARA, "rank is 2", hccl("CommInitRootInfo", 2, info, 2, comm))
    for junk in bytes(4108), b"\xff" * 4108, info.raw[:32] + b"x" * 4076:
        refuses(PARA, "rootInfo is not what HcclGetRootInfo", hccl("CommInitRootInfo", 1, junk, 0, comm))
    refuses(PARA, "HcclCommConfigInit", hccl("CommInitRootInfoConfig", 1, info, 0, config(magic=0), comm))
    refuses(PARA, "hcclExecTimeOut is -2", hccl("CommInitRootInfoConfig", 1, info, 0, config(timeout=-2), comm))
    comms = (ctypes.c_void_p * 2)()
    refuses(PARA, "devices[1] is 1, but the number of devices is 1", hccl("CommInitAll", 2, [1 << 32], comms))
    refuses(PARA, "devices has 0 twice", hccl("CommInitAll", 2, [0], comms))


@pytest.mark.parametrize(
    ("variable", "value", "status", "words"),
    [
        ("HCCL_IF_IP", "0.0.0.0", PARA, "an IPv4 address of this machine"),
        ("HCCL_IF_IP", "127.0.0.1;lo", PARA, "an IPv4 address of this machine"),
        ("HCCL_IF_IP", "203.0.113.9", SYSCALL, "cannot listen on 203.0.113.9"),
        ("HCCL_SOCKET_IFNAME", "=l,nothing", NOT_FOUND, "none of the interfaces with an IPv4 address (lo"),
        ("HCCL_CONNECT_TIMEOUT", "0", PARA, 'HCCL_CONNECT_TIMEOUT is "0"'),
        ("HCCL_EXEC_TIMEOUT", "5m", PARA, 'HCCL_EXEC_TIMEOUT is "5m"'),
        ("HCCL_EXEC_TIMEOUT", "nan", PARA, "a number of seconds"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, variable, value, status, words):
    monkeypatch.setenv(variable, value)
    info, comm = ctypes.create_string_buffer(4108), ctypes.byref(ctypes.c_void_p())
    refuses(status, words, hccl("GetRootInfo", info) or hccl("CommInitRootInfo", 1, info, 0, comm))


def describe(rank):
    size, number, name = ffi.new("uint32_t *"), ffi.new("uint32_t *"), ffi.new("char[128]")
    ok(hccl("GetRankSize", rank.comm, size), hccl("GetRankId", rank.comm, number), hccl("GetCommName", rank.comm, name))
    ok(rank.destroy())
    return size[0], number[0], ffi.string(name)


def test_sizes_ranks_and_names():
    assert list(map(describe, join(2, config(b"x" * 128)))) == [(2, 0, b"x" * 127), (2, 1, b"x" * 127)]
    # What lies beyond a short configuration is not read.
    names = [describe(rank)[2] for rank in join(2, config(b"beyond", timeout=-5, size=32)) + join(1)]
    assert names[0] == names[1] != names[2] and b"beyond" not in names and all(names)


def test_settings_and_error_strings():
    value = ffi.new("int32_t *")
    ok(hccl("SetConfig", 0, 2), hccl("GetConfig", 0, value), hccl("SetConfig", 0, 0))
    assert (value[0], hccl("SetConfig", 1, 0), hccl("SetConfig", 0, 3)) == (2, PARA, PARA)
    library.HcclGetErrorString.restype = ctypes.c_char_p
    assert len({hccl("GetErrorString", code) for code in [*range(26), 2**32 - 1]} - {None}) == 26
