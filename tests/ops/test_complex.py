"""Every operator that takes complex dtypes, against its reference or NumPy's own complex function."""

import numpy as np
import pytest
from references import REFERENCES
from references.calls import arrays_in, assert_all_same, call, call_on_copies, calls_of, each_array
from references.maker import IN_PLACE, OPERATORS, Maker
from support.data import A2, A5, assert_same, refused

import pyaclnn
from pyaclnn import ops
from pyaclnn.testing import golden

# The operators whose references are for reals alone.
ORACLES = {
    **dict.fromkeys(["Div", "Divs", "DivMod", "DivMods"], lambda a, b, *_: a / b),
    **dict.fromkeys(["PowTensorTensor", "PowTensorScalar", "PowScalarTensor"], np.power),
    **{
        name: getattr(np, name.lower())
        for name in ["Reciprocal", "Sqrt", "Exp", "Log", "Log2", "Log10", "Sin", "Cos", "Tan", "Sinh", "Cosh"]
    },
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Rsqrt": lambda z: 1 / np.sqrt(z),
    "Sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "SigmoidBackward": lambda grad, y: grad * np.conj((1 - y) * y),
    "Sign": lambda z: z / np.abs(z),
    "Mean": lambda z, dims, keep, _: np.mean(z, tuple(dims) or None, keepdims=keep),
    "Cast": lambda z, _: z,
}
CASES = {
    "DivMod": lambda t: [(t(5, 70), t(70), 0)],
    "DivMods": lambda t: [(t(5, 70), t.number, 0)],
    "Cast": lambda t: [(t(5, 70), t.dtype)],
}
# Where these have their way of combining. Products, maxima and minima are refused.
REDUCTIONS = {"Scatter": 4, "ScatterReduce": 4}


class ComplexMaker(Maker):
    def __init__(self, dtype):
        super().__init__(dtype, 0)
        self.number = 1.5 - 0.5j

    def __call__(self, *shape):
        return np.asarray(self.rng.normal(size=shape) + 1j * self.rng.normal(size=shape)).astype(self.dtype)


def calls(ref, t):
    name = ref.name.removeprefix("aclnn")
    cases = CASES[name](t) if name in CASES else calls_of(ref, t)
    return [case for case in cases if name not in REDUCTIONS or case[REDUCTIONS[name]] not in (2, 3, 4)]


def assert_near(results, expected, unit):
    expected = expected if isinstance(expected, (tuple, list)) else [expected]
    for result, values in zip(arrays_in(results), map(np.asarray, expected), strict=True):
        assert result.shape == values.shape
        np.testing.assert_allclose(
            result * 1, values * 1, 256 * unit, 256 * unit * np.median([1, *np.abs(values * 1).flat])
        )


TAKERS = [
    pytest.param(ref, dtype, id=f"{ref.name}-{name}")
    for ref in REFERENCES
    for name, dtype in {"COMPLEX64": np.complex64, "COMPLEX128": np.complex128}.items()
    if name in OPERATORS[ref.name].dtypes_on("DEFAULT_TARGET")
]


@pytest.mark.parametrize(("ref", "dtype"), TAKERS)
def test_results_and_exact_goldens_in_any_layout(ref, dtype):
    op, t = OPERATORS[ref.name], ComplexMaker(dtype)
    oracle = ORACLES.get(ref.name.removeprefix("aclnn"), ref.oracle)
    for arguments in calls(ref, t):
        expected = oracle(*each_array(lambda a: a.astype(complex) if a.dtype == dtype else a, arguments))
        results = call_on_copies(op, arguments)
        assert_near(results, expected, np.finfo(dtype).eps)
        assert_near(golden(getattr(ops, op.snake_name), *arguments), expected, 2**-52)
        assert_all_same(call(op, each_array(t.scattered, arguments)), results)
        first = arguments[0]
        if ref.name in IN_PLACE and (results[0].shape, results[0].dtype) == (first.shape, first.dtype):
            assert_same(call(IN_PLACE[ref.name], [t.scattered(first), *arguments[1:]])[0], results[0])


Z = ComplexMaker(np.complex64)(4, 5)


def test_a_real_operand_joins_a_complex_one():
    reals = np.arange(5, dtype=np.float16)
    assert_same(ops.mul(Z, reals), Z * reals)
    assert_same(ops.adds(reals.astype(np.float32), 2j, 1), reals.astype(np.complex64) + np.complex64(2j))
    assert_same(ops.mul(Z, reals.astype(float)), Z * reals.astype(float))


def test_casts_keep_the_real_part_and_a_truth_looks_at_both():
    assert_same(ops.cast(Z, np.float32), Z.real)
    assert_same(ops.cast(Z.real, np.complex128), Z.real.astype(complex))
    assert_same(ops.cast(np.complex64([0, 1j, 1]), np.bool_), np.array([False, True, True]))


def test_a_product_in_place_reads_both_parts_before_it_writes_one():
    z = Z.copy()
    ops.inplace_mul(z, z)
    assert_same(z, ops.mul(Z, Z))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_an_input_that_overlaps_the_output_keeps_its_old_values(dtype):
    old = ComplexMaker(dtype)(200, 200)
    z, shifted = old.copy(), old.copy()
    assert_same(ops.inplace_add(z, z.T, 1), old + old.T)
    assert_same(ops.inplace_copy(shifted[:, 1:], shifted[:, :-1]), old[:, :-1])


def test_complex_may_take_its_real_part_from_its_own_output():
    """torch_npu conjugates a copy in this way."""
    out = Z.copy()
    ops.complex(out.real, -Z.imag, out=out)
    assert_same(out, Z.conj())


def test_sizes_and_quotients_do_not_overflow_on_the_way():
    large = np.complex64([3e37 + 4e37j, 3e-30 + 4e-30j])
    np.testing.assert_allclose(ops.abs(large), [5e37, 5e-30], 1e-6)
    np.testing.assert_allclose(ops.div(large, large), [1, 1], 1e-6)


def test_the_sign_of_a_zero_chooses_the_side_of_a_cut():
    on_the_cut = np.complex64([complex(-4, 0.0), complex(-4, -0.0)])
    assert_same(ops.sqrt(on_the_cut), np.complex64([2j, -2j]))
    assert_same(ops.log(on_the_cut).imag, np.float32([np.pi, -np.pi]))


@pytest.mark.parametrize(
    "function", [lambda: ops.index(Z, [np.arange(2)]), lambda: ops.roll(Z, [1], [0]), lambda: ops.tril(Z, 0)]
)
def test_some_operators_have_complex_numbers_on_ascend950_alone(function):
    pyaclnn.set_soc(A5)
    assert function().dtype == np.complex64
    pyaclnn.set_soc(A2)
    with refused(161002, "COMPLEX64"):
        function()


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda: ops.matmul(Z, Z.T, 0), "self has dtype COMPLEX64"),
        (lambda: ops.tanh(Z), "self has dtype COMPLEX64"),
        (lambda: ops.lt_tensor(Z, Z), "COMPLEX64"),
        (lambda: ops.abs(Z.astype(complex)), "self has dtype COMPLEX128"),
        (lambda: ops.div_mod(Z, Z, 1), "complex numbers cannot be rounded"),
        (lambda: ops.add(Z, Z, 1, out=np.zeros(Z.shape, np.float32)), "out has dtype FLOAT"),
        (lambda: ops.abs(Z, out=np.zeros(Z.shape, np.float16)), "that of the input's parts, FLOAT"),
        (lambda: ops.scatter(Z, 0, np.zeros((1, 5), int), Z, 2), "product, maximum or minimum"),
    ],
)
def test_refusals(function, words):
    with refused(161002, words):
        function()
