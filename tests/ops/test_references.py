"""Every operator through pyaclnn.ops, against its line in references.py: as it is, and as an exact golden."""

import ml_dtypes
import numpy as np
import pytest
from model import load_operators
from references import REFERENCES
from support import ROOT, any_values, assert_near, assert_same, scattered

import pyaclnn
from pyaclnn.testing import golden

OPERATORS = {op.name: op for op in load_operators(sorted(ROOT.glob("csrc/ops/*/declare.py")))}
NUMPY = {"FLOAT": np.float32, "DOUBLE": np.float64, "BF16": ml_dtypes.bfloat16, "BOOL": np.bool_}

# The first input's shape, and the others'. They have tails, broadcast along each axis, and reach the threads.
SHAPES = [((), ()), ((37,), (37,)), ((5, 3), (3,)), ((4, 1100), (4, 1)), ((3, 7, 33), (7, 33)), ((300, 301), ())]


def widened(value):
    if isinstance(value, list) and isinstance(value[0], np.ndarray):
        return [widened(member) for member in value]
    if not isinstance(value, np.ndarray):
        return value
    return value.astype(np.int64 if value.dtype.kind in "biu" else np.float64)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def check(ref, arguments):
    wide = [widened(argument) for argument in arguments]
    with np.errstate(over="ignore"):
        expected = as_tuple(ref.oracle(*wide))
    function = getattr(pyaclnn.ops, OPERATORS[ref.name].snake_name)
    exact, results = as_tuple(golden(function, *arguments)), as_tuple(function(*arguments))
    for result, exact_result, values in zip(results, exact, map(np.asarray, expected), strict=True):
        if result.dtype.kind in "biu":
            assert_same(result, values.astype(result.dtype))
            assert_same(exact_result, result)
        else:
            scale = max(np.abs(array).max() for array in (values, *wide) if isinstance(array, np.ndarray))
            assert_near(result, values, scale, ref.ulps)
            assert exact_result.dtype == np.float64
            assert_near(exact_result, values, scale, ref.ulps)
    return results


def test_every_operator_has_a_reference():
    assert sorted(ref.name for ref in REFERENCES) == sorted(OPERATORS)


@pytest.mark.parametrize("ref", [ref for ref in REFERENCES if ref.example], ids=lambda ref: ref.name)
def test_examples(ref):
    op, results = OPERATORS[ref.name], check(ref, ref.example())
    assert all(result.flags.c_contiguous for result in results)
    outputs = [p for p in op.parameters if p.writes]
    brought = [np.ones_like(result) for p, result in zip(outputs, results, strict=True) if p.is_result]
    named = dict(zip([p.field for p in op.inputs], ref.example(), strict=True))
    again = as_tuple(getattr(pyaclnn.ops, op.snake_name)(**named, out=brought[0] if len(brought) == 1 else brought))
    assert all(result is array for result, array in zip(again[-len(brought) :], brought, strict=True))
    for result, first in zip(again, results, strict=True):
        assert_same(result, first)


ELEMENTWISE = [
    pytest.param(ref, NUMPY.get(name) or np.dtype(name.lower()).type, id=f"{ref.name}-{name}")
    for ref in REFERENCES
    if not ref.example and ref.name in OPERATORS
    for name in sorted(OPERATORS[ref.name].declared.dtypes)
]


@pytest.mark.parametrize(("ref", "dtype"), ELEMENTWISE)
def test_elementwise_operators(ref, dtype):
    rng, is_real = np.random.default_rng(0), np.dtype(dtype).kind not in "biu"

    def draw(kind, shape, layout):
        if kind == "scalar":
            return 1.5 if is_real else 3
        values = any_values(rng, shape, dtype)
        return layout(np.asarray(ref.domain(values)).astype(dtype) if is_real else values)

    kinds = [p.kind for p in OPERATORS[ref.name].inputs]
    for first, others in SHAPES:
        for layout in (np.copy, lambda array: scattered(rng, array)):
            (result,) = check(ref, [draw(kind, others if i else first, layout) for i, kind in enumerate(kinds)])
            assert result.dtype == dtype
