"""pyaclnn.ops as a layer: arguments, results and `out`."""

import ast
import inspect

import numpy as np
import pytest
from support.data import f32, normal
from support.device import NULL, ffi, lib, message, ok, plan, tensor
from support.processes import run_python

import pyaclnn
from pyaclnn import ops
from pyaclnn._library import package_file
from pyaclnn.testing import golden

X = np.ones((2, 3), np.float32)


def test_the_stub_has_every_function_as_it_is():
    stubs = [node for node in ast.parse(package_file("ops.pyi").read_text()).body if isinstance(node, ast.FunctionDef)]
    assert sorted(stub.name for stub in stubs) == ops.__all__
    for stub in stubs:
        names = [argument.arg for argument in stub.args.args + stub.args.kwonlyargs]
        assert names == list(inspect.signature(getattr(ops, stub.name)).parameters)
    assert list(inspect.signature(ops.reduce_sum).parameters) == ["self", "dims", "keep_dims", "dtype", "out"]


def test_plain_values_stand_for_arrays_and_dtypes():
    for dims, dtype in [([1], np.float32), ((1,), "float32"), (1, X.dtype), (np.array([1]), np.dtype("f4"))]:
        assert ops.reduce_sum(X, dims, np.False_, dtype).tolist() == [3, 3]
    assert ops.mul([1, 2], 3).tolist() == [3, 6]
    assert ops.cat(tuple(X), np.int8(0)).shape == (6,)


def test_pytorch_tensors_are_used_where_they_lie():
    torch = pytest.importorskip("torch")
    x = torch.ones(2, 3, dtype=torch.bfloat16)
    assert ops.inplace_add(x, x[0].clone(), torch.tensor(2.0)) is x and x.tolist() == [[3] * 3] * 2
    assert ops.cat([x, x.t().t()], 0).shape == (4, 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ops.add(X, X, "1"), TypeError, "alpha must be a number"),
        (lambda: ops.add(X, X, [1, 2]), TypeError, "alpha must be a number"),
        (lambda: ops.add(X, X, 2**64), OverflowError, "alpha is 18446744073709551616"),
        (lambda: ops.cast(X, None), TypeError, "dtype must be a NumPy dtype"),
        (lambda: ops.cast(X, "text"), TypeError, "dtype must be a NumPy dtype"),
        (lambda: ops.cat(3, 0), TypeError, "tensors must be a list or tuple"),
        (lambda: ops.index(X, np.array([0, 1])), TypeError, r"not ndarray; write \[indices\] for one"),
        (lambda: ops.index(X, [np.zeros(0, int), [1]]), ValueError, "pass None for the whole axis"),
        (lambda: ops.sort(X, -1, False, True), TypeError, "stable must be a bool, not -1"),
        (lambda: ops.sort(X, False, True, True), TypeError, "dim must be an integer, not True"),
        (lambda: ops.flip(X, [np.True_]), TypeError, "each value of dims must be an integer"),
        (lambda: ops.rms_norm(X, X[0], True), TypeError, "epsilon must be a number"),
        (lambda: ops.clamp(np.uint8([100]), 0, 300), OverflowError, "clip_value_max is 300, which does not fit uint8"),
        (lambda: ops.inplace_fill_scalar(np.int8([0]), -129), OverflowError, "value is -129"),
        (lambda: ops.max(X[:0]), ValueError, "aclnnMax has no answer"),
        (lambda: ops.neg(ops.trans_matmul_weight(np.ones((16, 16), "f2"))), TypeError, "FRACTAL_NZ weight"),
        (lambda: ops.cat([X, [1, [2]]], 0), ValueError, r"tensors\[1\] is not an array"),
        (lambda: ops.cat([X], 0.0), TypeError, "dim must be an integer"),
        (lambda: ops.reduce_sum(X, [0.5], False, float), TypeError, "each value of dims must be an integer"),
        (lambda: ops.reduce_sum(X, [0], "no", float), TypeError, "keep_dims must be a bool"),
        (lambda: ops.inplace_add([1], [1], 1), TypeError, "self_ref is written in place"),
        (lambda: ops.inplace_copy(np.broadcast_to(X, (2, 2, 3)), X), ValueError, "self_ref is read-only"),
        (lambda: ops.rms_norm(X, X[0].copy(), 0, out=X), TypeError, "out must be a tuple of 2, for y_out, rstd_out"),
        (lambda: ops.add_rms_norm(X, X, f32(1, 1, 1), 0, out=(X, None, X)), pyaclnn.AclnnError, "shares memory"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_out_may_bring_some_results():
    y = np.empty_like(X)
    results = ops.rms_norm(X, f32(1, 2, 3), 0, out=(y, None))
    assert results[0] is y and y.tolist() == [[1, 2, 3]] * 2 and results[1].tolist() == [[1], [1]]


def test_a_masked_output_is_none():
    x, w = normal((1, 2, 5)), normal((3, 2, 1))
    dx, dw, db = ops.convolution_backward(normal((1, 3, 5)), x, w, None, 1, 0, 1, False, 0, 1, [False, True, False], 0)
    assert (dx, dw.shape, db) == (None, w.shape, None)


def test_a_result_that_nothing_writes_is_zeros():
    for _ in range(3):
        np.full((1, 1, 2, 2), 7, np.float32)  # leaves memory that the result may get
        assert not ops.upsample_bilinear2d(np.ones((1, 1, 0, 3), np.float32), [2, 2], False, 0, 0).any()
    pyaclnn.set_soc("Ascend310P3")
    y, rstd, _ = ops.add_rms_norm(X, X, f32(1, 1, 1), 0)
    assert y.all() and rstd.tolist() == [[0], [0]]


def test_calls_leave_nothing_for_the_checker():
    source = """
        import pyaclnn
        x = np.ones((2, 3))
        pyaclnn.ops.add(pyaclnn.ops.cat([x, x], 0), x[0], 2)
        try:
            pyaclnn.ops.cat([x, x.astype("M8[s]")], 0)
        except TypeError as error:
            print(error)
    """
    done = run_python(source, ACLNN_REF_CHECK="abort")
    assert "which aclnn does not have" in done.stdout and not done.stderr


def test_a_blank_tensor_from_c():
    blank, inferred = lib.aclrefCreateBlankTensor(), ffi.new("aclrefInferredTensor *")
    assert plan("Mul", blank, tensor([3]), tensor([3]))[0] == 161002 and "self has dtype UNDEFINED" in message()
    assert plan("Mul", tensor([2]), tensor([3]), blank)[0] == 161002
    assert lib.aclrefGetInferredTensor(blank, inferred) == 0 and inferred.dtype == lib.ACL_DT_UNDEFINED
    status, _, executor = plan("Mul", tensor([2, 1], dtype="INT8"), tensor([3], dtype="BF16"), blank)
    ok(status, lib.aclDestroyAclOpExecutor(executor), lib.aclrefGetInferredTensor(blank, inferred))
    assert (inferred.dtype, inferred.written, list(inferred.shape[0 : inferred.rank])) == (lib.ACL_BF16, True, [2, 3])
    assert lib.aclrefGetInferredTensor(blank, NULL) == lib.aclrefGetInferredTensor(NULL, inferred) == 161001
    assert lib.aclrefGetInferredTensor(tensor([1] * 9), inferred) == 161002
    ok(lib.aclDestroyTensor(blank))
    twice = lib.aclrefCreateBlankTensor()
    assert plan("RmsNorm", tensor([2, 3]), tensor([3]), 0, twice, twice)[0] == 161002 and "has taken" in message()
    ok(lib.aclDestroyTensor(twice))


def test_overlaps_in_long_lists():
    rows = np.full((1001, 4), 4, np.float32)
    ops.foreach_sqrt(list(rows[:1000]), out=list(rows[:1000]))
    assert (rows[:1000] == 2).all()
    shifted = [*rows[:999], rows.ravel()[3999:4003]]
    ops.foreach_sqrt(list(rows[:1000]), out=shifted)
    assert (np.array(shifted) == np.sqrt(np.float32(2))).all()


def test_indices_that_pick_nothing_and_whole_axes():
    x = normal((3, 4))
    assert ops.index(x, np.nonzero(x > 99)).shape == (0,) and ops.index(x, [np.zeros(0, int)]).shape == (0, 4)
    assert (ops.index(x, [None, np.array([2, 0])]) == x[:, [2, 0]]).all()
    assert (ops.index_put_impl(x.copy(), np.nonzero(x > 99), f32(7), False, False) == x).all()


def test_a_transformed_weight_gives_the_plain_ones_product():
    x, w = normal((5, 32), np.float16), normal((32, 48), np.float16)
    blocked = ops.trans_matmul_weight(w)
    assert (w == normal((32, 48), np.float16)).all() and (blocked.blocks != w).any()
    assert (ops.mm(x, blocked, 0) == ops.mm(x, w, 0)).all()
    assert (golden(ops.matmul, x, blocked, 0) == golden(ops.matmul, x, w, 0)).all()


def test_an_unsigned_argument_wraps_as_in_c():
    grad, indices = np.ones((2, 1), np.float32), np.array([0, 1])
    for none in -1, 2**64 - 1:
        assert ops.embedding_dense_backward(grad, indices, 2, none, False).tolist() == [[1], [1]]
    with pytest.raises(OverflowError, match="padding_idx"):
        ops.embedding_dense_backward(grad, indices, 2, -(2**63) - 1, False)
