/* The room that a weight needs once aclnnTransMatmulWeight has made it FRACTAL_NZ. */
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "core/fractal_nz.h"
#include "core/require.h"
#include "core/settings.h"

#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

enum { MAX_WEIGHT_RANK = 6 };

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
    return count_elements(__func__, tensorShape, takes_batches ? MAX_WEIGHT_RANK : 2, 0, ACL_FLOAT16, weightTensorSize);
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize) {
    const Target *target = settings_target();
    FAIL_UNLESS(!(target->chip->bit & LACKS_FRACTAL_NZ_WEIGHTS), ACLNN_ERR_RUNTIME_ERROR, __func__,
                "FRACTAL_NZ weights are not supported on %s", target->name);
    /* The vendor counts any other dtype as one of 8 bits. */
    aclDataType dtype = dataType == ACL_FLOAT16 || dataType == ACL_BF16 ? dataType : ACL_INT8;
    return count_elements(__func__, tensorShape, MAX_WEIGHT_RANK, 1, dtype, weightTensorSize);
}
