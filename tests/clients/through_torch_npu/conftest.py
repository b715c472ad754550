import pytest
import torch


@pytest.fixture(autouse=True)
def seeded_and_without_hf32():
    torch.manual_seed(0)
    torch.npu.conv.allow_hf32 = False


@pytest.fixture(autouse=True)
def no_fallback(capfd):
    """The CPU would agree with itself. torch_npu says so on stderr, where Python's warning filters do not see it."""
    yield
    assert "fall back to run on the CPU" not in capfd.readouterr().err
