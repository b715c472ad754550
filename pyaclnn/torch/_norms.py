"""RMSNorm as autograd functions: PyTorch's own reaches the dispatcher only as its separate steps."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

import pyaclnn
from pyaclnn.torch._bridge import to_tensor
from pyaclnn.torch._emulation import Emulation, current, route


def _gamma_axes(gamma: Tensor) -> list[int]:
    return list(range(-gamma.dim(), 0))


def _wide(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _torch_rms_norm(x: Tensor, gamma: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    rstd = torch.rsqrt(_wide(x).square().mean(_gamma_axes(gamma), keepdim=True) + epsilon)
    return (x * rstd * gamma).to(x.dtype), rstd


def _torch_add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> tuple[Tensor, ...]:
    total = x1 + x2
    return *_torch_rms_norm(total, gamma, epsilon), total


def _torch_rms_norm_grad(dy: Tensor, x: Tensor, rstd: Tensor, gamma: Tensor) -> tuple[Tensor, Tensor]:
    h, scaled = x * rstd, _wide(dy) * gamma
    dx = (scaled - h * (scaled * h).mean(_gamma_axes(gamma), keepdim=True)) * rstd
    return dx.to(x.dtype), (dy * h).sum_to_size(gamma.shape)


_OPERATORS: dict[str, tuple[Any, Any]] = {
    "aclnnRmsNorm": (pyaclnn.rms_norm, _torch_rms_norm),
    "aclnnAddRmsNorm": (pyaclnn.add_rms_norm, _torch_add_rms_norm),
    "aclnnRmsNormGrad": (pyaclnn.rms_norm_grad, _torch_rms_norm_grad),
}


def _call(name: str, *arguments: Any) -> Any:
    library, pytorch = _OPERATORS[name]
    return route(current.get() or Emulation(), name, arguments, lambda *a: tuple(map(to_tensor, library(*a))), pytorch)


def _gradients(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor]:
    x, rstd, gamma = ctx.saved_tensors
    if rstd.isnan().all():  # a product whose fused operator leaves rstd unwritten
        rstd = _call("aclnnRmsNorm", x, gamma, ctx.epsilon)[1]
    dx, dgamma = _call("aclnnRmsNormGrad", dy, x, rstd, gamma)
    return dx, dgamma.to(gamma.dtype)


class _RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gamma: Tensor, epsilon: float) -> Any:
        y, rstd = _call("aclnnRmsNorm", x, gamma, epsilon)
        ctx.save_for_backward(x, rstd, gamma)
        ctx.epsilon = epsilon
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Any:
        return *_gradients(ctx, dy), None


class _AddRmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float) -> Any:
        y, rstd, total = _call("aclnnAddRmsNorm", x1, x2, gamma, epsilon)
        ctx.save_for_backward(total, rstd, gamma)
        ctx.epsilon = epsilon
        return y, total

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor, dtotal: Tensor) -> Any:
        dx, dgamma = _gradients(ctx, dy)
        dx = dx + dtotal
        return dx, dx, dgamma, None


def rms_norm(x: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> Tensor:
    """aclnnRmsNorm over the trailing axes that `gamma` covers, with aclnnRmsNormGrad as its backward."""
    y: Tensor = _RmsNorm.apply(x, gamma, epsilon)  # type: ignore[no-untyped-call,unused-ignore]
    return y


def add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """aclnnAddRmsNorm: the normalised sum, and the sum. Both are differentiable."""
    y, total = _AddRmsNorm.apply(x1, x2, gamma, epsilon)  # type: ignore[no-untyped-call,unused-ignore]
    return y, total
