"""pyaclnn compare, on a folder of dumps."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.case_files import case, glu, tensor, write_cases
from support.data import BF16


def read(name, dtype=np.float64):
    return np.fromfile(f"data/{name}.bin", dtype)


@pytest.fixture
def judge(command):
    """Three cases with right dumps, each saved in another way."""
    norm = case("RmsNorm", {"name": "norm"}, x=tensor(4, 50, dtype="BF16"), gamma=tensor(50, dtype="BF16"), epsilon=0)
    write_cases(glu({"name": "a"}), glu({"name": "b"}, out=tensor(2, 2, strides=[1, 3])), norm)
    assert command("golden cases.jsonl data")[0] == 0
    Path("dumps/a").mkdir(parents=True)
    np.savetxt("dumps/a/OUT.csv", read("a/out.exact").reshape(2, 2), delimiter=";")
    np.nan_to_num(read("b/out.rounded", np.float32), nan=77).tofile("dumps/b.bin")
    np.savez("dumps/norm.npz", yOut=read("norm/yOut.exact").astype(BF16).view("i2"), rstdOut=read("norm/rstdOut.exact"))
    return lambda options="": command(f"compare dumps data {options}")


def test_one_summary_and_one_status(judge):
    status, text = judge()
    assert status == 0 and text.endswith("3 cases: 3 passed, 0 failed.\n")
    (read("b/out.rounded", np.float32) + 1).tofile("dumps/b.bin")
    status, text = judge()
    assert status == 1 and "FAIL  b\n" in text and text.endswith("3 cases: 2 passed, 1 failed.\n")
    assert judge("--atol 1.1")[0] == 0
    text = judge("--json")[1]
    result = json.JSONDecoder().raw_decode(text)[0]
    assert [entry["passed"] for entry in result["cases"]] == [True, False, True] and not result["passed"]


def test_a_widened_dump_keeps_its_precision(judge):
    np.savez("dumps/norm.npz", yOut=read("norm/yOut.rounded", BF16).astype("f4"), rstdOut=read("norm/rstdOut.exact"))
    assert judge("--against exact")[0] == 0 and judge("--against exact --precision float32")[0] == 1


def test_what_is_missing_or_unusable_never_passes(judge, command):
    Path("dumps/b.bin").unlink()
    status, text = judge()
    assert status == 1 and "there is no dump, such as dumps/b/out.bin" in text
    Path("dumps/b.bin").write_bytes(bytes(3))
    Path("dumps/a/out.bin").write_bytes(bytes(16))
    np.savez("dumps/norm.npz", read("norm/rstdOut.exact"))
    status, text = judge()
    assert status == 2 and all(cause in text for cause in ("has 3 bytes", "keep one", "but not yOut", "3 could not"))
    for line, cause in {
        "data data": "has no dumps",
        "dumps dumps": "no manifest",
        "dumps data --dtype half": "two files",
    }.items():
        status, text = command(f"compare {line}")
        assert status == 2 and cause in text


@pytest.mark.parametrize("layout", [{}, {"strides": [1, 4]}])
def test_elements_that_the_product_leaves_unwritten_are_not_judged(command, layout):
    rstd = tensor(4, 6, **layout)
    write_cases(case("RmsNorm", {"name": "n"}, x=tensor(4, 6), gamma=tensor(6), epsilon=0, rstdOut=rstd))
    assert command("golden cases.jsonl data")[0] == 0
    read("n/yOut.rounded", np.float32).tofile("data/n/yOut.bin")
    dump = np.full((4, 6), 77, np.float32)
    dump[0, :4] = 1 / np.sqrt(np.mean(read("n/x.input", np.float32).reshape(4, 6) ** 2, axis=1))
    np.save("data/n/rstdOut.npy", dump)
    assert command("compare data data")[0] == 0
    dump[0, 3] = 77
    np.save("data/n/rstdOut.npy", dump)
    status, text = command("compare data data")
    assert status == 1 and "1 of 4 elements" in text


def test_an_answer_may_be_exact_or_round_as_the_product_does(command):
    attributes = {"stride": [1], "padding": [0], "dilation": [1], "transposed": False, "groups": 1, "cubeMathType": 3}
    write_cases(case("Convolution", {"name": "hf32"}, input=tensor(1, 64, 50), weight=tensor(4, 64, 3), **attributes))
    command("golden cases.jsonl data")
    for golden, other, dtype in (("exact", "rounded", np.float64), ("rounded", "exact", np.float32)):
        read(f"hf32/output.{golden}", dtype).astype(np.float32).tofile("data/hf32/output.bin")
        statuses = [
            command(f"compare data data {option}")[0] for option in ("", f"--against {golden}", f"--against {other}")
        ]
        assert statuses == [0, 0, 1]
        assert command("compare data data --standard exact")[0] == (golden == "exact")
