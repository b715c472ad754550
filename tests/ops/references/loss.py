"""The references of the loss family."""

import numpy as np

from .common import TAME, log_softmax, sigmoid, softplus
from .ref import Ref


def reduced(losses, reduction):
    return [np.asarray, np.mean, np.sum, lambda x: x.sum() / len(x)][reduction](losses)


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


def loss_and_gradient(name, terms, slopes, operands, settings=((),), reductions=3, ulps=8):
    """The operands stand before the reduction, and the settings after it."""

    def forward(*arguments):
        at = len(arguments) - len(settings[0]) - 1
        return reduced(terms(*arguments[:at], *arguments[at + 1 :]), arguments[at])

    def backward(grad, *arguments):
        at, x = len(arguments) - len(settings[0]) - 1, arguments[0]
        return grad * slopes(*arguments[:at], *arguments[at + 1 :]) / [1, x.size, 1, len(x)][arguments[at]]

    def cases(t):
        return [(*operands(t), reduction, *setting) for reduction in range(reductions) for setting in settings]

    def backward_cases(t):
        return [(t() if case[-len(settings[0]) - 1] else t(9, 70), *case) for case in cases(t)]

    return [
        Ref(f"aclnn{name}", forward, ulps=4 * ulps, cases=cases, **TAME, takes_any_data=False),
        Ref(f"aclnn{name}Backward", backward, ulps=ulps, cases=backward_cases, **TAME),
    ]


def predictions(t):
    return t(9, 70), t(9, 70)


def chances(t):
    return t.rng.uniform(0.05, 0.95, (9, 70)).astype(t.dtype)


def smooth_l1(x, y, beta):
    return np.where(np.abs(x - y) < beta, (x - y) ** 2 / (2 * beta), np.abs(x - y) - beta / 2)


def smooth_l1_slopes(x, y, beta):
    return np.where(np.abs(x - y) < beta, (x - y) / beta, np.sign(x - y))


def entropy_of_logits(x, y, weight, positive):
    return weight * (positive * y * softplus(-x) + (1 - y) * softplus(x))


def divergence(x, y, is_log):
    return np.exp(y) * (y - x) if is_log else y * (np.log(y) - x)


DIVERGENCE = {"operands": lambda t: (t(9, 70), chances(t)), "settings": [(False,), (True,)], "reductions": 4}
FOR_TARGET = loss_and_gradient(
    "KlDivTarget", None, lambda x, y, is_log: np.exp(y) * (y - x + 1) if is_log else np.log(y) + 1 - x, **DIVERGENCE
)[1]


def multilabel_margin(x, targets, reduction):
    losses, is_target = np.zeros(len(x)), np.zeros(x.shape)
    for row, labels in enumerate(targets):
        labels = labels[: [*labels, -1].index(-1)]
        is_target[row, labels] = 1
        losses[row] = np.maximum(1 - x[row, labels, None] + x[row, is_target[row] == 0], 0).sum() / x.shape[1]
    return reduced(losses, reduction), is_target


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
    *loss_and_gradient("L1Loss", lambda x, y: np.abs(x - y), lambda x, y: np.sign(x - y), predictions),
    *loss_and_gradient("SmoothL1Loss", smooth_l1, smooth_l1_slopes, predictions, [(1.5,), (np.float64(0),)]),
    *loss_and_gradient("SoftMarginLoss", lambda x, y: softplus(-x * y), lambda x, y: -y * sigmoid(-x * y), predictions),
    *loss_and_gradient("BinaryCrossEntropy", lambda x, y, w: -w * (y * np.log(x) + (1 - y) * np.log1p(-x)),
                       lambda x, y, w: w * (x - y) / (x * (1 - x)),
                           lambda t: (chances(t), chances(t), t.positive(9, 70))),
    *loss_and_gradient("BinaryCrossEntropyWithLogits", entropy_of_logits,
                       lambda x, y, w, positive: w * ((1 - y) * sigmoid(x) - positive * y * sigmoid(-x)),
                       lambda t: (t(9, 70), chances(t), t.positive(9, 1), t.positive(70))),
    *loss_and_gradient("KlDiv", divergence, lambda _, y, is_log: -(np.exp(y) if is_log else y), **DIVERGENCE),
    FOR_TARGET,
    Ref("aclnnMultilabelMarginLoss", multilabel_margin, ulps=8, **TAME,
        cases=lambda t: [(t(9, 7), t.index(8, 9, 7) - 1, reduction) for reduction in range(3)]),
]  # fmt: skip
