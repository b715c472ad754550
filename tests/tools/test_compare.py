"""pyaclnn.testing.compare: its standards, and what its report says."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from support.data import BF16, E4M3, normal

from pyaclnn import HiFloat8Array
from pyaclnn.testing import assert_close, compare

STANDARDS = ["scaled", "mixed", "relative", "exact"]


def changed(array, where, by=0.5):
    copy = array.copy()
    copy[where] += by
    return copy


def test_mixed_tolerance():
    golden, mixed = np.ones(1000, np.float16), partial(compare, standard="mixed")
    assert mixed(golden + np.float16(2**-8), golden)
    assert mixed(changed(golden, slice(10), 0.05), golden)
    assert not mixed(changed(golden, slice(11), 0.05), golden)
    assert not mixed(changed(golden, 3, 0.11), golden)
    assert mixed(changed(golden * 1024, 3, 32), golden * 1024)
    assert not mixed(changed(golden * 1024, 3, 33), golden * 1024)


def test_relative_error_and_precisions():
    golden = np.full(100, 2.0, np.float32)
    result = compare(changed(golden, 0, 2**-9), golden, "relative")
    assert result and [m.value for m in result.metrics[:2]] == pytest.approx([2**-10 / 100, 2**-10])
    assert not compare(changed(golden, 0, 2**-8), golden, "relative")
    assert not compare(golden + 2**-11, golden, "relative")
    assert compare(golden + 2**-11, golden, "relative", precision="HF32")


def test_exactness():
    assert not compare(np.float32(0), np.float32(-0.0), "exact")
    assert compare(np.array([1, np.nan], ">f4"), np.array([1, -np.nan], "<f4"), "exact")
    assert compare([2**60 + 1] + [0] * 999, [2**60] + [0] * 999).worst[0].error == 1
    assert compare(HiFloat8Array.encode([1, 3]), [1.0, 3.0])


@pytest.mark.parametrize("standard", STANDARDS)
def test_nothing_wrong_slips_through(standard):
    golden = np.array([np.nan, np.inf, *[1] * 998], np.float32)
    assert compare(golden, golden, standard).nonfinite_matches == 2
    for place, value, nans, infs in ((0, 1, 1, 0), (2, np.nan, 1, 0), (1, -np.inf, 0, 1), (2, np.inf, 0, 1)):
        actual = golden.copy()
        actual[place] = value
        result = compare(actual, golden, standard)
        assert (result.passed, result.nan_mismatches, result.inf_mismatches, result.worst[0].index) == (
            False,
            nans,
            infs,
            (place,),
        )
    mostly_nan = np.array([1, *[np.nan] * 999], np.float32)
    assert not compare(changed(mostly_nan, 0, 0.005), mostly_nan, standard)
    for pair in ((golden[:0], golden[:0]), (golden[2:], golden[2:3]), (golden[None], golden)):
        with pytest.raises(ValueError, match=r"empty|broadcast"):
            assert_close(*pair, standard)


@pytest.mark.parametrize(
    ("shape", "where", "descriptions"),
    [
        ((4, 30, 71), np.s_[..., 64:], ["the last 7 indices (64 to 70) on axis 2"]),
        ((4, 30, 71), np.s_[2], ["index 2 on axis 0"]),
        ((4, 30, 71), np.s_[0, :, 15::16], ["index 0 on axis 0", "position 15 of every 16 on axis 2"]),
        ((700_001,), np.s_[-5:], ["the last 5 indices (699996 to 700000) on axis 0"]),
        ((40, 50), normal((40, 50), seed=5) > 1.5, []),
    ],
)
def test_clusters(shape, where, descriptions):
    golden = normal(shape)
    assert [cluster.description for cluster in compare(changed(golden, where), golden).clusters] == descriptions


def test_a_cluster_shows_through_strays():
    golden = normal((200, 64))
    actual = changed(changed(golden, np.s_[:, 60:]), normal(golden.shape, seed=1) > 2.7)
    with pytest.raises(AssertionError, match=r"the last 4 indices \(60 to 63\) on axis 1"):
        assert_close(actual, golden)


def test_tolerances_of_ones_own():
    golden = np.full(1000, 100, np.float32)
    assert compare(golden + 1, golden, rtol=0.011, atol=0) and compare(golden + 1, golden, atol=1)
    assert not compare(golden + 1, golden, rtol=0.009, atol=0)
    assert not compare(changed(golden, 7, 2**-10), golden, rtol=0, atol=2**-11)
    assert compare(golden * 0 + 2**-17, golden * 0, rtol=0) and not compare(golden * 0 + 2**-15, golden * 0, rtol=0)
    assert compare([5, 7], [6, 7], atol=1) and not compare([2**60 + 2], [2**60], atol=1)
    assert compare(changed(golden, 7), golden, rtol=0, atol=0).worst[0].index == (7,)
    for wrong in ({"rtol": -1}, {"atol": np.nan}, {"atol": "1"}, {"rtol": 0, "standard": "exact"}):
        with pytest.raises(ValueError, match="tol"):
            compare(golden, golden, **wrong)


@pytest.mark.parametrize("standard", STANDARDS[:3])
@pytest.mark.parametrize("dtype", [np.float16, BF16, E4M3])
def test_the_best_that_a_dtype_can_do_passes_against_an_exact_golden(dtype, standard):
    golden = np.append(normal(1000, np.float64), [1e-8, 3e-6, 1e5, -1e39])
    with np.errstate(over="ignore"):
        actual = golden.astype(dtype)
    result = compare(actual, golden, standard)
    assert result and result.precision == np.dtype(dtype).name
    actual[-1] = -ml_dtypes.finfo(dtype).max
    assert compare(actual, golden, standard).worst[0].index == (1003,)


def test_a_warning_when_zeros_would_pass():
    small, large = (normal(600_000) * 1e-3).astype(BF16), normal(600_000, BF16)
    assert "zeros would pass" in str(compare(small, small, "mixed")) and compare(large, large, rtol=1).warnings
    late = np.concatenate([small, large])
    for quiet in (compare(late, late, "mixed"), compare(small, small, atol=0), compare(small, small, "relative")):
        assert quiet.warnings == ()
    assert compare(np.zeros(5), np.zeros(5)).warnings == ()
    with pytest.warns(UserWarning, match="zeros would pass"):
        assert_close(np.zeros_like(small), small, "mixed")


@pytest.mark.parametrize(
    ("shape", "inside", "edges"),
    [
        ((2, 8, 32, 32), np.s_[..., 1:-1, 1:-1], "first 1 and last 1 on axis 2; first 1 and last 1 on axis 3"),
        ((1, 300, 1000, 3), np.s_[:, 2:, 12:], "first 2 on axis 1; first 12 on axis 2"),
        ((5, 5), np.s_[1:-1, 1:-1], "first 1 and last 1 on axis 0; first 1 and last 1 on axis 1"),
        ((2, 4, 50), np.s_[..., 2:-3], "first 2 and last 3 on axis 2"),
        ((1, 2, 9, 9, 9), np.s_[..., :-1, :-1, :-1], "last 1 on axis 2; last 1 on axis 3; last 1 on axis 4"),
    ],
)
def test_a_wrong_border(shape, inside, edges):
    golden = normal(shape)
    actual = changed(golden + 0.5, inside, -0.5)
    assert [cluster.description for cluster in compare(actual, golden).clusters] == [f"the border ({edges})"]


def test_a_border_shows_through_strays_and_gaps():
    golden = normal((2, 8, 32, 32))
    errors = np.pad(np.zeros((30, 30)), 1, constant_values=1) * (normal(golden.shape, seed=1) > -1)
    assert "the border (first 1 and last 1" in str(compare(golden + errors + (golden > 2.7), golden))


@pytest.mark.parametrize("where", [*(normal((4, 30, 30), seed=1) > t for t in (-9, -1, 1, 3)), np.s_[:, -3:, -3:]])
def test_what_is_no_border(where):
    golden = normal((4, 30, 30))
    assert "border" not in str(compare(changed(golden, where), golden))


@pytest.mark.parametrize("standard", STANDARDS)
def test_each_part_of_a_complex_number_is_judged(standard):
    golden = (normal((4, 5)) + 1j * normal((4, 5), seed=1)).astype(np.complex64)
    assert compare(golden, golden, standard=standard).precision == "float32"
    comparison = compare(changed(golden, (2, 3), 0.5j), golden, standard=standard)
    assert (comparison.passed, comparison.wrong, comparison.worst[0].index) == (False, 1, (2, 3, 1))
    with pytest.raises(TypeError, match="both must be complex, or neither"):
        compare(golden.real, golden, standard=standard)
