"""Operands that share memory: an operator reads only old values, or refuses."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from references.calls import (
    arrays_in,
    as_out,
    assert_all_same,
    call,
    call_on_copies,
    calls_of,
    each_array,
    references_on,
    replaced,
    usual_maker,
)
from references.maker import IN_PLACE, OPERATORS
from support.data import A2, A5, assert_same, generators, normal, refused
from support.device import NULL, launch, message, ok, plan, tensor
from support.processes import run_python

import pyaclnn
from pyaclnn import lib, ops

PAST_ONE_TILE = [((200, 200), (200, 200)), ((200, 200), (200, 1))]
MOST_PAIRS = 24


def sharing_memory(output, source, shift):
    """Copies of both in one buffer. The output starts `shift` elements after the source, or before it."""
    unit = max(output.itemsize, source.itemsize)
    start = abs(shift) * unit
    memory = np.zeros(2 * start + output.nbytes + source.nbytes, np.uint8)
    places = start + shift * unit, start
    new_output, new_source = (
        memory[place : place + array.nbytes].view(array.dtype).reshape(array.shape)
        for place, array in zip(places, (output, source), strict=True)
    )
    new_source[...] = source
    return new_output, new_source


def check_results_on_inputs(op, arguments, t, leaves_rows):
    expected = call_on_copies(op, arguments)
    results = [r for p, r in zip((p for p in op.parameters if p.writes), expected, strict=True) if p.is_result]
    read_only = [value for p, value in zip(op.inputs, arguments, strict=False) if not p.writes]
    pairs = itertools.product(arrays_in(results), (a for a in arrays_in(read_only) if not t.is_fixed(a)))
    pairs = [(result, source) for result, source in pairs if result.any() and source.size][:MOST_PAIRS]
    for (result, source), shift in itertools.product(pairs, (0, 1, -3)):
        output, shared = sharing_memory(result, source, shift)
        out = replaced(results, result, output, np.zeros_like)
        own = replaced(arguments, source, shared, lambda array: array if t.is_fixed(array) else array.copy())
        if leaves_rows:
            expected = call(op, arguments, **as_out(replaced(results, result, output.copy(), np.zeros_like)))
        assert_all_same(call(op, own, **as_out(out)), expected)


def check_inputs_in_first(op, arguments):
    """For an operator that changes its first tensor. Another floating one lies on that, or a little before or after."""
    first = arguments[0]
    others = [array for array in arrays_in(arguments[1:]) if array.dtype == first.dtype and array.size and first.size]
    for source, shift in itertools.product(others, (0, 1, -3)):
        target, shared = sharing_memory(first, source, shift)
        target[...] = first
        own = [target, *replaced(arguments[1:], source, shared)]
        expected = call(op, each_array(np.array, own))
        assert_all_same(call(op, own), expected)


@pytest.mark.parametrize("ref", references_on("DEFAULT_TARGET"))
@np.errstate(all="ignore")
def test_each_operator_reads_old_values(ref):
    op, t = OPERATORS[ref.name], usual_maker(ref, "DEFAULT_TARGET")
    for arguments in calls_of(ref, t, PAST_ONE_TILE):
        if not op.declared.resized:
            check_results_on_inputs(op, arguments, t, ref.leaves_rows)
        first = arguments[0]
        if not isinstance(first, np.ndarray) or first.dtype.kind != "f":
            continue
        if op.parameters[0].writes and sum(p.writes for p in op.parameters) == 1:
            check_inputs_in_first(op, arguments)
        elif (
            ref.name in IN_PLACE
            and sum(p.writes for p in op.parameters) == 1
            and call_on_copies(op, arguments)[0].shape == first.shape
        ):
            check_inputs_in_first(IN_PLACE[ref.name], arguments)


@pytest.mark.parametrize("soc", [None, A2, A5])
def test_everyday_lines_on_a_large_matrix(soc):
    pyaclnn.set_soc(soc)
    old = normal((300, 300))
    x, y, z, w = (old.copy() for _ in range(4))
    assert_same(ops.inplace_sub(x, x[:, :1], 1), old - old[:, :1])
    assert_same(ops.inplace_add(y, y.T, 1), old + old.T)
    assert_same(ops.inplace_copy(z[:, 1:], z[:, :-1]), old[:, :-1])
    assert_same(ops.inplace_copy(w, w.T), old.T)


def test_a_resizing_that_keeps_the_size_but_is_no_copy():
    pyaclnn.set_soc(A2)
    x = normal((1, 2, 200, 200))
    expected = pyaclnn.upsample_bilinear2d_backward(x, x.shape, False, 1.004, 1.004)
    assert (expected != x).any()
    assert_same(pyaclnn.upsample_bilinear2d_backward(x, x.shape, False, 1.004, 1.004, out=x), expected)


def test_a_masked_selection_into_its_own_input():
    x = normal(5000)
    expected = x[1:][x[1:] > 0]
    assert_same(ops.masked_select(x[1:], x[1:] > 0, out=x[:-1]), expected)


@given(generators)
def test_lists_of_views_into_one_matrix(rng):
    """Enough of them for the search that sorts, with outputs that are columns, and inputs that are any lines."""
    count = int(rng.integers(8, 30))
    matrix = rng.integers(1, 99, (count, 2 * count)).astype(np.float32)
    lines = [*matrix.T, *matrix[:, :count], *matrix[:, count:], *matrix[:, ::2], matrix.diagonal()]
    inputs = [lines[place] for place in rng.integers(len(lines), size=count)]
    outputs = [matrix[:, column] for column in rng.permutation(2 * count)[:count]]
    expected = [2 * line for line in inputs]
    assert_all_same(ops.foreach_mul_scalar_v2(inputs, 2.0, out=outputs), expected)


def test_only_what_overlaps_is_staged():
    base, one = 1 << 20, lib.aclCreateScalar(np.int64(1).tobytes(), lib.ACL_INT64)

    def workspace(offset, strides):
        whole = tensor([300, 100], pyaclnn.ffi.cast("void *", base), [300, 1])
        status, size, executor = plan(
            "InplaceSub", whole, tensor([300, 1], pyaclnn.ffi.cast("void *", base), strides, offset), one
        )
        ok(status, lib.aclDestroyAclOpExecutor(executor))
        return size

    assert workspace(100, [300, 1]) == 0  # a column between the rows
    assert 300 * 4 <= workspace(99, [300, 1]) < 2 * 300 * 4
    assert 0 < workspace(5, [0, 0]) < 300


def test_outputs_that_overlap_are_refused():
    x = normal((4, 8))
    with refused(161002, "x2Ref at .* shares memory with x1Ref"):
        pyaclnn.inplace_add_rms_norm(x, x, x[0].copy())
    with refused(161002, r"out\[\d+\] at .* shares memory with out\["):
        ops.foreach_sqrt([x[0].copy()] * 20, out=[*normal((18, 8)), x[0], x[0]])


def test_an_overlap_that_comes_after_phase_one_is_refused():
    memory = np.arange(9, dtype=np.float32)
    source, target = tensor([8]), tensor([8], offset=1, storage=[9])
    status, _, executor = plan("Neg", source, target)
    ok(status, *(lib.aclSetRawTensorAddr(each, pyaclnn.ffi.from_buffer(memory)) for each in (source, target)))
    assert lib.aclnnNeg(NULL, 0, executor, NULL) == 161002
    assert "give both their addresses before phase one" in message() and memory.tolist() == list(range(9))


def test_an_input_in_the_workspace_is_refused():
    memory, out = np.ones(4096, np.float32), np.zeros(1, np.int64)
    address = pyaclnn.ffi.from_buffer(memory)
    status, size, executor = plan(
        "ArgMax", tensor([64], address), 0, False, tensor([], pyaclnn.ffi.from_buffer(out), dtype="INT64")
    )
    assert (status, lib.aclnnArgMax(address, size, executor, NULL)) == (0, 161002)
    assert "shares memory with workspace" in message() and (memory == 1).all()


def test_an_expanded_tensor_can_be_filled():
    memory, seven = np.ones(4, np.float32), lib.aclCreateScalar(np.float32(7).tobytes(), lib.ACL_FLOAT)
    expanded = tensor([5, 3], pyaclnn.ffi.from_buffer(memory), [0, 1])
    assert launch("InplaceZero", expanded) == 0 and memory.tolist() == [0, 0, 0, 1]
    assert launch("InplaceFillScalar", expanded, seven) == 0 and memory.tolist() == [7, 7, 7, 1]
    assert launch("InplaceNeg", expanded) == 161002


def test_a_tensor_that_overlaps_itself_is_not_changed_in_place():
    assert plan("InplaceNeg", tensor([3, 3], strides=[1, 1]))[0] == 161002
    assert "repeat some of its elements" in message()
    status, _, executor = plan("InplaceNeg", tensor([3, 2], strides=[2, 3]))
    ok(status, lib.aclDestroyAclOpExecutor(executor))


@pytest.mark.parametrize(
    ("soc", "name", "target", "source", "is_unsafe"),
    [
        (A2, "InplaceSub", "[4, 4], x", "[4, 1], x, [4, 1]", False),
        (A2, "InplaceAdd", "[4, 4], x", "[4, 4], x, [1, 4]", False),
        (A2, "InplaceCopy", "[4, 3], x, [4, 1], 1", "[4, 3], x, [4, 1]", False),
        (A5, "InplaceSub", "[4, 4], x", "[4, 1], x, [4, 1]", False),
        (A2, "InplaceSub", "[4, 4], x", "[4], x", True),
        (A2, "InplaceCopy", "[4, 4], x", "[4, 4], x, [1, 4]", True),
        (A5, "InplaceAdd", "[4, 4], x", "[4, 4], x, [1, 4]", True),
    ],
)
def test_the_checker_reports_what_a_device_would_get_wrong(soc, name, target, source, is_unsafe):
    alpha = "" if name == "InplaceCopy" else "lib.aclCreateScalar(np.int64(1).tobytes(), lib.ACL_INT64)"
    script = f"""
        ok(lib.aclrtSetDevice(0))
        x = upload(range(16))
        status, size, executor = plan("{name}", tensor({target}), tensor({source}), {alpha})
        ok(status, lib.aclnn{name}(malloc(size), size, executor, NULL))
    """
    errors = run_python(script, ACLNN_REF_SOC=soc, ACLNN_REF_CHECK="1", ACLNN_REF_IGNORE="leak").stderr
    assert ("aclnn_ref: overlap" in errors) == is_unsafe, errors
