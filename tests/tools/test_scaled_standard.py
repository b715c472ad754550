"""The default standard fails what is wrong, and passes what is only rounded in another way, at any scale."""

import ml_dtypes
import numpy as np
import pytest
from support.data import BF16, FLOATS, normal

from pyaclnn.testing import compare


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def masked(x):
    return np.where(np.triu(np.ones(x.shape, bool), -20), -6e4, x)


def with_outliers(x):
    return np.where(np.arange(x.shape[1]) == 3, 500 * x, x)


GOLDENS = {
    "normal": lambda x: x,
    "tiny": lambda x: x * 1e-3,
    "huge": lambda x: x * 1e3,
    "far from 0": lambda x: x + 100,
    "softmax": softmax,
    "mostly zeros": lambda x: np.maximum(x - 1, 0),
    "mostly a mask's fill value": masked,
    "with outliers": with_outliers,
    "constant": lambda x: np.full_like(x, 1e-4),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kind", GOLDENS)
def test_zeros_a_missing_tail_and_one_wrong_element_fail(kind, dtype):
    golden = GOLDENS[kind](normal((64, 256), float))
    right = golden.astype(dtype)
    assert compare(right, golden) and not compare(np.zeros_like(right), golden)
    for place in np.s_[-1, -16:], np.s_[-1, np.argmax(golden[-1, 4:40]) + 4]:
        wrong = right.copy()
        wrong[place] = 0
        assert not compare(wrong, golden) and not compare(wrong.ravel(), golden.ravel())


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("scale", [1e-3, 1, 30, np.geomspace(1e-2, 30, 64)[:, None]], ids=range(4))
def test_a_product_that_is_added_in_another_order_passes(dtype, scale):
    left, right = (scale * normal((64, 4096))).astype(dtype), normal((4096, 96), dtype, seed=1)
    total = np.zeros((64, 96), np.float32)
    for term in reversed(range(4096)):
        total += np.outer(left[:, term].astype("f4"), right[term].astype("f4"))
    golden = left.astype(float) @ right.astype(float)
    assert compare(total.astype(dtype), golden) and compare(total.astype(dtype).ravel(), golden.ravel())
    short = left[:, :-16].astype(float) @ right[:-16].astype(float)
    assert not compare(short.astype(dtype), golden)


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_attention_that_rounds_its_weights_passes(dtype):
    q, k, v = (normal((4, 256, 64), dtype, seed).astype(float) for seed in range(3))
    weights = softmax(np.where(np.tri(256), q @ k.mT / 8, -np.inf))
    assert compare((weights.astype(dtype).astype(float) @ v).astype(dtype), weights @ v)


def test_a_golden_of_zeros_allows_noise_alone():
    zeros = np.zeros(100, np.float32)
    assert compare(zeros + 1e-6, zeros) and not compare(zeros + 1e-3, zeros)


def test_results_below_the_dtypes_range_may_vanish():
    golden = normal(1000, float) * float(ml_dtypes.finfo(np.float16).smallest_subnormal)
    assert compare(golden.astype(np.float16), golden)


def test_the_report_has_the_vendors_verdict_too():
    golden = normal(1024, BF16) * BF16(0.1)
    unfinished = np.where(np.arange(1024) < 1016, golden, BF16(0))
    result = compare(unfinished, golden)
    assert (result.passed, result.passes_mixed) == (False, True) and compare(unfinished, golden, "mixed")
    assert compare(golden, golden, "exact").passes_mixed is None
