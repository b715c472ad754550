"""The refusals that follow from each declaration: NULL, dtypes, shapes, and products that lack the operator."""

import ml_dtypes
import numpy as np
import pytest
from references.calls import (
    arrays_in,
    as_out,
    call,
    call_on_copies,
    calls_of,
    each_array,
    numpy_dtype,
    references_on,
    replaced,
    usual_maker,
)
from references.maker import OPERATORS
from support.data import A2, A5

import pyaclnn

PRODUCTS = {
    "DEFAULT_TARGET": None,
    "ATLAS_A2": A2,
    "ASCEND950": A5,
    "ASCEND310P": "Ascend310P3",
    "ASCEND910": "Ascend910A",
    "ASCEND310B": "Ascend310B4",
}
ORDINARY = "FLOAT FLOAT16 BF16 DOUBLE INT8 UINT8 INT16 INT32 INT64 UINT16 UINT32 UINT64 BOOL".split()  # noqa: SIM905
REFERENCES = references_on("DEFAULT_TARGET")

# The vendor does not hold the size of these results to anything but the number of elements, or to nothing at all.
ANY_LENGTH = {"aclnnArange", "aclnnRange", "aclnnBincount", "aclnnCtcLoss", "aclnnNonzero", "aclnnNonzeroV2"}

# These are converted first, from whatever dtype they have.
CONVERTED = {("aclnnCumsum", "self"), ("aclnnInplaceCopy", "src"), ("aclnnInplaceFillTensor", "value")}


def valid_call(ref):
    """The first one that has elements in all its tensors."""
    calls = calls_of(ref, usual_maker(ref, "DEFAULT_TARGET"), [((5, 3), (5, 3))])
    return list(next((each for each in calls if all(array.size > 1 for array in arrays_in(each[:1]))), calls[0]))


def retyped(arguments, old, new):
    return each_array(lambda a: np.ones_like(a, new) if a.dtype == old and a.size else a, arguments)


def refusal(op, arguments, **named):
    with pytest.raises(pyaclnn.AclnnError) as caught:
        call(op, each_array(np.array, arguments), **named)
    assert caught.value.message.startswith(op.name + ": ")
    return caught.value


@pytest.mark.parametrize("ref", REFERENCES)
def test_null_for_each_required_input(ref):
    op, arguments = OPERATORS[ref.name], valid_call(ref)
    for place, p in enumerate(op.inputs):
        if p.c_type.endswith("*") and not (p.optional or p.switch or p.writes):
            error = refusal(op, [*arguments[:place], None, *arguments[place + 1 :]])
            assert error.status in (161001, 561103) and f"{p.name} is NULL" in error.message


@pytest.mark.parametrize("ref", REFERENCES)
def test_a_dtype_that_the_operator_lacks_in_each_tensor(ref):
    op, arguments = OPERATORS[ref.name], valid_call(ref)
    has_complex = "COMPLEX128" in op.declared.dtypes
    dtype, name = (ml_dtypes.float8_e5m2, "FLOAT8_E5M2") if has_complex else (np.complex128, "COMPLEX128")
    if name in op.declared.dtypes:
        pyaclnn.set_soc(A2)
    for p, value in zip(op.inputs, arguments, strict=False):
        if (op.name, p.name) in CONVERTED:
            continue
        for chosen in (array for array in arrays_in(value)[:1] if array.size and p.reads):
            changed = replaced(arguments, chosen, chosen.astype(dtype))
            assert name in refusal(op, changed).message, p.name


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("ref", REFERENCES)
def test_each_dtype_that_a_product_lacks(ref, product):
    op, arguments = OPERATORS[ref.name], valid_call(ref)
    declared, usual = op.dtypes_on(product), usual_maker(ref, "DEFAULT_TARGET").dtype
    pyaclnn.set_soc(PRODUCTS[product])
    if not declared:
        assert "not supported" in refusal(op, arguments).message
    elif op.name != "aclnnCumsum" and any(array.dtype == usual for array in arrays_in(arguments)):
        for name in set(ORDINARY) - declared:
            assert name in refusal(op, retyped(arguments, usual, numpy_dtype(name))).message


@pytest.mark.parametrize("ref", REFERENCES)
def test_a_wrong_shape_in_each_result(ref):
    op, arguments = OPERATORS[ref.name], valid_call(ref)
    outputs = zip((p for p in op.parameters if p.writes), call_on_copies(op, arguments), strict=True)
    results = [result for p, result in outputs if p.is_result]
    for chosen in (array for array in arrays_in(results) if array.any() and op.name not in ANY_LENGTH):
        wrong = np.zeros((*chosen.shape[:-1], chosen.shape[-1] + 3) if chosen.ndim else (7,), chosen.dtype)
        out = replaced(results, chosen, wrong, np.zeros_like)
        error = refusal(op, arguments, **as_out(out))
        assert error.status in (161002, 561002, 561103) and ("shape" in error.message or "rank" in error.message)
