"""The functions of the core operators as a layer: the arrays that they take, and their errors."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.data import assert_same, normal, refused
from support.processes import run_python

import pyaclnn

X, W = normal((2, 3, 6, 5)), normal((4, 3, 2, 2))
Y = pyaclnn.convolution(X, W)


def read_only(array):
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def misaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


UNWRITABLE = {
    "negative strides": lambda a: a[..., ::-1].copy()[..., ::-1],
    "swapped bytes": lambda a: a.astype(">f4"),
    "misaligned": misaligned,
    "read-only": read_only,
}


@pytest.mark.parametrize("form", [*UNWRITABLE.values(), np.asfortranarray, OnlyDLPack, memoryview])
def test_any_form_of_input_gives_the_clean_result(form):
    assert_same(pyaclnn.convolution(form(X), form(W)), Y)


@pytest.mark.parametrize("flaw", UNWRITABLE)
def test_outputs_that_c_cannot_write_are_refused(flaw):
    with pytest.raises(ValueError, match=f"out .*{flaw}"):
        pyaclnn.convolution(X, W, out=UNWRITABLE[flaw](Y))


def test_broadcast_views_and_lists():
    ones = np.broadcast_to(np.float32(1), X.shape)
    assert_same(pyaclnn.convolution(ones, W), pyaclnn.convolution(ones.copy(), W))
    assert pyaclnn.glu_backward([1.0], [2.0, 0.0]).tolist() == [0.5, 0.5]
    with refused(161002, "input has dtype DOUBLE"):
        pyaclnn.convolution(X.tolist(), W)
    with pytest.raises(TypeError, match="x1 is written in place"):
        pyaclnn.inplace_add_rms_norm([1.0], np.ones(1), np.ones(1))


def test_attributes():
    assert_same(pyaclnn.convolution(X, W, None, np.int8(1), np.array([0, 0]), np.array(1), groups=np.uint64(1)), Y)
    for options, error in (
        ({"stride": 1.5}, TypeError),
        ({"padding": "same"}, TypeError),
        ({"cube_math_type": 256}, OverflowError),
        ({"transposed": 1}, TypeError),
        ({"groups": True}, TypeError),
    ):
        with pytest.raises(error, match=next(iter(options))):
            pyaclnn.convolution(X, W, **options)
    for options in ({"stride": 0}, {"stride": [1]}, {"dilation": 9}, {"groups": -1}, {"padding": [1, 2, 3]}):
        with pytest.raises(pyaclnn.AclnnError, match=next(iter(options))[:5]):
            pyaclnn.convolution(X, W, **options)


def test_arguments_in_the_order_of_pytorch_are_not_misread():
    with pytest.raises(TypeError, match="transposed must be a bool, not 3"):
        pyaclnn.convolution(X, W[:3, :1], None, 1, 1, 1, 3)
    with pytest.raises(TypeError, match="align_corners must be a bool"):
        pyaclnn.upsample_bilinear2d(X, (12, 10), 2.0, 2.0)


class OlderDLPack:
    """Before version 1.0, an exporter took no `max_version`, and its capsule had no flags."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_dlpack_outputs_are_written_unless_they_are_read_only():
    for form in OnlyDLPack, OlderDLPack:
        out = np.zeros_like(Y)
        pyaclnn.convolution(X, W, out=form(out))
        assert_same(out, Y)
    with pytest.raises(ValueError, match="out is read-only"):
        pyaclnn.convolution(X, W, out=OnlyDLPack(read_only(Y)))


def test_overlap():
    memory, g = normal(24), normal(4)
    expected = pyaclnn.glu_backward(g, memory[:8])
    assert_same(pyaclnn.glu_backward(g, memory[:8], out=memory[4:12]), expected)
    with pytest.raises(ValueError, match="overlap each other"):
        pyaclnn.glu(normal((2, 4)), out=np.lib.stride_tricks.as_strided(memory, (2, 2), (4, 4)))
    expected = pyaclnn.glu_backward(g, memory[:16:2])
    assert_same(pyaclnn.glu_backward(g, memory[:16:2], out=memory[1:16:2]), expected)


WITH_AN_EMPTY_INPUT = {
    "no rows to resize": lambda out: pyaclnn.upsample_bilinear2d(normal((1, 1, 0, 3)), (2, 2), out=out),
    "an empty gamma": lambda _: pyaclnn.add_rms_norm(normal((2, 2)), normal((2, 2)), normal(0))[::2],
    "no rows to sum": lambda _: pyaclnn.rms_norm_grad(*[normal((0, 4))] * 2, normal((0, 1)), normal(4))[1],
    "no images to sum": lambda _: pyaclnn.convolution_backward(Y[:0], X[:0], W)[1],
}


@pytest.mark.parametrize("case", WITH_AN_EMPTY_INPUT)
def test_a_result_never_holds_memory_that_nothing_wrote(case, monkeypatch):
    monkeypatch.setattr(np, "empty", lambda shape, dtype=float: np.full(shape, 77, dtype))
    for out in (None, np.ones((1, 1, 2, 2), np.float32)):
        result = WITH_AN_EMPTY_INPUT[case](out)
        assert np.size(result) and not np.any(result)


def test_a_refused_call_with_an_empty_input_writes_nothing():
    out = np.ones(3, np.float32)
    with refused(161002, "out has shape"):
        pyaclnn.glu(normal(0), out=out)
    assert out.all()


def test_errors_carry_their_status_across_processes():
    with pytest.raises(pyaclnn.AclnnError) as caught:
        pyaclnn.glu(normal(3))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.status == 161002 and str(copy).startswith("ACLNN_ERR_PARAM_INVALID (161002): aclnnGlu: self has odd")


def test_threads_give_the_bits_of_one():
    x, w = normal((2, 32, 30, 30)), normal((32, 32, 3, 3))
    with ThreadPoolExecutor(8) as pool:
        results = set(pool.map(lambda _: pyaclnn.convolution(x, w).tobytes(), range(64)))
    assert results == {pyaclnn.convolution(x, w).tobytes()}


def test_multiprocessing_after_the_pool_has_started():
    run_python("""
        import multiprocessing, pyaclnn, sys
        x = np.ones(1 << 20, "f4")
        expected = pyaclnn.glu(x)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all((result == expected).all() for result in pool.map(pyaclnn.glu, [x] * 4))
        assert "torch" not in sys.modules and lib.aclInit(NULL) == 0
    """)
