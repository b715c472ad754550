"""The device as torch_npu shows it, and what its users get when something is wrong."""

import io
import os
import subprocess
import sys

import pytest
import torch


def test_the_device():
    assert torch.npu.device_count() == 1 and torch.npu.get_device_name() == os.environ["ACLNN_REF_SOC"]
    assert torch.npu.get_device_properties(0).total_memory > 0


def test_tensors_print_and_are_saved():
    tensor, file = torch.tensor([[0.5, -3.0]]).npu(), io.BytesIO()
    torch.save(tensor, file)
    file.seek(0)
    assert repr(torch.load(file)) == "tensor([[ 0.5000, -3.0000]], device='npu:0')"


def test_work_on_another_stream():
    stream, values = torch.npu.Stream(), torch.arange(4.0).pin_memory().to("npu", non_blocking=True)
    stream.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(stream):
        doubled = values * 2
    torch.npu.current_stream().wait_event(stream.record_event())
    assert (doubled + 1).tolist() == [1, 3, 5, 7]


def test_the_seed_decides_dropout_in_attention():
    def attend(seed):
        torch.manual_seed(seed)
        ones = torch.ones(1, 2, 64, 16, device="npu")
        return torch.nn.functional.scaled_dot_product_attention(ones, ones, ones, dropout_p=0.25).cpu()

    assert attend(1).equal(attend(1)) and not attend(1).equal(attend(2))
    assert attend(1).mean().item() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        pytest.param(
            lambda x: torch.tensor(1.0) >= x,
            "aclnnLessScalar",
            marks=pytest.mark.skipif("950" in os.environ["ACLNN_REF_SOC"], reason="it takes another operator there"),
        ),
        (lambda x: x.index_select(0, torch.tensor([7]).npu()), r"aclnnIndexSelect: index\[0\] is 7"),
        (lambda x: torch.nn.functional.glu(x.long()), "aclnnGlu: self has dtype INT64"),
    ],
    ids=["a missing operator", "a failed launch", "a refusal"],
)
def test_an_error_names_its_own_cause_and_the_program_can_go_on(mistake, words):
    x = torch.arange(4.0).npu()
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(2**46, device="npu")
    with pytest.raises(RuntimeError, match=words) as caught:
        mistake(x)
    assert not any(stale in str(caught.value) for stale in ("aclrtGetDevice", "aclrtMalloc", "207001"))
    assert (x + x).tolist() == [0, 2, 4, 6]


@pytest.mark.skipif("910B3" not in os.environ["ACLNN_REF_SOC"], reason="once is enough")
@pytest.mark.parametrize("soc", ["Ascend910A", "Ascend310P3", "Ascend310B1"])
def test_the_older_products_start_and_saturate(soc):
    source = """if True:
        import torch
        torch.npu.set_compile_mode(jit_compile=False)
        x = torch.tensor([1, 6e4]).half().npu()
        print((x + x).tolist())
    """
    done = subprocess.run([sys.executable, "-c", source], env=os.environ | {"ACLNN_REF_SOC": soc}, capture_output=True)
    assert done.stdout.endswith(b"[2.0, 65504.0]\n"), done.stderr
