"""Attention for training and for inference, and rotary embedding."""

from declaration import ASCEND950, BEFORE_A2, BF16, FLOAT16, FLOATS, Op


def _tensors(names: str) -> str:
    return ", ".join(f"const aclTensor *{name}" for name in names.split())


def _arrays(names: str) -> str:
    return ", ".join(f"const aclIntArray *{name}" for name in names.split())


_MASKS = "dropMaskOptional paddingMaskOptional attenMaskOptional"
_SAVED = "softmaxMaxOptional softmaxSumOptional softmaxInOptional attentionInOptional"
_ROPES_AND_SCALES = "queryRopeOptional keyRopeOptional dScaleQOptional dScaleKOptional dScaleVOptional"
_ARRAYS = "prefixOptional actualSeqQLenOptional actualSeqKvLenOptional qStartIdxOptional kvStartIdxOptional"
_SETTINGS = (
    "double scaleValue, double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum, char *inputLayout"
)
_MODES = "int64_t innerPrecise, int64_t sparseMode"
_RESULTS = "softmaxMaxOut softmaxSumOut softmaxOutOut attentionOutOut"

_FORWARD_V4 = f"{_ROPES_AND_SCALES} sinkOptional"
_BACKWARD_V4 = f"sinkInOptional {_ROPES_AND_SCALES} dScaleDyOptional dScaleOOptional"
_UNUSED_V4 = "dqRopeOut dkRopeOut dpseOut dsinkOut"

_SHIFT_AND_MASK = "pseShiftOptional attenMaskOptional"
_LENGTHS = "actualSeqLengthsOptional actualSeqLengthsKvOptional"
_OTHER_CACHES = (
    "deqScale1Optional quantScale1Optional deqScale2Optional quantScale2Optional quantOffset2Optional "
    "antiquantScaleOptional antiquantOffsetOptional blockTableOptional queryPaddingSizeOptional kvPaddingSizeOptional "
    "keyAntiquantScaleOptional keyAntiquantOffsetOptional valueAntiquantScaleOptional valueAntiquantOffsetOptional "
    "keySharedPrefixOptional valueSharedPrefixOptional"
)

OPERATORS = [
    Op("aclnnFlashAttentionScore",
       f"{_tensors(f'query key value realShiftOptional {_MASKS}')}, {_arrays('prefixOptional')}, {_SETTINGS}, "
       f"{_MODES}, {_tensors(_RESULTS)}",
       header="aclnn_flash_attention_score.h", library="transformer",
       doc="each row's largest score and sum, nothing, and softmax(scaleValue * (query key^T + shift)) value",
       dtypes=FLOATS, writes=_RESULTS, shape_only="paddingMaskOptional",
       optional=f"realShiftOptional {_MASKS} prefixOptional softmaxOutOut"),
    Op("aclnnFlashAttentionScoreV4",
       f"{_tensors(f'query key value realShiftOptional {_MASKS} {_FORWARD_V4}')}, {_arrays(_ARRAYS)}, {_SETTINGS}, "
       f"{_MODES}, int64_t outDtype, int64_t pseType, char *softmaxOutLayout, int64_t seed, int64_t offset, "
       f"{_tensors(_RESULTS)}",
       header="aclnn_flash_attention_score.h", library="transformer",
       doc="aclnnFlashAttentionScore, which can draw its own dropout, and add the shift after scaling",
       dtypes=FLOATS, writes=_RESULTS, shape_only="paddingMaskOptional",
       optional=f"realShiftOptional {_MASKS} {_FORWARD_V4} {_ARRAYS} softmaxOutLayout softmaxOutOut"),
    Op("aclnnFlashAttentionScoreGrad",
       f"{_tensors(f'query keyIn value dy pseShiftOptional {_MASKS} {_SAVED}')}, {_arrays('prefixOptional')}, "
       f"{_SETTINGS}, {_MODES}, {_tensors('dqOut dkOut dvOut dpseOut')}",
       header="aclnn_flash_attention_score_grad.h", library="transformer",
       doc="the gradients of aclnnFlashAttentionScore for query, key and value, and nothing for the shift",
       dtypes=FLOATS, writes="dqOut dkOut dvOut dpseOut", shape_only="paddingMaskOptional softmaxInOptional",
       optional=f"pseShiftOptional {_MASKS} softmaxInOptional prefixOptional dpseOut"),
    Op("aclnnFlashAttentionScoreGradV4",
       f"{_tensors(f'query keyIn value dy pseShiftOptional {_MASKS} {_SAVED} {_BACKWARD_V4}')}, {_arrays(_ARRAYS)}, "
       f"{_SETTINGS}, char *softmaxInLayout, {_MODES}, int64_t pseType, int64_t seed, int64_t offset, "
       f"int64_t outDtype, {_tensors(f'dqOut dkOut dvOut {_UNUSED_V4}')}",
       header="aclnn_flash_attention_score_grad.h", library="transformer",
       doc="the gradients of aclnnFlashAttentionScoreV4 for query, key and value, and nothing for the rest",
       dtypes=FLOATS, writes=f"dqOut dkOut dvOut {_UNUSED_V4}", shape_only="paddingMaskOptional softmaxInOptional",
       optional=f"pseShiftOptional {_MASKS} softmaxInOptional {_BACKWARD_V4} {_ARRAYS} softmaxInLayout {_UNUSED_V4}"),
    Op("aclnnFusedInferAttentionScoreV2",
       f"const aclTensor *query, const aclTensorList *key, const aclTensorList *value, {_tensors(_SHIFT_AND_MASK)}, "
       f"{_arrays(_LENGTHS)}, {_tensors(_OTHER_CACHES)}, {_arrays('actualSharedPrefixLenOptional')}, "
       "int64_t numHeads, double scaleValue, int64_t preTokens, int64_t nextTokens, char *inputLayout, "
       "int64_t numKeyValueHeads, int64_t sparseMode, int64_t innerPrecise, int64_t blockSize, int64_t antiquantMode, "
       "bool softmaxLseFlag, int64_t keyAntiquantMode, int64_t valueAntiquantMode, "
       f"{_tensors('attentionOut softmaxLse')}",
       header="aclnn_fused_infer_attention_score_v2.h", library="transformer",
       doc="softmax(scaleValue * (query key^T) + shift) value, and the logarithm of each row's sum of exponentials",
       dtypes=FLOAT16 | BF16, absent_on=BEFORE_A2 | ASCEND950, writes="attentionOut softmaxLse",
       optional=f"{_SHIFT_AND_MASK} {_LENGTHS} {_OTHER_CACHES} actualSharedPrefixLenOptional",
       only_if={"softmaxLse": "softmaxLseFlag"}),
    Op("aclnnRotaryPositionEmbedding", f"{_tensors('x cos sin')}, int64_t mode, aclTensor *out",
       header="aclnn_rotary_position_embedding.h", library="transformer",
       doc="x * cos + (x with each pair turned by a right angle) * sin", dtypes=FLOATS, absent_on=BEFORE_A2,
       may_be_an_input="out"),
]  # fmt: skip
