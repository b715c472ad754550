"""ACLNN_REF_RECORD: what goes into the case file, and that `pyaclnn verify` can run it."""

import json
import textwrap

import pytest
from support.data import A2
from support.processes import ROOT, run, run_python
from support.ranks import TOOLKIT

SET_UP = """
import pyaclnn
from pyaclnn import ops
f32 = np.float32
ok(lib.aclrtSetDevice(0))
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "calls.jsonl"


def cases_in(file):
    return [json.loads(line) for line in file.read_text().splitlines() if not line.startswith("#")]


def record(source, file, **settings):
    run_python(SET_UP + textwrap.dedent(source), ACLNN_REF_RECORD=str(file), **settings)
    return cases_in(file)


def verify(file, **settings):
    return run("pyaclnn", "verify", file, "--toolkit", TOOLKIT, **settings).stdout


def test_a_line_has_the_layout_and_the_attributes(file):
    file.write_text("older\n" * 1000)
    source = """
        alpha = lib.aclCreateScalar(np.float32(-0.0).tobytes(), lib.ACL_FLOAT)
        x = tensor([2, 3], upload([123456] * 9), [1, 2], 3)
        ok(launch("Add", x, tensor([1, 3], upload([1] * 3), [77, 1], format="NC"), alpha, tensor([2, 3], malloc(24))))
    """
    plain = {"dtype": "FLOAT", "format": "ND", "shape": [2, 3]}
    args = {"self": plain | {"strides": [1, 2], "offset": 3}, "other": plain | {"format": "NC", "shape": [1, 3]}}
    args |= {"alpha": {"dtype": "FLOAT", "scalar": 0}, "out": plain}
    assert record(source, file) == [{"op": "aclnnAdd", "args": args}] and '"scalar": -0.0' in file.read_text()


@pytest.mark.parametrize("soc", ["", A2])
def test_every_kind_of_argument_runs_again(file, soc):
    source = """
        x = np.ones((2, 3), f32)
        ops.cat([x, x[:, ::2], x[:, :0]], 1), ops.permute(x, [1, 0]), ops.cast(x, np.int8), ops.muls(x + 1j, 2 - 3j)
        ops.clamp(x, -np.inf, None), ops.adds(np.int64([1]), 2**63 - 1, 1)
        ops.inplace_uniform(x, 0.1, 1e30, 2**64 - 1, 4)
        ops.foreach_add_scalar_list([x, x], [0.5, 2.0]), ops.gelu_backward_v2(x, x, "tanh")
        ops.embedding(x, np.int64([1, 0, 1])), ops.inplace_masked_scatter(x, x > [0, 1e31, 1e31], f32([5, 6]))
        image = np.ones((1, 1, 4, 4), f32)
        pyaclnn.convolution_backward(image[..., :2, :2], image, image[..., :3, :3], output_mask=(False, True, False))
        ops.index(x, [np.array([False, True])], out=x[:1].copy())
    """
    count = len(record(source, file, ACLNN_REF_SOC=soc))
    verdicts = verify(file, ACLNN_REF_SOC=soc)
    assert count >= 13 and f"{count} passed" in verdicts and "refuse" not in verdicts


def test_no_data_is_given_away_but_what_validity_needs(file):
    source = """
        table = np.full((40_000, 2), 27.1828, f32)
        ops.embedding(table, np.int64([31415])), ops.index(table, [np.int64([31415])]), ops.neg(np.int64([31415]))
        ops.index(table[:6], [np.array([1, 1, 0, 0, 0, 0], bool)], out=table[:2].copy())
        ops.apply_top_k_top_p(table[:2], None, np.int32([2, 1]))
    """
    *plain, masked, sampled = record(source, file)
    assert "data" not in str(plain) and "31415" not in file.read_text() and "27.18" not in file.read_text()
    assert masked["args"]["indices"][0]["data"] == [0, 0, 1, 0, 0, 1] and sampled["args"]["k"]["data"] == [2, 1]


def test_calls_that_differ_only_in_values_fold(file):
    source = """
        x = upload([1] * 64)
        for step in range(50):
            for size in (2, 3):
                ops.muls(np.ones(size, f32), 0.9**step)
            ops.inplace_uniform(np.ones(2, f32), 0.0, 1.0 + step, step, 4 * step)
            ops.softmax(np.ones((2, 2), f32), step % 2)
            ok(launch("InplaceExp", tensor([2], x, offset=step)))
    """
    names = [case["op"].removeprefix("aclnn") for case in record(source, file)]
    assert {name: names.count(name) for name in names} == {
        "Muls": 6,
        "InplaceUniform": 3,
        "Softmax": 2,
        "InplaceExp": 3,
    }


def test_refusals_are_kept_and_what_cannot_run_again_is_a_comment(file):
    source = """
        x, n = malloc(1 << 31), 1 << 28
        assert launch("Neg", tensor([2], x, dtype="INT16"), tensor([2], x, dtype="INT16")) == 161002
        assert launch("Neg", NULL, tensor([2], x)) == 161001
        assert launch("Neg", tensor([-1], x), tensor([2], x)) and launch("Neg", ffi.cast("void *", 8), tensor([2], x))
        ok(launch("Neg", tensor([n], x), tensor([n], x)), launch("Abs", tensor([2], x, offset=n + 3), tensor([2], x)))
        ok(status_of("Exp", tensor([2], x), tensor([2], x)))
    """
    cases = record(source, file, ACLNN_REF_SOC=A2, ACLNN_REF_DRY_RUN="1")
    assert [case.get("status") for case in cases] == [161002, 161001, None] and cases[2]["args"]["self"]["offset"] == 3
    assert file.read_text().count("# Left out") == 3 and "more than 2^28 elements" in file.read_text()
    before = file.read_text()
    verdicts = verify(file, ACLNN_REF_SOC=A2, ACLNN_REF_DRY_RUN="1", ACLNN_REF_RECORD=str(file))
    assert "3 passed" in verdicts and "both refuse it with 161001" in verdicts and file.read_text() == before


def test_the_limit_is_said_and_a_crash_loses_nothing(file):
    source = """
        import os
        x = upload([1])
        for rows in range(1, 20_100):
            ok(launch_and_forget("InplaceZero", tensor([rows], x, [0]), stream=NULL))
        os.abort()
    """
    done = run_python(SET_UP + textwrap.dedent(source), False, ACLNN_REF_RECORD=str(file))
    assert len(cases_in(file)) == 20_000 and done.stderr.count("reached its limit of 20000 lines") == 1
    assert file.read_text().endswith("lacks the later calls.\n")


@pytest.mark.parametrize("program", ["five_operators.py", "step_by_step.py"])
def test_the_examples_verify(file, program):
    run("pyaclnn", "run", "--soc", "AscendRef", "--record", file, "--", "python", ROOT / "examples" / program)
    assert f"{len(cases_in(file))} passed" in verify(file)
