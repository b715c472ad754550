"""Matrix products, and the weights that they take."""

from declaration import (
    ASCEND310B,
    ASCEND910,
    BF16,
    DOUBLE,
    E4M3,
    FLOAT,
    FLOAT16,
    FLOATS,
    HIFLOAT8,
    INT8,
    INT32,
    UINT8,
    InPlace,
    Op,
)

OPERATORS = [
    Op("aclnnMm", "const aclTensor *self, const aclTensor *mat2, aclTensor *out, int8_t cubeMathType",
       header="aclnn_mm.h", library="nn", doc="the product of two matrices", dtypes=FLOATS, takes_blocks="mat2"),
    Op("aclnnBatchMatMul", "const aclTensor *self, const aclTensor *mat2, aclTensor *out, int8_t cubeMathType",
       header="aclnn_batch_matmul.h", library="nn", doc="the products of two batches of matrices", dtypes=FLOATS,
       takes_blocks="mat2"),
    Op("aclnnMatmul", "const aclTensor *self, const aclTensor *mat2, aclTensor *out, int8_t cubeMathType",
       header="aclnn_matmul.h", library="nn", doc="the product of matrices or vectors, with batches that broadcast",
       dtypes=FLOATS, takes_blocks="mat2"),
    Op("aclnnMv", "const aclTensor *self, const aclTensor *vec, aclTensor *out, int8_t cubeMathType",
       header="aclnn_mv.h", library="nn", doc="the product of a matrix and a vector", dtypes=FLOATS),
    Op("aclnnDot", "const aclTensor *self, const aclTensor *tensor, aclTensor *out", header="aclnn_dot.h",
       library="math", doc="the product of two vectors", dtypes=FLOATS | INT8 | UINT8 | INT32, absent_on=ASCEND310B),
    Op("aclnnAddmm",
       "const aclTensor *self, const aclTensor *mat1, const aclTensor *mat2, const aclScalar *beta, "
       "const aclScalar *alpha, aclTensor *out, int8_t cubeMathType",
       header="aclnn_addmm.h", library="nn", doc="beta * self + alpha * (mat1 times mat2)", dtypes=FLOATS,
       may_be_an_input="out", takes_blocks="mat2"),
    InPlace("aclnnInplaceAddmm",
            "const aclTensor *selfRef, const aclTensor *mat1, const aclTensor *mat2, const aclScalar *beta, "
            "const aclScalar *alpha, int8_t cubeMathType",
            "aclnnAddmm"),
    Op("aclnnBaddbmm",
       "const aclTensor *self, const aclTensor *batch1, const aclTensor *batch2, const aclScalar *beta, "
       "const aclScalar *alpha, aclTensor *out, int8_t cubeMathType",
       header="aclnn_baddbmm.h", library="nn", doc="beta * self + alpha * (batch1 times batch2)", dtypes=FLOATS,
       may_be_an_input="out", takes_blocks="batch2"),
    InPlace("aclnnInplaceBaddbmm",
            "const aclTensor *selfRef, const aclTensor *batch1, const aclTensor *batch2, const aclScalar *beta, "
            "const aclScalar *alpha, int8_t cubeMathType",
            "aclnnBaddbmm"),
    Op("aclnnWeightQuantBatchMatmulV2",
       "const aclTensor *x, const aclTensor *weight, const aclTensor *antiquantScale, "
       "const aclTensor *antiquantOffsetOptional, const aclTensor *quantScaleOptional, "
       "const aclTensor *quantOffsetOptional, const aclTensor *biasOptional, int antiquantGroupSize, "
       "const aclTensor *y",
       header="aclnn_weight_quant_batch_matmul_v2.h", library="nn",
       doc="x times ((weight + offset) * scale), plus bias", dtypes=FLOAT16 | BF16, writes="y",
       optional="antiquantOffsetOptional quantScaleOptional quantOffsetOptional biasOptional", precheck=True,
       absent_on=ASCEND910 | ASCEND310B),
    Op("aclnnTransMatmulWeight", "aclTensor *mmWeightRef", header="aclnn_trans_matmul_weight.h", library="math",
       doc="mmWeightRef, rewritten as FRACTAL_NZ", dtypes=FLOAT16 | BF16 | INT8 | UINT8 | HIFLOAT8 | E4M3,
       updates="mmWeightRef", absent_on=ASCEND910 | ASCEND310B, only_moves=True, gives_blocks=True),
    Op("aclnnTriangularSolve",
       "const aclTensor *self, const aclTensor *A, bool upper, bool transpose, bool unitriangular, aclTensor *xOut, "
       "aclTensor *mOut",
       header="aclnn_triangular_solve.h", library="math",
       doc="the X for which the triangle of A times X is self, and A", dtypes=FLOAT | DOUBLE, writes="xOut mOut",
       optional="mOut"),
]  # fmt: skip
