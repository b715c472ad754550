"""The error bounds of our own elementary functions, as the manual states them."""

import ml_dtypes
import numpy as np
import pytest
from references.common import erf, erfc
from references.elementwise import erfinv
from support.data import BF16

from pyaclnn import ops
from pyaclnn.testing import golden

FUNCTIONS = {
    **{f.__name__: f for f in (np.exp, np.expm1, np.log, np.log2, np.log10, np.log1p)},
    **{f.__name__: f for f in (np.sin, np.cos, np.tan, np.tanh, np.sqrt)},
    "atan": np.arctan,
    "erf": erf,
    **{f.__name__: f for f in (np.sinh, np.cosh, np.exp2)},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "sinh", "cosh", "tanh")},
    "erfc": erfc,
    "erfinv": erfinv,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
}
WIDER_BOUNDS = {"sigmoid": 3, "cosh": 3, "acosh": 3, "sinh": 4, "erfc": 6}
SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, np.inf, -np.inf, np.nan]


@pytest.fixture(autouse=True)
def without_warnings():
    with np.errstate(all="ignore"):
        yield


def worst_error(found, exact):
    """In units of the last place. A result that is 0 or not finite must be the one that rounding gives."""
    info, rounded = ml_dtypes.finfo(found.dtype), exact.astype(float).astype(found.dtype).astype(float)
    found, is_special = found.astype(exact.dtype), ~np.isfinite(rounded) | (exact == 0)
    np.testing.assert_array_equal(found[is_special], rounded[is_special])
    assert (np.signbit(found) == np.signbit(exact))[exact == 0].all()
    unit = np.maximum(np.ldexp(np.ones_like(exact), np.frexp(exact)[1] - 1 - info.nmant), info.smallest_subnormal)
    return (np.abs(found - exact) / unit)[~is_special].max()


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_16_bit_input(name, dtype):
    x = np.arange(2**16, dtype=np.uint16).view(dtype)
    assert worst_error(getattr(ops, name)(x), FUNCTIONS[name](x.astype(float))) < 0.501


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_sweep_of_float(name):
    x = np.append(np.arange(0, 2**32, 2053).astype(np.uint32).view(np.float32), np.float32(SPECIAL))
    assert worst_error(getattr(ops, name)(x), FUNCTIONS[name](x.astype(float))) <= WIDER_BOUNDS.get(name, 2)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_doubles(name):
    rng = np.random.default_rng(0)
    usual = rng.normal(size=50_000) * 10 ** rng.uniform(-3, 3, 50_000)
    x = np.concatenate([usual, rng.integers(0, 2**64, 20_000, np.uint64).view(float), SPECIAL])
    exact = FUNCTIONS[name](x if name.startswith("erf") else x.astype(np.longdouble))
    assert worst_error(golden(getattr(ops, name), x), exact) <= WIDER_BOUNDS.get(name, 3)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_the_quick_sines_of_floats_have_the_bits_of_the_doubles(name):
    x = np.arange(0x30000000, 0x4B000000, 211, np.uint32).view(np.float32)
    x = np.concatenate([x, -x, np.float32(np.arange(100_000) * (np.pi / 2))])
    assert getattr(ops, name)(x).tobytes() == getattr(ops, name)(x.astype(float)).astype(np.float32).tobytes()


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_angles_next_to_a_multiple_of_a_right_one(name):
    """The last is the double that comes closest to one."""
    turns = np.round(2 ** np.linspace(0, 60, 20_000))
    x = np.append(turns * (np.pi / 2), 6381956970095103 * 2.0**797)
    assert worst_error(getattr(ops, name)(x), FUNCTIONS[name](x.astype(np.longdouble))) <= 3


@pytest.mark.parametrize(
    ("dtype", "reach", "bound"), [(np.float32, 110, 1), (np.float64, 69, 2), (np.float64, 750, 16)], ids=range(3)
)
def test_powers(dtype, reach, bound):
    """`reach` bounds the logarithm of the result."""
    rng = np.random.default_rng(0)
    base = np.exp(rng.normal(size=200_000) * 10 ** rng.uniform(-5, 1, 200_000)).astype(dtype)
    exponent = (rng.uniform(-reach, reach, base.size) / np.log(base)).astype(dtype)
    assert worst_error(ops.pow_tensor_tensor(base, exponent), base.astype(np.longdouble) ** exponent) <= bound


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_two_arguments_with_the_special_cases_of_c(dtype):
    values = np.append(SPECIAL, np.random.default_rng(0).normal(size=300)).astype(dtype)
    a, b = (array.ravel() for array in np.meshgrid(values, values))
    assert worst_error(ops.pow_tensor_tensor(a, b), a.astype(np.longdouble) ** b) <= 2
    assert worst_error(ops.atan2(a, b), np.arctan2(a.astype(np.longdouble), b)) <= (1 if dtype is np.float32 else 3)
