"""The less common parts of PyTorch on the "npu" device, where the plug-in has conventions of its own."""

import copy
import os

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves, tree_map_only

IS_950 = "950" in os.environ["ACLNN_REF_SOC"]
IMAGE, VOLUME = (2, 3, 7, 9), (2, 3, 4, 5, 6)


def on(x, values):
    return torch.tensor(values, device=x.device)


FUNCTIONS = {
    "mish and prelu": (lambda x, w: F.prelu(F.mish(x), w), [IMAGE, (3,)]),
    "logsigmoid": (F.logsigmoid, [(5, 7)]),
    "inverse functions": (lambda x: (x.asinh(), x.tanh().erfinv(), x.sigmoid().logit(), x.erfc()), [(5, 7)]),
    "losses": (lambda x, y: (F.smooth_l1_loss(x, y), F.l1_loss(x, y), F.kl_div(x, y.softmax(1), reduction="batchmean")),
               [(5, 7), (5, 7)]),
    "ctc": (lambda x: F.ctc_loss(x.log_softmax(2), on(x, [[1, 2, 2], [3, 1, 0]]), [9, 7], [3, 2]), [(9, 2, 4)]),
    "ranks": (lambda x: (*x.median(1), *x.kthvalue(2, 0), *x.cummax(1)), [(5, 7)]),
    "distinct values": (lambda x: x.detach().round().unique(return_inverse=True, return_counts=True), [(5, 7)]),
    "distinct rows": (lambda x: x.detach().sign().unique(dim=0, return_inverse=True, return_counts=True), [(20, 2)]),
    "runs": (lambda x: x.detach().sign().unique_consecutive(return_counts=True), [(20,)]),
    "counts": (lambda x: (x.detach().histc(5), x.abs().long().bincount(), F.one_hot(x.abs().long(), 9)), [(50,)]),
    "repeats": (lambda x: x.repeat_interleave(on(x, [2, 0, 3]), 1), [(4, 3)]),
    "masked scatter": (lambda x, y: x.masked_scatter(x > 0, y), [(5, 7), (5, 7)]),
    "borders": (lambda x: [F.pad(x, [1, 2, 3, 0], mode) for mode in ("reflect", "replicate")], [IMAGE]),
    "bicubic": (lambda x: [F.interpolate(x, (5, 12), mode="bicubic", antialias=smooth) for smooth in (False, True)],
        [IMAGE]),
    "1-D resizing": (lambda x: [F.interpolate(x, scale_factor=1.7, mode=mode) for mode in ("linear", "nearest")],
        [(2, 3, 9)]),
    "volumes": (lambda x: (F.avg_pool3d(x, 2), F.interpolate(x, 5, mode="trilinear")), [VOLUME]),
    "grids": (lambda x, theta: F.grid_sample(x, F.affine_grid(theta, IMAGE, False), align_corners=False),
        [IMAGE, (2, 2, 3)]),
    "fold": (lambda x: F.fold(x, (4, 5), 2), [(2, 8, 12)]),
    "inverse": (lambda x: torch.inverse(x + 9 * torch.eye(4, device=x.device)), [(2, 4, 4)]),
    "singular values": (lambda x: torch.linalg.svdvals(x), [(2, 4, 6)]),
    "complex rotary": (
        lambda x, angles: torch.view_as_real(torch.view_as_complex(x) * torch.polar(angles * 0 + 1, angles).detach()),
        [(3, 4, 2), (4,)],
    ),
    "spectrogram": (
        lambda x: torch.stft(x.detach(), 16, 4, window=torch.hann_window(16).to(x.device), return_complex=True).abs(),
        [(2, 60)],
    ),
}  # fmt: skip


def with_gradients(outputs, inputs):
    outputs = tree_leaves(outputs)
    tracked = [output for output in outputs if output.requires_grad]
    seeds = [torch.arange(each.numel()).cos().view(each.shape).to(each.device) for each in tracked]
    grads = torch.autograd.grad(tracked, inputs, seeds, allow_unused=True) if tracked else ()
    return tree_map_only(torch.Tensor, lambda tensor: tensor.detach().cpu(), [*outputs, *grads])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_and_its_gradients(name):
    function, shapes = FUNCTIONS[name]
    values = [torch.randn(shape) for shape in shapes]

    def results(device):
        inputs = [value.to(device, copy=True).requires_grad_() for value in values]
        return with_gradients(function(*inputs), inputs)

    assert_close(results("npu"), results("cpu"), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("is_deep", [False, True])
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_a_recurrent_network_and_its_gradients(kind, is_deep):
    if is_deep and kind is nn.LSTM and not IS_950:
        pytest.skip("torch_npu sends it to aclop")
    network, x = kind(7, 5, 1 + is_deep, batch_first=is_deep, bidirectional=is_deep), torch.randn(6, 3, 7)

    def results(device):
        own, steps = copy.deepcopy(network).to(device), x.to(device, copy=True).requires_grad_()
        return with_gradients(own(steps), [steps, *own.parameters()])

    assert_close(results("npu"), results("cpu"), rtol=1e-4, atol=1e-4)


def test_an_lstm_on_packed_sequences():
    network, sequences = nn.LSTM(7, 5), [torch.randn(length, 7) for length in (6, 4, 4, 1)]

    def results(device):
        own = copy.deepcopy(network).to(device)
        packed, states = own(nn.utils.rnn.pack_sequence([sequence.to(device) for sequence in sequences]))
        return with_gradients([nn.utils.rnn.pad_packed_sequence(packed)[0], states], list(own.parameters()))

    assert_close(results("npu"), results("cpu"), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (torch.optim.AdamW, {"fused": True, "amsgrad": True}),
        (torch.optim.SGD, {"fused": True, "momentum": 0.9, "nesterov": True}),
        (torch.optim.RMSprop, {"foreach": True, "centered": True}),
        (torch.optim.Adamax, {"foreach": True}),
        (torch.optim.NAdam, {"foreach": True}),
    ],
)
def test_an_optimizer_of_many_parameters(kind, options):
    values = [torch.randn(1 + count % 5) for count in range(300)]

    def trained(device):
        parameters = [value.to(device, copy=True).requires_grad_() for value in values]
        optimizer = kind(parameters, 0.01, weight_decay=0.1, **options)
        for _ in range(3):
            for parameter in parameters:
                parameter.grad = parameter.detach().sin()
            optimizer.step()
        return [parameter.detach().cpu() for parameter in parameters]

    assert_close(trained("npu"), trained("cpu"), rtol=1e-4, atol=1e-5)


def test_the_pieces_of_sync_batch_norm_make_a_batch_norm():
    x, weight, bias, grad = (torch.randn(shape) for shape in (IMAGE, 3, 3, IMAGE))
    inputs = [tensor.clone().requires_grad_() for tensor in (x, weight, bias)]
    expected = F.batch_norm(inputs[0], None, None, *inputs[1:], training=True)
    x, weight, bias, own_grad = (tensor.npu() for tensor in (x, weight, bias, grad))
    means, rstds = map(torch.stack, zip(*(torch.batch_norm_stats(half, 1e-5) for half in x.chunk(2)), strict=True))
    counts = on(x, [63.0, 63.0])
    mean, rstd = torch.batch_norm_gather_stats_with_counts(x, means, rstds, 0 * bias, 0 * bias, 0.1, 1e-5, counts)
    *sums, dweight, dbias = torch.batch_norm_backward_reduce(own_grad, x, mean, rstd, weight, True, True, True)
    dx = torch.batch_norm_backward_elemt(own_grad, x, mean, rstd, weight, *sums, counts.int())
    found = [tensor.cpu() for tensor in (torch.batch_norm_elemt(x, weight, bias, mean, rstd, 1e-5), dx, dweight, dbias)]
    assert_close(found, [expected.detach(), *torch.autograd.grad(expected, inputs, grad)], rtol=1e-4, atol=1e-4)
