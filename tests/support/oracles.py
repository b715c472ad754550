"""The operators' definitions in float64 NumPy."""

import numpy as np


def wide(*arrays):
    return [np.asarray(array).astype(np.float64) for array in arrays]


def _taps(kernel, positions, stride, dilation):
    """Each tap, with the padded positions that it meets."""
    for tap in np.ndindex(*kernel):
        axes = zip(tap, positions, stride, dilation, strict=True)
        yield (..., *tap), (..., *(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, s, d in axes))


def convolution(x, w, bias, stride, pads, dilation, transposed, extra, groups):
    """`pads` has a (before, after) for each axis."""
    x, w = wide(x, w)
    x, w = x.reshape(len(x), groups, -1, *x.shape[2:]), w.reshape(groups, -1, *w.shape[1:])
    kernel, spans = w.shape[3:], np.multiply(dilation, np.subtract(w.shape[3:], 1)) + 1
    if transposed:
        y = np.zeros((len(x), groups, w.shape[2], *(np.subtract(x.shape[3:], 1) * stride + spans + extra)))
        for tap, where in _taps(kernel, x.shape[3:], stride, dilation):
            y[where] += np.einsum("ngi...,gio->ngo...", x, w[tap])
        y = y[(..., *(slice(lo, size - hi) for (lo, hi), size in zip(pads, y.shape[3:], strict=True)))]
    else:
        x = np.pad(x, [(0, 0)] * 3 + list(pads))
        positions = (np.subtract(x.shape[3:], spans) // stride + 1).tolist()
        y = sum(
            np.einsum("ngi...,goi->ngo...", x[at], w[tap]) for tap, at in _taps(kernel, positions, stride, dilation)
        )
    y = y.reshape(len(y), -1, *y.shape[3:])
    return y if bias is None else y + wide(bias)[0].reshape(-1, *[1] * len(kernel))


def glu(x, dim):
    a, b = np.split(wide(x)[0], 2, dim)
    return a / (1 + np.exp(-b))


def glu_backward(g, x, dim):
    a, b = np.split(wide(x)[0], 2, dim)
    g, s = wide(g)[0], 1 / (1 + np.exp(-b))
    return np.concatenate([g * s, g * a * s * (1 - s)], dim)


def rms_norm(x, gamma, epsilon=1e-6):
    x, gamma = wide(x, gamma)
    rstd = 1 / np.sqrt((x * x).mean(tuple(range(-gamma.ndim, 0)), keepdims=True) + epsilon)
    return x * rstd * gamma, rstd


def rms_norm_grad(dy, x, rstd, gamma):
    dy, x, rstd, gamma = wide(dy, x, rstd, gamma)
    h = x * rstd
    mean = (dy * gamma * h).mean(tuple(range(-gamma.ndim, 0)), keepdims=True)
    return (dy * gamma - h * mean) * rstd, (dy * h).reshape(-1, *gamma.shape).sum(0)


def bilinear_matrix(original, resized, align, scale=None, real=np.float32):
    """[resized, original]. Except in exact calls, the coordinates are float32 by definition."""
    one, d = real(1), np.arange(resized, dtype=real)
    if align:
        c = d * (one * (original - 1) / (resized - 1) if resized > 1 else 0)
    else:
        c = (d + one / 2) * (one / real(scale) if scale else one * original / resized) - one / 2
    return np.maximum(0, 1 - np.abs(np.clip(c.astype(np.float64), 0, original - 1)[:, None] - np.arange(original)))
