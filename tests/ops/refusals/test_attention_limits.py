"""The limits of packed and paged attention, of the rotary forms, and of the writes into caches."""

import numpy as np
import pytest
from limits import INVALID, LATER, MISFIT, check_limit, floats, ints, limits_of, longs, zeros
from references.attention import PATTERN
from support.data import A2, A5, BF16

QUERIES, KEYS = "actual_seq_lengths_optional", "actual_seq_lengths_kv_optional"
MASK, TABLE, SINK = "atten_mask_optional", "block_table_optional", "learnable_sink_optional"


def truths(*shape):
    return zeros(*shape, dtype=bool)


def training(query, key, heads=2):
    return {"query": query, "key": key, "value": key, "head_num": heads}


def ends(queries, keys=None):
    return {"actual_seq_q_len_optional": queries, "actual_seq_kv_len_optional": keys or queries}


PACKED_TRAINING = training(zeros(6, 2, 8), zeros(6, 1, 8)) | ends([2, 6]) | {"keep_prob": 1.0, "input_layout": "TND"}
TRAINING_ROWS = [
    (ends(None, [6]), MISFIT, "has 0 values"),
    (ends([6], [2, 6]), MISFIT, "one for each sequence"),
    (ends([6] * 2049), MISFIT, "from 1 to 2048"),
    (ends([4, 3], [2, 6]), MISFIT, r"actualSeqQLenOptional\[1\] is 3"),
    (ends([2, 6], [2, 7]), MISFIT, r"actualSeqKvLenOptional\[1\] is 7"),
    (ends([-1, 6]), MISFIT, "is -1"),
    ({"query": zeros(2**20 + 1, 2, 8)}, MISFIT, "1048576 tokens"),
    (training(zeros(6, 257, 8), zeros(6, 1, 8), 257), MISFIT, "256 heads"),
    ({MASK: truths(4, 4), "sparse_mode": 5}, MISFIT, "sparseMode is 5"),
    ({MASK: truths(6, 6)}, MISFIT, r"must be \[4, 4\]"),
    ({MASK: PATTERN, "sparse_mode": 7}, INVALID, LATER),
    ({"real_shift_optional": zeros(1, 2, 4, 4)}, INVALID, LATER),
    ({"keep_prob": 0.5, "drop_mask_optional": zeros(4, dtype="u1")}, INVALID, "needs 5 bytes"),
]


def serving(query, key, layout, heads=(2, 1), value=None, **more):
    tensors = {"query": zeros(*query), "key": [zeros(*key)], "value": [zeros(*value or key)]}
    return tensors | {"input_layout": layout, "num_heads": heads[0], "num_key_value_heads": heads[1], **more}


def paged(query, cache, layout, block=16, **more):
    return serving(query, cache, layout, block_size=block, **{TABLE: ints(2, 2), KEYS: [20, 3]} | more)


def latent(heads=(2, 1), size=512, layout="BSND", **more):
    ropes = {"query_rope_optional": zeros(2, 3, heads[0], 64), "key_rope_optional": zeros(2, 5, heads[1], 64)}
    return serving((2, 3, heads[0], size), (2, 5, heads[1], size), layout, heads, **ropes | more)


PACKED = serving((6, 2, 64), (6, 1, 64), "TND", **{QUERIES: [2, 6], KEYS: [2, 6]})
DENSE = serving((2, 3, 2, 64), (2, 5, 1, 64), "BSND")
DECODING = paged((2, 1, 2, 64), (4, 16, 64), "BSND")
MANY = list(range(1, 4098))

# For each valid call, the rows that hold on both families of products; those of A2; and those of 950.
INFERENCE_ROWS = [
    (PACKED, [
        ({QUERIES: None}, MISFIT, "has 0 values"),
        ({KEYS: [6]}, MISFIT, "one for each packed sequence"),
        ({QUERIES: [2, 5]}, MISFIT, "ends with 5"),
        ({QUERIES: [7, 6]}, MISFIT, "is 7"),
        ({KEYS: [4, 2]}, MISFIT, "is 2"),
        ({"sparse_mode": 3}, MISFIT, "is 3 without a mask"),
        ({MASK: PATTERN, "sparse_mode": 2}, MISFIT, "is 2 with a mask"),
        ({MASK: truths(1, 6, 6)}, MISFIT, "is 0 with a mask"),
        ({MASK: truths(6, 6), "sparse_mode": 3}, MISFIT, "2048"),
        ({MASK: PATTERN, "sparse_mode": 9}, INVALID, LATER),
        ({"pse_shift_optional": zeros(1, 2, 6, 6)}, MISFIT, "does not go with packed"),
        ({"key": [zeros(3, 1, 64)] * 2, "value": [zeros(3, 1, 64)] * 2}, MISFIT, "key has 2 tensors"),
        ({"input_layout": "TND_NTD"}, MISFIT, "needs ropes"),
        ({"input_layout": "TDN"}, MISFIT, 'inputLayout is "TDN"'),
        ({"value": [zeros(6, 1, 128)]}, MISFIT, "no larger"),
        ({"key": [zeros(6, 1, 64, dtype="i1")]}, INVALID, LATER),
        ({"key_rope_antiquant_scale_optional": zeros(1)}, INVALID, LATER),
        ({SINK: zeros(3, dtype=BF16)}, MISFIT, "for numHeads"),
    ], [
        (serving((4097, 2, 64), (4097, 1, 64), "TND", **{QUERIES: MANY, KEYS: MANY}), MISFIT, "limit is 4096"),
        ({SINK: zeros(2)}, MISFIT, "must be BF16"),
    ], [
        ({SINK: zeros(2, dtype=BF16)}, MISFIT, "must be FLOAT16"),
        ({SINK: zeros(2), "inner_precise": 1}, MISFIT, "with a sink it must be 0"),
        ({SINK: zeros(2), "value": [zeros(6, 1, 32)]}, MISFIT, "64 or 128"),
    ]),
    (DENSE, [
        ({"input_layout": "BSND_NBSD"}, MISFIT, "needs ropes"),
        ({"query_rope_optional": zeros(2, 3, 2, 64)}, MISFIT, "only one of"),
        ({"num_key_value_heads": 3}, MISFIT, "must divide numHeads"),
        ({SINK: zeros(2, dtype=BF16), "pse_shift_optional": zeros(1, 2, 3, 5)}, MISFIT, "does not go with a sink"),
    ], [
        (serving((2, 3, 65, 64), (2, 5, 1, 64), "BSND", (65, 1)), MISFIT, "at most 64 may share"),
        ({SINK: zeros(2, dtype=BF16)}, MISFIT, "needs a packed layout"),
    ], [
        ({MASK: truths(3, 5)}, MISFIT, "rank 3 or 4"),
        ({"sparse_mode": 1}, MISFIT, "which needs attenMaskOptional"),
    ]),
    (latent(), [
        (latent(size=256), MISFIT, "must be 128 or 512"),
        (latent((3, 1)), MISFIT, "power of two"),
        (latent((256, 1)), MISFIT, "up to 128"),
        (latent((2, 2)), MISFIT, "the key has 2 heads"),
        ({MASK: PATTERN, "sparse_mode": 2}, MISFIT, "0, 3 or 4"),
        ({"key_rope_optional": zeros(2, 5, 1, 32)}, MISFIT, "heads of size 64"),
        ({"pse_shift_optional": zeros(1, 2, 3, 5)}, MISFIT, "does not go with ropes"),
        (latent(size=128, layout="BSND_NBSD"), MISFIT, "heads of size 512"),
    ], [], []),
    (DECODING, [
        ({KEYS: None}, MISFIT, "must hold the lengths"),
        ({TABLE: ints(3, 2)}, MISFIT, "a row for each sequence"),
        ({TABLE: longs(2, 2)}, INVALID, "INT64"),
        ({KEYS: [33, 3]}, MISFIT, "room for, 32"),
        ({"key": [zeros(4, 16, 64)] * 2, "value": [zeros(4, 16, 64)] * 2}, MISFIT, "it must have one"),
        ({"block_size": 32}, MISFIT, "blockSize"),
        (paged((2, 1, 2, 64), (4, 24, 64), "BSND", 24), MISFIT, "multiple of 16"),
        (paged((2, 1, 2, 64), (4, 1040, 64), "BSND", 1040), MISFIT, "up to 1024"),
        (paged((2, 1, 128, 512), (4, 16, 65536), "BSND", heads=(128, 128)), MISFIT, "at most 65535"),
        ({MASK: truths(2, 1, 20)}, MISFIT, "whole blocks"),
    ], [
        (paged((2, 1, 2, 64), (4, 1, 16, 64), "BSND"), MISFIT, "needs queries in BNSD or TND"),
        (paged((2, 1, 2, 64), (2, 16, 64), "BSND"), MISFIT, "the 3 that the sequences need"),
        ({"query": zeros(2, 2, 2, 64)}, MISFIT, "multiple of 128"),
        (paged((2, 2, 2, 64), (4, 640, 64), "BSND", 640), MISFIT, "up to 512"),
    ], [
        (paged((2, 1, 2, 32), (4, 528, 32), "BSND", 528), MISFIT, "for heads of size 32"),
        (paged((2, 2, 2, 96), (4, 16, 96), "BSND"), MISFIT, "for heads of size 96"),
    ]),
]  # fmt: skip


def inference_limits():
    for valid, everywhere, on_a2, on_950 in INFERENCE_ROWS:
        yield from limits_of("FusedInferAttentionScoreV4", valid, *everywhere, *((*row, A2) for row in on_a2))
        yield from limits_of("FusedInferAttentionScoreV5", valid, *everywhere, *((*row, A5) for row in on_950))


def rotation(name, shape, angles, **more):
    return {name: zeros(*shape), "cos": zeros(*angles), "sin": zeros(*angles), **more}


def in_place(shape, key_heads=1, batch=None, layout=1, mode="half", dtype="f2"):
    angles = zeros(batch or shape[0], shape[1], 1, shape[3], dtype=dtype)
    tensors = {"query_ref": zeros(*shape, dtype=dtype), "key_ref": zeros(*shape[:2], key_heads, shape[3], dtype=dtype)}
    return tensors | {"cos": angles, "sin": angles, "layout": layout, "rotary_mode": mode}


def lookup(width, size, sections=None, **more):
    positions = longs(len(sections), 2) if sections else longs(2)
    tensors = {
        "positions": positions,
        "query_in": zeros(2, size),
        "key_in": zeros(2, size),
        "cos_sin_cache": zeros(9, width),
    }
    return tensors | {"head_size": size, "mrope_section": sections, **more}


def paged_write(dtype="f2", size=32, cache=(2, 4, 1, 32)):
    tokens, caches = zeros(3, 1, size, dtype=dtype), zeros(*cache, dtype=dtype)
    return {"key": tokens, "value": tokens, "key_cache_ref": caches, "value_cache_ref": caches, "slot_mapping": ints(3)}


def latent_write(normed=512, turned=64, size=16):
    caches = {"k_cache_ref": zeros(2, size, 1, turned), "ckv_cache_ref": zeros(2, size, 1, normed)}
    tokens = rotation("kv", (2, 1, 1, normed + turned), (2, 1, 1, turned), gamma=zeros(normed), index=longs(2))
    return tokens | caches | {"cache_mode_optional": "PA"}


LIMITS = [
    *limits_of("FlashAttentionVarLenScore", PACKED_TRAINING, *TRAINING_ROWS,
               ({"input_layout": "BSH"}, INVALID, '"TND"')),
    *limits_of("FlashAttentionScoreV4", PACKED_TRAINING, *TRAINING_ROWS,
               ({"softmax_out_layout": "TND"}, INVALID, "same_as")),
    *inference_limits(),
    *limits_of("FusedInferAttentionScoreV5", PACKED, ({"pse_type": 1}, MISFIT, "pseType is 1"),
               ({"q_start_idx_optional": [3]}, INVALID, LATER)),
    *limits_of("FusedInferAttentionScoreV4", PACKED | {SINK: zeros(2, dtype=BF16)},
               (serving((6, 2, 192), (6, 1, 192), "TND"), MISFIT, "at most 128")),
    *limits_of("IncreFlashAttentionV4", serving((2, 1, 2, 16), (2, 5, 1, 16), "BSND"),
               ({"query": zeros(2, 2, 2, 16)}, MISFIT, "one position"),
               (serving((2, 1, 2, 16), (2, 262145, 1, 16), "BSND"), MISFIT, "limit is 262144"),
               ({"inner_precise": 2}, MISFIT, "innerPrecise is 2"),
               ({"input_layout": "TND"}, MISFIT, "inputLayout"),
               ({"kv_padding_size": longs(1)}, INVALID, LATER)),
    *limits_of("PromptFlashAttentionV3", DENSE | {"key": zeros(2, 5, 1, 64), "value": zeros(2, 5, 1, 64)},
               ({"value": zeros(2, 5, 1, 32)}, MISFIT, "value has shape"),
               ({"input_layout": "NTD"}, MISFIT, "inputLayout"),
               ({"quant_scale2": floats(1)}, INVALID, LATER)),
    *limits_of("RotaryPositionEmbeddingGrad", rotation("dy", (2, 3, 2, 32), (1, 3, 1, 32)),
               ({"dy": zeros(1000, 3, 2, 32)}, MISFIT, "each be below 1000", A2),
               ({"dy": zeros(2, 3, 1000, 32)}, MISFIT, "the batch and the heads", A2),
               ({"dy": zeros(33, 3, 32, 32), "x_optional": zeros(33, 3, 32, 32)}, MISFIT, "at most 1024", A2),
               ({"mode": 3}, MISFIT, "mode is 3", A2),
               (rotation("dy", (3, 2, 7), (3, 1, 7)), MISFIT, "multiple of 2"),
               (rotation("dy", (3, 8), (3, 8)), MISFIT, "rank 2")),
    *limits_of("ApplyRotaryPosEmbV2", in_place((2, 3, 2, 64)),
               ({"layout": 2}, MISFIT, "must be 1 or 4", A2),
               ({"layout": 5}, MISFIT, "layout is 5"),
               ({"rotary_mode": "interleave"}, MISFIT, "rotaryMode", A2),
               ({"rotary_mode": "whole"}, MISFIT, 'is "whole"'),
               (in_place((2, 3, 2, 96)), MISFIT, "64 or 128", A2),
               (in_place((2, 3, 2, 1026)), MISFIT, "last extent"),
               (in_place((2, 3, 2, 64), batch=1), MISFIT, "with one head", A2),
               (in_place((2, 0, 2, 64)), MISFIT, "may not be empty", A2),
               (in_place((2, 3, 255, 64)), MISFIT, "limit is 255", A2),
               (in_place((2, 40, 152, 128)), MISFIT, "limit is 152", A2),
               (in_place((2, 40, 76, 128), dtype=BF16), MISFIT, "limit is 76", A2),
               ({"key_ref": zeros(2, 4, 1, 64)}, MISFIT, "but for its heads")),
    *limits_of("InterleaveRope", rotation("x", (2, 2, 3, 64), (2, 1, 3, 64)),
               (rotation("x", (2, 2, 3, 128), (2, 1, 3, 128)), MISFIT, "must be 64", A2),
               (rotation("x", (2, 2, 3, 64), (1, 1, 3, 64)), MISFIT, "the batch of x", A2),
               (rotation("x", (2, 0, 3, 64), (2, 1, 3, 64)), MISFIT, "may not be empty", A2)),
    *limits_of("RopeWithSinCosCacheV2", lookup(64, 64),
               (lookup(32, 80), MISFIT, "headSize is 80"),
               (lookup(48, 64), MISFIT, "has 48 values"),
               (lookup(128, 64), MISFIT, "no larger"),
               (lookup(64, 64, [16, 24, 24]), MISFIT, "add up"),
               (lookup(64, 64, [10, 11, 11]), MISFIT, "mropeSection is"),
               (lookup(128, 128, [16] * 4, cache_mode=1), MISFIT, "in cacheMode 0"),
               ({"cache_mode": 2}, MISFIT, "cacheMode is 2"),
               ({"key_in": zeros(2, 96)}, MISFIT, "whole heads"),
               ({"positions": np.array([0, 9])}, INVALID, r"positions\[1\] is 9")),
    *limits_of("KvRmsNormRopeCache", latent_write(),
               (latent_write(256), MISFIT, "end in 576 and 512", A2),
               (latent_write(turned=32), MISFIT, "576", A2),
               (latent_write(size=8), MISFIT, "multiple of 16"),
               ({"cache_mode_optional": "PA_BLK_NZ"}, INVALID, LATER),
               ({"cache_mode_optional": "Paged"}, MISFIT, "cacheModeOptional"),
               ({"k_cache_ref": zeros(2, 16, 1, 64, dtype="i1")}, INVALID, LATER),
               ({"index": np.array([-1, 32])}, INVALID, r"index\[1\] is 32"),
               ({"index": np.array([-2, 0])}, INVALID, r"index\[0\] is -2")),
    *limits_of("ScatterPaKvCache", paged_write(),
               (paged_write("f4"), INVALID, "FLOAT", A2),
               ({"key": zeros(0, 1, 32), "slot_mapping": ints(0)}, MISFIT, "may not be empty"),
               ({"value": zeros(2, 1, 32)}, MISFIT, "tokens and heads"),
               ({"value_cache_ref": zeros(3, 4, 1, 32)}, MISFIT, "valueCacheRef has shape"),
               (paged_write(size=24, cache=(2, 1, 4, 16)) | {"cache_mode_optional": "PA_NZ"}, MISFIT, "multiple of 16"),
               ({"scatter_mode_optional": "Alibi"}, INVALID, LATER),
               ({"seq_lens_optional": ints(3)}, INVALID, LATER),
               ({"slot_mapping": np.int32([-5, 8, 0])}, INVALID, r"slotMapping\[1\] is 8")),
    *limits_of("ScatterNdUpdate", {"var_ref": zeros(4, 5), "indices": ints(3, 1), "updates": zeros(3, 5)},
               ({"indices": ints(1)}, INVALID, "rank 1"),
               ({"indices": ints(3, 3)}, INVALID, "last extent of indices is 3"),
               ({"var_ref": zeros(*[2] * 8), "indices": ints(3, 8), "updates": zeros(3)}, INVALID, "from 1 to 7"),
               ({"updates": zeros(1, 5)}, INVALID, "updates has shape")),
    *limits_of("InplaceScatterUpdate",
               {"data": zeros(2, 3, 9), "indices": ints(2), "updates": zeros(2, 3, 4), "axis": -1},
               ({"updates": zeros(2, 3)}, INVALID, "rank"),
               ({"updates": zeros(2, 3, 0)}, INVALID, "may not be empty"),
               ({"indices": ints(2, 2)}, INVALID, LATER),
               ({"axis": 0}, MISFIT, "not the first"),
               ({"indices": ints(3), "updates": zeros(3, 3, 4)}, MISFIT, "more batches"),
               ({"updates": zeros(2, 2, 4)}, MISFIT, "updates has shape"),
               ({"indices": np.int32([5, 6])}, INVALID, r"indices\[1\] is 6")),
]  # fmt: skip


@pytest.mark.parametrize("limit", LIMITS)
def test_limit(limit):
    check_limit(limit)
