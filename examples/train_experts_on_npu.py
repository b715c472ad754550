"""Trains a tiny mixture of experts through torch_npu's fused calls, as the Ascend ports of large models do.

The network learns whether a point's two coordinates have the same sign, which no linear layer can tell.
Run it with: pyaclnn run -- python examples/train_experts_on_npu.py
"""

from typing import Any

import torch
import torch_npu
from torch import Tensor, nn

WIDTH, HIDDEN, EXPERTS, CHOSEN = 16, 32, 4, 2


def grouped_product(left: Tensor, right: Tensor, counts: Tensor, group_type: int) -> Tensor:
    """Type 0 cuts the rows of `left` into groups of `counts`. Type 2 cuts the axis that the product sums over."""
    products: list[Tensor] = torch_npu.npu_grouped_matmul(
        [left], [right], group_list=counts, group_list_type=1, group_type=group_type, split_item=2
    )
    return products[0]


class ExpertProduct(torch.autograd.Function):
    """Each expert's rows times its matrix. torch_npu gives the grouped product no gradient, so libraries add this."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weights: Tensor, counts: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weights, counts)
        return grouped_product(rows, weights, counts, 0)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        rows, weights, counts = ctx.saved_tensors
        gradient = gradients[0].contiguous()
        return grouped_product(gradient, weights.mT, counts, 0), grouped_product(rows.T, gradient, counts, 2), None


expert_product: Any = ExpertProduct.apply


class Experts(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(WIDTH))
        self.router = nn.Linear(WIDTH, EXPERTS)
        self.up = nn.Parameter(torch.randn(EXPERTS, WIDTH, 2 * HIDDEN) / WIDTH**0.5)
        self.down = nn.Parameter(torch.randn(EXPERTS, HIDDEN, WIDTH) / HIDDEN**0.5)

    def forward(self, x: Tensor) -> Tensor:
        tokens = torch_npu.npu_rms_norm(x, self.gamma)[0]
        shares, experts = self.router(tokens).softmax(1).topk(CHOSEN)
        counts = experts.flatten().bincount(minlength=EXPERTS)
        rows, places = torch_npu.npu_moe_token_permute(tokens, experts.int())
        rows = expert_product(torch_npu.npu_swiglu(expert_product(rows, self.up, counts)), self.down, counts)
        mixed: Tensor = torch_npu.npu_moe_token_unpermute(rows, places, shares)
        return x + mixed


torch.manual_seed(0)
points = torch.randn(64, 2)
points, labels = points.to("npu"), (points.prod(1) > 0).long().to("npu")

model = nn.Sequential(nn.Linear(2, WIDTH), Experts(), nn.Linear(WIDTH, 2)).to("npu")
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, fused=True)
for _ in range(150):
    optimizer.zero_grad()
    torch_npu.npu_cross_entropy_loss(model(points), labels)[0].backward()
    optimizer.step()

right = (model(points).argmax(1) == labels).sum().item()
print(f"{right} of {len(labels)} right on {torch_npu.npu.get_device_name()}")
