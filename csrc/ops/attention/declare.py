"""Attention for training and for inference."""

from declaration import ASCEND310B, ASCEND910, ASCEND950, ATLAS_A2, BEFORE_A2, FLOATS, HALVES, Op
from parameters import AttentionMask, Between, In, Indices, Out, Param, ShapeOnly, optional


def tensors(names: str) -> list[Param]:
    return optional("aclTensor", names)


def arrays(names: str) -> list[Param]:
    return optional("aclIntArray", names)


def mask(name: str) -> Param:
    return In(f"const aclTensor *{name}", optional=True, values=AttentionMask())


def block_table(name: str) -> Param:
    return In(f"const aclTensor *{name}", optional=True, values=Indices("key"))


MASKS = [*tensors("dropMaskOptional"), ShapeOnly("const aclTensor *paddingMaskOptional", optional=True),
         mask("attenMaskOptional")]  # fmt: skip
FORWARD_INPUTS: list[str | Param] = [
    "const aclTensor *query, const aclTensor *key, const aclTensor *value", *tensors("realShiftOptional"), *MASKS
]  # fmt: skip
FORWARD_OUTPUTS = [Out("const aclTensor *softmaxMaxOut"),
                   Out("const aclTensor *softmaxSumOut"),
                   Out("const aclTensor *softmaxOutOut", optional=True),
                   Out("const aclTensor *attentionOutOut")]  # fmt: skip
BACKWARD_INPUTS: list[str | Param] = [
    "const aclTensor *query, const aclTensor *keyIn, const aclTensor *value, const aclTensor *dy",
    *tensors("pseShiftOptional"),
    *MASKS,
    "const aclTensor *softmaxMaxOptional",
    In("const aclTensor *softmaxSumOptional", values=Between(1, 2)),
    ShapeOnly("const aclTensor *softmaxInOptional", optional=True),
    "const aclTensor *attentionInOptional",
]
GRADIENTS = [Out("const aclTensor *dqOut"), Out("const aclTensor *dkOut"), Out("const aclTensor *dvOut")]
SHIFT_GRADIENT = Out("const aclTensor *dpseOut", optional=True)
SEQUENCES = arrays("prefixOptional actualSeqQLenOptional actualSeqKvLenOptional")
START_INDICES = arrays("qStartIdxOptional kvStartIdxOptional")
SETTINGS = (
    "double scaleValue, double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum, char *inputLayout"
)
MODES = "int64_t innerPrecise, int64_t sparseMode"

CACHES = "const aclTensor *query, const aclTensorList *key, const aclTensorList *value"
INFERENCE_SETTINGS = ("int64_t numHeads, double scaleValue, int64_t preTokens, int64_t nextTokens, char *inputLayout, "
                      "int64_t numKeyValueHeads, int64_t sparseMode, int64_t innerPrecise")  # fmt: skip
ROPES = tensors("queryRopeOptional keyRopeOptional keyRopeAntiquantScaleOptional")
SINK = tensors("dequantScaleQueryOptional learnableSinkOptional")


def fused_inference(more_inputs: list[Param], *more_settings: str) -> list[str | Param]:
    return [
        CACHES,
        *tensors("pseShiftOptional"),
        mask("attenMaskOptional"),
        *arrays("actualSeqLengthsOptional actualSeqLengthsKvOptional"),
        *tensors("deqScale1Optional quantScale1Optional deqScale2Optional quantScale2Optional quantOffset2Optional"),
        *tensors("antiquantScaleOptional antiquantOffsetOptional"),
        block_table("blockTableOptional"),
        *tensors("queryPaddingSizeOptional kvPaddingSizeOptional keyAntiquantScaleOptional keyAntiquantOffsetOptional"),
        *tensors("valueAntiquantScaleOptional valueAntiquantOffsetOptional"),
        *tensors("keySharedPrefixOptional valueSharedPrefixOptional"),
        *arrays("actualSharedPrefixLenOptional"),
        *more_inputs,
        INFERENCE_SETTINGS,
        "int64_t blockSize, int64_t antiquantMode, bool softmaxLseFlag",
        "int64_t keyAntiquantMode, int64_t valueAntiquantMode",
        *more_settings,
        Out("const aclTensor *attentionOut"),
        Out("const aclTensor *softmaxLse", only_if="softmaxLseFlag", holds_infinities=True),
    ]


OPERATORS = [
    Op("aclnnFlashAttentionScore", [*FORWARD_INPUTS, *arrays("prefixOptional"), SETTINGS, MODES, *FORWARD_OUTPUTS],
       header="aclnn_flash_attention_score.h", library="transformer",
       doc="softmax(scaleValue * (query key^T + shift)) value, with the statistics that its gradient needs",
       dtypes=FLOATS),
    Op("aclnnFlashAttentionVarLenScore", [*FORWARD_INPUTS, *SEQUENCES, SETTINGS, MODES, *FORWARD_OUTPUTS],
       header="aclnn_flash_attention_score.h", library="transformer",
       doc="aclnnFlashAttentionScore for sequences that are packed one after the other", dtypes=FLOATS,
       absent_on=BEFORE_A2 | ASCEND950),
    Op("aclnnFlashAttentionScoreV4",
       [*FORWARD_INPUTS,
        *tensors("queryRopeOptional keyRopeOptional dScaleQOptional dScaleKOptional dScaleVOptional sinkOptional"),
        *SEQUENCES, *START_INDICES, SETTINGS, MODES,
        "int64_t outDtype, int64_t pseType",
        In("char *softmaxOutLayout", optional=True),
        "int64_t seed, int64_t offset",
        *FORWARD_OUTPUTS],
       header="aclnn_flash_attention_score.h", library="transformer",
       doc="aclnnFlashAttentionScore, which may be packed, draw its own dropout, and add the shift after scaling",
       dtypes=FLOATS),
    Op("aclnnFlashAttentionScoreGrad",
       [*BACKWARD_INPUTS, *arrays("prefixOptional"), SETTINGS, MODES, *GRADIENTS, SHIFT_GRADIENT],
       header="aclnn_flash_attention_score_grad.h", library="transformer",
       doc="the gradients of aclnnFlashAttentionScore for query, key and value; dpseOut is not written",
       dtypes=FLOATS),
    Op("aclnnFlashAttentionUnpaddingScoreGrad",
       [*BACKWARD_INPUTS, *SEQUENCES, SETTINGS, MODES, *GRADIENTS, SHIFT_GRADIENT],
       header="aclnn_flash_attention_score_grad.h", library="transformer",
       doc="the gradients of aclnnFlashAttentionVarLenScore for query, key and value", dtypes=FLOATS,
       absent_on=BEFORE_A2 | ASCEND950),
    Op("aclnnFlashAttentionScoreGradV4",
       [*BACKWARD_INPUTS,
        *tensors("sinkInOptional queryRopeOptional keyRopeOptional"),
        *tensors("dScaleQOptional dScaleKOptional dScaleVOptional dScaleDyOptional dScaleOOptional"),
        *SEQUENCES, *START_INDICES, SETTINGS,
        In("char *softmaxInLayout", optional=True),
        MODES,
        "int64_t pseType, int64_t seed, int64_t offset, int64_t outDtype",
        *GRADIENTS,
        Out("const aclTensor *dqRopeOut", optional=True),
        Out("const aclTensor *dkRopeOut", optional=True),
        SHIFT_GRADIENT,
        Out("const aclTensor *dsinkOut", optional=True)],
       header="aclnn_flash_attention_score_grad.h", library="transformer",
       doc="the gradients of aclnnFlashAttentionScoreV4 for query, key and value; its other outputs are not written",
       dtypes=FLOATS),
    Op("aclnnFusedInferAttentionScoreV2", fused_inference([]),
       header="aclnn_fused_infer_attention_score_v2.h", library="transformer",
       doc="softmax(scaleValue * (query key^T) + shift) value, and the logarithm of each row's sum of exponentials",
       dtypes=HALVES, absent_on=BEFORE_A2 | ASCEND950),
    Op("aclnnFusedInferAttentionScoreV3", fused_inference(ROPES),
       header="aclnn_fused_infer_attention_score_v3.h", library="transformer",
       doc="aclnnFusedInferAttentionScoreV2, with packed sequences and ropes too", dtypes=HALVES,
       absent_on=BEFORE_A2 | ASCEND950, has_max_workspace=True),
    Op("aclnnFusedInferAttentionScoreV4", fused_inference(ROPES + SINK, "int64_t queryQuantMode"),
       header="aclnn_fused_infer_attention_score_v4.h", library="transformer",
       doc="aclnnFusedInferAttentionScoreV3, with sinks too", dtypes=HALVES, absent_on=BEFORE_A2 | ASCEND950,
       has_max_workspace=True),
    Op("aclnnFusedInferAttentionScoreV5",
       fused_inference(ROPES + SINK + START_INDICES, "int64_t queryQuantMode, int64_t pseType"),
       header="aclnn_fused_infer_attention_score_v5.h", library="transformer",
       doc="aclnnFusedInferAttentionScoreV4, as 950 has it", dtypes=HALVES, absent_on=BEFORE_A2 | ATLAS_A2,
       has_max_workspace=True),
    Op("aclnnPromptFlashAttentionV3",
       ["const aclTensor *query, const aclTensor *key, const aclTensor *value",
        *tensors("pseShift"),
        mask("attenMask"),
        *arrays("actualSeqLengths actualSeqLengthsKv"),
        *tensors("deqScale1 quantScale1 deqScale2 quantScale2 quantOffset2"),
        INFERENCE_SETTINGS,
        Out("const aclTensor *attentionOut")],
       header="aclnn_prompt_flash_attention_v3.h", library="transformer",
       doc="the result of aclnnFusedInferAttentionScoreV2 for a prompt, which may be packed", dtypes=HALVES,
       absent_on=ASCEND950 | ASCEND910 | ASCEND310B),
    Op("aclnnIncreFlashAttentionV4",
       [CACHES,
        *tensors("pseShift attenMask"),
        *arrays("actualSeqLengths"),
        *tensors("dequantScale1 quantScale1 dequantScale2 quantScale2 quantOffset2 antiquantScale antiquantOffset"),
        block_table("blocktable"),
        *tensors("kvPaddingSize"),
        "int64_t numHeads, double scaleValue, char *inputLayout",
        "int64_t numKeyValueHeads, int64_t blockSize, int64_t innerPrecise",
        Out("const aclTensor *attentionOut")],
       header="aclnn_incre_flash_attention_v4.h", library="transformer",
       doc="the result of aclnnFusedInferAttentionScoreV2 for one query in each batch", dtypes=HALVES,
       absent_on=ASCEND950 | ASCEND910 | ASCEND310B),
    Op("aclnnTransformBiasRescaleQkv",
       ["const aclTensor *qkv",
        "const aclTensor *qkvBias",
        "int64_t numHeads",
        Out("const aclTensor *qOut"),
        Out("const aclTensor *kOut"),
        Out("const aclTensor *vOut")],
       header="aclnn_transform_bias_rescale_qkv.h", library="math",
       doc="qkv plus its bias, split into heads, with q scaled by 1 / sqrt(their width)", dtypes=FLOATS),
]  # fmt: skip
