"""Operators that work element by element: arithmetic and conversion."""

from declaration import BOOL, FLOAT8S, LIKE_ASCEND950, NUMBERS, WIDE_UNSIGNED, InPlace, Op

OPERATORS = [
    Op("aclnnAdd", "const aclTensor *self, const aclTensor *other, const aclScalar *alpha, aclTensor *out",
       header="aclnn_add.h", library="math", doc="self + alpha * other", dtypes=NUMBERS | BOOL, may_be_an_input="out"),
    InPlace("aclnnInplaceAdd", "const aclTensor *selfRef, const aclTensor *other, const aclScalar *alpha", "aclnnAdd"),
    Op("aclnnMul", "const aclTensor *self, const aclTensor *other, aclTensor *out", header="aclnn_mul.h",
       library="math", doc="self * other", dtypes=NUMBERS | BOOL, loop="mul_loop", casts_freely=LIKE_ASCEND950),
    Op("aclnnCast", "const aclTensor *self, aclDataType dtype, aclTensor *out", header="aclnn_cast.h", library="math",
       doc="self, converted to dtype", dtypes=NUMBERS | BOOL | WIDE_UNSIGNED | FLOAT8S, may_be_an_input="out"),
    Op("aclnnInplaceCopy", "aclTensor *selfRef, const aclTensor *src", header="aclnn_copy.h", library="math",
       doc="src, broadcast and converted, into selfRef", overwrites="selfRef", may_be_an_input="selfRef",
       dtypes=NUMBERS | BOOL | WIDE_UNSIGNED),
]  # fmt: skip
