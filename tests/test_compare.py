import json
import pickle

import numpy as np
import pytest
from support import BF16, E4M3, normal, run_python

from pyaclnn import HiFloat8Array
from pyaclnn.__main__ import main
from pyaclnn.testing import assert_close, compare

STANDARDS = ["mixed", "relative", "exact"]


def changed(array, where, by=0.5):
    copy = array.copy()
    copy[where] += by
    return copy


def test_mixed_tolerance():
    golden = np.ones(1000, np.float16)
    assert compare(golden + np.float16(2**-8), golden)
    assert compare(changed(golden, slice(10), 0.05), golden)
    assert not compare(changed(golden, slice(11), 0.05), golden)
    assert not compare(changed(golden, 3, 0.11), golden)
    assert compare(changed(golden * 1024, 3, 32), golden * 1024)
    assert not compare(changed(golden * 1024, 3, 33), golden * 1024)


def test_relative_error_and_precisions():
    golden = np.full(100, 2.0, np.float32)
    result = compare(changed(golden, 0, 2**-9), golden, "relative")
    assert result and [m.value for m in result.metrics[:2]] == pytest.approx([2**-10 / 100, 2**-10])
    assert not compare(changed(golden, 0, 2**-8), golden, "relative")
    assert not compare(golden + 2**-11, golden, "relative")
    assert compare(golden + 2**-11, golden, "relative", precision="HF32")


def test_exactness():
    assert not compare(np.float32(0), np.float32(-0.0), "exact")
    assert compare(np.array([1, np.nan], ">f4"), np.array([1, -np.nan], "<f4"), "exact")
    assert compare([2**60 + 1] + [0] * 999, [2**60] + [0] * 999).worst[0].error == 1
    assert compare(HiFloat8Array.encode([1, 3]), [1.0, 3.0])


@pytest.mark.parametrize("standard", STANDARDS)
def test_nothing_wrong_slips_through(standard):
    golden = np.array([np.nan, np.inf, *[1] * 998], np.float32)
    assert compare(golden, golden, standard).nonfinite_matches == 2
    for place, value, nans, infs in ((0, 1, 1, 0), (2, np.nan, 1, 0), (1, -np.inf, 0, 1), (2, np.inf, 0, 1)):
        actual = golden.copy()
        actual[place] = value
        result = compare(actual, golden, standard)
        assert (result.passed, result.nan_mismatches, result.inf_mismatches, result.worst[0].index) == (
            False,
            nans,
            infs,
            (place,),
        )
    mostly_nan = np.array([1, *[np.nan] * 999], np.float32)
    assert not compare(changed(mostly_nan, 0, 0.005), mostly_nan, standard)
    for pair in ((golden[:0], golden[:0]), (golden[2:], golden[2:3]), (golden[None], golden)):
        with pytest.raises(ValueError, match=r"empty|broadcast"):
            assert_close(*pair, standard)


@pytest.mark.parametrize(
    ("shape", "where", "descriptions"),
    [
        ((4, 30, 71), np.s_[..., 64:], ["the last 7 indices (64 to 70) on axis 2"]),
        ((4, 30, 71), np.s_[2], ["index 2 on axis 0"]),
        ((4, 30, 71), np.s_[0, :, 15::16], ["index 0 on axis 0", "position 15 of every 16 on axis 2"]),
        ((700_001,), np.s_[-5:], ["the last 5 indices (699996 to 700000) on axis 0"]),
        ((40, 50), normal((40, 50), seed=5) > 1.5, []),
    ],
)
def test_clusters(shape, where, descriptions):
    golden = normal(shape)
    assert [cluster.description for cluster in compare(changed(golden, where), golden).clusters] == descriptions


def test_a_cluster_shows_through_strays():
    golden = normal((200, 64))
    actual = changed(changed(golden, np.s_[:, 60:]), normal(golden.shape, seed=1) > 2.7)
    with pytest.raises(AssertionError, match=r"the last 4 indices \(60 to 63\) on axis 1"):
        assert_close(actual, golden)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(["compare", *line.split()]), "".join(capsys.readouterr()))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, E4M3, np.int16])
def test_files(command, dtype):
    golden = (4 * normal((3, 40))).astype(dtype)
    np.save("golden.npy", golden)
    golden.tofile("same.bin")
    golden[::-1].tofile("other.bin")
    named = f"--dtype {golden.dtype}"
    assert command(f"same.bin golden.npy --standard exact {named if dtype is E4M3 else ''}")[0] == 0
    status, text = command(f"other.bin same.bin {named} --shape 3x40 --json")
    assert status == 1 and json.loads(text) == compare(golden[::-1], golden).to_dict()


def test_hifloat8_files_and_plots(command, tmp_path):
    values = HiFloat8Array.encode(normal((5, 6, 7)))
    values.codes.tofile("actual.bin")
    np.save("golden.npy", changed(values.decode(), 1, np.nan))
    status, text = command("actual.bin golden.npy --dtype HIFLOAT8 --json --plot map.png")
    assert status == 1 and json.loads(text)["nan_mismatches"] == 42 and "NaN," not in text
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_memory_orders_and_byte_orders(command):
    golden = normal((3, 700, 500))
    np.save("fortran.npy", np.asfortranarray(golden).astype(">f4", order="F"))
    changed(golden, (2, 650, 499)).tofile("actual.bin")
    result = json.loads(command("actual.bin fortran.npy --json")[1])
    assert (result["wrong"], result["worst"][0]["index"]) == (1, [2, 650, 499])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("none.bin good.npy", "does not exist"),
        ("short.bin good.npy", "has 10 bytes"),
        ("short.bin short.bin", "--dtype"),
        ("short.bin short.bin --dtype float32", "has 10 bytes"),
        ("short.bin short.bin --dtype real", "must be one of"),
        ("short.bin short.bin --dtype int8 --shape -1", "whole numbers"),
        ("empty.bin empty.bin --dtype int8", "empty"),
        ("objects.npy good.npy", "pickled"),
        ("pickle.npy good.npy", "pickled"),
        ("cut.npy good.npy", "damaged"),
        ("good.npy good.npy --shape 2 2", "differs"),
        ("good.npy good.npy --plot nowhere/map.png", "does not exist"),
    ],
)
def test_unusable_input(command, tmp_path, line, cause):
    np.save("good.npy", normal(4))
    np.save("objects.npy", np.array([{}]))
    files = {"short.bin": bytes(10), "empty.bin": b"", "pickle.npy": pickle.dumps(normal(4))}
    for name, content in {**files, "cut.npy": (tmp_path / "good.npy").read_bytes()[:30]}.items():
        (tmp_path / name).write_bytes(content)
    status, text = command(line)
    assert status == 2 and cause in text


def test_large_files_take_little_memory(tmp_path):
    with open(tmp_path / "zeros.bin", "wb") as file:
        file.truncate(400 << 20)
    run_python(f"""
        from pyaclnn.__main__ import main
        assert main(["compare", *["{tmp_path}/zeros.bin"] * 2, "--dtype", "float64"]) == 0
        peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
        assert int(peak.split()[1]) < 150_000
    """)
