"""The fused operators of the activation, norm, loss, sort and optimizer families, from their unfused formulas."""

import numpy as np
from support import oracles

from .common import EXACT, TAME, UNUSED, erf, log_softmax, or_else, sigmoid, silu, softmax
from .ref import Ref


def slope(function, x):
    """The derivative, by a complex step, which has no cancellation."""
    return function(x + 1e-30j).imag / 1e-30


def fast_gelu(x):
    return x / (1 + np.exp(-1.702 * x))


def gelu(x, is_tanh):
    return x * (1 + (np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)) if is_tanh else erf(x / np.sqrt(2)))) / 2


def swiglu_gradient(grad, x, dim):
    gate, value = np.split(x, 2, dim)
    return np.concatenate([grad * value * slope(lambda x: x / (1 + np.exp(-x)), gate), grad * silu(gate)], dim)


def geglu_gradient(grad, x, saved, dim, is_tanh, left):
    gate, value = np.split(x, 2, dim)[:: 1 if left else -1]
    exact = (1 + erf(gate / np.sqrt(2))) / 2 + gate * np.exp(-(gate**2) / 2) / np.sqrt(2 * np.pi)
    parts = [grad * value * (slope(lambda x: gelu(x, True), gate) if is_tanh else exact), grad * saved]
    return np.concatenate(parts[:: 1 if left else -1], dim)


def gelu_mul(x, approximate):
    gate, value = np.split(x, 2, -1)
    return gelu(gate, approximate == "tanh") * value


def clipped_swiglu(x, counts, _, alpha, limit, bias, interleaved):
    gate, value = (x[..., ::2], x[..., 1::2]) if interleaved else np.split(x, 2, -1)
    gate = np.minimum(gate, limit)
    out = gate * sigmoid(alpha * gate) * (np.clip(value, -limit, limit) + bias)
    rows = np.arange(out[..., :1].size).reshape(*out.shape[:-1], 1)
    return out if counts is None else np.where(rows < counts.sum(), out, 0)


def clippings(t):
    return [
        (t(9, 70), t.as_it_is(np.array([3, 0, 4])), -1, 1.702, 4.0, 1.0, True),
        (t(3, 200, 200), t.as_it_is(np.array([170, 201])), 2, 1.0, 7.0, 0.0, False),
        (t(2), None, 0, 0.5, 1.0, -1.0, True),
    ]


def add_rms_norm_cast(x1, x2, gamma, epsilon):
    y, rstd = oracles.rms_norm(x1 + x2, gamma, epsilon)
    return y, y, rstd, x1 + x2


def standardised(x, axes, epsilon):
    mean, rstd = x.mean(axes, keepdims=True), 1 / np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return (x - mean) * rstd, mean, rstd


def add_layer_norm(x1, x2, gamma, beta, bias, epsilon, gives_sum):
    x = x1 + x2 + or_else(bias, 0)
    unit, mean, rstd = standardised(x, tuple(range(-gamma.ndim, 0)), epsilon)
    return unit * gamma + beta, mean, rstd, *[x] * gives_sum


def add_layer_norms(t):
    return [
        (t(9, 70), t(9, 70), t(70), t(70), t(70), 1e-5, True),
        (t(4, 9, 1100), t(4, 9, 1100), t(1100).astype("f4"), t(1100).astype("f4"), t(4, 9, 1100), 0.5, False),
        (t(3, 4, 5), t(3, 4, 5), t(4, 5), t(4, 5), None, 1e-5, True),
    ]


def add_layer_norm_gradient(dy, x1, x2, rstd, mean, gamma, dsum):
    axes, rows = tuple(range(-gamma.ndim, 0)), tuple(range(dy.ndim - gamma.ndim))
    unit, scaled = (x1 + x2 - mean) * rstd, dy * gamma
    dx = rstd * (scaled - scaled.mean(axes, keepdims=True) - unit * (scaled * unit).mean(axes, keepdims=True))
    return dx + or_else(dsum, 0), (dy * unit).sum(rows), dy.sum(rows)


def add_layer_norm_gradients(t):
    def case(rows, line, has_sum):
        x1, x2 = t(*rows, *line), t(*rows, *line)
        _, mean, rstd = standardised(x1.astype(float) + x2.astype(float), tuple(range(-len(line), 0)), 1e-5)
        return t(*x1.shape), x1, x2, rstd.astype("f4"), mean.astype("f4"), t(*line), t(*x1.shape) if has_sum else None

    return [case([9], [70], True), case([3, 50], [300], False), case([64], [4, 5], True)]


def group_norm_silu(x, gamma, beta, groups, eps):
    unit, mean, rstd = standardised(x.reshape(len(x), groups, -1), -1, eps)
    y = unit.reshape(*x.shape[:2], -1) * np.reshape(or_else(gamma, 1), (-1, 1)) + np.reshape(or_else(beta, 0), (-1, 1))
    return silu(y).reshape(x.shape), mean[..., 0], rstd[..., 0]


def group_norm_silus(t):
    return [(t(2, 6, 5, 7), t(6), t(6), 3, 1e-5), (t(3, 8, 2000), None, t(8), 4, 0.5), (t(5, 6), None, None, 2, 1e-5)]


def masks(t):
    """The last hides whole rows."""
    return [
        ((2, 3, 5, 70), t.mask(2, 1, 5, 70)),
        ((2, 3, 9, 1100), t.mask(1, 3, 9, 1100)),
        ((1, 2, 4, 2), t.mask(1, 1, 4, 2)),
    ]


def masked_softmax_gradient(grad, y, mask, scale, _):
    return np.where(mask, 0, scale * y * (grad - (grad * y).sum(-1, keepdims=True)))


def sample_weights(target, weight, classes, ignored):
    return np.where(target == ignored, 0, or_else(weight, np.ones(classes))[target % classes])


def cross_entropy(x, target, weight, reduction, ignored, smoothing, *_):
    logs, weights = log_softmax(x, 1), sample_weights(target, weight, x.shape[1], ignored)
    spread = (logs * or_else(weight, 1)).mean(1) * (target != ignored)
    losses = -((1 - smoothing) * weights * logs[range(len(x)), target % x.shape[1]] + smoothing * spread)
    loss = losses if reduction == "none" else losses.sum(keepdims=True) / (1 if reduction == "sum" else weights.sum())
    return loss, logs, UNUSED, UNUSED


def classifications(t):
    def weights(count):
        return t.rng.uniform(0.5, 2, count).astype("f4")

    return [
        (t(9, 70), np.array([1, 69, 0, -100, 5, 5, 7, -100, 2]), weights(70), "mean", -100, 0.25),
        (t(40, 1100), t.index(1100, 40), None, "none", -100, 0.0),
        (t(9, 3), t.index(3, 9), weights(3), "sum", 1, 0.5),
        (t(9, 3), t.index(3, 9), None, None, -100, 0.0),
    ]


def cross_entropy_gradient(grad, logs, target, weight, _, __, reduction, ignored, *___):
    weights = sample_weights(target, weight, logs.shape[1], ignored)
    factors = weights * grad / (1 if reduction in ("none", "sum") else weights.sum())
    return (np.exp(logs) - (target[:, None] == np.arange(logs.shape[1]))) * factors[:, None]


def classification_gradients(t):
    return [
        (t(*{"none": [len(x)], "sum": []}.get(reduction, [1])), log_softmax(x.astype(float), 1).astype(x.dtype), target,
         weight,
         None, None, reduction, ignored, 0.0, 0.0)
        for x, target, weight, reduction, ignored, _ in classifications(t)
    ]  # fmt: skip


def top_k_top_p(logits, p, k):
    for i, row in enumerate(logits):
        if k is not None and 0 < k[i] < len(row):
            row[row < np.sort(row)[-k[i]]] = -np.inf
        if p is not None:
            order = np.argsort(row, kind="stable")
            row[order[:-1][softmax(row[order]).cumsum()[:-1] <= 1 - p[i]]] = -np.inf
    return logits


def samplings(t):
    """The last has many ties."""
    p, k = np.array([0.5, 0.9, 0.1, 0, 0.99, 0.75]).astype(t.dtype), np.int32([20, 1, 0, 70, 5000, -3])
    return [(t(6, 70), p, k), (t(6, 5000), p, None), (t(6, 70), None, k), (t(6, 70).round().astype(t.dtype), p, k)]


def adam_w(var, m, v, power1, power2, rate, decay, beta1, beta2, eps, grad, _, __, maximises):
    grad = -grad if maximises else grad
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    step = m / (1 - power1 * beta1) / (np.sqrt(v / (1 - power2 * beta2)) + eps)
    return var * (1 - rate * decay) - rate * step, m, v


def adam_steps(t):
    def case(shape, setting_shape, maximises):
        settings = (np.full(setting_shape, value).astype(t.dtype) for value in (0.8, 0.7, 0.5, 0.125, 0.9, 0.75, 0.01))
        return t(*shape), t(*shape), t.positive(*shape), *settings, t(*shape), None, False, maximises

    return [case((9, 70), (), False), case((40, 1100), (1,), True)]


REFERENCES = [
    Ref("aclnnFastGelu", fast_gelu, ulps=4, **TAME),
    Ref("aclnnFastGeluBackward", lambda grad, x: grad * slope(fast_gelu, x), ulps=8, **TAME,
        cases=lambda t: [(t(9, 70), t(9, 70)), (t(40, 1100), t(40, 1100))]),
    Ref("aclnnSwiGluGrad", swiglu_gradient, ulps=8, **TAME,
        cases=lambda t: [(t(9, 35), t(9, 70), -1), (t(3, 20, 1100), t(3, 40, 1100), 1)]),
    Ref("aclnnGeGluV3Backward", geglu_gradient, ulps=32, **TAME,
        cases=lambda t: [(t(9, 35), t(9, 70), t(9, 35), -1, 1, False),
                         (t(20, 1100), t(40, 1100), t(20, 1100), 0, 0, True)]),
    Ref("aclnnGeluMul", gelu_mul, ulps=8,
        cases=lambda t: [(t(9, 70), "tanh"), (t(4, 20, 1024), None), (t(3, 2), "none")],
        **TAME),
    Ref("aclnnClippedSwiglu", clipped_swiglu, ulps=8, cases=clippings, leaves_rows=True, **TAME),
    Ref("aclnnGemmaRmsNorm", lambda x, gamma, epsilon: oracles.rms_norm(x, 1 + gamma, epsilon), ulps=8, **TAME,
        cases=lambda t: [(t(9, 70), t(70) / 64, 1e-6), (t(40, 4, 300), t(4, 300), 0.5)]),
    Ref("aclnnAddRmsNormCast", add_rms_norm_cast, ulps=8, **TAME,
        cases=lambda t: [(t(9, 70), t(9, 70), t(70), 1e-6), (t(40, 4, 300), t(40, 4, 300), t(4, 300), 0.5)]),
    Ref("aclnnAddLayerNorm", add_layer_norm, ulps=8, cases=add_layer_norms, takes_any_data=False, **TAME),
    Ref("aclnnAddLayerNormGrad", add_layer_norm_gradient, ulps=16, cases=add_layer_norm_gradients, **TAME),
    Ref("aclnnGroupNormSilu", group_norm_silu, ulps=16, cases=group_norm_silus, takes_any_data=False, **TAME),
    Ref("aclnnScaledMaskedSoftmax", lambda x, mask, scale, _: softmax(np.where(mask, -10000, scale * x)), **TAME,
        cases=lambda t: [(t(*shape), mask, 0.5, False) for shape, mask in masks(t)]),
    Ref("aclnnScaledMaskedSoftmaxBackward", masked_softmax_gradient, ulps=16, **TAME,
        cases=lambda t: [(t(*shape), t.positive(*shape) / 8, mask, 0.5, False) for shape, mask in masks(t)]),
    Ref("aclnnCrossEntropyLoss", cross_entropy, ulps=8, takes_any_data=False, **TAME,
        cases=lambda t: [(*case, 0.0, False) for case in classifications(t)]),
    Ref("aclnnCrossEntropyLossGrad", cross_entropy_gradient, ulps=4, cases=classification_gradients,
        takes_any_data=False,
        **TAME),
    Ref("aclnnApplyTopKTopP", top_k_top_p, cases=samplings, takes_any_data=False, **EXACT, **TAME),
    Ref("aclnnApplyAdamW", adam_w, ulps=16, cases=adam_steps, **TAME),
]  # fmt: skip
