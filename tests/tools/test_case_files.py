"""Reading case files, and the folder that pyaclnn golden makes of them."""

import hashlib
import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from model import load_operators
from support import oracles
from support.case_files import STARTER, case, files_in, glu, tensor, write_cases
from support.data import A2, BF16
from support.processes import ROOT, run_python

from pyaclnn import HiFloat8Array
from pyaclnn._locks import folder_lock
from pyaclnn.testing._cases import reading

VERSION_1 = ROOT / "tests/formats/version_1"


@pytest.fixture
def golden(command):
    """Writes the cases' folder, and gives the first one's files by name."""

    def write(*lines, options=""):
        write_cases(*lines)
        status, text = command(f"golden cases.jsonl data {options}")
        assert status == 0, text
        return files_in(Path("data", manifest()[0]["name"]))

    return write


def manifest():
    return json.loads(Path("data/manifest.json").read_text())["cases"]


def test_version_1_gives_the_same_bytes_for_ever(command):
    assert command(f"golden {VERSION_1}.jsonl data --soc {A2}")[0] == 0
    made, stored = files_in("data"), files_in(VERSION_1)
    assert json.loads(made.pop("manifest.json"))["cases"] == json.loads(stored.pop("manifest.json"))["cases"]
    assert made == stored


def test_a_folder_of_version_1_is_still_judged(command):
    for path in VERSION_1.glob("*/*.rounded.bin"):
        Path(path.parent.name).mkdir(exist_ok=True)
        Path(path.parent.name, path.name.replace(".rounded", "")).write_bytes(path.read_bytes())
    status, text = command(f"compare . {VERSION_1} --against exact")
    assert status == 0 and "5 cases: 5 passed" in text


def test_seeded_values_are_those_that_the_manual_defines(golden):
    seed = int.from_bytes(hashlib.sha256(b"5 aclnnGlu self").digest(), "little")
    words = np.random.PCG64(seed).random_raw(3_000_000).tolist()
    values = np.frombuffer(golden(glu({"seed": 5}, self=tensor(len(words))))["self.input.bin"], np.float32)
    assert all(values[i] == np.float32((words[i] >> 11) / 2**52 - 1) for i in range(0, len(words), 9973))


def test_inputs_do_not_depend_on_other_lines_names_or_the_product(golden):
    alone = golden(glu())["self.input.bin"]
    golden(glu({"seed": 1}), "", glu({"name": "second"}), options=f"--soc {A2}")
    assert Path("data/second/self.input.bin").read_bytes() == alone != Path("data/001-Glu/self.input.bin").read_bytes()


def test_both_goldens_belong_to_the_inputs(golden):
    files = golden(
        case(
            "InplaceAddRmsNorm",
            x1Ref=tensor(3, 8, dtype="BF16"),
            x2Ref=tensor(3, 8, dtype="BF16"),
            gamma=tensor(8, dtype="BF16"),
            epsilon=0.5,
        )
    )
    x1, x2, gamma = (
        np.frombuffer(files[f"{name}.input.bin"], BF16).astype(float) for name in ("x1Ref", "x2Ref", "gamma")
    )
    y, rstd = oracles.rms_norm((x1 + x2).reshape(3, 8), gamma, 0.5)
    for name, dtype, expected in (("x1Ref", BF16, y), ("x2Ref", BF16, x1 + x2), ("rstdOut", np.float32, rstd)):
        np.testing.assert_allclose(np.frombuffer(files[f"{name}.exact.bin"]), expected.ravel(), rtol=1e-14)
        np.testing.assert_allclose(
            np.frombuffer(files[f"{name}.rounded.bin"], dtype).astype(float), expected.ravel(), rtol=2**-8
        )
    assert manifest()[0]["args"]["rstdOut"] == {"shape": [3, 1], "dtype": "FLOAT", "format": "ND"}


def test_data_ranges_and_layouts(golden):
    members = [
        tensor(2, 2, data=[[1, "-inf"], [0.5, 3]], strides=[1, 3], offset=1),
        tensor(1, 2, data=7),
        tensor(500, 2, dtype="FLOAT16", range=[0.1, 0.11]),
        tensor(500, 2, dtype="INT8", range=[-2, 1]),
    ]
    files = golden(case("Cat", tensors=members, dim=0, out={"dtype": "DOUBLE"}))
    assert np.frombuffer(files["tensors.0.input.bin"], np.float32).tolist() == [0, 1, 0.5, 0, -np.inf, 3]
    out = np.frombuffer(files["out.rounded.bin"])
    assert out[:6].tolist() == [1, -np.inf, 0.5, 3, 7, 7] and set(out[1006:]) == {-2, -1, 0, 1}
    assert 0.1 <= out[6:1006].min() < 0.101 and 0.109 < out[6:1006].max() <= 0.11


def test_complex_cases_are_made_verified_and_judged(command):
    given, seeded = tensor(2, dtype="complex64") | {"data": [[1, 2], [0, -3]]}, tensor(40, 7, dtype="COMPLEX128")
    by_i = {"self": given, "other": {"scalar": [0, 1], "dtype": "COMPLEX64"}}
    write_cases(
        {"op": "Muls", "name": "turned", "args": by_i}, {"op": "Sqrt", "name": "root", "args": {"self": seeded}}
    )
    assert command("golden cases.jsonl data")[0] == 0
    assert np.fromfile("data/turned/out.rounded.bin", np.complex64).tolist() == [-2 + 1j, 3]
    assert np.fromfile("data/turned/out.exact.bin", complex).tolist() == [-2 + 1j, 3]
    inputs = np.fromfile("data/root/self.input.bin", complex)
    assert inputs.imag.min() < -0.9 and inputs.imag.max() > 0.9
    assert command("toolkit ascend")[0] == 0
    assert "2 passed" in command("verify cases.jsonl --toolkit ascend --standard exact")[1]
    np.save("data/root.npy", np.sqrt(inputs))
    np.complex64([-2 - 1j, 3]).tofile("data/turned.bin")
    status, text = command("compare data data")
    assert status == 1 and "PASS  root" in text and "FAIL  turned" in text, text
    assert command("compare data/root.npy data/root/out.exact.bin --plot errors.png")[0] == 0


def test_hifloat8_is_given_as_values(golden):
    files = golden(case("Cast", self=tensor(2, dtype="HIFLOAT8", data=[1.125, 256]), dtype="FLOAT"))
    assert files["self.input.bin"] == HiFloat8Array.encode([1.125, 256]).codes.tobytes()
    assert np.frombuffer(files["out.exact.bin"]).tolist() == [1.125, 256]


@pytest.mark.parametrize("size", [[2, 2, 2], [3, 3, 3], [5, 4, 7]])
def test_drawn_indices_are_valid_and_distinct(golden, size):
    pooled = (200, 2, 2, 2)
    files = golden(
        case(
            "MaxUnpool3d",
            self=tensor(*pooled),
            indices=tensor(*pooled, dtype="INT64"),
            outputSize=size,
            stride=[1] * 3,
            padding=[0] * 3,
        )
    )
    indices = np.frombuffer(files["indices.input.bin"], np.int64).reshape(200, 8)
    assert set(indices.ravel()) == set(range(np.prod(size))) and all(len(set(row)) == 8 for row in indices)


def test_outputs_that_nothing_writes_have_no_goldens(golden):
    x = tensor(2, 16, dtype="FLOAT16")
    golden(
        case("AddRmsNorm", x1=x, x2=x, gamma=tensor(16, dtype="FLOAT16"), epsilon=0),
        glu(self=tensor(0, 4)),
        options="--soc Ascend310P3",
    )
    assert [list(entry["outputs"]) for entry in manifest()] == [["yOut", "xOut"], []]


@pytest.mark.parametrize("soc", ["AscendRef", A2, "Ascend950PR_9599"])
def test_the_starter_file_has_the_13_operators(command, soc):
    status, text = command(f"golden {STARTER} data --soc {soc}")
    with_pages = {
        op.name
        for op in load_operators(ROOT.glob("csrc/ops/*/declare.py"))
        if (ROOT / "docs/operators" / f"{op.snake_name.replace('_', '-')}.md").exists()
    }
    assert status == 0 and "[2/" in text and len(with_pages) == 13
    assert {entry["op"] for entry in manifest() if entry["outputs"]} == with_pages


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff{}\r\n\r\n",
        "# A title\n \n  // more\n{}",
        '{{"version": 1}}\r{}',
        '{{"OP": "glu", "Args": {{"DIM": -1.0, "Self": {{"Shape": [2, 4], "dtype": "fp32", "format": "nd"}}}}, "": 1}}',
    ],
)
def test_files_as_people_type_them(golden, text):
    assert golden(text.format(json.dumps(glu()))) == golden(glu())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{op: 1}", "column 2: it is not JSON"),
        ("[]", "must be an object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"op": "aclnnGlu", "op": "aclnnMul"}', "'op' is given twice"),
        ({"args": {}}, "op: it is missing"),
        (case("GluBackwrd"), "op: .* such as aclnnGluBackward"),
        (case("Glu", dim=0), "args.self: it is missing"),
        (glu({"version": 2}), "version: version 2 needs a later pyaclnn"),
        (glu({"seed": -1}), "seed: -1 must be"),
        (glu({"atol": -1}), "atol: "),
        (glu({"name": "FIRST"}), "name: FIRST is also the name at cases.jsonl, line 1"),
        *(
            (glu({"name": name}), "name: ")
            for name in ("../x", "/tmp/x", "..", "a\\b", "a\0", "", "x" * 300, "manifest.json")
        ),
        (glu(axis=1), "args.axis: there is no such key"),
        (glu(dim=2**63), "args.dim: "),
        (glu(dim=True), "args.dim: true must be an integer"),
        (glu(self=tensor(2, -4)), r"args.self.shape\[1\]: "),
        (glu(self={"shape": [2]}), "args.self.dtype: it is missing"),
        (glu(self=tensor(2, dtype="real")), "args.self.dtype: "),
        (glu(self=tensor(2, format="XY")), "args.self.format: "),
        (glu(self=tensor(2, rnage=[0, 1])), "args.self.rnage: there is no such key"),
        (glu(self=tensor(2, strides=[1, 1])), "args.self.strides: "),
        (glu(self=tensor(4, data=[1, 2, 3])), "args.self.data: its 3 values"),
        (glu(self=tensor(2, data=[1, "x"])), "args.self.data: .* must be a number"),
        (glu(self=tensor(2, data=[[1], [1, 2]])), "args.self.data: "),
        (glu(self=tensor(2, dtype="FLOAT16", data=[1e6])), "args.self.data: .* beyond the range"),
        (glu(self=tensor(2, dtype="INT8", data=[128])), "args.self.data: it holds 128"),
        (glu(self=tensor(2, range=[1, 0])), "args.self.range: "),
        (glu(self=tensor(2, range=[0, "inf"])), "args.self.range: "),
        (glu(self=tensor(3)), 'args: .*self has odd extent.* add "status": 161002'),
        (glu(self=tensor(2**31)), r"args.self: .* limit for a tensor is 2\^30"),
        (glu({"status": 161002}, self=tensor(2, offset=2**40)), r"args.self: .* limit for a tensor"),
        (case("Mul", self=tensor(2**20, 1), other=tensor(2**20)), "args.out: .* limit for a tensor"),
        (case("Cat", tensors=[tensor(2**30)] * 2000, dim=0, out=None), "args: "),
        (
            case(
                "MaxUnpool3d",
                self=tensor(1, 1, 1, 1),
                indices=tensor(1, 1, 1, 1, dtype="INT64", data=[8]),
                outputSize=[2] * 3,
                stride=[1] * 3,
                padding=[0] * 3,
            ),
            r"args: .*indices\[0, 0, 0, 0\] is 8",
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_line_is_named_and_nothing_is_written(command, line, cause):
    write_cases(glu({"name": "first"}), "", line)
    status, text = command("golden cases.jsonl new/data")
    assert status == 2 and re.search(f"cases.jsonl, line 3(, |: .*){cause}", text), text
    assert os.listdir() == ["cases.jsonl"]


def test_limits_of_a_line_and_a_file(command):
    write_cases(json.dumps(glu()) + " " * reading.MOST_LINE_CHARACTERS + ".")
    assert "line 1: it is past the limit of 16 MiB" in command("golden cases.jsonl data")[1]
    write_cases(*["{}"] * (reading.MOST_CASES + 1))
    assert "the limit is 100000" in command("golden cases.jsonl data")[1]
    os.truncate("cases.jsonl", reading.MOST_FILE_BYTES + 1)
    assert "longer than the limit of 256 MiB" in command("golden cases.jsonl data")[1]


def test_a_folder_is_refreshed_whole_or_not_at_all(golden, command, monkeypatch):
    golden(glu({"name": "old"}), glu({"name": "kept"}))
    Path("data/kept/out.bin").write_bytes(b"a dump")
    golden(glu({"name": "kept", "seed": 1}))
    before = files_in("data")
    assert sorted(os.listdir("data")) == ["kept", "manifest.json"] and before["kept/out.bin"] == b"a dump"

    def interrupt(*_):
        raise KeyboardInterrupt

    write_cases(glu({"name": "kept", "seed": 2}))
    monkeypatch.setattr("pyaclnn.testing._cases.folder._manifest_text", interrupt)
    assert command("golden cases.jsonl data")[0] == 130 and files_in("data") == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_files_move_leaves_a_whole_folder(golden, command, monkeypatch, number):
    golden(glu({"name": "old"}))
    write_cases(glu({"name": "new"}))
    command("golden cases.jsonl expected")
    replace = Path.replace

    def replace_and_interrupt(path, target):
        signal.raise_signal(number)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_and_interrupt)
    assert command("golden cases.jsonl data")[0] == 0 and files_in("data") == files_in("expected")


@pytest.mark.parametrize("moves", range(1, 5))
@pytest.mark.parametrize("is_new", [True, False])
def test_a_folder_is_still_ours_after_a_kill_while_files_move(golden, command, is_new, moves):
    if not is_new:
        golden(glu({"name": "old"}))
    write_cases(glu({"name": "new"}))
    command("golden cases.jsonl expected")
    source = f"""
        import itertools, os, pathlib
        from pyaclnn.__main__ import main
        replace, counter = pathlib.Path.replace, itertools.count(1)
        pathlib.Path.replace = lambda *paths: (replace(*paths), next(counter) == {moves} and os._exit(9))
        os.chdir({os.getcwd()!r})
        main(["golden", "cases.jsonl", "data"])
    """
    assert run_python(source, check=False).returncode == 9
    assert "was killed; run that again" in command("compare expected data")[1]
    assert command("golden cases.jsonl data")[0] == 0 and files_in("data") == files_in("expected")


def test_one_writer_at_a_time(golden, command):
    golden(glu())
    with folder_lock(Path("data")):
        status, text = command("golden cases.jsonl data")
    assert status == 2 and "another pyaclnn command is writing" in text


def test_an_unknown_key_is_named_once(command):
    write_cases(glu({"rtoll": 0}), glu({"rtoll": 0, "RTOL": 0}))
    status, text = command("golden cases.jsonl data")
    assert status == 0 and re.findall(r"line \d: the key '\w+' is ignored", text) == [
        "line 1: the key 'rtoll' is ignored"
    ]


def test_nothing_outside_the_folder_is_touched(golden, command):
    golden(glu({"name": "a $(touch b); c"}))
    Path("elsewhere").mkdir()
    Path("data/link").symlink_to("../elsewhere")
    write_cases(glu({"name": "link"}))
    assert "in the way" in command("golden cases.jsonl data")[1] and not os.listdir("elsewhere")
    assert "not made by this command" in command("golden cases.jsonl .")[1]
    Path("data/manifest.json").write_text(json.dumps({"version": 1, "cases": [glu({"name": "../elsewhere"})]}))
    assert "must be a folder's name" in command("golden cases.jsonl data")[1]
