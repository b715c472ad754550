"""The references of the loss family."""

import numpy as np

from .common import TAME, log_softmax
from .ref import Ref


def reduced(losses, reduction):
    return [np.asarray, np.mean, np.sum][reduction](losses)


def cross_entropy(x, labels):
    return -(labels * log_softmax(x, 1)).sum(1), np.exp(log_softmax(x, 1)) - labels


def updated_scale(scale, steps, found, growth, backoff, interval):
    is_due = steps + 1 == interval
    return scale * np.where(found, backoff, np.where(is_due, growth, 1)), np.where(is_due | (found != 0), 0, steps + 1)


def sample_weights(target, weight, ignored):
    return np.where(target == ignored, 0, weight[target])


def likelihood(x, target, weight, reduction, ignored):
    weights, picked = sample_weights(target, weight, ignored), np.take_along_axis(x, target[:, None], 1)[:, 0]
    losses = np.where(target == ignored, 0, -weights * picked)
    if reduction == 0:
        return losses, np.zeros(())
    return losses.sum() / (weights.sum() if reduction == 1 else 1), weights.sum()


def likelihood_gradient(grad, x, target, weight, reduction, ignored, total):
    out, values = np.zeros(x.shape), -grad * weight[target] / (total if reduction == 1 else 1)
    np.put_along_axis(out, target[:, None], np.where(target == ignored, 0, values)[:, None], 1)
    return out


def likelihoods(*pixels):
    return lambda t: [
        (t(30, 5, *pixels), t.index(5, 30, *pixels), t.positive(5), reduction, 2) for reduction in range(3)
    ]


def likelihood_gradients(*pixels):
    return lambda t: [
        (t(*target.shape) if reduction == 0 else t(), x, target, weight, reduction, ignored, t.positive())
        for x, target, weight, reduction, ignored in likelihoods(*pixels)(t)
    ]


REFERENCES = [
    Ref("aclnnAmpUpdateScale", updated_scale,
        cases=lambda t: [(t.positive(40), t.index(4, 40).astype("i4"), t.mask(40).astype(t.dtype), 2.5, 0.3, 3)]),
    Ref("aclnnMseLoss", lambda x, target, reduction: reduced((x - target) ** 2, reduction), ulps=4,
        cases=lambda t: [(t(9, 1), t(70), reduction) for reduction in range(3)]),
    Ref("aclnnMseLossBackward", lambda grad, x, target,
        reduction: (x - target) * grad * (2 / x.size if reduction == 1 else 2), ulps=4,
        cases=lambda t: [(t(9, 70), t(9, 70), t(70), 0), (t(), t(9, 70), t(9, 70), 1)]),
    Ref("aclnnSoftmaxCrossEntropyWithLogits", cross_entropy, ulps=16, cases=lambda t: [(t(9, 70), t.positive(9, 70))],
        **TAME),
    Ref("aclnnNLLLoss", likelihood, ulps=8, cases=likelihoods()),
    Ref("aclnnNLLLoss2d", likelihood, ulps=8, cases=likelihoods(3, 4)),
    Ref("aclnnNLLLossBackward", likelihood_gradient, ulps=4, cases=likelihood_gradients()),
    Ref("aclnnNLLLoss2dBackward", likelihood_gradient, ulps=4, cases=likelihood_gradients(3, 4)),
]  # fmt: skip
