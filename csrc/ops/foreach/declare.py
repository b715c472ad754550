"""One operation on each tensor of some lists."""

from declaration import DOUBLE, FLOATS, INT32, INT64, NUMBERS, Op
from parameters import Updated

OPERATORS = [
    Op("aclnnForeachAddListV2",
       "const aclTensorList *x1, const aclTensorList *x2, const aclScalar *alpha, aclTensorList *out",
       header="aclnn_foreach_add_list_v2.h", library="nn", doc="x1 + alpha * x2", dtypes=NUMBERS - DOUBLE - INT64,
       may_be_an_input="out", public_formats=True),
    Op("aclnnForeachAddScalarV2", "const aclTensorList *x, const aclScalar *scalar, aclTensorList *out",
       header="aclnn_foreach_add_scalar_v2.h", library="nn", doc="x + scalar", dtypes=NUMBERS - DOUBLE - INT64,
       may_be_an_input="out", public_formats=True),
    Op("aclnnForeachMulScalarV2", "const aclTensorList *x, const aclScalar *scalar, aclTensorList *out",
       header="aclnn_foreach_mul_scalar_v2.h", library="nn", doc="x * scalar", dtypes=FLOATS | INT32,
       may_be_an_input="out", public_formats=True),
    Op("aclnnForeachDivScalarList", "const aclTensorList *x, const aclScalarList *scalars, const aclTensorList *out",
       header="aclnn_foreach_div_scalar_list.h", library="nn", doc="each x over its own scalar", dtypes=FLOATS,
       may_be_an_input="out", public_formats=True, precheck=True),
    Op("aclnnForeachAddcmulScalarV2",
       "const aclTensorList *x1, const aclTensorList *x2, const aclTensorList *x3, const aclScalar *scalar, "
       "aclTensorList *out",
       header="aclnn_foreach_addcmul_scalar_v2.h", library="nn", doc="x1 + scalar * x2 * x3", dtypes=FLOATS | INT32,
       may_be_an_input="out", public_formats=True),
    Op("aclnnForeachLerpScalar",
       "const aclTensorList *x1, const aclTensorList *x2, const aclScalar *weight, aclTensorList *out",
       header="aclnn_foreach_lerp_scalar.h", library="nn", doc="x1 + weight * (x2 - x1)", dtypes=FLOATS,
       may_be_an_input="out", public_formats=True),
    Op("aclnnForeachSqrt", "const aclTensorList *x, aclTensorList *out", header="aclnn_foreach_sqrt.h", library="nn",
       doc="the square root", dtypes=FLOATS, may_be_an_input="out", public_formats=True),
    Op("aclnnForeachNorm", "const aclTensorList *x, const aclScalar *scalar, const aclTensorList *out",
       header="aclnn_foreach_norm.h", library="nn", doc="the norm of each x, of the order in scalar", dtypes=FLOATS,
       public_formats=True, precheck=True),
    Op("aclnnForeachNonFiniteCheckAndUnscale",
       [Updated("const aclTensorList *scaledGrads"),
        Updated("const aclTensor *foundInf"),
        "const aclTensor *invScale"],
       header="aclnn_foreach_non_finite_check_and_unscale.h", library="nn",
       doc="scaledGrads * invScale into scaledGrads, and 1 into foundInf if any of them was Inf or NaN", dtypes=FLOATS,
       public_formats=True),
]  # fmt: skip
