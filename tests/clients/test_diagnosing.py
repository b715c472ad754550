"""The dry run and the record, through unmodified torch_npu. test_docs.py runs the manual's examples of the rest."""

import json

import pytest
from support.data import A2, A5
from support.processes import ROOT, run
from support.ranks import TOOLKIT

pytestmark = pytest.mark.clients

PYTHON = (ROOT / "build/clients/bin/python",)
TWO_RANKS = ROOT / "build/clients/bin/torchrun", "--standalone", "--nproc-per-node", 2


@pytest.mark.parametrize(
    ("product", "launcher", "example", "files"),
    [
        (A5, PYTHON, "train_on_npu.py", ["calls.jsonl"]),
        (A2, PYTHON, "train_experts_on_npu.py", ["calls.jsonl"]),
        (A2, PYTHON, "capture_on_npu.py", ["calls.jsonl"]),
        (A2, TWO_RANKS, "train_distributed.py", ["calls.rank0.jsonl", "calls.rank1.jsonl"]),
    ],
)
def test_a_recorded_example_verifies_and_makes_no_nan(tmp_path, product, launcher, example, files):
    flags = "--soc", product, "--record", tmp_path / "calls.jsonl"
    run("pyaclnn", "run", *flags, "--", *launcher, ROOT / "examples" / example, ACLNN_REF_FIND_NAN="abort")
    assert sorted(file.name for file in tmp_path.iterdir()) == files
    verdicts = run("pyaclnn", "verify", tmp_path / files[-1], "--toolkit", TOOLKIT, ACLNN_REF_SOC=product).stdout
    assert "refuse" not in verdicts and "Left out" not in (tmp_path / files[-1]).read_text()


def test_ranks_exchange_objects_and_shard_a_large_model_in_a_dry_run(tmp_path):
    flags = "--dry-run", "--report", tmp_path / "%r.json"
    run("pyaclnn", "run", *flags, "--", *TWO_RANKS, ROOT / "tests/clients/two_ranks.py", "larger_than_the_host")
    for rank in "01":
        report = json.loads((tmp_path / f"{rank}.json").read_text())
        assert report["dry_run"] and report["peak_memory"] > 32 << 30
        assert report["operators"]["HcclReduceScatter"]["calls"] == 8


def test_the_report_names_what_torch_npu_missed(tmp_path):
    program = """if True:
        import contextlib, torch, torch_npu
        x = torch.ones(4, 8).half().npu()
        x.topk(2)  # this probes for a newer operator, which it can do without
        for call in (lambda: torch.tensor(1.0) >= x, lambda: torch_npu.npu_dynamic_block_quant(x)):
            with contextlib.suppress(RuntimeError):
                call()
    """
    run("pyaclnn", "run", "--report", tmp_path / "run.json", "--", *PYTHON, "-c", program)
    assert json.loads((tmp_path / "run.json").read_text())["absent"] == ["aclnnDynamicBlockQuant", "aclnnLessScalar"]
