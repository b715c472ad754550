"""Attention's masks, hidden rows, roundings, memory and refusals. references/attention.py has its plain cases."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from references import attention as oracle
from references.attention import LARGEST, PATTERN, Settings, inputs
from references.maker import Maker
from support.data import A2, A5, BF16, assert_same, f32, generators, refused
from support.device import NULL, ffi, ints, lib, ok, plan, tensor

import pyaclnn
from pyaclnn import ops


def forward(*problem):
    return ops.flash_attention_score_v4(*oracle.forward_v4_arguments(*problem))


def backward(*problem):
    return ops.flash_attention_score_grad_v4(*oracle.backward_v4_arguments(*problem))[:3]


def assert_close(results, expected):
    for result, values in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, values, rtol=1e-4, atol=1e-4)


@settings(max_examples=60)
@given(generators, st.integers(0, 6), st.integers(1, 150), st.integers(1, 300), st.sampled_from([1, 2, 4]))
def test_every_sparse_mode_in_both_directions(rng, mode, queries, keys, key_heads):
    t = Maker(np.float32, 0)
    full = (rng.random((2, 4, queries, keys)) < 0.3) | (rng.random((queries, 1)) < 0.2)
    mask = full if mode < 2 else np.pad(PATTERN, ((0, 1024), (0, 0))) if mode == 6 else PATTERN
    before = int(rng.integers(1 - min(queries, 9), 140))
    s = Settings(mask=mask, mode=mode, before=before, after=max(int(rng.integers(1 - min(keys, 9), 140)), -before))
    s = s._replace(prefix=rng.integers(0, keys + 1, 2).tolist(), inner_precise=int(rng.choice([0, 2])))
    s = s._replace(mask=oracle.hidden(full.shape, s)) if mode == 5 else s
    q, k, v, s = inputs(t, s._replace(keep=float(rng.choice([1, 1, 0.8]))), queries, keys, key_heads, (5, 3))
    assert_close(forward(q, k, v, s), oracle.forward(*(x.astype(float) for x in (q, k, v)), s))
    saved = oracle.with_saved(t, q, k, v, s)
    pyaclnn.set_threads(1)
    by_heads = backward(*saved)
    assert_close(by_heads, oracle.backward(*(x.astype(float) for x in saved[:-1]), s))
    pyaclnn.set_threads(3)
    for by_tiles, gradient in zip(backward(*saved), by_heads, strict=True):
        assert_same(by_tiles, gradient)


def test_both_directions_agree_with_pytorch():
    torch, t = pytest.importorskip("torch"), Maker(np.float32, 0)
    q, k, v, s = inputs(t, Settings(mask=PATTERN, mode=2), 90, 140)
    leaves, dy = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in (q, k, v)], t(*q.shape)
    out = torch.nn.functional.scaled_dot_product_attention(*leaves, is_causal=True, scale=s.scale, enable_gqa=True)
    top, total, _, ours = forward(q, k, v, s)
    expected = out.detach(), *torch.autograd.grad(out, leaves, torch.tensor(dy))
    assert_close([ours, *backward(q, k, v, dy, top, total, ours, s)], expected)


@pytest.mark.parametrize("soc", [None, A2])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16])
@pytest.mark.parametrize(("keys", "features"), [(70, (88, 72)), (700, (64, 8))])
def test_a_few_queries_have_the_bits_that_they_have_among_many(keys, features, dtype, soc):
    """With three threads, those share the keys of the one head."""
    pyaclnn.set_soc(soc)
    t = Maker(dtype, 0)
    mask = np.array(t.mask(40, keys))
    mask[:, 128:256] = True
    q, k, v, s = inputs(t, Settings(heads=1, mask=mask, shift=t(1, 1, 40, keys), scale=0.25), 40, keys, 1, features, 1)
    among_many = forward(q, k, v, s)
    for threads, rows in (1, 1), (3, 1), (3, 5):
        pyaclnn.set_threads(threads)
        few = forward(q[:, :, :rows], k, v, s._replace(mask=mask[:rows], shift=s.shift[:, :, :rows]))
        for index in 0, 1, 3:
            assert_same(few[index], among_many[index][:, :, :rows])


@pytest.mark.parametrize("queries", [1, 70])
def test_a_value_that_is_not_finite_shows_through_a_wholly_masked_tile(queries):
    t, mask = Maker(np.float32, 0), np.broadcast_to(np.arange(400) // 128 == 1, (queries, 400)).copy()
    q, k, v, s = inputs(t, Settings(heads=1, mask=mask), queries, 400, 1)
    assert_close(forward(q, k, v, s), oracle.forward(*(x.astype(float) for x in (q, k, v)), s))
    saved = oracle.with_saved(t, q, k, v, s)
    assert_close(backward(*saved), oracle.backward(*(x.astype(float) for x in saved[:-1]), s))
    saved[2][0, 0, 200, 3] = np.inf
    is_nan = np.isnan(forward(*saved[:3], s)[3])
    assert is_nan[0, ..., 3].all()
    assert is_nan.sum() == queries
    assert np.isnan(backward(*saved)[0]).all((1, 2, 3)).tolist() == [True, False]


def one_query(values, dtype=np.float32, **settings):
    """Every score is 0."""
    v = np.array(values, dtype).reshape(1, 1, -1, 1)
    top, total, _, out = forward(np.zeros((1, 1, 1, 1), dtype), np.zeros_like(v), v, Settings(heads=1, **settings))
    return top.flat[7], total.flat[7], float(out.item())


def test_a_row_that_sees_nothing():
    assert one_query([1, 5], mask=np.ones((1, 2), bool)) == (-LARGEST, 2, 3)
    assert one_query([1, np.inf], mask=np.ones((1, 2), bool), inner_precise=2) == (-LARGEST, LARGEST, 0)
    assert one_query([]) == (0, 0, 0)
    assert np.isnan(one_query([1, 5], shift=f32(np.nan, np.nan, shape=(1, 1, 1, 2)), inner_precise=2)).all()


def test_whole_tiles_of_minus_infinity_and_modes_without_a_mask():
    assert one_query(range(300), shift=np.where(np.arange(300) < 298, -np.inf, 0).astype("f4")[None]) == (0, 2, 298.5)
    assert one_query([1, 5], mode=2) == one_query([1, 5], mode=99, before=-9) == (0, 2, 3)


@pytest.mark.parametrize(("dtype", "unit"), [(np.float16, 2**-10), (BF16, 2**-7)])
def test_a2_rounds_the_exponentials_and_takes_ties_away(dtype, unit):
    # The weights are 1 and 1 - unit / 8, and the second rounds to 1.
    shift = np.array([[[[0, -unit / 8]]]], dtype)
    for soc, is_a2 in [(A2, True), (A5, False)]:
        pyaclnn.set_soc(soc)
        assert one_query([-1, -1 - unit], dtype)[2] == (-1 - unit if is_a2 else -1)
        assert (one_query([64, -64], dtype, shift=shift, scale=1.0)[2] == 0) == is_a2


def test_gradients_without_queries_or_keys_are_zeros():
    for queries, keys in [(0, 3), (3, 0)]:
        q, k, v, s = inputs(Maker(np.float32, 0), Settings(), queries, keys)
        top, total, _, out = forward(q, k, v, s)
        for gradient, model in zip(backward(q, k, v, q, top, total, out, s), (q, k, v), strict=True):
            assert_same(gradient, np.zeros_like(model))


def workspace(name, batch, length):
    x, statistic, layout = tensor([batch, 2, length, 64]), tensor([batch, 2, length, 8]), ffi.new("char[]", b"BNSD")
    attributes = ints(), 1.0, 1.0, 0, 0, 2, layout, 0, 0
    arguments = {
        "": (x, x, x, *[NULL] * 4, *attributes, statistic, statistic, NULL, x),
        "Grad": (x, x, x, x, *[NULL] * 4, statistic, statistic, NULL, x, *attributes, x, x, x, NULL),
    }
    status, size, executor = plan("FlashAttentionScore" + name, *arguments[name])
    ok(status, lib.aclDestroyAclOpExecutor(executor))
    return size


@pytest.mark.parametrize("name", ["", "Grad"])
def test_the_workspace_is_linear_in_the_length_and_does_not_grow_with_the_batch(name):
    pyaclnn.set_threads(2)
    assert workspace(name, 1, 2**16) <= 16 * workspace(name, 1, 2**12) <= 2**27
    assert workspace(name, 1, 2**12) == workspace(name, 100, 2**12)


X = np.ones((1, 4, 3, 8), np.float32)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"layout": "NTD"}, 'inputLayout is "NTD"'),
        ({"layout": "BSH"}, "query has rank 4"),
        ({"heads": 2}, "does not hold the 2 heads of headNum"),
        ({"heads": 0}, "headNum is 0"),
        ({"k": X[:, :3]}, "so 3 heads; that must divide the query's 4"),
        ({"k": X[..., :4]}, "the batch and the head size of query"),
        ({"v": X[:, :, :2]}, "the batch and the length of key"),
        ({"v": X.astype(BF16)}, "value has dtype BF16"),
        (dict.fromkeys("qkv", np.ones((1, 4, 1, 769), "f4")), "heads of size 769; the limit is 768"),
        ({"mask": np.ones((3, 3), "f4")}, "attenMaskOptional has dtype FLOAT"),
        ({"mask": np.ones((3, 4), bool)}, r"broadcast to that of the scores, \[1, 4, 3, 3\]"),
        ({"mask": np.ones((3, 3), bool), "mode": 2}, r"it must be \[2048, 2048\]"),
        ({"mask": PATTERN, "mode": 7}, "sparseMode is 7"),
        ({"mask": PATTERN, "mode": 4, "before": 1, "after": -2}, "no query sees a key"),
        ({"mask": np.ones((3, 3), bool), "mode": 5, "prefix": [4]}, r"prefixOptional\[0\] is 4"),
        ({"mask": ~PATTERN, "mode": 2}, "is true in row 0, column 0; for sparseMode 2"),
        ({"mask": np.zeros_like(PATTERN), "mode": 3}, "is false in row 0, column 1"),
        ({"mask": np.triu(PATTERN, 2).T.copy().T, "mode": 4}, "is false in row 0, column 1"),
        ({"mask": np.ones((3072, 2048), bool), "mode": 6, "prefix": [1]}, "for sparseMode 6"),
        ({"mask": PATTERN[:3, :3], "mode": 5, "prefix": [2]}, "is true in row 0, column 1"),
        (
            {"q": np.ones((1, 4, 1040, 8), "f4"), "shift": np.ones((1, 4, 1024, 3), "f4")},
            "a compressed ALiBi bias, which this library does not compute",
        ),
        ({"keep": 0.0}, "keepProb is 0"),
        ({"keep": 0.5, "drop_mask": np.ones(4, "u1")}, "it needs 5 bytes"),
        ({"shift_type": 2}, "ALiBi"),
    ],
)
def test_refusals(changes, words):
    s = Settings(**{name: value for name, value in changes.items() if name in Settings._fields})
    with refused(161002, words):
        forward(*(changes.get(name, X) for name in "qkv"), s)


@pytest.mark.parametrize(
    ("name", "shape", "status"),
    [
        *(("mask", shape, 561103) for shape in [(2, 1, 1, 5), (1, 4, 3, 5), (1, 5), (2, 4, 1, 5)]),
        *(("mask", shape, 0) for shape in [(3, 5), (1, 1, 3, 5), (2, 1, 3, 5), (2, 4, 3, 5)]),
        *(("shift", shape, 161002) for shape in [(2, 1, 3, 5), (3, 5)]),
        *(("shift", shape, 0) for shape in [(1, 4, 3, 5), (2, 4, 1, 5)]),
    ],
)
def test_a_product_repeats_masks_and_shifts_in_few_ways(name, shape, status):
    t = Maker(np.float32, 0)
    problem = inputs(t, Settings(**{name: t.mask(*shape) if name == "mask" else t(*shape)}), 3, 5)
    saved, expected = oracle.with_saved(t, *problem), forward(*problem)
    pyaclnn.set_soc(A2)
    if not status:
        return assert_close(forward(*problem), expected)
    for call in lambda: forward(*problem), lambda: backward(*saved):
        with refused(status, "it must be .* on Ascend910B3"):
            call()


def test_counts_that_imply_hidden_rows_in_mode_0():
    pyaclnn.set_soc(A2)
    q, v = np.zeros((1, 1, 4, 1), "f4"), f32(1, 2, 3, 4, shape=(1, 1, 4, 1))
    s = Settings(mask=np.triu(np.ones((4, 4), bool)), heads=1, before=4, after=-1)
    assert forward(q, q, v, s)[3].ravel().tolist() == [0, 1, 1.5, 2]
    assert forward(q, q, v, s._replace(after=0))[3].ravel().tolist() == [2.5, 1, 1.5, 2]
    with refused(161002, "no query sees a key"):
        forward(q, q, v, s._replace(before=-1))


def test_only_the_corner_of_a_pattern_that_a_call_uses_counts():
    corner = np.pad(PATTERN[:3, :3], (0, 2045))
    saved = oracle.with_saved(Maker(np.float32, 0), X, X, X, Settings(mask=corner, mode=2))
    assert_close(backward(*saved), oracle.backward(*saved))
    corner[2, 2] = True
    with refused(161002, "is true in row 2, column 2"):
        backward(*saved)


def test_what_only_one_version_refuses():
    with refused(161002, "needs a dropMaskOptional"):
        ops.flash_attention_score(*oracle.forward_arguments(X, X, X, Settings(keep=0.5)))
    for place, value, words in [
        (12, f32(1, 2, 3, 4), "sinkOptional is given"),
        (14, [3], "lengths outside the layout"),
    ]:
        arguments = list(oracle.forward_v4_arguments(X, X, X, Settings()))
        arguments[place] = value
        with refused(161002, words):
            ops.flash_attention_score_v4(*arguments)
    with refused(161001, "softmaxMaxOptional is NULL"):
        backward(X, X, X, X, None, X, X, Settings())
