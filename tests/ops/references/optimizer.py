"""The references of the optimizer family."""

import numpy as np

from .common import TAME
from .ref import Ref


def adam_step(weight, grad, m, v, top, step, lr, beta1, beta2, eps):
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    top = v if top is None else np.maximum(top, v)
    steps = step.item() + 1
    return weight - lr * m / (1 - beta1**steps) / (np.sqrt(top / (1 - beta2**steps)) + eps), m, v, top


def adam_w(weight, m, v, top, grad, step, lr, beta1, beta2, decay, eps, amsgrad, maximise):
    results = adam_step(weight * (1 - lr * decay), -grad if maximise else grad, m, v, top, step, lr, beta1, beta2, eps)
    return results[: 3 + amsgrad]


def descent(weight, grad, decay, maximise):
    return (-grad if maximise else grad) + decay * weight


def unscaled(grads, scale):
    return grads if scale is None else [grad / scale.item() for grad in grads]


def fused_adam(weights, grads, ms, vs, tops, steps, scale, found, lr, beta1, beta2, decay, eps, amsgrad, maximise):
    if found is not None and found.item() == 1:
        return weights, grads, ms, vs, tops or []
    grads = unscaled(grads, scale)
    members = zip(weights, grads, ms, vs, tops or [None] * len(ms), steps, strict=True)
    results = [adam_step(w, descent(w, g, decay, maximise), *rest, lr, beta1, beta2, eps) for w, g, *rest in members]
    weights, ms, vs, tops = map(list, zip(*results, strict=True))
    return weights, grads, ms, vs, tops if amsgrad else []


def fused_sgd(weights, grads, buffers, scale, decay, momentum, lr, dampening, nesterov, maximise, is_first):
    grads = unscaled(grads, scale)
    moves = [descent(weight, grad, decay, maximise) for weight, grad in zip(weights, grads, strict=True)]
    if buffers:
        buffers = [move if is_first else momentum * old + (1 - dampening) * move
                   for old, move in zip(buffers, moves, strict=True)]  # fmt: skip
        moves = [move + momentum * new if nesterov else new for move, new in zip(moves, buffers, strict=True)]
    return [weight - lr * move for weight, move in zip(weights, moves, strict=True)], grads, buffers or []


def members(make):
    return [make(5, 70), make(3)]


def single_steps(t):
    return [
        (t(5, 70), t(5, 70), t.positive(5, 70), t.positive(5, 70) if amsgrad else None, t(5, 70), np.array([step]),
         *SETTINGS, amsgrad, maximise)
        for step, amsgrad, maximise in [(0, False, False), (6, True, True)]
    ]  # fmt: skip


def fused_steps(t):
    scale, steps = np.float32([4]), [np.float32([0]), np.float32([6])]
    return [
        (members(t), members(t), members(t), members(t.positive), members(t.positive) if amsgrad else None, steps,
         *scaling, *SETTINGS, amsgrad, amsgrad)
        for amsgrad in (False, True)
        for scaling in [(None, None), (scale, np.float32([0])), (scale, np.float32([1]))]
    ]  # fmt: skip


def descents(t):
    return [
        (members(t), members(t), None, None, 0, 0, 0.25, 0, False, False, False),
        (members(t), members(t), members(t), np.float32([4]), 0.125, 0.75, 0.25, 0.5, False, True, False),
        (members(t), members(t), members(t), None, 0.125, 0.75, 0.25, 0, True, False, False),
        (members(t), members(t), members(t), None, 0.125, 0.75, 0.25, 0.5, False, False, True),
    ]


SETTINGS = 0.25, 0.875, 0.96875, 0.125, 2**-10


REFERENCES = [
    Ref("aclnnApplyAdamWV2", adam_w, ulps=8, cases=single_steps, **TAME),
    Ref("aclnnFusedAdam", fused_adam, ulps=8, cases=fused_steps, **TAME),
    Ref("aclnnFusedSgd", fused_sgd, ulps=8, cases=descents, **TAME),
]  # fmt: skip
