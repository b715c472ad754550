"""Where products round differently. Their refusals are in refusals/."""

import numpy as np
import pytest
from support import oracles
from support.data import A2, A5, BF16, assert_near, assert_same, f32, normal, refused
from support.device import ffi, ints, launch, lib, ok, plan, tensor
from support.processes import ROOT, run_python

import pyaclnn


def on(soc, function, *arguments, **options):
    pyaclnn.set_soc(soc)
    return function(*arguments, **options)


def test_names():
    for name in ("Ascend910_9391", "Ascend910B4-1", "Ascend950DT_95A2", "Ascend910B", "Ascend310B4"):
        assert on(name, pyaclnn.get_soc) == name
    assert on(None, pyaclnn.get_soc) == "AscendRef"
    with refused(100000, "Ascend910B3.*Ascend910PremiumA"):
        pyaclnn.set_soc("Ascend911")


@pytest.mark.parametrize("variable", ["SOC", "THREADS", "ISA", "DEVICES", "CHECK", "TRACE", "PROTECT", "IGNORE"])
def test_a_bad_setting_is_named(variable):
    source = f"""
        assert lib.aclInit(NULL) == 100000 and 'ACLNN_REF_{variable} is "-2"' in message()
        assert status_of("Glu", tensor([2]), 0, tensor([1])) == 361001
    """
    (line,) = run_python(source, **{f"ACLNN_REF_{variable}": "-2"}).stderr.splitlines()
    assert line.startswith(f'aclnn_ref: ACLNN_REF_{variable} is "-2"; it must be ')


def test_a_short_name_is_answered_with_the_full_ones():
    stderr = run_python("lib.aclInit(NULL)", ACLNN_REF_SOC="910b3").stderr
    assert "such as Ascend910B3. The names are AscendRef, " in stderr and stderr.endswith("Ascend910PremiumA\n")


def test_an_executor_keeps_its_target():
    x, w, y = (ffi.new("float[]", [value]) for value in (1 + 2**-11, 1, 0))
    x_t, w_t, y_t = (tensor([1, 1, 1], data, format="NCL") for data in (x, w, y))
    _, size, executor = on(
        A2, plan, "Convolution", x_t, w_t, ffi.NULL, ints(1), ints(0), ints(1), False, ffi.NULL, 1, y_t, 3
    )
    ok(on(A5, lib.aclnnConvolution, ffi.new("char[]", size), size, executor, ffi.NULL))
    assert y[0] == 1 + 2**-11


def test_old_products_saturate():
    x, w = f32(1e6, -np.inf, np.nan, 40000, shape=(1, 1, 4)), f32(2, shape=(1, 1, 1))
    assert on("Ascend310P3", pyaclnn.convolution, x, w, cube_math_type=1).ravel().tolist() == [65504, -65504, 0, 65504]


@pytest.mark.parametrize(("soc", "result"), [(A5, 0), (A2, 2**-9)])
def test_whether_the_bias_is_rounded_to_bf16(soc, result):
    x = np.ones((1, 1, 1), BF16)
    assert on(soc, pyaclnn.convolution, x, -x, f32(1 + 2**-9)).item() == result


@pytest.mark.parametrize(("soc", "result"), [(A5, 2050), (A2, 2048)])
def test_when_a_transposed_3d_call_adds_its_bias(soc, result):
    x, w = (np.array(v, np.float16).reshape(s) for v, s in (([2048, 1], (1, 2, 1, 1, 1)), ([1, 1], (2, 1, 1, 1, 1))))
    assert on(soc, pyaclnn.convolution, x, w, np.ones(1, np.float16), transposed=True).item() == result


def test_ndhwc():
    x, w = normal((2, 3, 4, 5, 6)), normal((7, 3, 2, 2, 2))
    expected = on(A2, pyaclnn.convolution, x, w).transpose(0, 2, 3, 4, 1)
    arrays = [np.ascontiguousarray(a) for a in (x.transpose(0, 2, 3, 4, 1), w.transpose(0, 2, 3, 4, 1), expected * 0)]
    x_t, w_t, y_t = (tensor(a.shape, ffi.from_buffer(a), format="NDHWC") for a in arrays)
    one, workspace = ints(1, 1, 1), ffi.new("char[]", pyaclnn.get_threads() << 22)
    ok(
        launch(
            "Convolution", x_t, w_t, ffi.NULL, one, ints(0, 0, 0), one, False, ffi.NULL, 1, y_t, 0, workspace=workspace
        )
    )
    assert_same(arrays[2], expected)


def test_the_forms_of_glu_backward():
    g, x = np.ones(2, BF16), np.array([1, 1, 4, 6.25], BF16)
    assert on(A2, pyaclnn.glu_backward, g, x)[2:].tolist() == [0.0191650390625, 0]
    assert on(A5, pyaclnn.glu_backward, g, x)[2:].astype(float) == pytest.approx([0.01766, 0.001923], rel=2**-8)
    assert np.isnan(on(A2, pyaclnn.glu_backward, f32(1), f32(np.inf, 0))[1])
    assert np.isinf(on(A5, pyaclnn.glu_backward, f32(1), f32(np.inf, 0))[1])


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_the_rounding_points_of_add_rms_norm(dtype):
    x1, x2, gamma = normal((9, 70), dtype), normal((9, 70), dtype, 1), normal(70, dtype, 2)
    total, scale = x1.astype("f4") + x2.astype("f4"), gamma.astype("f4")
    y, rstd, _ = on(A5, pyaclnn.add_rms_norm, x1, x2, gamma)
    assert_same(y, (total * rstd * scale).astype(dtype))
    y, rstd, _ = on(A2, pyaclnn.add_rms_norm, x1, x2, gamma)
    assert_same(y, ((total.astype(dtype).astype("f4") * rstd).astype(dtype).astype("f4") * scale).astype(dtype))


def test_the_310p_leaves_rstd_unwritten():
    assert np.isnan(on("Ascend310P3", pyaclnn.inplace_add_rms_norm, normal((2, 8)), normal((2, 8)), normal(8))).all()


@pytest.mark.parametrize(
    ("soc", "scales_h", "used"), [(A5, None, True), (A2, 1, True), (A2, None, False), ("Ascend910A", 1, False)]
)
def test_when_scales_are_used(soc, scales_h, used):
    dx = on(soc, pyaclnn.upsample_bilinear2d_backward, np.ones((1, 1, 1, 4), "f4"), (1, 1, 1, 2), False, scales_h, 2.3)
    assert dx.ravel() == pytest.approx([52 / 23, 40 / 23] if used else [2, 2])


@pytest.mark.parametrize("soc", ["Ascend910A", "Ascend310P3", A2])
@pytest.mark.parametrize("step", [1, 2], ids=["dense", "strided"])
def test_whether_glu_rounds_its_sigmoid(soc, step):
    # The sigmoid of 1 is 0.73106, or 0.73096 in FLOAT16, and 1001 times those round to different neighbours.
    x = np.array([1001, 1001, 1, 1], np.float16).repeat(step)[::step]
    assert on(soc, pyaclnn.glu, x).tolist() == [732 if soc == A2 else 731.5] * 2


@pytest.mark.parametrize(
    ("format", "shape", "size", "scales", "used"),
    [
        ("NCHW", (1, 1, 5, 5), (7, 7), (1.5, 1.5), (1.5, 1.5)),
        ("NCHW", (1, 1, 5, 5), (5, 7), (1.1, 1.5), (None, 1.5)),
        ("NCHW", (1, 1, 5, 5), (5, 5), (1.1, 1.1), (None, None)),
        ("NHWC", (1, 5, 5, 3), (7, 7), (1.5, 1.5), (None, None)),
        ("NHWC", (1, 5, 5, 1), (7, 7), (1.5, 1.5), (1.5, 1.5)),
        ("NHWC", (1, 4, 5, 3), (9, 7), (1.5, 1.25), (1.5, 1.25)),
    ],
)
def test_which_scales_a2_uses_forward(format, shape, size, scales, used):
    x, image = normal(shape), shape[format.index("H") :][:2]
    rows, columns = (
        oracles.bilinear_matrix(*axis, False, scale) for *axis, scale in zip(image, size, used, strict=True)
    )
    formula = "ph,qw,nchw->ncpq" if format == "NCHW" else "ph,qw,nhwc->npqc"
    y = on(A2, pyaclnn.upsample_bilinear2d, x, size, False, *scales, format=format)
    assert_near(y, np.einsum(formula, rows, columns, x))


def test_a2_backward_keeps_the_scale_of_an_axis_whose_size_stays():
    g = normal((1, 1, 5, 2))
    dx = on(A2, pyaclnn.upsample_bilinear2d_backward, g, (1, 1, 5, 1), False, 1.1, 2.0)
    assert_near(dx.ravel(), oracles.bilinear_matrix(5, 5, False, 1.1).T @ g.sum(3).ravel())


def test_info_lists_the_operators_and_tells_whether_a_product_has_one(command):
    status, text = command("info --operators")
    released = (ROOT / "tests/project/released_prototypes.txt").read_text()
    assert status == 0 and text.count("\n") == released.count("\n") and "absent" not in text
    assert command("info aclnnMm --soc Ascend310P3") == (0, "aclnnMm: FLOAT, FLOAT16\n")
    assert command("info glu --soc Ascend310B1") == (1, "aclnnGlu: absent on Ascend310B1\n")
    assert command("info aclnnMmm") == (1, "aclnnMmm: absent from this library; it has aclnnMm\n")
    assert command("info --soc 910B3")[0] == 2
