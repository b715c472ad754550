"""Collectives in a dry run. The setting is read once, so each test has a process of its own."""

import json
import textwrap

from support.processes import run_python

SET_UP = "from support.ranks import *\nGIB = 1 << 30\n"


def dry(source, **settings):
    return run_python(SET_UP + textwrap.dedent(source), ACLNN_REF_DRY_RUN="1", ACLNN_REF_MEMORY="1T", **settings)


def test_large_calls_are_matched_and_move_nothing(tmp_path):
    source = """
        def program(rank):
            x, y = (int(ffi.cast("uintptr_t", malloc(12 * GIB))) for _ in "xy")
            rank.do("AllReduce", x, x, 3 * GIB, FP32, SUM)
            rank.do("Reduce", x, y, 3 * GIB, FP32, MAX, 1)
            rank.do("Broadcast", x, 3 * GIB, FP32, 2)
            rank.do("AllGather", x, y, GIB, FP32)
            rank.do("ReduceScatter", x, x + 4, GIB, FP32, SUM)
            rank.do("AlltoAll", x, GIB, FP32, x, GIB, FP32)
            counts, starts = [GIB] * 3, [0, GIB, 2 * GIB]
            rank.do("AlltoAllV", x, counts, starts, FP32, y, counts, starts, FP32)
            after, before = (rank.number + 1) % 3, (rank.number - 1) % 3
            rank.do("BatchSendRecv", *batch((0, x, GIB, FP32, after), (1, y, GIB, FP32, before)))
            assert not get(y, 4).any()
        as_threads(3, program)
        assert peak_resident_bytes() < GIB // 2
    """
    dry(source, ACLNN_REF_REPORT=str(tmp_path / "run.json"))
    assert json.loads((tmp_path / "run.json").read_text())["operators"]["HcclAllGather"]["calls"] == 3


def test_small_messages_and_their_sizes_get_through_but_no_sum():
    dry("""
        def program(rank):
            x, y = put(np.int32([rank.number + 5])), put(np.int32([9, 9]))
            rank.do("AllGather", x, y, 1, INT32)
            assert get(y, 2, np.int32).tolist() == [5, 6]
            as_tensor = lambda address, dtype: tensor([1], ffi.cast("void *", address), dtype=dtype)
            ok(launch("InplaceMul", as_tensor(y, "INT32"), as_tensor(y + 4, "INT32")))
            ok(launch("InplaceMul", as_tensor(y + 4, "FLOAT"), as_tensor(put(np.float32([1])), "FLOAT")))
            assert get(y, 2, np.int32).tolist() == [30, 0]
            ok(launch("IndexSelect", as_tensor(x, "INT32"), 0, as_tensor(y, "INT32"), as_tensor(y + 4, "INT32")))
            rank.do("AllReduce", x, y, 1, INT32, SUM)
            assert get(y, 1, np.int32) == 0
        as_threads(2, program)
    """)


def test_a_mismatch_still_shows():
    dry("""
        def program(rank):
            x, counts = put(np.zeros(8, np.float32)), [3, 2 + rank.number]
            ok(rank.call("AlltoAllV", x, counts, [0, 4], FP32, put(np.zeros(8, np.float32)), [3, 3], [0, 4], FP32))
            assert "whose counts ask for 3" in rank.failure()[1]
        as_threads(2, program)
    """)


def test_a_real_rank_does_not_take_a_dry_ones_zeros():
    real = SET_UP + textwrap.dedent("""
        import sys
        rank = Rank(ctypes.create_string_buffer(bytes.fromhex(sys.argv[1]), 4108), 1, 2)
        ok(rank.call("Broadcast", put(np.int32([1])), 1, INT32, 0))
        assert "rank 0 called HcclBroadcast(count 1, INT32, root 0) in a dry run, but" in rank.failure()[1]
    """)
    source = f"""
        import subprocess, sys
        info, environment = root_info(), os.environ | {{"ACLNN_REF_DRY_RUN": "0"}}
        other = subprocess.Popen([sys.executable, "-B", "-c", {real!r}, info.raw.hex()], env=environment)
        rank = Rank(info, 0, 2)
        ok(rank.call("Broadcast", put(np.int32([1])), 1, INT32, 0))
        assert rank.failure()[0] == PARA and other.wait() == 0
    """
    dry(source)
