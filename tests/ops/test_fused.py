"""What the oracles of the fused operators cannot show: roundings, ties, and the rows that are left alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references.calls import assert_all_same
from support.data import A2, A5, BF16, assert_same, f32, generators, normal, refused, scattered

import pyaclnn
from pyaclnn import lib, ops
from pyaclnn._call import run
from pyaclnn._descriptors import RawTensor


def turned_in_place(a, b, cos, sin, dtype):
    def head(first, second):
        return np.repeat(np.array([first, second]).astype(dtype), 32).reshape(1, 1, 64)

    return float(
        ops.apply_rotary_pos_emb_v2(head(a, b), head(0, 0), head(cos, cos), head(sin, sin), 4, "half")[0][0, 0, 0]
    )


@pytest.mark.parametrize(("soc", "halves", "ties"), [(A2, 0, 1 + 2**-7), (A5, 2**-20, 1)])
def test_a2_rounds_rotary_embedding_in_place_its_own_way(soc, halves, ties):
    pyaclnn.set_soc(soc)
    assert turned_in_place(1 + 2**-10, 1 + 2**-9, 1 + 2**-10, 1, np.float16) == halves
    assert turned_in_place(1, -(2**-8), 1, 1, BF16) == ties
    assert turned_in_place(np.inf, 0, 1, 1, BF16) == np.inf


def test_the_angles_gradients_are_neither_checked_nor_written_without_x():
    dy, unused = normal((2, 3, 8)), np.ones(5, np.int8)
    ops.rotary_position_embedding_grad(dy, dy, dy, None, 0, out=(None, unused, unused))
    assert (unused == 1).all()


@pytest.mark.parametrize("soc", [A2, A5])
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_the_siblings_of_add_rms_norm_have_its_bits(dtype, soc):
    pyaclnn.set_soc(soc)
    x1, x2 = normal((2, 50, 700), dtype)
    wide, *others = ops.add_rms_norm_cast(x1, x2, x1[0], 1e-6)
    assert_all_same(others, ops.add_rms_norm(x1, x2, x1[0], 1e-6))
    assert (wide == others[0].astype("f4")).all() == (soc == A2)
    assert_all_same(ops.gemma_rms_norm(x1, x2[0], 1e-6), ops.rms_norm(x1, 1 + x2[0].astype("f4"), 1e-6))


@pytest.mark.parametrize("width", [5, 16, 1100])
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_add_layer_norm_has_the_same_bits_on_both_its_routes(dtype, width):
    x1, x2, weights = normal((3, 70, width), dtype)
    dense = ops.add_layer_norm(x1 + dtype(300), x2, *weights[:2], None, 1e-5, True)
    spread = scattered(np.random.default_rng(0), x1 + dtype(300))
    assert_all_same(ops.add_layer_norm(spread, x2, *weights[:2], None, 1e-5, True), dense)


@pytest.mark.parametrize(("soc", "dtype"), [(A2, BF16), (A5, np.float32)])
def test_the_dtype_of_the_statistics_beside_wide_weights(soc, dtype):
    pyaclnn.set_soc(soc)
    assert ops.group_norm_silu(normal((2, 4, 3), BF16), None, normal(4), 2, 1e-5)[1].dtype == dtype


@given(generators, st.sampled_from([1, 7, 16, 33, 70]))
def test_among_equals_the_lower_expert_wins(rng, experts):
    """The bias alone decides here, and may be anything."""
    bias = rng.choice(f32(-np.inf, -1, -0.5, 2, np.inf, np.nan), experts)
    chosen = ops.moe_gating_top_k(np.zeros((1, experts), "f4"), bias, experts, 1, 1, 0, 0, 1, False, 1, 0)[1]
    assert chosen[0].tolist() == sorted(range(experts), key=lambda i: (0, 0) if np.isnan(bias[i]) else (1, -bias[i]))


def test_an_expert_of_a_dropped_group_is_never_chosen():
    bias = f32(0, 0, 5, -np.inf, 5, -np.inf)
    assert ops.moe_gating_top_k(np.zeros((1, 6), "f4"), bias, 2, 1, 3, 0, 0, 1, False, 1, 0)[1].tolist() == [[2, 3]]


@pytest.mark.parametrize(("soc", "is_nan"), [(A2, False), (A5, True)])
def test_a_pair_without_weight(soc, is_nan):
    pyaclnn.set_soc(soc)
    rows, places = f32(np.nan, 3, shape=(2, 1)), np.int32([0, 1, 2, 1])
    first, second = ops.moe_token_unpermute(rows, places, f32(0, 2, np.nan, 1, shape=(2, 2)), False).ravel()
    assert (np.isnan(first) if is_nan else first == 6) and second == 3


@pytest.mark.parametrize("live", [0, 1, 127, 128, 700, 900])
def test_rows_past_the_groups_keep_their_bits(live):
    x, counts, marks = normal((3, 300, 256), BF16), np.array([0, live, 0]), np.full((900, 128), 0x7F81, np.uint16)
    out = marks.copy()
    ops.clipped_swiglu(x, counts, -1, 1, 7, 0, False, out=out.view(BF16).reshape(3, 300, 128))
    whole = ops.clipped_swiglu(x, None, -1, 1, 7, 0, False).reshape(900, 128).view(np.uint16)
    assert_same(out, np.concatenate([whole[:live], marks[live:]]))
    y, scales = np.full((3, 300, 128), 77, np.int8), np.full((3, 300), -1, "f4")
    ops.dequant_swiglu_quant(x, *[None] * 5, counts, True, "dynamic", out=(y, scales))
    assert (scales.ravel() > 0).tolist() == (y != 77).any(2).ravel().tolist() == [True] * live + [False] * (900 - live)


@pytest.mark.parametrize("mode", [-1, 1])
def test_routing_leaves_the_rows_of_other_experts_alone(mode):
    x, experts = f32(1, 2, 3, shape=(3, 1)), np.int32([[5, 1], [-1, 99], [2, 1]])
    rows = np.full((6, 1), 77, np.int8 if mode == 1 else "f4")
    places = ops.moe_init_routing_v3(
        x, experts, None, None, -1, -1, 8, 0, 1, True, mode, [1, 3], 0, out=(rows, None, None, None)
    )[1]
    assert rows.ravel().tolist() == ([127] * 3 if mode == 1 else [1, 3, 3]) + [77] * 3
    assert places.tolist() == [-1, 0, -1, -1, 2, 1]


def test_a_bad_slot_leaves_both_caches_alone():
    keys, values = np.ones((2, 2, 4, 1, 8), "f2")
    tokens = np.zeros((2, 1, 8), "f2")
    with refused(161002, r"slotMapping\[1\] is 8; it must be from 0 to 7"):
        ops.scatter_pa_kv_cache(tokens, keys, np.array([0, 8]), tokens, values)
    assert keys.all() and values.all()


def test_four_bit_values_are_unpacked_from_bytes_too():
    packed, out = np.uint8([[0x8F, 0x70], [0x21, 0x43]]), np.empty((2, 4), "f2")
    run(
        "aclnnAscendAntiQuant",
        RawTensor((2, 4), lib.ACL_INT4, (4, 1), 0, lib.ACL_FORMAT_ND, packed),
        f32(2),
        None,
        1,
        False,
        out,
    )
    assert out.tolist() == [[-2, -16, 0, 14], [2, 4, 6, 8]]


def test_950_scales_rows_too():
    pyaclnn.set_soc(A5)
    assert ops.ascend_anti_quant(np.int8([[1, 2], [3, 4]]), f32(1, 10, shape=(2, 1)), None, 1, False).tolist() == [
        [1, 2],
        [30, 40],
    ]


def test_the_quantisers_take_ties_to_even_and_nan_to_zero():
    x = f32(0.5, 1.5, -2.5, np.nan, 1e30)
    assert ops.ascend_quant_v3(x, f32(1), None, False, "round", 2, -1).tolist() == [0, 2, -2, 0, 127]
    assert ops.quantize(x, f32(1), None, np.int32, 0).tolist() == [0, 2, -2, 0, 2**31 - 1]
