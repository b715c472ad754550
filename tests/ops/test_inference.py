"""The masks, roundings and refusals of attention for inference, and those of rotary embedding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from references.attention import PATTERN
from references.attention_inference import Inference, arguments, attend, inputs
from references.maker import Maker
from support.data import A2, A5, BF16, assert_same, f32, generators, refused
from support.device import lib, ok, plan, tensor

import pyaclnn
from pyaclnn import ops
from pyaclnn.testing import golden


def infer(*problem):
    return ops.fused_infer_attention_score_v2(*arguments(*problem))


@settings(max_examples=80)
@given(generators, st.integers(0, 4), st.sampled_from([1, 2, 40, 70]), st.integers(1, 300), st.booleans())
def test_every_sparse_mode_with_lengths(rng, mode, queries, keys, is_list):
    full = (rng.random((2, 1, queries, keys)) < 0.3).astype(rng.choice(["?", "i1", "u1"]))
    query_lengths, key_lengths = (rng.integers(0, n + 1, rng.integers(0, 4)).tolist() for n in (queries, keys))
    before, after = rng.integers(-9, 140, 2).tolist()
    s = Inference(None, PATTERN if mode > 1 < queries else full, query_lengths, key_lengths, 4, 0.1, before, after)
    q, k, v, s = inputs(Maker(np.float16, 0), s._replace(mode=mode), queries, [keys] * 2 if is_list else keys)
    expected = attend(q.astype(float), *([x.astype(float) for x in cache] for cache in (k, v)), s)
    for result, values in zip(
        golden(ops.fused_infer_attention_score_v2, *arguments(q, k, v, s)), expected, strict=True
    ):
        np.testing.assert_allclose(result, values, rtol=1e-11, atol=1e-11)


def test_a_causal_shift_as_llama_cpp_passes_it_agrees_with_pytorch():
    torch, causal = pytest.importorskip("torch"), np.triu(np.full((9, 512), -np.inf, np.float16), 1)
    s = Inference(shift=np.broadcast_to(causal, (1, 4, 9, 512)), layout="BSND", before=0, after=-5, inner_precise=2)
    q, k, v, s = inputs(Maker(np.float16, 0), s, 9, 512, 32, batch=1)
    leaves = [torch.tensor(x, dtype=torch.float64).transpose(1, 2) for x in (q, *k, *v)]
    expected = torch.nn.functional.scaled_dot_product_attention(*leaves, is_causal=True, scale=s.scale, enable_gqa=True)
    out, log_sums = ops.fused_infer_attention_score_v2(*arguments(q, k, v, s, gives_log_sums=False))
    np.testing.assert_allclose(out, expected.transpose(1, 2), atol=8e-3)
    assert log_sums is None


def one_query(values, shift, dtype=np.float16, **settings):
    """Every product of query and key is 0."""
    v, shift = np.array(values, dtype).reshape(1, 1, -1, 1), np.array(shift, dtype).reshape(1, 1, 1, -1)
    s = Inference(shift, heads=1, key_heads=1, **settings)
    return tuple(float(x.item()) for x in infer(np.zeros((1, 1, 1, 1), dtype), [np.zeros_like(v)], [v], s))


def test_rows_that_see_nothing_and_keys_past_the_length():
    assert one_query([1, 5], [-np.inf] * 2) == one_query([], []) == (0, np.float32(-3.4e38))
    assert one_query([3, np.nan], [2, np.nan], key_lengths=[1]) == (3, 2)


def test_the_log_sum_of_a_query_without_data_is_plus_infinity():
    hides_last_row = np.arange(3)[:, None].repeat(3, 1) == 2
    for s in Inference(query_lengths=[2]), Inference(mask=hides_last_row, mode=1, inner_precise=2):
        log_sums = infer(X, [K], [K], s)[1]
        assert np.isfinite(log_sums[:, :, :2]).all() and (log_sums[:, :, 2] == np.inf).all()


@pytest.mark.parametrize(("dtype", "unit"), [(np.float16, 2**-10), (BF16, 2**-7)])
def test_the_exponentials_are_rounded_and_ties_go_to_even(dtype, unit):
    assert one_query([64, -64], [0, -unit / 8], dtype)[0] == 0
    assert one_query([-1, -1 - unit], [0, 0], dtype)[0] == -1


X = np.ones((2, 4, 3, 16), np.float16)
K = X[:, :2]


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"q": X.astype("f4")}, 161002, "query has dtype FLOAT"),
        ({"k": [K.astype("i1")]}, 161002, r"key\[0\] has dtype INT8"),
        ({"mask": np.ones((3, 3), "f4")}, 161002, "attenMaskOptional has dtype FLOAT"),
        ({"layout": "TND"}, 561002, 'inputLayout is "TND"'),
        ({"layout": "BSH"}, 561002, "query has rank 4"),
        ({"layout": "BNSD_BSND", "q": X[:, :, :1]}, 561002, "more than one query"),
        ({"heads": 2}, 561002, "does not hold the 2 heads of numHeads"),
        ({"key_heads": 0}, 561002, "so 2 heads, but numKeyValueHeads is 0"),
        ({"q": np.ones((2, 130, 3, 16), "f2"), "heads": 130}, 561002, "at most 64 may share one"),
        ({"q": X[..., :8], "k": [K[..., :8]], "v": [K[..., :8]]}, 561002, "a multiple of 16"),
        ({"q": np.ones((2, 4, 1, 513), "f2")}, 561002, "512 for the size of a head"),
        ({"k": []}, 561002, "key has 0 tensors and value has 1"),
        ({"k": [K, K], "v": [K, K]}, 561002, "the batch and the head size of query"),
        ({"v": [K[..., :8]]}, 561002, r"value\[0\] has shape"),
        ({"shift": X[:, :1]}, 561002, r"pseShiftOptional has shape \[2, 1, 3, 16\].*must be \[2, 4, 3, 3\]"),
        ({"mask": np.ones((3, 2), bool)}, 561002, r"attenMaskOptional has shape \[3, 2\]"),
        ({"mode": 2}, 561002, r"of shape \[2048, 2048\], not NULL"),
        ({"mode": 3, "mask": ~PATTERN}, 161002, "is true in row 0, column 0"),
        ({"mode": 5, "mask": PATTERN}, 561002, "sparseMode is 5"),
        ({"inner_precise": 4}, 561002, "innerPrecise is 4"),
        ({"key_lengths": [3, 4]}, 561002, r"actualSeqLengthsKvOptional\[1\] is 4"),
        ({"query_lengths": [-1]}, 561002, r"actualSeqLengthsOptional\[0\] is -1"),
    ],
)
def test_refusals_of_attention(changes, status, words):
    s = Inference(**{name: value for name, value in changes.items() if name in Inference._fields})
    with refused(status, words):
        infer(changes.get("q", X), changes.get("k", [K]), changes.get("v", [K]), s)


@pytest.mark.parametrize("place", sorted(set(range(7, 24)) - {14}))
def test_each_mode_that_is_not_computed_is_refused_by_name(place):
    mode = "left padding" if place in (15, 16) else "a shared prefix" if place > 20 else "quantised attention"
    changed = list(arguments(X, [K], [K], Inference()))
    changed[place] = [1] if place == 23 else X
    with refused(161002, f"Optional is .*, but this library does not compute {mode}"):
        ops.fused_infer_attention_score_v2(*changed)


def test_only_a2_has_this_version():
    pyaclnn.set_soc(A2)
    assert_same(infer(X, [K], [K], Inference())[0], X)
    pyaclnn.set_soc(A5)
    with refused(161002, "not supported on Ascend950"):
        infer(X, [K], [K], Inference())


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (0, [-49, -58, -67, -76, 15, 26, 37, 48]),
        (1, [-19, 12, -37, 34, -55, 56, -73, 78]),
        (2, [-29, -38, 13, 24, -65, -74, 57, 68]),
        (3, [-19, -37, -55, -73, 12, 34, 56, 78]),
    ],
)
def test_rotation_by_hand(mode, expected):
    x = f32(*range(1, 9), shape=(1, 1, 1, 8))
    assert ops.rotary_position_embedding(x, np.ones_like(x), np.full_like(x, 10), mode).ravel().tolist() == expected


def test_rotation_asks_for_no_workspace():
    """llama.cpp's operands may lie in the bytes that it would give."""
    x, angles = (
        tensor([2, 64, 8, 32], strides=[1, 2, 128, 1024], dtype="FLOAT16"),
        tensor([1, 64, 1, 32], dtype="FLOAT16"),
    )
    status, size, executor = plan("RotaryPositionEmbedding", x, angles, angles, 1, x)
    ok(status, size, lib.aclDestroyAclOpExecutor(executor))


@pytest.mark.parametrize(
    ("x", "angles", "mode", "only_on_a2", "words"),
    [
        ((3, 8), (3, 8), 0, False, "x has rank 2"),
        ((1, 2, 3, 7), (1, 2, 1, 7), 0, False, "a multiple of 2"),
        ((1, 2, 3, 6), (1, 2, 1, 6), 2, False, "a multiple of 4"),
        ((1, 2, 3, 1026), (1, 2, 1, 1026), 0, False, "at most 1024"),
        ((1, 2, 3, 8), (1, 2, 1, 8), 4, False, "mode is 4"),
        ((1, 2, 3, 8), (1, 2, 2, 8), 0, False, "must broadcast to that of x"),
        ((1, 2, 3, 8), (1, 2, 3, 1), 0, False, "end as that does"),
        ((1, 2, 3, 8), (1, 2, 1, 8), 2, True, "from 0 to 1 on Ascend910B3"),
        ((1, 2, 3, 898), (1, 2, 1, 898), 0, True, "at most 896"),
        ((2, 2, 3, 8), (1, 1, 1, 8), 0, True, "keep the sequence axis"),
        ((2, 2, 3, 8), (2, 2, 1, 8), 1, True, "only the sequence axis"),
        ((2, 2, 500, 8), (1, 2, 1, 8), 1, True, "below 1000"),
        ((2, 9, 2, 16), (1, 1, 2, 16), 0, True, "batch times heads must be at most 16"),
        ((1, 2, 120, 12), (1, 1, 120, 12), 0, True, "batch times heads must be at most 1 "),
    ],
)
def test_refusals_of_rotation(x, angles, mode, only_on_a2, words):
    x, angles = np.ones(x, "f4"), np.ones(angles, "f4")
    pyaclnn.set_soc(A5)
    if only_on_a2:
        assert ops.rotary_position_embedding(x, angles, 0 * angles, mode).all()
        pyaclnn.set_soc(A2)
    with refused(561002, words):
        ops.rotary_position_embedding(x, angles, angles, mode)
