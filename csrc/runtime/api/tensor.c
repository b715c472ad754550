/* The API of tensor descriptors. */
#include <string.h>

#include "aclnn_ref.h"
#include "core/arith.h"
#include "core/dtype.h"
#include "core/require.h"
#include "runtime/api/tensor.h"
#include "runtime/state/lock.h"

static aclnnStatus check_ranks(const char *function, uint64_t rank, uint64_t storage_rank) {
    FAIL_UNLESS(rank <= MAX_DESCRIBED_RANK && storage_rank <= MAX_DESCRIBED_RANK, ACLNN_ERR_PARAM_INVALID, function,
                "viewDimsNum is %" PRIu64 " and storageDimsNum %" PRIu64 "; the limit is %d", rank, storage_rank,
                MAX_DESCRIBED_RANK);
    return ACLNN_SUCCESS;
}

static void replace_dims(int64_t *dims, uint64_t *count, const int64_t *given, uint64_t given_count) {
    if (!given || given_count == 0) return;
    memcpy(dims, given, given_count * sizeof *given);
    *count = given_count;
}

static void set_layout(Tensor *tensor, aclDataType dtype, const int64_t *stride, int64_t offset, aclFormat format) {
    tensor->dtype = dtype_is_known(dtype) ? dtype : ACL_DT_UNDEFINED;
    tensor->format = format_is_known(format) ? format : ACL_FORMAT_UNDEFINED;
    tensor->offset = offset;
    tensor->blank = tensor->written = false;
    descriptor_set_strides(tensor, stride);
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t *stride,
                           int64_t offset, aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                           void *tensorData) {
    if ((!viewDims && viewDimsNum) || (!storageDims && storageDimsNum)) {
        fail(ACLNN_ERR_PARAM_NULLPTR, __func__, "%s is NULL, but its count is not 0",
             !viewDims && viewDimsNum ? "viewDims" : "storageDims");
        return NULL;
    }
    if (check_ranks(__func__, viewDimsNum, storageDimsNum)) return NULL;
    HOLD_RUNTIME_LOCK;
    void *handle;
    Tensor *tensor = handle_create(__func__, HANDLE_TENSOR, sizeof *tensor, &handle);
    if (!tensor) return NULL;
    tensor->data = tensorData;
    tensor->rank = tensor->storage_rank = 0;
    replace_dims(tensor->shape, &tensor->rank, viewDims, viewDimsNum);
    replace_dims(tensor->storage, &tensor->storage_rank, storageDims, storageDimsNum);
    set_layout(tensor, dataType, stride, offset, format);
    return handle;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                          const int64_t *stride, int64_t offset, aclFormat format, const int64_t *storageDims,
                          uint64_t storageDimsNum, void *tensorDataAddr) {
    FAIL_IF_NULL(tensor, ACLNN_ERR_PARAM_NULLPTR, __func__);
    TRY(check_ranks(__func__, viewDims ? viewDimsNum : 0, storageDims ? storageDimsNum : 0));
    HOLD_RUNTIME_LOCK;
    Tensor *found = handle_require(__func__, "tensor", tensor, HANDLE_TENSOR);
    if (!found) return handle_status(HANDLE_TENSOR);
    if (tensorDataAddr) found->data = tensorDataAddr;
    replace_dims(found->shape, &found->rank, viewDims, viewDimsNum);
    replace_dims(found->storage, &found->storage_rank, storageDims, storageDimsNum);
    set_layout(found, dataType, stride, offset, format);
    return ACLNN_SUCCESS;
}

aclTensor *aclrefCreateBlankTensor(void) {
    HOLD_RUNTIME_LOCK;
    void *handle;
    Tensor *tensor = handle_create(__func__, HANDLE_TENSOR, sizeof *tensor, &handle);
    if (tensor) *tensor = (Tensor){.dtype = ACL_DT_UNDEFINED, .format = ACL_FORMAT_ND, .blank = true};
    return handle;
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor) {
    HOLD_RUNTIME_LOCK;
    return descriptor_destroy(__func__, "tensor", tensor, HANDLE_TENSOR);
}

aclnnStatus snapshot(const char *function, const aclTensor *tensor, bool has_results, Tensor *copy) {
    *copy = (Tensor){0};
    FAIL_IF_NULL(tensor, ACLNN_ERR_PARAM_NULLPTR, function);
    FAIL_UNLESS(has_results, ACLNN_ERR_PARAM_NULLPTR, function, "a pointer for the result is NULL");
    HOLD_RUNTIME_LOCK;
    const Tensor *found = handle_require(function, "tensor", tensor, HANDLE_TENSOR);
    if (!found) return handle_status(HANDLE_TENSOR);
    *copy = *found;
    return ACLNN_SUCCESS;
}

aclnnStatus hand_out(const char *function, const int64_t *values, uint64_t count, int64_t **array, uint64_t *length) {
    int64_t *copy = malloc((count ? count : 1) * sizeof *copy);
    FAIL_UNLESS(copy, ACLNN_ERR_INNER, function, "out of host memory");
    *array = memcpy(copy, values, count * sizeof *copy);
    *length = count;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, viewDims && viewDimsNum, &copy));
    return hand_out(__func__, copy.shape, copy.rank, viewDims, viewDimsNum);
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims, uint64_t *storageDimsNum) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, storageDims && storageDimsNum, &copy));
    return hand_out(__func__, copy.storage, copy.storage_rank, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, stridesValue && stridesNum, &copy));
    return hand_out(__func__, copy.stride, copy.rank, stridesValue, stridesNum);
}

aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, offset, &copy));
    *offset = copy.offset;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, format, &copy));
    *format = copy.format;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, dataType, &copy));
    *dataType = copy.dtype;
    return ACLNN_SUCCESS;
}

aclnnStatus aclrefGetInferredTensor(const aclTensor *tensor, aclrefInferredTensor *inferred) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, inferred, &copy));
    FAIL_UNLESS(copy.rank <= COUNT_OF(inferred->shape), ACLNN_ERR_PARAM_INVALID, __func__,
                "tensor has rank %" PRIu64 ", so it was not inferred", copy.rank);
    *inferred = (aclrefInferredTensor){.dtype = copy.dtype, .written = copy.written, .rank = copy.rank};
    memcpy(inferred->shape, copy.shape, copy.rank * sizeof *copy.shape);
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr) {
    Tensor copy;
    TRY(snapshot(__func__, tensor, addr, &copy));
    *addr = copy.data;
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr) {
    FAIL_IF_NULL(tensor, ACLNN_ERR_PARAM_NULLPTR, __func__);
    HOLD_RUNTIME_LOCK;
    Tensor *found = handle_require(__func__, "tensor", tensor, HANDLE_TENSOR);
    if (!found) return handle_status(HANDLE_TENSOR);
    found->data = addr;
    return ACLNN_SUCCESS;
}
