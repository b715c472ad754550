"""Phase one's refusals: each starts from a valid call, changes some arguments, and names a status and a cause."""

import pytest
from support.data import A2, A5
from support.device import NULL, ffi, ints, launch, lib, message, plan, status_of, tensor

import pyaclnn


def t(*shape, **options):
    return {"shape": list(shape), **options}


def image(*shape, **options):
    return t(*shape, **{"format": {3: "NCL", 4: "NCHW", 5: "NCDHW"}[len(shape)], **options})


def typed(dtype, described):
    return {**described, "dtype": dtype}


CONV = {
    "stride": [1, 1],
    "padding": [0, 0],
    "dilation": [1, 1],
    "transposed": False,
    "outputPadding": [0, 0],
    "groups": 1,
}
POOL = {"indices": t(2, 1, 2, 2, dtype="INT64"), "outputSize": [2, 2, 2], "stride": [1, 1, 1], "padding": [0, 0, 0]}
SCALES = {"alignCorners": False, "scalesH": 0.0, "scalesW": 0.0}
RESIZE = {
    "gradOut": image(1, 2, 6, 8),
    "outputSize": [6, 8],
    "inputSize": [1, 2, 3, 4],
    **SCALES,
    "out": image(1, 2, 3, 4),
}
X, W, Y, ROWS = image(1, 4, 5, 5), image(4, 4, 3, 3), image(1, 4, 3, 3), t(2, 8)
VALID = {
    "Convolution": {"input": X, "weight": W, "bias": None, **CONV, "output": Y, "cubeMathType": 1},
    "ConvolutionBackward": {
        "gradOutput": Y, "input": X, "weight": W, "biasSizes": None, **CONV, "outputMask": (True, True, True),
        "cubeMathType": 1, "gradInput": X, "gradWeight": W, "gradBias": t(4),
    },
    "Glu": {"self": ROWS, "dim": -1, "out": t(2, 4)},
    "GluBackward": {"gradOut": t(2, 4), "self": ROWS, "dim": -1, "out": ROWS},
    "MaxUnpool3d": {"self": t(2, 1, 2, 2), **POOL, "outRef": t(2, 2, 2, 2)},
    "MaxUnpool3dBackward": {"gradOutput": t(2, 2, 2, 2), "self": t(2, 1, 2, 2), **POOL, "out": t(2, 1, 2, 2)},
    "InplaceAddRmsNorm": {"x1Ref": ROWS, "x2Ref": ROWS, "gamma": t(8), "epsilon": 1e-6, "rstdOut": t(2, 1)},
    "AddRmsNorm": {"x1": ROWS, "x2": ROWS, "gamma": t(8), "epsilon": 1, "yOut": ROWS, "rstdOut": t(2, 1), "xOut": ROWS},
    "RmsNorm": {"x": ROWS, "gamma": t(8), "epsilon": 1e-6, "yOut": ROWS, "rstdOut": t(2, 1)},
    "RmsNormGrad": {"dy": ROWS, "x": ROWS, "rstd": t(2), "gamma": t(8), "dxOut": ROWS, "dgammaOut": t(8)},
    "UpsampleBilinear2d": {"self": image(1, 2, 3, 4), "outputSize": [6, 8], **SCALES, "out": image(1, 2, 6, 8)},
    "UpsampleBilinear2dBackward": RESIZE,
    "UpsampleBilinear2dBackwardV2": RESIZE,
}  # fmt: skip


def arguments(name, changes):
    def described(value):
        if isinstance(value, tuple):
            return lib.aclCreateBoolArray(value, len(value))
        return (
            NULL
            if value is None
            else tensor(**value)
            if isinstance(value, dict)
            else ints(*value)
            if isinstance(value, list)
            else value
        )

    assert set(changes) <= set(VALID[name])
    return [described(value) for value in {**VALID[name], **changes}.values()]


def check(name, changes, status, words=""):
    message()
    assert status_of(name, *arguments(name, changes)) == status, message()
    if status:
        text = message()
        assert text.startswith(f"aclnn{name}: ") and words in text, text


@pytest.mark.parametrize("name", VALID)
def test_each_tensor_and_array_is_checked(name):
    check(name, {}, 0)
    optional = {("Convolution", "outputPadding"), ("AddRmsNorm", "rstdOut")}
    for argument, value in VALID[name].items():
        if isinstance(value, dict | list | tuple) and (name, argument) not in optional:
            check(name, {argument: None}, 161001, f"{argument} is NULL")
        if isinstance(value, list) and (name, argument) not in optional:
            check(name, {argument: value * 3}, 161002, f"{argument} has length")
        if isinstance(value, dict):
            rank = len(value["shape"])
            for change in (
                {"dtype": "COMPLEX64"},
                {"offset": -1},
                {"strides": [-1] * rank},
                {"strides": [2**62] * rank},
                {"shape": [1] * 9},
                {"shape": [-1] * rank},
            ):
                check(name, {argument: {**value, **change}}, 161002, argument)
            check(name, {argument: {**value, "shape": [11, *value["shape"][1:]]}}, 161002)
    size, executor = ffi.new("uint64_t *"), ffi.new("aclOpExecutor **")
    phase_one = getattr(lib, f"aclnn{name}GetWorkspaceSize")
    assert phase_one(*arguments(name, {}), NULL, executor) == phase_one(*arguments(name, {}), size, NULL) == 161001


TRANSPOSED = {"transposed": True, "input": Y, "output": X}
VOLUME = {
    "input": image(1, 1, 1, 1, 1),
    "weight": image(1, 1, 1, 1, 1),
    "output": image(1, 1, 1, 1, 1),
    "stride": [1, 1, 1],
    "padding": [0, 0, 0],
    "dilation": [1, 1, 1],
    "outputPadding": [0, 0, 0],
}
HALVES = {"input": {**Y, "dtype": "FLOAT16"}, "weight": {**W, "dtype": "FLOAT16"}}
NEGATIVE = {"padding": [-1, -1], "output": image(1, 4, 1, 1)}
NO_ROWS = {"x1Ref": t(0, 8), "x2Ref": t(0, 8), "rstdOut": t(0, 1)}
NO_IMAGES = {"gradOut": image(0, 2, 6, 8), "inputSize": [0, 2, 3, 4], "out": image(0, 2, 3, 4)}
BF16_IMAGES = {"gradOut": image(1, 2, 6, 8, dtype="BF16"), "out": image(1, 2, 3, 4, dtype="BF16")}
V2, GRADS, OLD = "UpsampleBilinear2dBackwardV2", "ConvolutionBackward", ("Ascend910A", "Ascend310P3")
ADJOINT = {"transposed": True, "gradOutput": X, "input": Y, "gradInput": Y}
TINY_ADJOINT = {
    **ADJOINT,
    **{name: typed("HIFLOAT8", {**VALID[GRADS], **ADJOINT}[name]) for name in ("gradOutput", "input", "weight")},
    "gradInput": typed("HIFLOAT8", Y),
    "gradBias": t(4, dtype="HIFLOAT8"),
}
SIGNALS = {
    **dict.fromkeys(("gradOutput", "input", "gradInput"), t(1, 4, 5)),
    "weight": t(4, 4, 1),
    "gradWeight": image(4, 4, 1),
    "stride": [1],
    "padding": [0],
    "dilation": [1],
    "outputPadding": [0],
}
GROUPED_3D = {
    **{name: VOLUME[name] for name in ("stride", "padding", "dilation", "outputPadding")},
    **dict.fromkeys(("gradOutput", "input", "gradInput"), image(1, 4, 1, 1, 1)),
    **dict.fromkeys(("weight", "gradWeight"), image(4, 2, 1, 1, 1)),
    "groups": 2,
}
HALF_VOLUMES = {name: typed("BF16", GROUPED_3D[name]) for name in ("gradOutput", "input", "weight")}
NO_BATCH = {"input": image(0, 4, 5, 5), "gradInput": image(0, 4, 5, 5), "biasSizes": [4]}
TOKENS = {"x": t(1, 1, 7, 64), "gamma": t(64), "yOut": t(1, 1, 7, 64)}


def rows_of(*shape, dtype="FLOAT"):
    """RmsNormGrad's arguments, but for rstd."""
    data, width = t(*shape, dtype=dtype), shape[-1]
    return {"dy": data, "x": data, "dxOut": data, "gamma": t(width, dtype=dtype), "dgammaOut": t(width)}


# fmt: off
RULES = [
    (None, "Convolution", {"input": {**X, "format": "ND"}}, 161002, "format ND"),
    (None, "Convolution", {"groups": 0}, 161002, "groups is 0"),
    (None, "Convolution", {"groups": 2}, 161002, "4 channels"),
    (None, "Convolution", {"stride": [1, 0]}, 161002, "at least 1"),
    (None, "Convolution", {"dilation": [3, 1]}, 161002, "dilated kernel"),
    (None, "Convolution", {"padding": [2**62, 0]}, 161002, "overflow"),
    (None, "Convolution", {"bias": t(1, 4)}, 161002, "bias has shape"),
    (None, "Convolution", {"cubeMathType": 4}, 161002, "from 0 to 3"),
    (A2, "Convolution", {"cubeMathType": 4}, 0, ""),
    (None, "Convolution", {"input": image(1, 0, 5, 5), "weight": image(4, 0, 3, 3)}, 161002, "is empty"),
    (None, "Convolution", {"output": {**Y, "strides": [0, 9, 0, 1]}}, 161002, "repeats its elements"),
    (None, "Convolution", NEGATIVE, 161002, "padding is [-1, -1]"),
    (A2, "Convolution", NEGATIVE, 361001, "padding is [-1, -1]"),
    (None, "Convolution", {**TRANSPOSED, "outputPadding": None}, 161001, "outputPadding"),
    (None, "Convolution", {**TRANSPOSED, "outputPadding": [1, 0], "output": image(1, 4, 6, 5)}, 161002, "below the"),
    (None, "Convolution", {**TRANSPOSED, **HALVES}, 161002, "that of input"),
    (A2, "Convolution", {**TRANSPOSED, **HALVES}, 361001, "only with cubeMathType 2 on Ascend910B3"),
    (A2, "Convolution", {**TRANSPOSED, "dilation": [200, 1], "output": image(1, 4, 403, 5)}, 161002, "at most 255"),
    (A5, "Convolution", {**TRANSPOSED, "dilation": [200, 1], "output": image(1, 4, 403, 5)}, 0, ""),
    (None, "Convolution", {**VOLUME, "stride": [64, 64, 1]}, 561103, "stride is 64 on axis H"),
    ("Ascend910A", "Convolution", {**VOLUME, "stride": [64, 64, 1]}, 0, ""),
    (A2, "Convolution", {**VOLUME, "transposed": True, "dilation": [256, 1, 1]}, 361001, "dilation is 256"),
    (A2, "Convolution", {"input": {**X, "dtype": "HIFLOAT8"}}, 161002, "on Ascend910B3"),
    (A5, "Convolution", {"input": {**X, "dtype": "FLOAT8_E4M3FN"}}, 161002, "on Ascend950PR_9599"),
    ("Ascend310P3", "Convolution", {"cubeMathType": 0}, 161002, "FLOAT needs 1 or 2"),
    ("Ascend310B1", "Convolution", TRANSPOSED, 161002, "not supported on Ascend310B1"),
    (None, "ConvolutionBackward", {"outputPadding": [1, 0]}, 161002, "0 unless transposed"),
    (None, "ConvolutionBackward", {"outputMask": (False, True, False), "gradInput": None, "gradBias": None}, 0, ""),
    *((soc, GRADS, {"biasSizes": sizes}, 0, "") for soc in (None, A2) for sizes in ([5], [0], [], [4, 4])),
    *((soc, GRADS, SIGNALS, 0, "") for soc in (None, A2, A5)),
    (A2, GRADS, {"input": t(1, 4, 5, 5)}, 161002, "input has format ND"),
    (A2, GRADS, {"outputPadding": [0, 0, 0, 0]}, 0, ""),
    (A2, GRADS, {"outputPadding": [0, 0, 0, 1]}, 161002, "0 unless transposed"),
    (A2, GRADS, {**ADJOINT, "outputPadding": [3, 0], "gradOutput": image(1, 4, 8, 5)}, 0, ""),
    (A2, GRADS, {**ADJOINT, "outputPadding": [0, 1, 0, 0], "gradOutput": image(1, 4, 6, 5)}, 0, ""),
    (A2, GRADS, {**ADJOINT, "outputPadding": [0, 1, 0, 0], "gradOutput": image(1, 4, 7, 5)}, 161002, "has shape"),
    (A2, GRADS, {**ADJOINT, "outputPadding": [-1, 0], "gradOutput": image(1, 4, 4, 5)}, 161002, "at least 0"),
    (A2, GRADS, {**GROUPED_3D, "transposed": True, "outputPadding": [1, 0, 0]}, 161002, "below the stride"),
    *((soc, GRADS, TINY_ADJOINT, 0, "") for soc in (None, A5)),
    (A2, GRADS, TINY_ADJOINT, 161002, "HIFLOAT8"),
    (A5, GRADS, {**TINY_ADJOINT, "outputMask": (False, True, False)}, 161002, "HIFLOAT8"),
    (A5, GRADS, {"input": typed("HIFLOAT8", X)}, 161002, "HIFLOAT8"),
    *((soc, GRADS, NO_BATCH, 0, "") for soc in (None, A2, A5)),
    (A2, GRADS, {"gradOutput": image(0, 4, 3, 3), "biasSizes": [4]}, 161002, "gradOutput has shape"),
    (None, GRADS, {**NO_BATCH, "biasSizes": None}, 161001, "biasSizes is NULL"),
    (A2, GRADS, {**NO_BATCH, "biasSizes": None}, 161002, "biasSizes is NULL"),
    (A2, GRADS, {**NO_BATCH, "biasSizes": None, "outputMask": (True, True, False)}, 0, ""),
    *((soc, GRADS, {**NO_BATCH, "gradOutput": image(0, 4, 3, 3)}, 161002, "neither may be empty") for soc in OLD),
    *((soc, GRADS, {name: typed("FLOAT16", VALID[GRADS][name])}, 161002 * (soc == A5), f"{name} has dtype FLOAT16")
      for soc in (None, A2, A5) for name in ("gradInput", "gradWeight", "gradBias")),
    (A2, GRADS, GROUPED_3D, 0, ""),
    (A2, GRADS, {**GROUPED_3D, "cubeMathType": 2}, 161002, "3-D with groups 2 on Ascend910B3"),
    (A2, GRADS, {**GROUPED_3D, "cubeMathType": 2, "outputMask": (True, False, True)}, 0, ""),
    (A2, GRADS, {**GROUPED_3D, **HALF_VOLUMES}, 161002, "gradWeight has dtype FLOAT"),
    (None, GRADS, {**GROUPED_3D, **HALF_VOLUMES}, 0, ""),
    *((soc, GRADS, {"gradBias": t(4, format="NCHW")}, 161002, "must be ND") for soc in (A2, A5)),
    *((soc, GRADS, {"gradBias": t(4, format="NCHW")}, 0, "") for soc in (None, *OLD)),
    (A2, GRADS, {**ADJOINT, "gradBias": t(4, format="NCHW")}, 0, ""),
    (None, "GluBackward", {"dim": 2}, 161002, "from -2 to 1"),
    (None, "GluBackward", {"self": t(2, 5)}, 161002, "odd extent 5 on dim -1"),
    (None, "GluBackward", {"self": t()}, 161002, "rank 0"),
    (None, "GluBackward", {"gradOut": t(2, 4, strides=[0, 0], format="NHWC")}, 0, ""),
    (None, "GluBackward", {"gradOut": t(0, 4), "self": t(0, 8), "out": t(0, 8)}, 0, ""),
    ("Ascend310B1", "GluBackward", {}, 161002, "not supported on Ascend310B1"),
    (None, "MaxUnpool3dBackward", {"out": t(2, 1, 2, 2, strides=[8, 8, 4, 2])}, 161002, "contiguous"),
    (None, "MaxUnpool3dBackward", {"outputSize": [1, 1, 3]}, 161002, "fewer elements"),
    (None, "MaxUnpool3dBackward", {"stride": [1, 0, 1]}, 161002, "at least 1"),
    (None, "MaxUnpool3dBackward", {"indices": t(2, 1, 2, 2, dtype="INT32")}, 161002, "must be INT64"),
    ("Ascend910A", "MaxUnpool3dBackward", {}, 0, ""),
    ("Ascend910A", "MaxUnpool3d", {}, 161002, "not supported"),
    (None, "InplaceAddRmsNorm", {"epsilon": -1.0}, 161002, "epsilon"),
    (A2, "InplaceAddRmsNorm", {"epsilon": -1.0}, 561002, "epsilon"),
    (None, "InplaceAddRmsNorm", NO_ROWS, 161002, "may not be empty"),
    (A2, "InplaceAddRmsNorm", NO_ROWS, 0, ""),
    (None, "InplaceAddRmsNorm", {"gamma": t(8, strides=[2])}, 161002, "contiguous on the default target"),
    (A2, "AddRmsNorm", {"gamma": t(4)}, 561103, "trailing axes"),
    (None, "AddRmsNorm", {"rstdOut": None}, 161002, "FLOAT16 or BF16"),
    *((soc, "RmsNorm", {**TOKENS, "rstdOut": t(*shape)}, 0, "")
      for soc in (None, A2) for shape in ([1, 1, 7], [1, 1, 7, 1, 1], [1, 1, 7, 64], [1, 1, 1, 64])),
    (A2, "RmsNorm", {**TOKENS, "rstdOut": t(7)}, 561002, "1 or that of x"),
    (A2, "RmsNorm", {**TOKENS, "rstdOut": t(1, 1, 7, 0)}, 561002, "1 or that of x"),
    (A2, "RmsNorm", {**TOKENS, "rstdOut": t(1, 1, 1)}, 561002, "each of the 7 rows"),
    (A2, "RmsNorm", {"x": t(0, 8), "yOut": t(0, 8), "rstdOut": t(0, 1)}, 0, ""),
    (A2, "AddRmsNorm", {"rstdOut": t(2)}, 561103, "rstdOut has shape"),
    *((soc, "RmsNormGrad", {**rows_of(2, 1, 16), "rstd": t(2)}, 0, "") for soc in (None, A2)),
    (A2, "RmsNormGrad", {**rows_of(2, 3, 16), "rstd": t(2)}, 561002, "must begin with [2, 3]"),
    (A2, "RmsNormGrad", {"rstd": t(2, 0)}, 561002, "each of the 2 rows"),
    ("Ascend910A", "RmsNorm", {}, 0, ""),
    ("Ascend910A", "RmsNormGrad", rows_of(2, 128), 0, ""),
    ("Ascend910A", "RmsNormGrad", rows_of(2, 96), 561002, "multiple of 64 on Ascend910A"),
    ("Ascend910A", "RmsNormGrad", rows_of(2, 64, dtype="BF16"), 161002, "BF16"),
    ("Ascend910A", "AddRmsNorm", {}, 161002, "not supported"),
    ("Ascend910A", "InplaceAddRmsNorm", {}, 161002, "not supported"),
    (A2, "RmsNormGrad", {"dgammaOut": t(4)}, 561002, "dgammaOut has shape"),
    (None, "UpsampleBilinear2d", {"scalesH": -1.0}, 161002, "negative"),
    (A2, "UpsampleBilinear2d", {"self": None}, 561103, "self is NULL"),
    (A2, "UpsampleBilinear2d", {"outputSize": None}, 161002, "outputSize is NULL"),
    (A2, "UpsampleBilinear2dBackward", BF16_IMAGES, 161002, "on Ascend910B3"),
    (A5, "UpsampleBilinear2dBackward", {"out": BF16_IMAGES["out"]}, 0, ""),
    (A2, V2, BF16_IMAGES, 0, ""),
    (None, V2, {"out": image(1, 2, 3, 4, format="NHWC")}, 161002, "format"),
    (None, V2, {"scalesH": 3.0}, 161002, "scalesH is 3"),
    (A5, V2, {"scalesH": 3.0}, 0, ""),
    (None, V2, NO_IMAGES, 161002, "empty"),
    (A2, V2, NO_IMAGES, 0, ""),
    (None, V2, {"gradOut": image(1, 2, 6, 2**20 + 1), "outputSize": [6, 2**20 + 1]}, 161002, "2^20"),
    (A2, V2, {"gradOut": image(1, 2, 6, 2**31), "outputSize": [6, 2**31]}, 161002, "2^31 - 1"),
]
# fmt: on


@pytest.mark.parametrize(("soc", "name", "changes", "status", "words"), RULES)
def test_rules(soc, name, changes, status, words):
    pyaclnn.set_soc(soc)
    check(name, changes, status, words)


@pytest.mark.parametrize("name", VALID)
def test_phase_two_needs_data(name):
    workspace = ffi.new("char[]", plan(name, *arguments(name, {}))[1] + 1)
    assert launch(name, *arguments(name, {}), workspace=workspace) == 161001
    assert "has NULL data" in message()


@pytest.mark.parametrize("transposed", [False, True])
def test_the_workspace_fits_a_small_job_and_stops_growing(transposed):
    pyaclnn.set_threads(8)
    sizes = []
    for batch, side in ((1, 1), (10, 500), (100_000, 500), (1000, 5000)):
        shapes = {"input": image(batch, 4, side, side), "output": image(batch, 4, side, side)}
        sizes.append(
            plan("Convolution", *arguments("Convolution", {**shapes, "padding": [1, 1], "transposed": transposed}))[1]
        )
    assert 0 < sizes[0] < 4096 and sizes[1] == sizes[2] and max(sizes) <= 8 * 2**21 + 4096
