"""Max and average pooling, a window at a time. A window is a list of positions for each of the last axes."""

import itertools
import math

import numpy as np


def sliding(extent, kernel, stride, padding, dilation, rounds_up):
    """The windows of one axis, with their positions in the padding too."""
    room = extent + 2 * padding - dilation * (kernel - 1) - 1
    starts = [place * stride - padding for place in range((-(-room // stride) if rounds_up else room // stride) + 1)]
    windows = [start + dilation * np.arange(kernel) for start in starts if start < extent]
    return [window[window < extent + padding] for window in windows]


def sliding_windows(shape, kernel, stride, padding, dilation, rounds_up):
    settings = (np.broadcast_to(each, len(shape)) for each in (kernel, stride or kernel, padding, dilation))
    return [sliding(*axis, rounds_up) for axis in zip(shape, *settings, strict=True)]


def adaptive_windows(shape, sizes):
    return [
        [np.arange(place * extent // size, -(-(place + 1) * extent // size)) for place in range(size)]
        for extent, size in zip(shape, sizes, strict=True)
    ]


def flat_positions(window, shape):
    inside = [
        positions[(positions >= 0) & (positions < extent)] for positions, extent in zip(window, shape, strict=True)
    ]
    return np.ravel_multi_index(np.ix_(*inside), shape).ravel()


def maxima(x, windows):
    """The first of equal maxima wins, and the last NaN."""
    batch, plane = x.shape[: -len(windows)], x.shape[-len(windows) :]
    planes, indices = x.astype(float).reshape(-1, math.prod(plane)), []
    for window in itertools.product(*windows):
        positions = flat_positions(window, plane)
        values = planes[:, positions]
        last_nan = len(positions) - 1 - np.isnan(values)[:, ::-1].argmax(1)
        indices.append(positions[np.where(np.isnan(values).any(1), last_nan, values.argmax(1))])
    indices, shape = np.transpose(indices), (*batch, *map(len, windows))
    return np.take_along_axis(planes, indices, 1).reshape(shape), indices.reshape(shape)


def max_pool_with_indices(axes):
    return lambda x, *settings: maxima(x, sliding_windows(x.shape[-axes:], *settings))


def adaptive_max_pool(x, sizes):
    return maxima(x, adaptive_windows(x.shape[-len(sizes) :], sizes))


def shares(shape, windows, counts_padding=False, divisor=0):
    """Each window's flat positions, and what its sum is divided by."""
    for window in itertools.product(*windows):
        positions = flat_positions(window, shape[-len(windows) :])
        yield positions, divisor or (math.prod(map(len, window)) if counts_padding else len(positions))


def means(x, windows, *counting):
    planes = x.astype(float).reshape(*x.shape[: -len(windows)], -1)
    results = [planes[..., positions].sum(-1) / divisor for positions, divisor in shares(x.shape, windows, *counting)]
    return np.stack(results, -1).reshape(*planes.shape[:-1], *map(len, windows))


def spread(grad, x, windows, *counting):
    batch = x.shape[: -len(windows)]
    out, grads = np.zeros(x.shape).reshape(*batch, -1), grad.reshape(*batch, -1)
    for place, (positions, divisor) in enumerate(shares(x.shape, windows, *counting)):
        out[..., positions] += grads[..., [place]] / divisor
    return out.reshape(x.shape)


def avg_pool(x, kernel, stride, padding, rounds_up, counts_padding, divisor, _=0, axes=2):
    return means(x, sliding_windows(x.shape[-axes:], kernel, stride, padding, 1, rounds_up), counts_padding, divisor)


def avg_pool_gradient(grad, x, kernel, stride, padding, rounds_up, counts_padding, divisor, _=0, axes=2):
    windows = sliding_windows(x.shape[-axes:], kernel, stride, padding, 1, rounds_up)
    return spread(grad, x, windows, counts_padding, divisor)


def adaptive_avg_pool(x, sizes):
    return means(x, adaptive_windows(x.shape[-len(sizes) :], sizes))


def adaptive_avg_pool_gradient(grad, x, axes=2):
    return spread(grad, x, adaptive_windows(x.shape[-axes:], grad.shape[-axes:]))
