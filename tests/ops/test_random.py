"""The generator's published values, and the distributions that are made from it."""

import numpy as np
import pytest
from references.random import philox
from support.data import A2, A5, BF16, assert_same, f32, refused

import pyaclnn
from pyaclnn import ops

COUNT = 200_000


def test_the_known_answers_of_philox():
    """Its authors publish these. They anchor the oracle, against which every distribution is tested."""
    digits = [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344]
    assert philox([digits], 0x299F31D0_A4093822).tolist() == [[0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]]
    words = np.array([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
    assert (ops.inplace_uniform(np.empty(4, np.float32), 0, 2**23, 0, 0) == words % 2**23).all()


def test_a_value_depends_on_its_position_alone():
    whole = ops.inplace_normal(np.empty(COUNT, np.float32), 0, 1, 7, 4)
    pyaclnn.set_threads(3)
    assert_same(ops.inplace_normal(np.empty((301, 333), np.float32).T, 0, 1, 7, 4).ravel(), whole[: 301 * 333])
    for seed, offset in (8, 4), (7, 8):
        assert abs(np.corrcoef(whole, ops.inplace_normal(whole.copy(), 0, 1, seed, offset))[0, 1]) < 0.01


@pytest.mark.parametrize("soc", [A2, A5])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16])
def test_uniform_values_never_reach_the_upper_bound(dtype, soc):
    pyaclnn.set_soc(soc)
    x = ops.inplace_uniform(np.empty(COUNT, dtype), 100, 132, 1, 0).astype(float)
    assert x.min() < 100.01 and x.max() < 132 and abs(x.mean() - 116) < 1


def test_normal_values_have_their_quantiles():
    x = ops.inplace_normal(np.empty(COUNT, np.float32), 3, 2, 1, 0)
    np.testing.assert_allclose([(x < edge).mean() for edge in (-1, 1, 3, 7)], [0.0228, 0.1587, 0.5, 0.9772], atol=0.004)


@pytest.mark.parametrize("soc", [A2, A5])
@pytest.mark.parametrize(("low", "high"), [(0, 10), (5, 5 + 10**6), (-(2**63), 2**63 - 1)])
def test_integers_cover_their_range_evenly(low, high, soc):
    pyaclnn.set_soc(soc)
    x = ops.inplace_random(np.empty(COUNT, np.int64), low, high, 1, 0)
    assert low <= x.min() and x.max() < high
    np.testing.assert_allclose(np.histogram(x, 10, (float(low), float(high)))[0], COUNT / 10, rtol=0.03)


def test_classes_are_chosen_by_their_weights():
    weights = np.tile(f32(1, 0, 6, 3), (COUNT // 4, 1))
    for replacement in False, True:
        chosen = ops.multinomial(weights, 3, replacement, 1, 0)
        np.testing.assert_allclose(np.bincount(chosen[:, 0]) / len(weights), [0.1, 0, 0.6, 0.3], atol=0.01)
        assert (np.sort(chosen) == [0, 2, 3]).all() != replacement


@pytest.mark.parametrize("row", [(0, 0), (-1, 2), (np.nan, 1), (np.inf, 1)])
def test_weights_that_are_no_distribution(row):
    with refused(161002, "row 1 of self must be finite, with no value below 0 and one above"):
        ops.multinomial(f32(1, 1, *row, shape=(2, 2)), 1, True, 1, 0)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "least", "most"),
    [
        (BF16, 0, 1000, 0, 996),
        (np.float16, 0, 5000, 0, 4996),
        (np.float16, 2049, 2060, 2050, 2056),
        (BF16, -1001, 0, -1000, -1),
    ],
)
def test_whole_numbers_stay_in_their_range_once_they_are_rounded(dtype, low, high, least, most):
    drawn = ops.inplace_random(np.empty(COUNT, dtype), low, high, 1, 0).astype(float)
    assert (drawn.min(), drawn.max()) == (least, most)


def test_a_range_without_a_number_of_the_dtype():
    with refused(161002, "BF16 has no number in that range"):
        ops.inplace_random(np.empty(1, BF16), 1001, 1003, 1, 0)


@pytest.mark.parametrize("replacement", [True, False])
@pytest.mark.parametrize("weight", [1e308, 5e-324])
def test_extreme_double_weights_never_pick_a_class_without_weight(weight, replacement):
    weights = np.tile([weight, 0, weight, weight, 0], (300, 1))
    assert set(ops.multinomial(weights, 2, replacement, 3, 0).flat) == {0, 2, 3}
