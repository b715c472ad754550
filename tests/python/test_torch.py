"""pyaclnn.torch, which runs a CPU model's layers through the library."""

import copy

import numpy as np
import pytest
from support.data import A2, refused

import pyaclnn

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402
from torch.nn import functional  # noqa: E402

from pyaclnn.torch import add_rms_norm, emulate, rms_norm  # noqa: E402


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def value_and_gradients(function, inputs):
    leaves = [x.detach().requires_grad_() for x in inputs]
    y = function(*leaves)
    weights = torch.linspace(-1, 2, y.numel(), dtype=torch.float64).sin().reshape(y.shape).to(y.dtype)
    return y, *torch.autograd.grad(y, leaves, weights)


def unpool(x):
    values, indices = functional.max_pool3d(x, 2, return_indices=True)
    return functional.max_unpool3d(values, indices, 2)


def resize(**options):
    return lambda x: functional.interpolate(x, mode="bilinear", **options)


CONV, RESIZE = {"Convolution", "ConvolutionBackward"}, {"UpsampleBilinear2d", "UpsampleBilinear2dBackwardV2"}
LAYERS = [
    (lambda *a: functional.conv1d(*a, 2, 3, 2, 2), [(2, 4, 19), (6, 2, 3), (6,)], CONV),
    (lambda *a: functional.conv2d(*a, padding="same"), [(3, 9, 8), (5, 3, 3, 3), (5,)], CONV),
    (lambda *a: functional.conv2d(*a, None, 2, 1, 1, 5), [(2, 5, 10, 9), (5, 1, 3, 3)], CONV),
    (lambda *a: functional.conv3d(*a, (1, 2, 3), 1), [(2, 3, 5, 6, 8), (4, 3, 2, 3, 3), (4,)], CONV),
    (lambda *a: functional.conv_transpose1d(*a, 4, 2), [(2, 3, 9), (3, 2, 8), (2,)], CONV),
    (lambda *a: functional.conv_transpose2d(*a, 2, 1, 1, 2, 2), [(2, 4, 5, 6), (4, 3, 3, 3), (6,)], CONV),
    (lambda *a: functional.conv_transpose3d(*a, 2), [(1, 3, 3, 4, 5), (3, 2, 2, 2, 2), (2,)], CONV),
    (lambda x: functional.glu(x, 1), [(3, 8, 5)], {"Glu", "GluBackward"}),
    (resize(scale_factor=2.3), [(2, 3, 5, 7)], RESIZE),
    (resize(size=(4, 13), align_corners=True), [(2, 3, 9, 7)], RESIZE),
    (unpool, [(2, 3, 4, 6, 4)], {"MaxUnpool3d", "MaxUnpool3dBackward"}),
    (unpool, [(3, 4, 6, 4)], {"MaxUnpool3d", "MaxUnpool3dBackward"}),
]


def assert_agree(ours, exact):
    for actual, expected in zip(ours, exact, strict=True):
        torch.testing.assert_close(actual.double(), expected, rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize(("function", "shapes", "names"), LAYERS)
def test_layers_agree_with_autograd_in_float64(function, shapes, names):
    inputs = [torch.randn(shape) for shape in shapes]
    with emulate() as emulation:
        ours = value_and_gradients(function, inputs)
        with torch.inference_mode():
            assert torch.equal(function(*inputs), ours[0])
    assert emulation.calls == {f"aclnn{name}": 1 if "Backward" in name else 2 for name in names}
    assert_agree(ours, value_and_gradients(function, [x.double() for x in inputs]))


@pytest.mark.parametrize("soc", [None, A2, "Ascend310P3", "Ascend910A"])
def test_norms_agree_with_autograd_in_float64(soc):
    def ours(x1, x2, gamma):
        y, total = add_rms_norm(x1, x2, gamma)
        return y + rms_norm(total * x1, gamma)

    def theirs(x1, x2, gamma):
        return sum(functional.rms_norm(x, gamma.shape, gamma, 1e-6) for x in (x1 + x2, (x1 + x2) * x1))

    inputs = [torch.randn(shape) for shape in ((2, 3, 20), (2, 3, 20), (3, 20))]
    with emulate(soc, fallback=True) as emulation:
        results = value_and_gradients(ours, inputs)
    assert (len(emulation.fallbacks), emulation.calls["aclnnRmsNormGrad"]) == (
        (3, 0) if soc == "Ascend910A" else (0, 2)
    )
    assert_agree(results, value_and_gradients(theirs, [x.double() for x in inputs]))


def test_a_refused_call_raises_or_falls_back():
    x, w = torch.randn(1, 2, 5), torch.randn(3, 2, 2)
    with (
        refused(161002, r"on Ascend310P3 \(called with float32\[1, 2, 5\], float32\[3, 2, 2\]\)"),
        emulate("Ascend310P3"),
    ):
        functional.conv1d(x, w)
    with emulate("Ascend310P3", fallback=True) as emulation:
        y = functional.conv1d(x, w)
    assert torch.equal(y, functional.conv1d(x, w)) and not emulation.calls and pyaclnn.get_soc() == "AscendRef"
    assert [(f.name, f.shapes, f.status) for f in emulation.fallbacks] == [
        ("aclnnConvolution", (x.shape, w.shape), 161002)
    ]


def train(model, x):
    optimizer, record = torch.optim.SGD(model.parameters(), 0.1), []
    for _ in range(8):
        optimizer.zero_grad()
        loss = functional.mse_loss(model(x), x)
        loss.backward()
        record.append([loss.detach(), *(parameter.grad.clone() for parameter in model.parameters())])
        optimizer.step()
    return record


def test_training_an_encoder_decoder():
    encoder = nn.Conv2d(3, 16, 3, 2, 1), nn.GLU(1), nn.Conv2d(8, 8, 3, 2, 1, groups=2), nn.Tanh()
    decoder = nn.ConvTranspose2d(8, 8, 4, 2, 1), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(8, 3, 1)
    model, x = nn.Sequential(*encoder, *decoder), torch.rand(4, 3, 16, 16)
    plain = train(copy.deepcopy(model), x)
    with emulate(A2) as emulation:
        emulated = train(model, x)
    torch.testing.assert_close(emulated, plain, rtol=1e-4, atol=1e-6)
    assert emulated[-1][0] < emulated[0][0] / 2
    assert emulation.calls["aclnnConvolutionBackward"] == 32 and emulation.calls["aclnnGluBackward"] == 8


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_tensors_pass_through_dlpack_without_a_copy(dtype):
    x, out = torch.randn(8, 6).to(dtype).T, torch.zeros(6, 4, dtype=dtype)
    assert pyaclnn.glu(x, out=out) is out
    torch.testing.assert_close(out, functional.glu(x.float()).to(dtype))
    with pytest.raises(TypeError, match=r"input cannot be shared.*detach"):
        pyaclnn.glu(x.requires_grad_())


def test_float8_tensors():
    x = torch.tensor([[[1.0, 2.0]]]).to(torch.float8_e4m3fn)
    assert pyaclnn.convolution(x, x).astype(np.float32).item() == 5


def small_model():
    return nn.Sequential(nn.Conv2d(4, 4, 3), nn.ReLU(), nn.ConvTranspose2d(4, 4, 2), nn.GLU(1)).eval()


CAPTURES = {
    "trace": lambda model, x: torch.jit.trace(model, x),
    "script": lambda model, x: torch.jit.script(model),
    "freeze": lambda model, x: torch.jit.freeze(torch.jit.trace(model, x)),
    "export": lambda model, x: torch.export.export(model, (x,)).module(),
    "compile": lambda model, x: torch.compile(model, backend="aot_eager"),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("capture", CAPTURES)
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_captured_models_are_emulated(capture, mode):
    model, x = small_model(), torch.randn(1, 4, 8, 8)
    captured = CAPTURES[capture](model, x)
    with mode():
        plain = [captured(x) for _ in range(3)][-1]  # TorchScript optimises a graph after its first runs
        with emulate(cube_math_type=2) as emulation:
            assert torch.equal(captured(x), model(x)) and not torch.equal(model(x), plain)
    assert emulation.calls == {"aclnnConvolution": 6, "aclnnGlu": 3}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_layers_that_bypass_the_dispatcher_get_a_warning():
    x = torch.randn(1, 4, 8, 8)
    optimized = torch.jit.optimize_for_inference(torch.jit.trace(small_model(), x))
    with pytest.warns(UserWarning, match="oneDNN"), emulate() as emulation:
        optimized(x)
    assert emulation.calls["aclnnConvolution"] < 2


def test_an_idle_block_gets_a_warning(recwarn):
    with pytest.warns(UserWarning, match="nothing was emulated") as caught, emulate():
        torch.ones(3).relu()
    assert caught[0].filename == __file__
    with emulate():
        functional.glu(torch.ones(2))
    with pytest.raises(KeyError), emulate():
        raise KeyError
    assert not recwarn


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1) if x.dim() > 2 else x


@pytest.mark.parametrize(("function", "shapes", "_"), LAYERS[:-1])  # PyTorch cannot pool the last in this layout
@pytest.mark.parametrize("moved", [0, 1], ids=["input", "weight"])
def test_results_are_laid_out_as_in_pytorch(function, shapes, _, moved):
    inputs = [channels_last(torch.randn(shape)) if i == moved else torch.randn(shape) for i, shape in enumerate(shapes)]
    with emulate():
        ours = value_and_gradients(function, inputs)
    for actual, expected in zip(ours, value_and_gradients(function, inputs), strict=True):
        torch.testing.assert_close(actual.squeeze(), expected.squeeze(), rtol=1e-4, atol=1e-4, check_stride=True)


@pytest.mark.parametrize(("function", "shapes", "_"), [*LAYERS, (rms_norm, [(2, 8), (8,)], None)])
def test_results_can_be_resized(function, shapes, _):
    with emulate():
        results = value_and_gradients(function, [torch.randn(shape) for shape in shapes])
    for result in results:
        larger = torch.ones(result.numel() + 9)
        assert torch.equal(torch.neg(larger, out=result.detach().resize_(0)), -larger)


def test_out_forms_are_emulated():
    aten, x, w = torch.ops.aten, torch.randn(1, 2, 4, 4), torch.randn(2, 2, 1, 1)
    attributes = [1, 1], [0, 0], [1, 1], False, [0, 0], 1
    calls = [
        (aten.glu.out, (x, 1), ["out"]),
        (aten.glu_backward.grad_input, (x[:, :1], x, 1), ["grad_input"]),
        (aten.upsample_bilinear2d.out, (x, [5, 7], False), ["out"]),
        (aten.convolution.out, (x, w, None, *attributes), ["out"]),
        (aten.convolution_backward.out, (x, x, w, [2], *attributes, [True] * 3), ["out0", "out1", "out2"]),
    ]
    for function, arguments, names in calls:
        ours, theirs = ({name: torch.empty(0) for name in names} for _ in range(2))
        with emulate() as emulation:
            function(*arguments, **ours)
        function(*arguments, **theirs)
        torch.testing.assert_close(ours, theirs)
        assert emulation.calls.total() == 1
