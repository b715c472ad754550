"""The references of the norm family."""

import numpy as np
from support import oracles
from support.data import normal

from .common import ALL, TAME, log_softmax, norm
from .ref import Ref


def rows(count):
    return [*(normal((3, 5, 40), seed=seed) for seed in range(count)), normal(40)]


def add_rms_norm(x1, x2, gamma, epsilon):
    return *oracles.rms_norm(x1 + x2, gamma, epsilon), x1 + x2


def inplace_add_rms_norm(*arguments):
    y, rstd, total = add_rms_norm(*arguments)
    return y, total, rstd


def lines(count):
    shapes = [((9, 70), -1), ((3, 21, 40), 1), ((2, 2100), 1), ((1100, 35), 0), ((5, 1), 1)]
    return lambda t: [(*(t(*shape) for _ in range(count)), dim) for shape, dim in shapes]


def moments(x, axes, epsilon):
    return x.mean(axes, keepdims=True), 1 / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def affine(y, weight, bias):
    return y * (1 if weight is None else weight) + (0 if bias is None else bias)


def input_gradient(weighted, standardised, rstd, axes):
    """`weighted` is the result's gradient times the weight."""
    slope = (weighted * standardised).mean(axes, keepdims=True)
    return rstd * (weighted - weighted.mean(axes, keepdims=True) - standardised * slope)


def layer_norm(x, shape, weight, bias, epsilon):
    mean, rstd = moments(x, tuple(range(-len(shape), 0)), epsilon)
    return affine((x - mean) * rstd, weight, bias), mean, rstd


def layer_norm_gradient(grad, x, shape, mean, rstd, weight, *_):
    y, lines = (x - mean) * rstd, tuple(range(x.ndim - len(shape)))
    return input_gradient(grad * weight, y, rstd, tuple(range(-len(shape), 0))), (grad * y).sum(lines), grad.sum(lines)


def layer_norm_gradients(t):
    return [
        (t(4, 5, 70), t(4, 5, 70), [70], t(4, 5, 1), t.positive(4, 5, 1), t(70), t(70), ALL),
        (t(9, 3, 5), t(9, 3, 5), [3, 5], t(9, 1, 1), t.positive(9, 1, 1), t(3, 5), t(3, 5), ALL),
        (t(70, 1100), t(70, 1100), [1100], t(70, 1), t.positive(70, 1), t(1100), t(1100), ALL),
    ]


def per_channel(vector, rank):
    return vector if vector is None else vector.reshape(-1, *[1] * (rank - 2))


def group_norm(x, weight, bias, n, _, __, groups, epsilon):
    grouped = x.reshape(n, groups, -1)
    mean, rstd = moments(grouped, 2, epsilon)
    y = ((grouped - mean) * rstd).reshape(x.shape)
    return affine(y, per_channel(weight, x.ndim), per_channel(bias, x.ndim)), mean[..., 0], rstd[..., 0]


def group_norm_gradient(grad, x, mean, rstd, weight, n, c, _, groups, __):
    y, grad = (x.reshape(n, groups, -1) - mean[..., None]) * rstd[..., None], grad.reshape(n, c, -1)
    grad_x = input_gradient((grad * weight[:, None]).reshape(y.shape), y, rstd[..., None], 2)
    return grad_x.reshape(x.shape), (grad * y.reshape(grad.shape)).sum((0, 2)), grad.sum((0, 2))


def all_but_channels(x):
    return 0, *range(2, x.ndim)


def batch_norm(x, weight, bias, running_mean, running_variance, training, momentum, epsilon, saves_variance=False):
    mean, variance, saved = running_mean, running_variance, np.zeros((2, x.shape[1]))
    if training:
        axes = all_but_channels(x)
        mean, variance = x.mean(axes), x.var(axes)
        running_mean = running_mean + momentum * (mean - running_mean)
        running_variance = running_variance + momentum * (x.var(axes, ddof=1) - running_variance)
        saved = mean, variance if saves_variance else 1 / np.sqrt(variance + epsilon)
    mean, variance, weight, bias = (per_channel(vector, x.ndim) for vector in (mean, variance, weight, bias))
    return running_mean, running_variance, affine((x - mean) / np.sqrt(variance + epsilon), weight, bias), *saved


def batch_norm_gradient(grad, x, weight, mean, variance, saved_mean, rstd, training, epsilon, _):
    mean, rstd = (saved_mean, rstd) if training else (mean, 1 / np.sqrt(variance + epsilon))
    mean, rstd, weight = (per_channel(vector, x.ndim) for vector in (mean, rstd, weight))
    y, axes = (x - mean) * rstd, all_but_channels(x)
    grad_x = input_gradient(grad * weight, y, rstd, axes) if training else grad * weight * rstd
    return grad_x, (grad * y).sum(axes), grad.sum(axes)


def batch_norms(t):
    vectors = t(5), t(5), t(5), t.positive(5)
    return [
        (t(3, 5, 4, 30), *vectors, True, 0.25, 1e-3),
        (t(70, 5), None, None, *vectors[2:], False, 0.1, 1e-3),
        (t(8, 5, 1100), *vectors, True, 0.25, 1e-3),
    ]


def batch_norm_gradients(t):
    vectors = t(5), t(5), t.positive(5), t(5), t.positive(5)
    return [(t(3, 5, 70), t(3, 5, 70), *vectors, training, 1e-3, ALL) for training in (True, False)]


def layer_norms(t):
    return [(t(4, 5, 70), [70], t(70), t(70), 1e-3), (t(20, 40, 50), [40, 50], None, None, 1e-5)]


def gathered(_, means, rstds, running_mean, running_variance, momentum, epsilon, counts):
    mean = counts @ means / counts.sum()
    squares = counts @ (rstds**-2 - epsilon + (means - mean) ** 2)
    running = [(running_mean, mean), (running_variance, squares / (counts.sum() - 1))]
    updated = [old + momentum * (new - old) for old, new in running if old is not None]
    return *updated, mean, (squares / counts.sum() + epsilon) ** -0.5


def channel_sums(x):
    return x.sum(all_but_channels(x)), (x * x).sum(all_but_channels(x))


def gathered_sums(sums, squares, counts, running_mean, running_variance, momentum, epsilon):
    total = counts.sum()
    mean = sums.sum(0) / total
    variance = np.maximum(squares.sum(0) / total - mean**2, 0)
    running = [(running_mean, mean), (running_variance, variance * total / (total - 1))]
    return *(old + momentum * (new - old) for old, new in running), mean, (variance + epsilon) ** -0.5


def normalised(x, weight, bias, mean, rstd, _):
    weight, bias, mean, rstd = (per_channel(vector, x.ndim) for vector in (weight, bias, mean, rstd))
    return affine((x - mean) * rstd, weight, bias)


def reduced_gradients(grad, x, mean, rstd, *_):
    total, moment = (values.sum(all_but_channels(x)) for values in (grad, grad * (x - per_channel(mean, x.ndim))))
    return total, moment, moment * rstd, total


def gradient_from_sums(grad, x, *rest):
    (mean, rstd, weight, total, moment), count = (per_channel(v, x.ndim) for v in rest[:-1]), rest[-1].sum()
    return affine((grad - total / count - (x - mean) * rstd**2 * moment / count) * rstd, weight, None)


def renorm(x, order, dim, largest):
    lengths = norm(x, order, [axis for axis in range(x.ndim) if axis != dim], True)
    return np.where(lengths > largest, x * largest / lengths, x)


def statistics(t, *shape):
    """Means and reciprocal deviations."""
    return t(*shape).astype(np.float32), t.positive(*shape).astype(np.float32)


BATCHES = [(4, 3, 5, 7), (70, 3)]


REFERENCES = [
    Ref("aclnnRmsNorm", oracles.rms_norm, ulps=8, example=lambda: (*rows(1), 1e-5)),
    Ref("aclnnAddRmsNorm", add_rms_norm, ulps=8, example=lambda: (*rows(2), 1e-5)),
    Ref("aclnnInplaceAddRmsNorm", inplace_add_rms_norm, ulps=8, example=lambda: (*rows(2), 1e-5)),
    Ref("aclnnRmsNormGrad", oracles.rms_norm_grad, ulps=8,
        example=lambda: (*rows(2)[:2], normal((3, 5, 1)), normal(40))),
    Ref("aclnnSoftmax", lambda x, dim: np.exp(log_softmax(x, dim)), cases=lines(1)),
    Ref("aclnnLogSoftmax", log_softmax, ulps=4, cases=lines(1)),
    Ref("aclnnSoftmaxBackward", lambda grad, y, dim: y * (grad - (grad * y).sum(dim, keepdims=True)), ulps=16,
        cases=lines(2)),
    Ref("aclnnLogSoftmaxBackward", lambda grad, y, dim: grad - np.exp(y) * grad.sum(dim, keepdims=True), ulps=64,
        cases=lines(2), **TAME),
    Ref("aclnnLayerNorm", layer_norm, ulps=8, cases=layer_norms, **TAME),
    Ref("aclnnLayerNormBackward", layer_norm_gradient, ulps=16, cases=layer_norm_gradients, **TAME),
    Ref("aclnnGroupNorm", group_norm, ulps=8, **TAME,
        cases=lambda t: [(t(2, 6, 5, 7), t(6), t(6), 2, 6, 35, 3, 1e-3), (t(3, 40), None, None, 3, 40, 1, 2, 1e-3),
                         (t(9, 6, 700), t(6), t(6), 9, 6, 700, 3, 1e-3)]),
    Ref("aclnnGroupNormBackward", group_norm_gradient, ulps=16, **TAME,
        cases=lambda t: [(t(n, 6, size), t(n, 6, size), t(n, 3), t.positive(n, 3), t(6), n, 6, size, 3, ALL)
                         for n, size in ((2, 35), (9, 700))]),
    Ref("aclnnBatchNorm", batch_norm, ulps=32, cases=batch_norms, **TAME),
    Ref("aclnnBatchNormBackward", batch_norm_gradient, ulps=16, cases=batch_norm_gradients, **TAME),
    Ref("aclnnFastLayerNorm", layer_norm, ulps=8, cases=layer_norms, **TAME),
    Ref("aclnnBatchNormStats", lambda x, epsilon: tuple(m.ravel() for m in moments(x, all_but_channels(x), epsilon)),
        ulps=8, cases=lambda t: [(t(*shape), 1e-3) for shape in BATCHES], **TAME),
    Ref("aclnnBatchNormGatherStatsWithCounts", gathered, ulps=8, **TAME,
        cases=lambda t: [(t(2, 40, 3), *statistics(t, 3, 40), *running, 0.25, 1e-3, np.float32([5, 0, 9]))
                         for running in (statistics(t, 40), (None, None))]),
    Ref("aclnnBatchNormReduce", channel_sums, ulps=32, cases=lambda t: [(t(*shape),) for shape in BATCHES], **TAME),
    Ref("aclnnSyncBatchNormGatherStats", gathered_sums, ulps=8, **TAME,
        cases=lambda t: [(t(3, 40), t.positive(3, 40), np.int32([5, 0, 9]), t(40), t.positive(40), 0.25, 2**-10)]),
    Ref("aclnnBatchNormElemt", normalised, ulps=8, **TAME,
        cases=lambda t: [(t(*shape), *own, *statistics(t, 3), 1e-3) for shape in BATCHES
                         for own in (statistics(t, 3), (None, None))]),
    Ref("aclnnBatchNormReduceBackward", reduced_gradients, ulps=32, **TAME,
        cases=lambda t: [(t(*shape), t(*shape), *statistics(t, 3), statistics(t, 3)[0], *ALL) for shape in BATCHES]),
    Ref("aclnnBatchNormElemtBackward", gradient_from_sums, ulps=8, **TAME,
        cases=lambda t: [(t(*shape), t(*shape), *statistics(t, 3), weight, *statistics(t, 3), np.int32([5, 9]))
                         for shape in BATCHES for weight in (statistics(t, 3)[0], None)]),
    Ref("aclnnRenorm", renorm, ulps=8, **TAME,
        cases=lambda t: [(t(9, 4, 5), order, dim, largest)
                         for order, dim, largest in [(2, 0, 13), (1, 2, 85), (3, 1, 0)]]),
]  # fmt: skip
