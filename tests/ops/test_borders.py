"""Reflection and replication padding of so many planes that it runs in blocks."""

import numpy as np
import pytest
from support.data import A2, assert_same

import pyaclnn
from pyaclnn import ops


def small_integers(shape, dtype):
    """Their sums are exact in any order."""
    return np.random.default_rng(0).integers(-9, 10, shape).astype(dtype)


@pytest.mark.parametrize(("kind", "mode"), [("reflection", "reflect"), ("replication", "edge")])
@pytest.mark.parametrize("shape", [(3, 701, 30), (5, 37, 17, 19), (3, 23, 5, 9, 11)])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("soc", "threads"), [(None, 1), (A2, 3)])
def test_padding_and_its_gradient_over_many_planes(kind, mode, shape, dtype, soc, threads):
    pyaclnn.set_soc(soc)
    pyaclnn.set_threads(threads)
    axes = len(shape) - 2
    pad, pad_backward = (getattr(ops, f"{kind}_pad{axes}d{suffix}") for suffix in ("", "_backward"))
    widths = [(3, 2), (1, 4), (2, 0)][:axes]  # from the last axis on
    padding = [width for pair in widths for width in pair]
    x = small_integers(shape, dtype)
    sources = np.pad(np.arange(x.size).reshape(shape), [(0, 0), (0, 0), *reversed(widths)], mode)

    for layout in (x, np.asfortranarray(x), np.broadcast_to(x[:1], shape)):
        assert_same(pad(layout, padding), layout.ravel()[sources])

    grad = small_integers(sources.shape, dtype)
    sums = np.bincount(sources.ravel(), grad.ravel()).reshape(shape).astype(dtype)
    assert np.array_equal(pad_backward(grad, x, padding), sums)

    # In one buffer, an early block's results land on the input of a later one.
    shared = np.zeros_like(grad)
    start, end = shared.ravel()[: x.size].reshape(shape), shared.ravel()[-x.size :].reshape(shape)
    start[...] = x
    assert_same(pad(start, padding, out=shared), x.ravel()[sources])
    shared[...] = grad
    assert np.array_equal(pad_backward(shared, x, padding, out=end), sums)
