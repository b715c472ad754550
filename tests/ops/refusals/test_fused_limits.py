"""The limits of the other fused operators: experts, products, quantisers, norms, activations and the loss."""

import numpy as np
import pytest
from limits import INVALID, LATER, MISFIT, NULL, check_limit, floats, ints, limits_of, longs, zeros
from support.data import A2, A5, BF16


def bytes_(*shape):
    return zeros(*shape, dtype="i1")


def bf16(*shape):
    return zeros(*shape, dtype=BF16)


def dense(*shape, dtype="f2"):
    return np.zeros(shape, dtype)


def same(names, value):
    return dict.fromkeys(names.split(), value)


ROUTING = {
    "x": zeros(3, 4),
    "expert_idx": ints(3, 2),
    "expert_num": 8,
    "quant_mode": -1,
    "expert_tokens_num_flag": True,
}
FINALISING = {"expanded_x": zeros(6, 4), "expanded_row_idx": ints(6), "scales_optional": zeros(3, 2)}
BIASED = {"bias_optional": zeros(4, 4), "expert_idx_optional": ints(3, 2)}

EXPERTS = [
    *limits_of("MoeTokenPermute", {"tokens": zeros(3, 4), "indices": ints(3, 2)},
               ({"padded_mode": True}, MISFIT, "paddedMode"),
               ({"indices": ints(3, 513)}, MISFIT, "limit is 512", A2),
               ({"tokens": zeros(2**24 - 1, 1), "indices": ints(2**24 - 1)}, MISFIT, "limit is 16777214"),
               ({"indices": ints(4, 2)}, MISFIT, "a row for each")),
    *limits_of("MoeTokenUnpermute",
               {"permuted_tokens": zeros(6, 4), "sorted_indices": ints(6), "probs_optional": zeros(3, 2)},
               ({"padded_mode": True}, MISFIT, "paddedMode"),
               ({"sorted_indices": ints(513), "probs_optional": zeros(1, 513)}, MISFIT, "limit is 512", A2),
               ({"probs_optional": zeros(2, 2)}, MISFIT, "probsOptional has shape"),
               ({"sorted_indices": np.int32([0, 1, -1, 0, 0, 0])}, INVALID, r"sortedIndices\[2\] is -1")),
    *limits_of("MoeTokenPermuteGrad", {"permuted_output_grad": zeros(6, 4), "sorted_indices": ints(6), "num_topk": 2},
               ({"num_topk": 4}, MISFIT, "not 4 for each"),
               ({"num_topk": 0}, MISFIT, "numTopk is 0")),
    *limits_of("MoeTokenUnpermuteGrad", {"unpermuted_tokens_grad": zeros(6, 4), "sorted_indices": ints(6)},
               ({"probs_optional": zeros(6, 1)}, INVALID, "so permuteTokens must be"),
               ({"permute_tokens": zeros(6, 5)}, MISFIT, "permuteTokens has shape"),
               ({"sorted_indices": ints(5)}, MISFIT, "sortedIndices has shape")),
    *limits_of("MoeInitRoutingV3", ROUTING,
               ({"expert_num": -1}, MISFIT, "expertNum is -1"),
               ({"expert_num": 10241}, MISFIT, "to 10240"),
               ({"expert_num": 5121, "expert_tokens_num_type": 2}, MISFIT, "to 5120"),
               ({"active_expert_range_optional": [3, 3]}, MISFIT, "a later end"),
               ({"active_expert_range_optional": [0, 9]}, MISFIT, "to expertNum, 8"),
               ({"active_expert_range_optional": [-1, 2]}, MISFIT, "from 0"),
               ({"row_idx_type": 2}, MISFIT, "rowIdxType"),
               ({"drop_pad_mode": 1}, INVALID, LATER),
               ({"quant_mode": 0}, INVALID, LATER),
               ({"quant_mode": 1, "scale_optional": floats(3, 4)}, MISFIT, "each active expert"),
               ({"quant_mode": 1, "x": bytes_(3, 4)}, INVALID, "INT8")),
    *limits_of("MoeInitRouting", {"x": zeros(1, 4), "row_idx": ints(1, 1), "expert_idx": ints(1, 1), "active_num": 1},
               ({"active_num": -1}, MISFIT, "activeNum"),
               ({"row_idx": np.int32([[1]])}, INVALID, r"rowIdx\[0, 0\] is 1")),
    *limits_of("MoeComputeExpertTokens", {"sorted_experts": ints(3), "num_experts": 4},
               ({"num_experts": 0}, MISFIT, "numExperts is 0"),
               ({"num_experts": 2049}, MISFIT, "to 2048"),
               ({"sorted_experts": ints(2**24 + 1)}, MISFIT, "16777216"),
               ({"sorted_experts": np.int32([0, 2, 1])}, INVALID, r"sortedExperts\[2\] is 1")),
    *limits_of("MoeFinalizeRoutingV2", FINALISING,
               ({"x2_optional": zeros(3, 4)}, MISFIT, "x1Optional must be"),
               ({"bias_optional": zeros(4, 4)}, MISFIT, "expertIdxOptional must be"),
               (BIASED | {"bias_optional": zeros(1, 4)}, MISFIT, "at least the experts"),
               ({"expanded_x": zeros(5, 4)}, MISFIT, "each of the 6 pairs", A2),
               ({"scales_optional": floats(3, 2)}, INVALID, "scalesOptional has dtype FLOAT", A2),
               ({"drop_pad_mode": 1}, MISFIT, "rank 3"),
               ({"drop_pad_mode": 4}, MISFIT, "dropPadMode is 4"),
               ({"expanded_row_idx": np.int32([0, -1, 6, 0, 0, 0])}, INVALID, r"expandedRowIdx\[2\] is 6"),
               (BIASED | {"expert_idx_optional": ints(3, 2) + 4}, INVALID, r"expertIdxOptional\[0, 0\] is 4")),
    *limits_of("MoeGatingTopKSoftmax", {"x": zeros(3, 8), "k": 2},
               ({"x": zeros(8)}, MISFIT, "number of axes"),
               ({"x": zeros(1, 1, 3, 8)}, MISFIT, "from 1 to 2"),
               ({"x": zeros(0, 8)}, MISFIT, "may not be empty"),
               ({"k": 9}, MISFIT, "k is 9"),
               ({"k": 0}, MISFIT, "k is 0"),
               ({"x": zeros(1, 2000), "k": 1025}, MISFIT, "to 1024")),
    *limits_of("MoeGatingTopK", {"x": zeros(3, 8), "k": 2, "k_group": 1, "group_count": 2},
               ({"x": zeros(1, 3, 8)}, MISFIT, "rank 2"),
               ({"group_count": 3}, MISFIT, "must divide"),
               ({"group_count": 8, "group_select_mode": 1, "k": 1}, MISFIT, "at least 2"),
               ({"k_group": 3}, MISFIT, "kGroup is 3"),
               ({"k": 5}, MISFIT, "k is 5"),
               ({"x": zeros(1, 130), "group_count": 65}, MISFIT, "limit is 2048"),
               ({"norm_type": 2}, INVALID, LATER)),
]  # fmt: skip

QUANTISED = {"x1": dense(2, 4, dtype="i1"), "x2": dense(4, 3, dtype="i1"), "x2_scale": floats(3)}
WORDS, LONG = {"x2_scale": longs(3)}, {"x1": dense(2, 65536, dtype="i1"), "x2": bytes_(65536, 3)}
GROUPED = {"x": [dense(6, 4)], "weight": [dense(2, 4, 3)], "group_list_optional": np.array([2, 6]), "split_item": 3}
GROUPED_BYTES = GROUPED | {"x": [dense(6, 4, dtype="i1")], "weight": [bytes_(2, 4, 3)], "scale_optional": [bf16(2, 3)]}
GRADIENT = GROUPED | {"x": [dense(6, 4).T], "weight": [dense(6, 3)], "group_type": 2}
PLAIN, SWAPPED, TURNED = [0, 1, 2], [1, 0, 2], [0, 2, 1]
TRANSPOSED = {
    "x1": zeros(2, 2, 4),
    "x2": zeros(2, 4, 4),
    "perm_x1": PLAIN,
    "perm_x2": PLAIN,
    "perm_y": SWAPPED,
    "batch_split_factor": 1,
}

PRODUCTS = [
    *limits_of("QuantMatmulV5", QUANTISED,
               ({"x2_scale": zeros(3), "x1_scale": floats(2)}, INVALID, "x2Scale has dtype FLOAT16"),
               ({"out": dense(2, 3)}, INVALID, "x1Scale must be given"),
               ({"out": dense(2, 3), "x1_scale": floats(2), "bias": bf16(3)}, INVALID, "bias has dtype BF16"),
               ({"out": dense(2, 3, dtype="i1")}, INVALID, "INT64 or UINT64"),
               ({"out": dense(2, 3, dtype="i4"), "x1_scale": floats(2)}, INVALID, "x1Scale must be NULL"),
               ({"out": dense(2, 3, dtype="i4"), "bias": floats(3)}, INVALID, "must be INT32"),
               ({"out": dense(2, 3, dtype="f4")}, INVALID, "out has dtype FLOAT"),
               (WORDS | {"out": dense(2, 3, dtype=BF16)}, INVALID, "x2Scale has dtype INT64", A2),
               (WORDS | {"x1_scale": floats(2)}, INVALID, "must be NULL"),
               (WORDS | {"bias": floats(3)}, INVALID, "bias has dtype FLOAT"),
               (WORDS | {"x2_offset": floats(3), "out": dense(2, 3)}, INVALID, "out must be INT8"),
               (WORDS | LONG, INVALID, "at most 65535", A2),
               ({"x1": bytes_(2, 0), "x2": bytes_(0, 3)}, INVALID, "may not be empty", A2),
               ({"x1": bytes_(4)}, INVALID, "rank 1"),
               ({"x1": bytes_(1, 1, 1, 1, 1, 2, 4)}, INVALID, "rank 7"),
               ({"x2_scale": floats(2)}, INVALID, "for the columns"),
               ({"x1_scale": floats(3)}, INVALID, "for the rows"),
               ({"x2": ints(4, 3)}, INVALID, LATER),
               ({"group_size": 32}, INVALID, LATER),
               ({"x2_scale": floats(1, 3)}, INVALID, LATER),
               ({"y_scale": longs(3)}, INVALID, LATER)),
    *limits_of("GroupedMatmulV4", GROUPED,
               ({"group_type": 1}, INVALID, "groupType is 1"),
               ({"group_list_optional": None}, NULL, "groupListOptional is NULL"),
               ({"group_list_optional": longs(3)}, INVALID, "for the weights"),
               ({"weight": [zeros(1025, 4, 3)], "group_list_optional": longs(1025)}, INVALID, "to 1024"),
               ({"weight": [zeros(4, 3)] * 129, "group_list_optional": longs(129)}, INVALID, "1 to 128"),
               ({"weight": [zeros(2, 4, 65536)]}, INVALID, "at most 65535", A2),
               ({"x": [dense(4, 6).T]}, INVALID, "must not be a transposed"),
               ({"bias_optional": [floats(2, 3)]}, INVALID, "must be FLOAT16", A2),
               ({"x": [dense(6, 4, dtype=BF16)], "weight": [bf16(2, 4, 3)], "bias_optional": [bf16(2, 3)]}, INVALID,
                "must be FLOAT", A2),
               ({"weight": [bytes_(2, 4, 3)], "antiquant_scale_optional": [zeros(2, 3)]}, INVALID,
                "antiquantOffsetOptional", A2),
               ({"weight": [bytes_(2, 4, 3)]}, INVALID, "antiquantScaleOptional"),
               ({"weight": [bytes_(2, 4, 3)], "antiquant_scale_optional": [zeros(0)],
                 "antiquant_offset_optional": [zeros(2, 3)]}, INVALID, r"antiquantScaleOptional\[0\] has shape"),
               ({"activation_input_optional": [zeros(1)]}, INVALID, "must be NULL"),
               ({"dyn_quant_scale_out_optional": [floats(1)]}, INVALID, "dynQuantScaleOutOptional"),
               ({"act_type": 1}, INVALID, LATER),
               ({"group_list_type": 2}, INVALID, LATER),
               ({"x": [dense(3, 4)] * 2}, INVALID, LATER),
               ({"group_list_optional": np.array([3, 2])}, INVALID, r"groupListOptional\[1\] is 2"),
               ({"group_list_optional": np.array([2, 7])}, INVALID, "at most 6"),
               ({"group_list_type": 1}, INVALID, "add up to at most 6"),
               ({"group_list_optional": np.array([-1, 2]), "group_list_type": 1}, INVALID, "is -1"),
               ({"x": [dense(3, 4)] * 2, "weight": [dense(4, 3)] * 2, "split_item": 0}, INVALID, "its own tensor")),
    *limits_of("GroupedMatmulV4", GROUPED_BYTES,
               ({"scale_optional": [floats(2, 3)], "out": ([dense(6, 3, dtype=BF16)])}, INVALID, "must be BF16", A2),
               ({"out": [dense(6, 3)]}, INVALID, "must be FLOAT"),
               ({"out": [dense(6, 3, dtype="i4")]}, INVALID, "takes no scale"),
               ({"out": [dense(6, 3, dtype="i1")]}, INVALID, LATER),
               ({"weight": [bytes_(4, 3)] * 2}, INVALID, "one tensor in each")),
    *limits_of("GroupedMatmulV4", GRADIENT,
               ({"x": [dense(4, 6)]}, INVALID, "must be a transposed"),
               ({"weight": [dense(3, 6).T]}, INVALID, "weight.* must not be"),
               ({"bias_optional": [zeros(2, 3)]}, INVALID, "takes none")),
    *limits_of("TransposeBatchMatMul", TRANSPOSED,
               ({"perm_x1": TURNED}, INVALID, "permX1"),
               ({"perm_x2": SWAPPED}, INVALID, "permX2"),
               ({"perm_y": PLAIN}, INVALID, "permY"),
               ({"batch_split_factor": 3}, INVALID, "must divide"),
               ({"bias": zeros(4)}, INVALID, "bias is given"),
               ({"x1": zeros(2, 0, 4)}, INVALID, "may not be empty"),
               ({"x2": zeros(2, 4, 65536)}, INVALID, "B and N", A2),
               ({"x1": zeros(65536, 1, 1), "x2": zeros(65536, 1, 1)}, INVALID, "65535", A2),
               ({"x1": zeros(2, 1, 65536), "x2": zeros(2, 65536, 1)}, INVALID, "so must K", A2),
               ({"perm_x2": TURNED}, INVALID, "needs a permX1", A2),
               ({"perm_x1": SWAPPED, "perm_x2": TURNED, "batch_split_factor": 2}, INVALID, "batchSplitFactor of 1", A2),
               ({"scale": longs(8)}, INVALID, LATER)),
]  # fmt: skip

SWIGLU = {"x": ints(4, 64), "weight_scale_optional": floats(64), "quant_mode_optional": "dynamic"}
IN_GROUPS = {"group_index_optional": np.array([4])}
NORM = same("x1 x2", zeros(2, 4)) | {"gamma": zeros(4)}


def wide_swiglu(width):
    return {"x": ints(4, width), "weight_scale_optional": floats(width)}


QUANTISERS = [
    *limits_of("AscendQuantV3",
               {"x": zeros(2, 3, 4), "scale": zeros(4), "round_mode": "round", "dst_type": 2, "axis": -1},
               ({"scale": floats(4)}, INVALID, "that of x"),
               ({"offset": zeros(1)}, INVALID, "that of scale"),
               ({"scale": zeros(3)}, INVALID, "each position on the axis"),
               ({"scale": zeros(1, 4)}, INVALID, "scale has shape"),
               ({"scale": zeros(2), "axis": 0}, INVALID, "last two"),
               ({"round_mode": "hybrid"}, INVALID, "roundMode"),
               ({"dst_type": 29}, INVALID, LATER)),
    *limits_of("Quantize", {"x": zeros(3, 4), "scales": zeros(4), "dtype": np.int8, "axis": 1},
               ({"scales": floats(4)}, INVALID, "that of x"),
               ({"zero_points": bf16(4)}, INVALID, "zeroPoints has dtype BF16"),
               ({"zero_points": floats(4)}, INVALID, "zeroPoints has dtype FLOAT", A2),
               ({"zero_points": ints(1)}, INVALID, "zeroPoints has shape"),
               ({"axis": 0}, INVALID, "for that axis"),
               ({"dtype": np.int16}, INVALID, "dtype is 6")),
    *limits_of("AscendAntiQuant", {"x": bytes_(3, 4), "scale": floats(4), "dst_type": 1},
               ({"scale": floats(3, 1)}, INVALID, "rank 2", A2),
               ({"scale": floats(3)}, INVALID, "scale has shape"),
               ({"dst_type": 0}, INVALID, "dstType is 0")),
    *limits_of("TransQuantParamV2", {"scale": floats(4)},
               ({"scale": floats(0)}, INVALID, "may not be empty"),
               ({"scale": floats(1, 1, 4)}, INVALID, "rank 3"),
               ({"offset": floats(2, 4)}, INVALID, "a single row"),
               ({"offset": floats(3)}, INVALID, "offset has shape")),
    *limits_of("DequantSwigluQuant", SWIGLU,
               ({"x": ints(64)}, MISFIT, "number of axes"),
               (wide_swiglu(63), MISFIT, "2 H"),
               (wide_swiglu(96) | IN_GROUPS, MISFIT, "multiple of 64", A2),
               (wide_swiglu(10242), MISFIT, "at most 10240", A5),
               ({"quant_mode_optional": None}, MISFIT, "dynamic", A5),
               ({"weight_scale_optional": None}, MISFIT, "exactly if", A5),
               ({"x": zeros(4, 64)}, MISFIT, "has dtype FLOAT16", A5),
               ({"group_index_optional": np.array([5])}, INVALID, "add up to at most 4")),
    *limits_of("DequantSwigluQuant", SWIGLU | IN_GROUPS, (wide_swiglu(21056), MISFIT, "last extent must", A2, A5)),
    *limits_of("AddRmsNormDynamicQuantV2", NORM,
               ({"output_mask": [False, False]}, INVALID, "false twice"),
               ({"output_mask": [True, False], "smooth_scale2_optional": zeros(4)}, INVALID, "y2Out is not wanted"),
               ({"output_mask": [False, True], "smooth_scale1_optional": zeros(4)}, INVALID, "y1Out is not wanted"),
               ({"smooth_scale2_optional": zeros(4)}, INVALID, "smoothScale2Optional is given"),
               (same("x1 x2", zeros(4)), MISFIT, "number of axes"),
               ({"gamma": zeros(5)}, MISFIT, "gamma has shape")),
    *limits_of("AddRmsNormQuant", NORM | {"scales1": floats(4)},
               ({"scales1": zeros(4)}, INVALID, "scales1 has dtype FLOAT16", A2),
               ({"zero_points1_optional": floats(4)}, INVALID, "must be INT32", A2)),
]  # fmt: skip

SOFTMAX = {"x": zeros(2, 2, 3, 4), "mask": zeros(1, 1, 3, 4, dtype=bool)}
LOSS = {"input": zeros(2, 4), "target": longs(2), "ignore_index": -100}
ADAM = same("var_ref m_ref v_ref grad", floats(4)) | same(
    "beta1_power beta2_power lr weight_decay beta1 beta2 eps", floats()
)

OTHERS = [
    *limits_of("GeluMul", {"input": zeros(2, 4)},
               ({"input": zeros(4)}, MISFIT, "rank 1"),
               ({"input": zeros(2, 5)}, MISFIT, "odd extent"),
               ({"input": zeros(2, 1026)}, MISFIT, "2 to 1024"),
               ({"input": zeros(200001, 2)}, MISFIT, "200000 rows"),
               ({"approximate_optional": "erf"}, MISFIT, "approximateOptional")),
    *limits_of("ClippedSwiglu", {"x": zeros(2, 4), "dim": -1, "limit": 7.0},
               ({"x": zeros(2, 5)}, INVALID, "odd extent"),
               ({"limit": 0.0}, INVALID, "limit is 0"),
               ({"group_index_optional": longs(8193)}, INVALID, "to 8192"),
               ({"group_index_optional": np.array([2, 1])}, INVALID, "at most 2"),
               ({"dim": 0}, INVALID, LATER)),
    *limits_of("SwiGluGrad", {"y_grad": zeros(2, 2), "x": zeros(2, 4), "dim": 1},
               ({"dim": 0}, MISFIT, "yGrad has shape")),
    *limits_of("GeGluV3Backward", same("grad_output gelu", zeros(2, 2)) | {"self": zeros(2, 4), "dim": 1},
               ({"approximate": 2}, INVALID, "approximate"),
               ({"gelu": zeros(2, 4)}, INVALID, "gelu has shape")),
    *limits_of("FastGeluBackward", same("grad_output self", zeros(2, 4)), ({"self": zeros(4)}, INVALID, "shape")),
    *limits_of("ScaledMaskedSoftmax", SOFTMAX,
               ({"x": zeros(2, 3, 4)}, INVALID, "rank 4"),
               ({"x": zeros(1, 1, 1, 4097), "mask": zeros(1, 1, 1, 4097, dtype=bool)}, INVALID, "to 4096"),
               ({"mask": zeros(1, 1, 1, 4, dtype=bool)}, INVALID, "first two axes"),
               ({"fixed_triu_mask": True}, INVALID, "fixedTriuMask")),
    *limits_of("GemmaRmsNorm", {"x": zeros(2, 4), "gamma": zeros(4)}, ({"gamma": zeros(2)}, MISFIT, "gamma has shape")),
    *limits_of("AddRmsNormCast", NORM, ({"x2": zeros(4)}, MISFIT, "x2 has shape")),
    *limits_of("AddLayerNorm", NORM | {"beta": zeros(4)},
               (same("x1 x2", zeros(0, 4)), MISFIT, "may not be empty"),
               ({"bias_optional": zeros(1, 4)}, MISFIT, "biasOptional has shape"),
               (same("gamma beta", bf16(4)), INVALID, "gamma has dtype BF16"),
               ({"x2": floats(2, 4)}, INVALID, LATER)),
    *limits_of("AddLayerNormGrad", NORM | same("rstd mean", floats(2, 1)) | {"dy": zeros(2, 4)},
               ({"gamma": floats(4)}, INVALID, "that of dy"),
               (same("dy x1 x2", zeros(0, 4)), MISFIT, "may not be empty"),
               ({"mean": floats(2)}, MISFIT, "mean has shape")),
    *limits_of("GroupNormSilu", {"self": zeros(2, 4, 3), "group": 2, "eps": 1e-5},
               ({"self": zeros(4)}, INVALID, "rank 2"),
               ({"group": 3}, INVALID, "must divide"),
               ({"eps": 0.0}, INVALID, "eps is 0"),
               ({"gamma": bf16(4)}, INVALID, "gamma has dtype BF16")),
    *limits_of("CrossEntropyLoss", LOSS,
               ({"weight_optional": zeros(4)}, INVALID, "must be FLOAT"),
               ({"target": ints(2)}, INVALID, "must be INT64", A2),
               ({"target": longs(3)}, MISFIT, "target has shape"),
               ({"reduction_optional": "batchmean"}, MISFIT, "reductionOptional"),
               ({"label_smoothing": 1.5}, MISFIT, "labelSmoothing"),
               ({"target": np.array([-100, 4])}, INVALID, r"target\[1\] is 4")),
    *limits_of("CrossEntropyLossGrad", {"grad_loss": zeros(1), "log_prob": zeros(2, 4), "target": longs(2)},
               ({"grad_loss": zeros(2)}, MISFIT, "gradLoss has shape"),
               ({"label_smoothing": 0.5}, INVALID, LATER)),
    *limits_of("ApplyTopKTopP", {"logits": zeros(2, 4), "k": ints(2)},
               ({"k": None}, NULL, "p is NULL"),
               ({"p": floats(2)}, INVALID, "that of logits"),
               ({"k": ints(3)}, INVALID, "k has shape")),
    *limits_of("ApplyAdamW", ADAM,
               ({"grad": floats(5)}, INVALID, "grad has shape"),
               ({"lr": floats(2)}, INVALID, "lr has shape"),
               ({"amsgrad": True}, NULL, "amsgrad needs it"),
               ({"amsgrad": True, "max_grad_norm_optional": floats(4)}, INVALID, LATER)),
]  # fmt: skip


@pytest.mark.parametrize("limit", [*EXPERTS, *PRODUCTS, *QUANTISERS, *OTHERS])
def test_limit(limit):
    check_limit(limit)
