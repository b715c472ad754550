"""Who can reach a rank, and what comes of bad messages. Everything here talks to this process's own listeners."""

import contextlib
import os
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zmq
from support.device import lib, ok
from support.processes import run_python
from support.ranks import FP32, INT32, SUM, Rank, get, put, root_info, start_process, statuses_of
from support.streams import sync
from zmq.utils.monitor import recv_monitor_message

pytestmark = pytest.mark.usefixtures("fresh_device")

PIECE, RECEIPT, LEAVING = 1, 2, 3


def listeners():
    links = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # another thread has closed it
            links.append(os.readlink(descriptor))
    rows = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    places = [row[1].split(":") for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in links]
    return {(socket.inet_ntoa(bytes.fromhex(host)[::-1]), int(port, 16)) for host, port in places}


def secrets_of(info):
    """The meeting's address, the password, the public key and the secret key."""
    return [field.rstrip(b"\0") for field in struct.unpack_from("49x48s41s41s41s", info.raw)]


@pytest.fixture
def context():
    context = zmq.Context()
    yield context
    context.destroy(linger=0)


@pytest.fixture(params=["loopback", "network"])
def is_encrypted(request, monkeypatch):
    if request.param == "network":
        if not Path("/proc/net/route").read_text().splitlines()[1:]:
            pytest.skip("needs an interface with an IPv4 address")
        monkeypatch.setenv("WORLD_SIZE", "2")
        monkeypatch.setenv("LOCAL_WORLD_SIZE", "1")
    return request.param == "network"


def is_let_in(context, place, **options):
    with context.socket(zmq.DEALER) as caller:
        for name, value in (options | {"linger": 0}).items():
            setattr(caller, name, value)
        with caller.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED) as monitor:
            caller.connect("tcp://{}:{}".format(*place))
            assert monitor.poll(30_000)
            event = recv_monitor_message(monitor)["event"]
            caller.disable_monitor()
    return event == zmq.EVENT_HANDSHAKE_SUCCEEDED


def pester(place):
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x01" + b"PLAIN".ljust(52, b"\0")
    old_greetings = b"\x01\x00" + b"\x05\x00junk", b"\xff" + bytes(8) + b"\x7f\x01\x05\x00\x00" + b"\x00\x04junk"
    huge_frames = [greeting + flags + struct.pack(">Q", 1 << 40) + bytes(1 << 16) for flags in (b"\x06", b"\x03")]
    noise = np.random.default_rng(0).bytes(1 << 20)
    for data in b"", b"\xff", b"GET / HTTP/1.1\r\n\r\n", greeting, noise, *old_greetings, *huge_frames:
        with socket.create_connection(place, timeout=30) as stranger, contextlib.suppress(ConnectionError):
            stranger.sendall(data)


def add_up(rank):
    rank.do("AllReduce", x := put(np.full(300_000, rank.number + 1, np.int32)), x, 300_000, INT32, SUM)
    assert (get(x, 300_000, np.int32) == 3).all()


def test_only_the_holder_of_the_root_info_gets_in(context, is_encrypted):
    before, info = listeners(), root_info()
    _, password, public, secret = secrets_of(info)
    other_public, other_secret = zmq.curve_keypair()
    keys = {"curve_serverkey": public or other_public, "curve_publickey": other_public, "curve_secretkey": other_secret}
    wrong = [
        {},
        keys,
        *({"plain_username": b"rank", "plain_password": each} for each in (b"x" * 40, password[:39] or public)),
    ]
    right = {"plain_username": b"rank", "plain_password": password}
    right = keys | {"curve_publickey": public, "curve_secretkey": secret} if is_encrypted else right
    assert bool(public) == bool(secret) == is_encrypted != bool(password)

    def try_the_new_listeners(count):
        while len(places := listeners() - before) != count:
            time.sleep(0.01)
        for place in places:
            assert (place[0] == "127.0.0.1") != is_encrypted
            pester(place)
            assert [is_let_in(context, place, **options) for options in [*wrong, right]] == [False] * 4 + [True]

    with ThreadPoolExecutor() as pool:
        joined = pool.submit(Rank, info, 0, 2)
        try_the_new_listeners(2)
        peer = start_process(info, 1, 2, add_up)
        rank = joined.result()
    try_the_new_listeners(1)
    add_up(rank)
    assert statuses_of([peer]) == [0] and rank.destroy() == 0


def header(kind=PIECE, lane=0, status=0, ticket=0, total=8, offset=0, function=0, dtype=INT32, op=SUM):
    return struct.pack("<BBxxIQQQQIBBBx", kind, lane, status, ticket, total, offset, 2, 0, function, dtype, op)


def test_malformed_messages_of_a_member_are_dropped_and_a_call_needs_its_receipt(context):
    """This test is rank 1, and speaks the protocol by hand."""
    info = root_info()
    address, password, *_ = secrets_of(info)

    def call(address, *messages, **options):
        caller = context.socket(zmq.DEALER)
        for name, value in (
            options | {"plain_username": b"rank", "plain_password": password, "rcvtimeo": 30_000}
        ).items():
            setattr(caller, name, value)
        caller.connect(address.rstrip(b"\0").decode())
        for frames in messages:
            caller.send_multipart(frames)
        return caller

    def application(rank=1, size=2, timeout=60 * 10**9, text=b""):
        return [struct.pack("<IIqQ48s48s", rank, size, timeout, 0, text, text)]

    with ThreadPoolExecutor() as pool:
        joined = pool.submit(Rank, info, 0, 2)
        bad = [b""], [b"x" * 119], application() * 2, application(2), application(1, 2**31), application(timeout=-1)
        meeting = call(address, *bad, application(text=b"x" * 48), application())
        table = next(filter(None, iter(meeting.recv, None)))
        own_address, hello = struct.unpack_from("60x48s", table)[0], [header(kind=0), b""]
        peer = call(own_address, hello, routing_id=b"\1\0\1\0")
        rank = joined.result()

    junk, x = b"\xee" * 8, put(np.int32([7, 1, 2, 7]))
    strangers = [call(own_address, [header(), junk], routing_id=each) for each in (b"\1\0\0\0", b"\1\0\2\0", b"x")]
    strangers.append(call(own_address, [header(), bytes(1 << 22)]))
    headers = [header()[:-1], header() + b"x", header(kind=9), header(lane=9), header(function=99), header(dtype=13)]
    headers += [header(op=4), header(offset=4), header(offset=2**64 - 4), header(total=4), header(kind=RECEIPT)]
    headers += [header(kind=LEAVING, status=1), header(ticket=5)]
    messages = [[each, junk] for each in headers] + [[header()], [header(), junk, junk], [header(), junk[:4]]]
    messages += [[header(kind=LEAVING, status=status), b"bye"] for status in (0, 99)]
    ok(rank.call("AllReduce", x + 4, x + 4, 2, INT32, SUM))
    assert [peer.recv_multipart() for _ in range(2)][1] == [header(), np.int32([1, 2]).tobytes()]
    for frames in *messages, [header(), np.int32([10, 20]).tobytes()]:
        peer.send_multipart(frames)
    # The rank has all that it needs now. But it must not let its program exit before we have confirmed its data.
    assert lib.aclrtSynchronizeStreamWithTimeout(rank.stream, 300) == 507046
    peer.send_multipart([header(kind=RECEIPT), b""])
    ok(sync(rank.stream), rank.destroy())
    assert get(x, 4, np.int32).tolist() == [7, 11, 22, 7]


def test_the_variables_choose_the_address(monkeypatch):
    def host(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            info = root_info()
            ok(Rank(info, 0, 1).destroy())
        return secrets_of(info)[0].split(b":")[1].strip(b"/").decode()

    spanning = {"WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": "2"}
    others = "^" + ",".join(name for _, name in socket.if_nameindex() if name != "lo")
    assert host() == host(WORLD_SIZE="4") == host(WORLD_SIZE="4", LOCAL_WORLD_SIZE="4") == "127.0.0.1"
    assert {host(HCCL_SOCKET_IFNAME=each, **spanning) for each in ("lo", "=nothing, lo", others)} == {"127.0.0.1"}
    assert host(HCCL_IF_IP="127.0.0.2", HCCL_SOCKET_IFNAME="nothing") == "127.0.0.2"


def test_ranks_that_are_made_together_open_no_port():
    source = """
        from collectives.test_listeners import listeners
        from support.ranks import *
        ok(hccl("CommInitAll", 3, (ctypes.c_int32 * 3)(2, 0, 1), comms := (ctypes.c_void_p * 3)()))
        streams, xs = [], []
        for rank, device in enumerate((2, 0, 1)):
            ok(lib.aclrtSetDevice(device))
            streams, xs = streams + new_streams(1), xs + [put(np.int32([rank] * 3))]
            ok(hccl("AllGather", xs[rank], xs[rank], 1, INT32, comms[rank], streams[rank]))
        ok(*map(sync, streams))
        assert [get(x, 3, np.int32).tolist() for x in xs] == [[0, 1, 2]] * 3 and not listeners()
    """
    run_python(source, ACLNN_REF_DEVICES="3")


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_what_waits_for_a_slow_rank_is_bounded():
    info, count = root_info(), 1 << 24

    def send_much(rank):
        x = put(np.ones(count, np.float32))
        rank.do("Barrier")
        ok(*(rank.call("Broadcast", x, count, FP32, 1) for _ in range(4)), sync(rank.stream))

    peer, x = start_process(info, 1, 2, send_much), put(np.zeros(count, np.float32))
    rank = Rank(info, 0, 2)
    before = resident_bytes()
    rank.do("Barrier")
    time.sleep(0.5)
    assert resident_bytes() - before < 8 << 20
    ok(*(rank.call("Broadcast", x, count, FP32, 1) for _ in range(4)), sync(rank.stream), rank.destroy())
    assert get(x, count).all() and statuses_of([peer]) == [0]
