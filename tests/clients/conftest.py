import pytest
import torch


@pytest.fixture(autouse=True)
def seeded_and_without_hf32():
    torch.manual_seed(0)
    torch.npu.conv.allow_hf32 = False
