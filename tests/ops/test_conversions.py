"""Every code of each narrow format, and the floats at and beside every tie, on each instruction set."""

import sys

import numpy as np
import pytest
from support.data import A2, A5, BF16, E4M3, assert_same
from support.processes import run

import pyaclnn
from pyaclnn import HiFloat8Array, lib

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def passed_through(values, out_dtype, mode=0):
    """Converted by a 1x1 convolution with weight 1, which keeps all but the sign of zero."""
    out = np.empty((1, 1, len(values)), out_dtype)
    return pyaclnn.convolution(
        values[None, None], np.ones((1, 1, 1), values.dtype), out=out, cube_math_type=mode
    ).ravel()


def all_codes(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size, dtype=f"u{size}").view(dtype)


def around_ties(values):
    steps = np.unique(np.abs(values[np.isfinite(values)].astype(np.float64)))
    steps = np.append(steps, 2 * steps[-1] - steps[-2])
    ties = ((steps[1:] + steps[:-1]) / 2).astype(np.float32)
    specials = np.array([np.inf, np.nan, 3.4e38, 1e-45], np.float32)
    beside = [np.nextafter(ties, np.float32(limit)) for limit in (0, np.inf)]
    positive = np.concatenate([steps.astype(np.float32), ties, *beside, specials])
    return np.concatenate([positive, -positive])


@pytest.mark.parametrize("dtype", [np.float16, BF16, E4M3])
def test_widening_and_narrowing(dtype):
    codes = all_codes(dtype)
    assert_same(passed_through(codes, np.float32), codes.astype(np.float32))
    values = around_ties(codes.astype(np.float32))
    assert_same(passed_through(values, dtype), values.astype(dtype))


@pytest.mark.parametrize(("soc", "bits"), [(A5, 10), (A2, 11)])
def test_narrowing_to_hf32(soc, bits):
    pyaclnn.set_soc(soc)
    values = (
        (np.arange(2**17, dtype=np.uint32) * 256 + 0x3F000000 + np.array([[-1], [0], [1]]))
        .astype("u4")
        .view("f4")
        .ravel()
    )
    fraction, exponent = np.frexp(values.astype(np.float64))
    expected = np.ldexp(np.rint(np.ldexp(fraction, bits + 1)), exponent - bits - 1)
    assert_same(passed_through(values, np.float32, 3), expected.astype(np.float32))


def hifloat8_value(code):
    """From the format's definition: a prefix, a sign-and-magnitude exponent with a hidden 1, and the fraction."""
    bits = f"{code & 0x7F:07b}"
    prefix, width = next(
        (p, w) for p, w in {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0, "0000": 0}.items() if bits.startswith(p)
    )
    field, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
    exponent = int("1" + field[1:], 2) * (-1) ** int(field[0]) if width else 0
    size = (
        2.0 ** (int(bits, 2) - 23) if prefix == "0000" else 2.0**exponent * (1 + int(fraction, 2) / 2 ** len(fraction))
    )
    return {0: 0, 0x80: np.nan, 0x6F: np.inf, 0xEF: -np.inf}.get(code, -size if code & 0x80 else size)


def test_hifloat8():
    table = np.array([hifloat8_value(code) for code in range(256)], np.float32)
    assert table[[0x01, 0x09, 0x18, 0x6E, 0x7F]].tolist() == [2**-22, 1.125, 0.5, 32768, 1.5 * 2**-15]
    assert_same(HiFloat8Array(all_codes(np.uint8)).decode(), table)
    assert_same(HiFloat8Array.encode(table).codes, all_codes(np.uint8))
    values, steps = around_ties(table), np.append(np.unique(table[np.isfinite(table) & (table >= 0)]), 49152)
    nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, np.abs(values), side="right")]
    expected = np.where(np.isnan(values), np.nan, np.copysign(np.where(nearest == 49152, np.inf, nearest), values))
    assert_same(HiFloat8Array.encode(values).decode(), expected.astype(np.float32))


def test_the_runtimes_float16_functions_have_no_inf_or_nan():
    codes = all_codes(np.float16)
    decoded = np.array([lib.aclFloat16ToFloat(code) for code in range(65536)])
    assert (decoded == codes)[np.isfinite(codes)].all()
    assert decoded[[0x7C00, 0x7E00]].tolist() == [65536, 98304]
    values = around_ties(codes)
    expected = np.where(np.isnan(values), np.copysign(65504, values), values.clip(-65504, 65504)).astype(np.float16)
    assert [lib.aclFloatToFloat16(value) for value in values.tolist()] == expected.view(np.uint16).tolist()


@pytest.mark.parametrize("isa", ["portable", "avx2"])
def test_the_lesser_instruction_sets(isa):
    if run(sys.executable, "-m", "pyaclnn", "info", check=False, ACLNN_REF_ISA=isa).returncode:
        pytest.skip(f"this CPU lacks {isa}")
    assert (
        "5 passed" in run(sys.executable, "-m", "pytest", "-v", __file__, "-k", "narrowing", ACLNN_REF_ISA=isa).stdout
    )
