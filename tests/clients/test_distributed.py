"""Unmodified torch_npu under torchrun, with no setting but the product."""

import pytest
from support.data import A2, A5
from support.processes import ROOT, run

pytestmark = pytest.mark.clients


def on_two_ranks(product, *names, **options):
    torchrun = ROOT / "build/clients/bin/torchrun", "--standalone", "--nproc-per-node", 2
    return run(
        "pyaclnn", "run", "--soc", product, "--", *torchrun, ROOT / "tests/clients/two_ranks.py", *names, **options
    )


@pytest.mark.parametrize("product", [A2, A5])
def test_training_gives_what_one_process_gives(product):
    names = "ddp_with_sync_batch_norm", "sharded", "torch_npus_own_sync_batch_norm", "ring", "captured"
    done = on_two_ranks(product, *names, ACLNN_REF_CHECK="abort", ACLNN_REF_IGNORE="leak", ACLNN_REF_PROTECT="1")
    assert "fall back to run on the CPU" not in done.stderr


def test_a_mismatch_ends_the_job_with_both_calls():
    done = on_two_ranks(A2, "mismatch", check=False)
    words = "rank 0 called HcclAllReduce(count 3, FP32, SUM), but rank 1 called HcclAllReduce(count 4, FP32, SUM)"
    assert done.returncode and words in done.stderr and "tensor(" not in done.stdout
