"""Every operator through pyaclnn.ops against its line in references/, on the default target and on A2."""

import ml_dtypes
import numpy as np
import pytest
from references import REFERENCES
from references.calls import (
    arrays_in,
    as_out,
    assert_all_same,
    call,
    call_on_copies,
    calls_of,
    dtypes_of,
    each_array,
    is_elementwise,
    numpy_dtype,
    replaced,
)
from references.maker import IN_PLACE, OPERATORS, Maker, is_real
from references.on_a2 import REFERENCES_ON_A2
from support.data import A2, assert_same

import pyaclnn
from pyaclnn.testing import golden

# These make or need a layout. test_matmul.py and test_fused_products.py compare them with their plain forms.
WITHOUT_VALUES = {"aclnnTransMatmulWeight", "aclnnNpuFormatCast"} | {name for name in OPERATORS if "WeightNz" in name}
TARGETS = [("DEFAULT_TARGET", None, REFERENCES), ("ATLAS_A2", A2, REFERENCES_ON_A2)]


def widened(array):
    if array.dtype.kind == "c":
        return array.astype(np.complex128)
    return array.astype(np.float64 if is_real(array.dtype) else np.uint64 if array.dtype == np.uint64 else np.int64)


def finite_size(array):
    return np.where(np.isfinite(array), np.abs(array if array.dtype.kind == "c" else array.astype(float)), 0)


def agreement(actual, expected, slack, has_signed_zeros):
    """Within one rounding to the result's dtype, plus the slack. What is not finite must be the same."""
    assert actual.shape == expected.shape
    if actual.dtype.kind == "c":
        return agreement(actual.real, expected.real, slack, False) & agreement(actual.imag, expected.imag, slack, False)
    if not is_real(actual.dtype):
        return actual == expected.astype(actual.dtype)
    info, found, expected = ml_dtypes.finfo(actual.dtype), actual.astype(float), expected.astype(float)
    allowed = 0.51 * float(info.eps) * finite_size(expected) + slack + float(info.smallest_subnormal)
    agrees = (np.abs(found - expected) <= allowed) | (found == expected.astype(actual.dtype).astype(float))
    agrees |= np.isnan(found) & np.isnan(expected)
    return agrees & ((expected != 0) | (np.signbit(found) == np.signbit(expected))) if has_signed_zeros else agrees


def assert_same_but_for_ties(actual, expected, share):
    """Only a value near a tie can round the other way, so few may."""
    assert actual.shape == expected.shape
    errors = np.abs(actual - expected)
    assert errors.max(initial=0) <= 1 and errors.sum() <= 1 + share * errors.size


def assert_agrees(actual, expected, slack, has_signed_zeros):
    agrees = agreement(actual, expected, slack, has_signed_zeros)
    assert agrees.all(), (actual[~agrees][:5], expected[~agrees][:5])


def oracle_results(ref, arguments):
    op = OPERATORS[ref.name]
    has_truths = op.family == "index" or "Mask" in op.name
    wide = each_array(
        lambda a: a.copy() if has_truths and a.dtype == bool and a is not arguments[0] else widened(a), arguments
    )
    expected = ref.oracle(*wide)
    gives_list = any(p.writes and p.kind == "tensor_list" for p in op.parameters)
    results = expected if isinstance(expected, tuple) else [expected]
    return [
        np.asarray(values)
        for result in results
        for values in (result if gives_list and isinstance(result, list) else [result])
    ]


def check(ref, arguments):
    """Holds the results and their exact goldens to the oracle, and returns the results."""
    op, results = OPERATORS[ref.name], call_on_copies(OPERATORS[ref.name], arguments)
    exact = arrays_in(golden(getattr(pyaclnn.ops, op.snake_name), *arguments))
    # An index or a packed weight says nothing about the size of a result.
    inputs = [a for a in arrays_in(arguments) if is_real(a.dtype) or a is arguments[0] or is_elementwise(ref)]
    narrowest = max([float(ml_dtypes.finfo(a.dtype).eps) for a in inputs if is_real(a.dtype)], default=0)
    for result, exact_result, values in zip(arrays_in(results), exact, oracle_results(ref, arguments), strict=True):
        if ref.quantises and not is_real(result.dtype):
            assert_same_but_for_ties(result, values, 0.002 + 40 * ref.roundings * narrowest)
            assert_same_but_for_ties(exact_result, values, 0.002)
            continue
        sizes = [finite_size(array) for array in (values, *inputs)]
        scale = np.max(np.broadcast_arrays(*sizes), 0) if is_elementwise(ref) else max(s.max(initial=0) for s in sizes)
        signed = ref.ulps == 0 and op.family not in ("reduce", "sort", "random")
        unit = 2**-52 if result.dtype in (np.float64, np.complex128) and not ref.is_float else 2**-23
        slack = (ref.ulps * unit + ref.roundings * narrowest) * scale
        assert_agrees(result, values, slack, signed)
        if result.size > 8 and (result != 0).mean() > 0.5:
            assert not agreement(np.zeros_like(result), values, slack, False).all(), "the tolerance lets zeros pass"
        assert exact_result.dtype == (widened(result).dtype if is_real(result.dtype) else result.dtype)
        assert_agrees(exact_result, values, ref.ulps * (2**-23 if ref.is_float else 2**-52) * scale, signed)
    return results


def check_other_ways(ref, arguments, results, t):
    """Strides, outputs that the caller brings, and the in-place form change no bit."""
    op = OPERATORS[ref.name]
    outputs = [p for p in op.parameters if p.writes]
    brought = [
        each_array(lambda a: t.scattered(np.zeros_like(a)), r)
        for p, r in zip(outputs, results, strict=True)
        if p.is_result and not op.declared.resized
    ]
    assert_all_same(call(op, each_array(t.scattered, arguments), **as_out(brought)), results)
    first = arguments[0]
    result = next((r for p, r in zip(outputs, results, strict=True) if p.is_result), results[0])
    if ref.name in IN_PLACE and first.shape == result.shape and result.dtype in (first.dtype, bool):
        others = each_array(np.array, arguments[1:])
        assert_same(call(IN_PLACE[ref.name], [t.scattered(first), *others])[0], result.astype(first.dtype))


def expanded(array, axis):
    """Its first slice along that axis, repeated with stride 0."""
    return np.broadcast_to(array.take([0], axis), array.shape) if array.ndim and array.size else array


def check_expanded(ref, arguments, t):
    """Each input in turn, such as an index, repeats along its first or its last axis."""
    op = OPERATORS[ref.name]
    read_only = [value for p, value in zip(op.inputs, arguments, strict=False) if not p.writes]
    for chosen in (array for array in arrays_in(read_only) if array.size > 1 and not t.is_fixed(array)):
        if ref.name == "aclnnIndexPutImpl" and chosen.dtype == bool and chosen is not arguments[2]:
            continue  # the number of values rests on the mask
        for axis in {0, chosen.ndim - 1}:
            changed = replaced(arguments, chosen, expanded(chosen, axis))
            dense = each_array(lambda a: a if t.is_fixed(a) else a.copy(), changed)
            results = check(ref, changed) if ref.takes_any_data else call_on_copies(op, changed)
            assert_all_same(results, call_on_copies(op, dense))


def takes_extremes(ref, dtype):
    """Integers that a function takes as reals stay small, since FLOAT would round the others."""
    return ref.extremes and (is_real(dtype) or ref.gives != "real")


def on_each_target(is_chosen, most_dtypes=None):
    return [
        pytest.param(ref, numpy_dtype(name), soc, id=f"{ref.name}-{name}-{product}")
        for product, soc, references in TARGETS
        for ref in filter(is_chosen, references)
        for name in dtypes_of(ref, product)[:most_dtypes]
    ]


def test_every_operator_has_a_reference():
    plain = {name for name, op in OPERATORS.items() if not op.base}
    assert sorted(ref.name for ref in REFERENCES) == sorted(plain - WITHOUT_VALUES)


@pytest.mark.parametrize(("ref", "_", "soc"), on_each_target(lambda ref: ref.example, 1))
def test_examples(ref, _, soc):
    pyaclnn.set_soc(soc)
    op, results = OPERATORS[ref.name], check(ref, ref.example())
    assert all(result.flags.c_contiguous for result in results)
    outputs = [p for p in op.parameters if p.writes]
    brought = [np.ones_like(result) for p, result in zip(outputs, results, strict=True) if p.is_result]
    named = dict(zip([p.field for p in op.inputs], ref.example(), strict=True))
    again = call(op, [], **named, **as_out(brought))
    assert all(result is array for result, array in zip(again[len(again) - len(brought) :], brought, strict=True))
    assert_all_same(again, results)
    if soc or ref.name != "aclnnInplaceAddRmsNorm":  # the default target takes no strides there
        check_expanded(ref, ref.example(), Maker(np.float32, 0))


@pytest.mark.parametrize(("ref", "dtype", "soc"), on_each_target(lambda ref: ref.cases))
@np.errstate(all="ignore")
def test_cases(ref, dtype, soc):
    pyaclnn.set_soc(soc)
    for t in [Maker(dtype, 0), Maker(dtype, 0.01)][: 1 + takes_extremes(ref, dtype)]:
        for arguments in ref.cases(t):
            check_other_ways(ref, arguments, check(ref, arguments), t)
            if not t.extremes and not soc:
                check_expanded(ref, arguments, t)


@pytest.mark.parametrize(("ref", "dtype", "soc"), on_each_target(is_elementwise))
@np.errstate(all="ignore")
def test_elementwise_operators(ref, dtype, soc):
    pyaclnn.set_soc(soc)
    t = Maker(dtype, 0.2 if takes_extremes(ref, dtype) else 0)
    gives = {"same": dtype, "bool": np.bool_, "real": dtype if is_real(dtype) else np.float32}[ref.gives]
    for arguments in calls_of(ref, t):
        results = check(ref, arguments)
        assert results[0].dtype == gives
        check_other_ways(ref, arguments, results, t)
        if results[0].ndim == 3:
            check_expanded(ref, arguments, t)
