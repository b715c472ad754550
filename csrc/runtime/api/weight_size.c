/* The room that a weight needs once it is FRACTAL_NZ. */
#include "aclnnop/aclnn_npu_format_cast.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "core/fractal_nz.h"
#include "core/require.h"
#include "core/settings.h"
#include "runtime/api/tensor.h"
#include "runtime/state/lock.h"

enum {
    FIRST_FORM_TAKES_BATCHES = ATLAS_A2 | DEFAULT_TARGET,
    LACKS_FRACTAL_NZ_WEIGHTS = ASCEND910,
};

static aclnnStatus count_elements(const char *function, const aclIntArray *handle, int highest_rank,
                                  int64_t lowest_extent, aclDataType dtype, uint64_t *size) {
    FAIL_UNLESS(handle && size, ACLNN_ERR_PARAM_NULLPTR, function, "%s is NULL",
                handle ? "weightTensorSize" : "tensorShape");
    HOLD_RUNTIME_LOCK;
    const Array *array = handle_require(function, "tensorShape", handle, HANDLE_INT_ARRAY);
    if (!array) return handle_status(HANDLE_INT_ARRAY);
    const int64_t *shape = (const int64_t *)array->items;
    int64_t rank = (int64_t)array->length, count = 1;
    FAIL_UNLESS(rank >= 2 && rank <= highest_rank, ACLNN_ERR_PARAM_INVALID, function,
                "tensorShape is %s; it must have 2 to %d values", list_text(shape, rank).text, highest_rank);
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t unit = axis == rank - 1 ? nz_strip_width(dtype) : axis == rank - 2 ? NZ_BLOCK : 1;
        FAIL_UNLESS(shape[axis] >= lowest_extent && shape[axis] < MAX_BYTES &&
                        checked_mul_add(count, round_up(shape[axis], unit), 0, &count),
                    ACLNN_ERR_PARAM_INVALID, function,
                    "tensorShape is %s; each value must be at least %" PRId64 ", and their product must not overflow",
                    list_text(shape, rank).text, lowest_extent);
    }
    *size = (uint64_t)count;
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape, uint64_t *weightTensorSize) {
    bool takes_batches = settings_target()->chip->bit & FIRST_FORM_TAKES_BATCHES;
    return count_elements(__func__, tensorShape, takes_batches ? MAX_NZ_RANK : 2, 0, ACL_FLOAT16, weightTensorSize);
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize) {
    const Target *target = settings_target();
    FAIL_UNLESS(!(target->chip->bit & LACKS_FRACTAL_NZ_WEIGHTS), ACLNN_ERR_RUNTIME_ERROR, __func__,
                "FRACTAL_NZ weights are not supported on %s", target->name);
    /* The vendor counts any other dtype as one of 8 bits. */
    aclDataType dtype = dataType == ACL_FLOAT16 || dataType == ACL_BF16 ? dataType : ACL_INT8;
    return count_elements(__func__, tensorShape, MAX_NZ_RANK, 1, dtype, weightTensorSize);
}

static aclnnStatus find_blocks(const char *function, Tensor *tensor, int additional_dtype) {
    const int64_t rank = (int64_t)tensor->rank;
    View plain = {.rank = (int)rank,
                  .dtype = additional_dtype == ACL_DT_UNDEFINED ? tensor->dtype : (aclDataType)additional_dtype};
    FAIL_UNLESS(
        set_has(NZ_DTYPES, tensor->dtype) && dtype_size(plain.dtype) == dtype_size(tensor->dtype),
        ACLNN_ERR_PARAM_INVALID, function,
        "srcTensor has dtype %s and additionalDtype is %d; this library computes FRACTAL_NZ only for %s, in blocks of their own size",
        dtype_name(tensor->dtype), additional_dtype, dtype_set_text(NZ_DTYPES).text);
    FAIL_UNLESS(rank >= 2 && rank <= MAX_NZ_RANK, ACLNN_ERR_PARAM_INVALID, function,
                "srcTensor has rank %" PRId64 "; it must have rank 2 to %d", rank, MAX_NZ_RANK);
    for (int axis = 0; axis < rank; axis++) {
        plain.shape[axis] = tensor->shape[axis];
        FAIL_UNLESS(plain.shape[axis] > 0 && plain.shape[axis] < MAX_BYTES, ACLNN_ERR_PARAM_INVALID, function,
                    "srcTensor has shape %s; each extent must be at least 1, and below 2^60",
                    list_text(tensor->shape, rank).text);
    }
    View blocks = nz_blocks_of(&plain);
    tensor->rank = (uint64_t)nz_storage_shape(&blocks, tensor->shape);
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor *srcTensor, const int dstFormat,
                                                     int additionalDtype, int64_t **dstShape, uint64_t *dstShapeSize,
                                                     int *actualFormat) {
    Tensor stored;
    TRY(snapshot(__func__, srcTensor, dstShape && dstShapeSize && actualFormat, &stored));
    FAIL_UNLESS(dstFormat == ACL_FORMAT_FRACTAL_NZ || set_has(PUBLIC_FORMATS, dstFormat), ACLNN_ERR_PARAM_INVALID,
                __func__, "dstFormat is %d, but of the private formats this library computes only FRACTAL_NZ, 29",
                dstFormat);
    if (dstFormat == ACL_FORMAT_FRACTAL_NZ) TRY(find_blocks(__func__, &stored, additionalDtype));
    TRY(hand_out(__func__, stored.shape, stored.rank, dstShape, dstShapeSize));
    *actualFormat = dstFormat;
    return ACLNN_SUCCESS;
}
