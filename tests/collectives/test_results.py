"""What each call gives, by NumPy. Every rank draws all the inputs, so it can work out its answer alone."""

import functools
import itertools

import numpy as np
import pytest
from support.data import A2, A5, BF16, any_values
from support.device import ffi, lib, made, ok
from support.ranks import (
    DTYPES,
    FP32,
    INT32,
    MAX,
    MIN,
    PROD,
    SUM,
    as_processes,
    as_threads,
    batch,
    free,
    get,
    hccl,
    join,
    put,
)
from support.streams import close_gate, sync

import pyaclnn

pytestmark = pytest.mark.usefixtures("fresh_device")
on_threads_and_processes = pytest.mark.parametrize("launcher", [as_threads, as_processes])

STEPS = {SUM: np.add, PROD: np.multiply, MAX: np.maximum, MIN: np.minimum}
UNTOUCHED = np.float32(-77)


def in_rank_order(inputs, op=SUM):
    with np.errstate(all="ignore"):
        return functools.reduce(STEPS[op], inputs)


def check(rank, name, arguments, sent, expected, shift):
    """
    Runs a call in one allocation, whose every element is then compared. recvBuf starts `shift` elements after sendBuf,
    or apart from it. `expected` is masked where the call must not write.
    """
    send_at = len(expected)
    recv_at = send_at + (len(sent) + 3 if shift is None else shift)
    memory = np.full(3 * len(expected) + 2 * len(sent) + 8, UNTOUCHED)
    memory[send_at : send_at + len(sent)] = sent
    address = put(memory)
    rank.do(name, *arguments(address + 4 * send_at, address + 4 * recv_at))
    np.copyto(memory[recv_at : recv_at + len(expected)], expected, where=~np.ma.getmaskarray(expected))
    assert np.array_equal(get(address, len(memory)), memory), (name, rank.number, len(sent), shift)
    free(address)


def even_calls(rank, count, rng):
    """Each call's name, arguments, input and result, and the shift at which it is in place."""
    own, size, root = rank.number, rank.size, int(rng.integers(rank.size))
    blocks = rng.standard_normal((size, size, count), np.float32)
    x, row, total = blocks[:, 0], blocks[own].ravel(), in_rank_order(blocks[:, 0])
    yield "AllReduce", lambda s, r: (s, r, count, FP32, SUM), x[own], total, 0
    yield "Reduce", lambda s, r: (s, r, count, FP32, SUM, root), x[own], np.ma.array(total, mask=own != root), 0
    yield "ReduceScatter", lambda s, r: (s, r, count, FP32, SUM), row, in_rank_order(blocks[:, own]), own * count
    yield "Scatter", lambda s, r: (s if own == root else 0, r, count, FP32, root), row, blocks[root, own], own * count
    yield "AllGather", lambda s, r: (s, r, count, FP32), x[own], x.ravel(), -own * count
    yield "AlltoAll", lambda s, r: (s, count, FP32, r, count, FP32), row, blocks[:, own].ravel(), 0


def spread(parts, rng):
    """The parts in another order and with gaps, which are masked; and their counts and displacements."""
    whole, places = np.ma.masked_all(sum(map(len, parts)) + 2 * len(parts), np.float32), [0] * len(parts)
    end = 0
    for index in rng.permutation(len(parts)):
        places[index], end = end + 2, end + 2 + len(parts[index])
        whole[places[index] : end] = parts[index]
    return whole, [len(part) for part in parts], places


def uneven_calls(rank, count, rng):
    own, size = rank.number, rank.size
    counts = rng.integers(0, count + 1, (size, size)) * (rng.random((size, size)) < 0.8)
    parts = [[rng.standard_normal(n, np.float32) for n in row] for row in counts]
    terms = [[rng.standard_normal(n, np.float32) for n in counts[0]] for _ in range(size)]
    column, n = [row[own] for row in parts], int(counts[0, own])
    (sent, *sending), (wanted, *receiving) = spread(parts[own], rng), spread(column, rng)
    in_place = sending[1][own] - receiving[1][own]
    yield "AlltoAllV", lambda s, r: (s, *sending, FP32, r, *receiving, FP32), sent.filled(0), wanted, in_place
    matrix = counts.ravel().tolist()
    yield "AlltoAllVC", lambda s, r: (s, matrix, FP32, r, FP32), np.concatenate(parts[own]), np.concatenate(column), 0
    wanted, *receiving = spread(parts[0], rng)
    yield "AllGatherV", lambda s, r: (s, n, r, *receiving, FP32), parts[0][own], wanted, -receiving[1][own]
    (sent, *sending), total = spread(terms[own], rng), in_rank_order([row[own] for row in terms])
    yield "ReduceScatterV", lambda s, r: (s, *sending, r, n, FP32, SUM), sent.filled(0), total, sending[1][own]


@on_threads_and_processes
@pytest.mark.parametrize(("size", "large"), [(1, 300_001), (2, 1_300_001), (3, 600_007), (5, 210_001)])
def test_every_collective_apart_in_place_and_overlapping(launcher, size, large):
    def program(rank):
        # The counts lie on both sides of the limit of one round, and the last has more pieces than a window.
        for count in 1, 7, 2**14 // max(size - 1, 1), 2**14 + 1, large:
            rng = np.random.default_rng(count)
            for *call, in_place in itertools.chain(even_calls(rank, count, rng), uneven_calls(rank, count, rng)):
                for shift in None, in_place, 0, 1, -min(1, len(call[-1])):
                    check(rank, *call, shift)
            inputs, root = rng.standard_normal((size, count), np.float32), count % size
            rank.do("Broadcast", address := put(inputs[rank.number]), count, FP32, root)
            assert np.array_equal(get(address, count), inputs[root])
            rank.do("Barrier")

    launcher(size, program)


def reduced(ranks, inputs, op, misalignment=0):
    dtype, count = inputs[0].dtype, len(inputs[0])
    addresses = [put(np.frombuffer(bytes(misalignment) + each.tobytes(), np.uint8)) + misalignment for each in inputs]
    for rank, address in zip(ranks, addresses, strict=True):
        ok(rank.call("AllReduce", address, address, count, DTYPES.index(dtype), op))
    ok(*(sync(rank.stream) for rank in ranks))
    first, *others = [get(address, count, dtype) for address in addresses]
    assert all(other.tobytes() == first.tobytes() for other in others)
    return first


def assert_same_numbers(got, want):
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(got.astype(np.longdouble), want.astype(np.longdouble))


@pytest.mark.parametrize("product", [None, A2, A5])
def test_each_dtype_is_rounded_or_wrapped_at_each_step(product):
    pyaclnn.set_soc(product)
    ranks, rng = join(4), np.random.default_rng(0)
    dtypes = [np.int8, np.int16, np.int32, np.int64, np.float16, np.float32, BF16]
    for dtype, op, count in itertools.product(dtypes + [np.uint64, np.float64] * (product != A2), STEPS, (300, 40_001)):
        if op != PROD or dtype not in (np.int16, BF16):
            inputs = any_values(rng, (4, count), dtype)
            if np.dtype(dtype).kind not in "iu":
                inputs[rng.integers(4, size=30), rng.integers(count, size=30)] = [np.nan, np.inf, -np.inf] * 10
            assert_same_numbers(reduced(ranks, inputs, op, count % 2), in_rank_order(inputs, op))
    ok(*(rank.destroy() for rank in ranks))


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_every_code_of_the_narrow_floats(dtype):
    ranks, codes = join(2), np.arange(1 << 16, dtype=np.uint16)
    partners = np.random.default_rng(0).permutation(codes), codes, np.roll(codes, 1), codes - 11264, codes * 0 + 0x8000
    inputs = np.tile(codes, len(partners)).view(dtype), np.concatenate(partners).view(dtype)
    for op in (SUM, PROD) if dtype == np.float16 else (SUM,):
        got, want = reduced(ranks, inputs, op), in_rank_order(inputs, op)
        with np.errstate(all="ignore"):
            is_nan = want != want
            assert np.array_equal(got != got, is_nan) and got[~is_nan].tobytes() == want[~is_nan].tobytes()
    ok(*(rank.destroy() for rank in ranks))


def test_the_first_910_saturates():
    pyaclnn.set_soc("Ascend910A")
    ranks, inputs = join(2), np.float16([[60000, -60000, np.nan, 1], [60000, -60000, 1, 2]])
    assert reduced(ranks, inputs, SUM).tolist() == [65504, -65504, 0, 3]
    ok(*(rank.destroy() for rank in ranks))


@on_threads_and_processes
@pytest.mark.parametrize("count", [3, 900_001])
def test_a_ring_in_each_form(launcher, count):
    def program(rank):
        own, after, before = rank.number, (rank.number + 1) % 3, (rank.number - 1) % 3
        inputs = np.random.default_rng(0).standard_normal((3, 2, count), np.float32)
        x, out = put(inputs[own]), put(np.zeros((3, count), np.float32))
        sends, receives = ("Send", x, count, FP32, after), ("Recv", out, count, FP32, before)
        for call in (sends, receives) if own else (receives, sends):
            rank.do(*call)
        assert np.array_equal(get(out, count), inputs[before, 0])

        ok(hccl("GroupStart"), hccl("GroupStart"), rank.call("Send", x + 4 * count, count, FP32, after))
        ok(hccl("GroupEnd"), sync(rank.stream), rank.call(*receives), hccl("GroupEnd"), sync(rank.stream))
        assert np.array_equal(get(out, count), inputs[before, 1])

        # Two items for one peer keep their order, one goes to the rank itself, and x is both sent and overwritten.
        items = [(1, x + 4 * count, before), (0, x, after), (1, x, before), (0, x + 4 * count, after)]
        items += [(1, out, own), (0, x, own)]
        rank.do("BatchSendRecv", *batch(*((kind, place, count, FP32, peer) for kind, place, peer in items)))
        assert np.array_equal(get(x, 2 * count), inputs[before, ::-1].ravel())
        assert np.array_equal(get(out, count), inputs[own, 0])

    launcher(3, program)


def test_a_group_spans_the_communicators_of_one_stream():
    """Taken one after the other, in the order of their handles, the two ranks' batches would wait for each other."""
    pairs = join(2), join(2)
    places = [put(np.int32([10 + own, 0])) for own in range(2)]
    for own in range(2):
        stream = pairs[0][own].stream
        ok(hccl("GroupStart"), pairs[own][own].call("Send", places[own], 1, INT32, 1 - own, stream=stream))
        ok(pairs[1 - own][own].call("Recv", places[own] + 4, 1, INT32, 1 - own, stream=stream), hccl("GroupEnd"))
    ok(*(sync(rank.stream) for rank in pairs[0]), *(rank.destroy() for pair in pairs for rank in pair))
    assert [get(place, 2, np.int32).tolist() for place in places] == [[10, 11], [11, 10]]


def test_calls_on_two_streams_meet_in_the_order_of_their_launches():
    ranks, side = join(2), made(lib.aclrtCreateStream)
    places = [[put(np.int32([10 * call + own])) for call in (1, 2)] for own in range(2)]
    release = close_gate(ranks[0].stream)
    for own, rank in enumerate(ranks):
        for place, stream in zip(places[own], [rank.stream, side] if own == 0 else [rank.stream] * 2, strict=True):
            ok(rank.call("AllReduce", place, place, 1, INT32, SUM, stream=stream))
    assert lib.aclrtSynchronizeStreamWithTimeout(side, 100) == 507046
    release()
    ok(sync(side), *(sync(rank.stream) for rank in ranks), *(rank.destroy() for rank in ranks))
    assert [get(place, 1, np.int32)[0] for row in places for place in row] == [21, 41] * 2


def test_one_thread_may_run_far_ahead_on_one_rank():
    ranks, places = join(2), [put(np.int32([1])), put(np.int32([1]))]
    for rank, place in zip(ranks, places, strict=True):
        ok(*(rank.call("AllReduce", place, place, 1, INT32, SUM if call < 9 else MAX) for call in range(400)))
    ok(*(sync(rank.stream) for rank in ranks), *(rank.destroy() for rank in ranks))
    assert get(places[0], 1, np.int32)[0] == 512


def test_a_send_ends_only_when_it_is_received():
    (sender, receiver), place = join(2), put(np.int32([5, 0]))
    ok(sender.call("Send", place, 1, INT32, 1))
    assert lib.aclrtSynchronizeStreamWithTimeout(sender.stream, 100) == 507046
    assert b"waits for other ranks, in HcclSend" in ffi.string(lib.aclGetRecentErrMsg())
    receiver.do("Recv", place + 4, 1, INT32, 0)
    ok(sync(sender.stream), sender.destroy(), receiver.destroy())
    assert get(place, 2, np.int32).tolist() == [5, 5]
