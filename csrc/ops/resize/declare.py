"""Resizing images, and its gradients."""

from declaration import ASCEND310B, ATLAS_A2, BF16, DOUBLE, FLOATS, REALS, UINT8, Op
from parameters import Out

_BACKWARD = (
    "const aclTensor *gradOut, const aclIntArray *outputSize, const aclIntArray *inputSize, bool alignCorners, "
    "double scalesH, double scalesW, aclTensor *out"
)

# Only a call that keeps the size can have an `out` that is exactly its input, and most such calls are copies.
OPERATORS = [
    Op("aclnnUpsampleBilinear2d",
       "const aclTensor *self, const aclIntArray *outputSize, bool alignCorners, double scalesH, double scalesW, "
       "aclTensor *out",
       header="aclnn_upsample_bilinear_2d.h", library="cv", doc="self, resized to outputSize by bilinear interpolation",
       may_be_an_input="out", precheck=True, dtypes=FLOATS | DOUBLE, absent_on=ASCEND310B),
    Op("aclnnUpsampleBilinear2dBackward", _BACKWARD, header="aclnn_upsample_bilinear_2d_backward.h", library="cv",
       doc="the gradient of aclnnUpsampleBilinear2d in its older form; pyaclnn.upsample_bilinear2d_backward is V2",
       may_be_an_input="out",
       dtypes=FLOATS, lacks={ATLAS_A2: BF16}, absent_on=ASCEND310B),
    Op("aclnnUpsampleBilinear2dBackwardV2", _BACKWARD, header="aclnn_upsample_bilinear_2d_backward_v2.h", library="cv",
       doc="the gradient of aclnnUpsampleBilinear2d", may_be_an_input="out", dtypes=FLOATS, absent_on=ASCEND310B),
    Op("aclnnUpsampleNearest2d", "const aclTensor *self, const aclIntArray *outputSize, aclTensor *out",
       header="aclnn_upsample_nearest_2d.h", library="cv", doc="self, resized to outputSize by its nearest pixels",
       dtypes=REALS | UINT8, only_moves=True),
    Op("aclnnUpsampleNearest2dV2",
       "const aclTensor *self, const aclIntArray *outputSize, float scalesH, float scalesW, aclTensor *out",
       header="aclnn_upsample_nearest_2d_v2.h", library="cv",
       doc="self, resized to outputSize by its nearest pixels, with scales", dtypes=REALS | UINT8, only_moves=True),
    Op("aclnnUpsampleNearest2dBackward",
       ["const aclTensor *gradOut",
        "const aclIntArray *outputSize",
        "const aclIntArray *inputSize",
        "double scalesH",
        "double scalesW",
        Out("aclTensor *gradInput")],
       header="aclnn_upsample_nearest_2d_backward.h", library="cv", doc="the gradient of nearest resizing",
       dtypes=FLOATS),
]  # fmt: skip
