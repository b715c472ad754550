"""What the references of several families share."""

import math

import numpy as np

from .ref import Ref

erf, erfc = (np.vectorize(function, otypes=[float]) for function in (math.erf, math.erfc))


def real(x):
    return np.asarray(x, float)


def sigmoid(x):
    return 1 / (1 + np.exp(-real(x)))


def both_forms(name, oracle, suffixes=("Tensor", "Scalar"), **facts):
    return [Ref(f"aclnn{name}{suffix}", oracle, **facts) for suffix in suffixes]


NO_BOOL = {"skips": ("BOOL",)}


def norm(x, order, dims, keep, *_):
    size, axes = np.abs(x.astype(float)), tuple(dims) or None
    if order == 0 or np.isinf(order):
        return {0: lambda x, *a, **k: np.sum(x != 0, *a, **k), np.inf: np.max, -np.inf: np.min}[order](
            size, axes, keepdims=keep
        )
    return np.sum(size**order, axes, keepdims=keep) ** (1 / order)


def along(dim, x, index):
    return (*[slice(None)] * (dim % x.ndim), index)


EXACT = {"ulps": 0}
TAME = {"extremes": False}


def log_softmax(x, dim):
    shifted = x - x.max(dim, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))


def softmax(x):
    return np.exp(log_softmax(x, -1))


def silu(x):
    return x * sigmoid(x)


def saturated(values, bits=8):
    return np.clip(np.rint(values), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def with_own_scales(x):
    """Each row as INT8, and its scale."""
    scale = np.abs(x).max(-1, keepdims=True) / 127
    return saturated(np.divide(x, scale, np.zeros_like(x), where=scale > 0)), scale[..., 0]


def or_else(value, default):
    return default if value is None else value


ALL = [True] * 3
UNUSED = np.zeros(0)


def adjoint(linear, grad, shape):
    """The gradient of a linear function: each element's is its effect on its own."""
    units = np.eye(math.prod(shape)).reshape(-1, *shape)
    return np.reshape([np.sum(grad * linear(unit)) for unit in units], shape)


def summed_to(x, shape):
    """Undoes broadcasting."""
    x = x.sum(tuple(range(x.ndim - len(shape))))
    return x.sum(tuple(axis for axis, extent in enumerate(shape) if extent == 1), keepdims=True)


def softplus(x):
    return np.logaddexp(0, x)


def same_shapes(count, *others):
    return lambda t: [(*(t(*shape) for _ in range(count)), *others) for shape in [(5, 70), (), (0, 3)]]
