"""Normalisations and their gradients."""

from declaration import ASCEND310B, ASCEND910, FLOATS, Op

OPERATORS = [
    Op("aclnnInplaceAddRmsNorm",
       "aclTensor *x1Ref, aclTensor *x2Ref, const aclTensor *gamma, double epsilon, const aclTensor *rstdOut",
       header="aclnn_inplace_add_rms_norm.h", library="nn",
       doc="x1Ref + x2Ref into x2Ref, and its RMS normalisation into x1Ref", updates="x1Ref x2Ref", writes="rstdOut",
       numbered_outputs="x1Ref rstdOut x2Ref", precheck=True, dtypes=FLOATS, absent_on=ASCEND910 | ASCEND310B),
    Op("aclnnAddRmsNorm",
       "const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma, double epsilon, aclTensor *yOut, "
       "aclTensor *rstdOut, aclTensor *xOut",
       header="aclnn_add_rms_norm.h", library="nn", doc="the RMS normalisation of x1 + x2, its 1 / RMS, and the sum",
       writes="yOut rstdOut xOut", optional="rstdOut xOut", may_be_an_input="yOut xOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND910 | ASCEND310B),
    Op("aclnnRmsNorm",
       "const aclTensor *x, const aclTensor *gamma, double epsilon, const aclTensor *yOut, const aclTensor *rstdOut",
       header="aclnn_rms_norm.h", library="nn", doc="the RMS normalisation of x, and its 1 / RMS",
       writes="yOut rstdOut", may_be_an_input="yOut", numbered_outputs="yOut rstdOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND310B),
    Op("aclnnRmsNormGrad",
       "const aclTensor *dy, const aclTensor *x, const aclTensor *rstd, const aclTensor *gamma, "
       "const aclTensor *dxOut, const aclTensor *dgammaOut",
       header="aclnn_rms_norm_grad.h", library="nn", doc="the gradients of aclnnRmsNorm",
       writes="dxOut dgammaOut", may_be_an_input="dxOut dgammaOut", numbered_outputs="dxOut dgammaOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND310B),
]  # fmt: skip
