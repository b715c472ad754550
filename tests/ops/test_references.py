"""Every operator through pyaclnn.ops, against its line in references/: as it is, and as an exact golden."""

import ml_dtypes
import numpy as np
import pytest
from references import REFERENCES
from references.maker import IN_PLACE, NUMPY, OPERATORS, Maker, is_real
from support import assert_same

import pyaclnn
from pyaclnn.testing import golden

# Its result is a layout, which test_matmul.py holds to its definition.
WITHOUT_VALUES = {"aclnnTransMatmulWeight"}

# The first input's shape, and the others'. They have tails, broadcast along each axis, and reach the threads.
SHAPES = [
    ((), ()),
    ((0, 3), (3,)),
    ((37,), (37,)),
    ((5, 3), (3,)),
    ((4, 1100), (4, 1)),
    ((3, 7, 33), (7, 33)),
    ((35, 1001), ()),
]


def each_array(function, value):
    if isinstance(value, (list, tuple)):
        return type(value)(each_array(function, member) for member in value)
    return function(value) if isinstance(value, np.ndarray) else value


def arrays_in(value):
    if isinstance(value, (list, tuple)):
        return [array for member in value for array in arrays_in(member)]
    return [value] if isinstance(value, np.ndarray) else []


def widened(array):
    return array.astype(np.float64 if is_real(array.dtype) else np.uint64 if array.dtype == np.uint64 else np.int64)


def finite_size(array):
    return np.where(np.isfinite(array), np.abs(array.astype(float)), 0)


def assert_agrees(actual, expected, slack, has_signed_zeros):
    """Within one rounding to the result's dtype, plus the slack. What is not finite must be the same."""
    assert actual.shape == expected.shape
    if not is_real(actual.dtype):
        return assert_same(actual, expected.astype(actual.dtype))
    info, found, expected = ml_dtypes.finfo(actual.dtype), actual.astype(float), expected.astype(float)
    rounded = expected.astype(actual.dtype).astype(float)
    is_near = np.abs(found - expected) <= 0.51 * float(info.eps) * finite_size(expected) + slack + float(
        info.smallest_subnormal
    )
    agrees = is_near | (found == rounded) | (np.isnan(found) & np.isnan(expected))
    if has_signed_zeros:
        agrees &= (expected != 0) | (np.signbit(found) == np.signbit(expected))
    assert agrees.all(), (found[~agrees][:5], expected[~agrees][:5])


def call(op, arguments, **named):
    results = getattr(pyaclnn.ops, op.snake_name)(*arguments, **named)
    return results if isinstance(results, tuple) else (results,)


def check(ref, arguments):
    """Returns the results. The arguments are not changed."""
    op, is_elementwise = OPERATORS[ref.name], not (ref.cases or ref.example)
    has_truths = op.family == "index" or "Mask" in op.name
    wide = each_array(
        lambda a: a.copy() if has_truths and a.dtype == bool and a is not arguments[0] else widened(a), arguments
    )
    expected = ref.oracle(*wide)
    expected = (
        expected
        if isinstance(expected, tuple) or (isinstance(expected, list) and op.family == "foreach")
        else [expected]
    )
    exact = arrays_in(golden(getattr(pyaclnn.ops, op.snake_name), *arguments))
    results = call(
        op,
        each_array(lambda a: a.copy("K") if op.parameters[0].writes or ref.name == "aclnnBatchNorm" else a, arguments),
    )
    inputs = [finite_size(array) for array in arrays_in(wide)]
    narrowest = max([float(ml_dtypes.finfo(a.dtype).eps) for a in arrays_in(arguments) if is_real(a.dtype)], default=0)
    for result, exact_result, values in zip(arrays_in(results), exact, map(np.asarray, expected), strict=True):
        sizes = [finite_size(values), *inputs]
        scale = np.max(np.broadcast_arrays(*sizes), 0) if is_elementwise else max(size.max(initial=0) for size in sizes)
        signed = ref.ulps == 0 and op.family not in ("reduce", "sort", "random")
        unit = 2**-52 if result.dtype == np.float64 else 2**-23
        assert_agrees(result, values, (ref.ulps * unit + ref.roundings * narrowest) * scale, signed)
        assert exact_result.dtype == (np.float64 if is_real(result.dtype) else result.dtype)
        assert_agrees(exact_result, values, ref.ulps * (2**-23 if ref.is_float else 2**-52) * scale, signed)
    return results


def assert_all_same(results, expected):
    for result, other in zip(arrays_in(results), arrays_in(expected), strict=True):
        assert_same(result, other)


def check_other_ways(ref, arguments, results, t):
    """Strides, outputs that the caller brings, an output that is an input, and the in-place form change no bit."""
    op = OPERATORS[ref.name]
    outputs = [p for p in op.parameters if p.writes]
    brought = [
        each_array(lambda a: t.scattered(np.zeros_like(a)), r)
        for p, r in zip(outputs, results, strict=True)
        if p.is_result
    ]
    named = {"out": brought[0] if len(brought) == 1 else brought} if brought and not op.declared.resized else {}
    assert_all_same(call(op, each_array(t.scattered, arguments), **named), results)
    first, result = arguments[0], results[0]
    if not isinstance(first, np.ndarray) or not outputs[0].may_be_an_input or first.shape != np.shape(result):
        return
    if ref.name in IN_PLACE and (first.dtype == result.dtype or result.dtype == bool):
        assert_same(call(IN_PLACE[ref.name], [t.scattered(first), *arguments[1:]])[0], result.astype(first.dtype))
    if first.dtype == result.dtype and outputs[0].is_result:
        own = first.copy()
        out = own if len(outputs) == 1 else [own] + [None] * (len(outputs) - 1)
        assert_all_same(call(op, [own, *arguments[1:]], out=out), results)


def in_each_dtype(refs):
    return [
        pytest.param(ref, NUMPY.get(name) or np.dtype(name.lower()).type, id=f"{ref.name}-{name}")
        for ref in refs
        if ref.name in OPERATORS
        for name in sorted(OPERATORS[ref.name].declared.dtypes)
        if "FLOAT8" not in name and name not in ref.skips
    ]


def test_every_operator_has_a_reference():
    plain = {name for name, op in OPERATORS.items() if not op.base}
    assert sorted(ref.name for ref in REFERENCES) == sorted(plain - WITHOUT_VALUES)


@pytest.mark.parametrize("ref", [ref for ref in REFERENCES if ref.example], ids=lambda ref: ref.name)
def test_examples(ref):
    op, results = OPERATORS[ref.name], check(ref, ref.example())
    assert all(result.flags.c_contiguous for result in results)
    outputs = [p for p in op.parameters if p.writes]
    brought = [np.ones_like(result) for p, result in zip(outputs, results, strict=True) if p.is_result]
    named = dict(zip([p.field for p in op.inputs], ref.example(), strict=True))
    again = call(op, [], **named, **({"out": brought[0] if len(brought) == 1 else brought} if brought else {}))
    assert all(result is array for result, array in zip(again[len(again) - len(brought) :], brought, strict=True))
    assert_all_same(again, results)


@pytest.mark.parametrize(("ref", "dtype"), in_each_dtype(ref for ref in REFERENCES if ref.cases))
@np.errstate(all="ignore")
def test_cases(ref, dtype):
    for t in [Maker(dtype, 0), Maker(dtype, 0.01)][: 1 + ref.extremes]:
        for arguments in ref.cases(t):
            check_other_ways(ref, arguments, check(ref, arguments), t)


@pytest.mark.parametrize(
    ("ref", "dtype"), in_each_dtype(ref for ref in REFERENCES if not ref.cases and not ref.example)
)
@np.errstate(all="ignore")
def test_elementwise_operators(ref, dtype):
    """Integers that a function takes as reals stay small, since FLOAT would round the others."""
    t = Maker(dtype, 0.2 if is_real(dtype) or ref.gives != "real" else 0)
    gives = {"same": dtype, "bool": np.bool_, "real": dtype if is_real(dtype) else np.float32}[ref.gives]
    for first, others in SHAPES:
        shapes, values = iter([first, others, others]), iter(ref.values)
        arguments = [
            t(*next(shapes)) if p.kind == "tensor" else next(values, t.number) for p in OPERATORS[ref.name].inputs
        ]
        results = check(ref, arguments)
        assert results[0].dtype == gives
        check_other_ways(ref, arguments, results, t)
