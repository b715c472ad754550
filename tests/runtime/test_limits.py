"""The limits that the runtime takes from the host: its CPUs and its memory."""

import os

import numpy as np
import pytest
from support.processes import run_python

import pyaclnn


def test_absurd_sizes_are_refused_under_a_memory_cap():
    run_python("""
        import pyaclnn, resource
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (64 << 20),) * 2)
        for count in (26, 2**40, 2**64 - 1):
            assert not lib.aclCreateTensor([1], count, 0, NULL, 0, 2, NULL, 0, NULL) and "limit is 25" in message()
        for count in (2**24 + 1, 2**61, 2**64 - 1):
            assert not lib.aclCreateIntArray([1], count) and "limit" in message()
        assert status_of("Glu", tensor([2**40, 2**40]), 0, tensor([2**39, 2**40])) == 161002
        x, y = tensor([1, 1, 1], format="NCL"), tensor([1, 1, 2**51 + 1], format="NCL")
        for padding, status in ((2**50, 0), (2**63 - 1, 161002)):
            assert status_of("Convolution", x, x, NULL, ints(1), ints(padding), ints(1), False, NULL, 1, y, 0) == status
        ok(lib.aclrtSetDevice(0))
        assert lib.aclrtMalloc(ffi.new("void **"), 1 << 30, 0) == 207001
    """)


def test_workers_leave_the_program_its_address_space():
    run_python("""
        import pyaclnn, resource
        x, y = np.ones(1 << 24, "f4"), np.empty(1 << 23, "f4")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (128 << 20),) * 2)
        pyaclnn.set_threads(192)
        assert pyaclnn.glu(x, out=y).all() and np.ones(64 << 20, "u1").all()
    """)


def test_memory_stays_flat_over_100000_calls():
    run_python("""
        import pyaclnn, resource
        x, w = np.ones((1, 1, 4), "f4"), np.ones((1, 1, 2), "f4")
        def peak_after(rounds):
            for _ in range(rounds):
                pyaclnn.convolution(x, w), pyaclnn.glu(x), pyaclnn.rms_norm(x, x[0, 0])
                try:
                    pyaclnn.convolution(w, x)
                except pyaclnn.AclnnError:
                    continue
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        settled = peak_after(2000)
        assert peak_after(25_000) - settled < 1 << 20
    """)


@pytest.mark.skipif(not os.environ.get("ACLNN_REF_TEST_HUGE"), reason="needs 10 GiB; set ACLNN_REF_TEST_HUGE=1")
def test_more_than_2_to_the_31_elements():
    x = np.zeros((2**15 + 1, 2**16), np.float16)
    x[-1, -3:], x[-1, 2**15 - 1] = (1, 2, 0), 6
    y = pyaclnn.convolution(x.reshape(1, 1, -1), np.array([[[1, 10]]], np.float16))
    assert y[0, 0, -3:].tolist() == [10, 21, 2] and np.count_nonzero(y.view("u2")) == 5
    del y
    y = pyaclnn.rms_norm(x, np.ones(2**16, np.float16), 1 - 41 / 2**16)[0]
    assert y[-1, -3:].tolist() == [1, 2, 0]
    del y
    dx = pyaclnn.glu_backward(np.broadcast_to(np.float16(1), (len(x), 2**15)), x, out=x)
    assert dx[-1, -1] == 1.5 and dx[-1, 0] == 0.5
