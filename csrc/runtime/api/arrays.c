/* The API of scalars, arrays and lists. */
#include <string.h>

#include "core/dtype.h"
#include "core/require.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

static void *create(const char *function, HandleKind kind, const void *items, uint64_t length, aclDataType dtype) {
    size_t item_size = dtype == ACL_DT_UNDEFINED ? sizeof(void *) : (size_t)dtype_size(dtype);
    if (!items) length = 0;
    if (length > MAX_ARRAY_LENGTH) {
        fail(ACLNN_ERR_PARAM_INVALID, function, "size is %" PRIu64 "; the limit is %d", length, MAX_ARRAY_LENGTH);
        return NULL;
    }
    HOLD_RUNTIME_LOCK;
    void *handle;
    Array *array = handle_create(function, kind, sizeof *array + length * item_size, &handle);
    if (!array) return NULL;
    array->length = length;
    array->dtype = dtype;
    if (length) memcpy(array->items, items, length * item_size);
    return handle;
}

static aclnnStatus get_length(const char *function, HandleKind kind, const void *array, uint64_t *size) {
    FAIL_IF_NULL(array, ACLNN_ERR_PARAM_NULLPTR, function);
    FAIL_IF_NULL(size, ACLNN_ERR_PARAM_NULLPTR, function);
    HOLD_RUNTIME_LOCK;
    const Array *found = handle_require(function, "array", array, kind);
    if (!found) return handle_status(kind);
    *size = found->length;
    return ACLNN_SUCCESS;
}

static aclnnStatus destroy(const char *function, HandleKind kind, const void *handle) {
    HOLD_RUNTIME_LOCK;
    return descriptor_destroy(function, kind == HANDLE_SCALAR ? "scalar" : "array", handle, kind);
}

static aclnnStatus destroy_list(const char *function, HandleKind kind, HandleKind member_kind, const void *handle) {
    HOLD_RUNTIME_LOCK;
    const Array *list = handle_find(handle, kind);
    aclnnStatus status = ACLNN_SUCCESS;
    for (uint64_t i = 0; list && i < list->length; i++)
        if (descriptor_destroy(function, "a member of the list", ((void *const *)list->items)[i], member_kind))
            status = handle_status(member_kind);
    TRY(descriptor_destroy(function, "array", handle, kind));
    return status;
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType) {
    const EnumSet refused = BIT(ACL_STRING) | BIT(ACL_INT4) | BIT(ACL_UINT1) | BIT(ACL_COMPLEX32);
    if (!value)
        fail(ACLNN_ERR_PARAM_NULLPTR, __func__, "value is NULL");
    else if (!dtype_is_known(dataType) || set_has(refused, dataType))
        fail(ACLNN_ERR_PARAM_INVALID, __func__, "dataType is %s (%d), which a scalar cannot have", dtype_name(dataType),
             (int)dataType);
    else
        return create(__func__, HANDLE_SCALAR, value, 1, dataType);
    return NULL;
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar) {
    return destroy(__func__, HANDLE_SCALAR, scalar);
}

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size) {
    return create(__func__, HANDLE_INT_ARRAY, value, size, ACL_INT64);
}

aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size) {
    return get_length(__func__, HANDLE_INT_ARRAY, array, size);
}

aclnnStatus aclDestroyIntArray(const aclIntArray *array) {
    return destroy(__func__, HANDLE_INT_ARRAY, array);
}

aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size) {
    return create(__func__, HANDLE_FLOAT_ARRAY, value, size, ACL_FLOAT);
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size) {
    return get_length(__func__, HANDLE_FLOAT_ARRAY, array, size);
}

aclnnStatus aclDestroyFloatArray(const aclFloatArray *array) {
    return destroy(__func__, HANDLE_FLOAT_ARRAY, array);
}

aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size) {
    return create(__func__, HANDLE_BOOL_ARRAY, value, size, ACL_BOOL);
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size) {
    return get_length(__func__, HANDLE_BOOL_ARRAY, array, size);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray *array) {
    return destroy(__func__, HANDLE_BOOL_ARRAY, array);
}

aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size) {
    return create(__func__, HANDLE_TENSOR_LIST, value, size, ACL_DT_UNDEFINED);
}

aclnnStatus aclGetTensorListSize(const aclTensorList *tensorList, uint64_t *size) {
    return get_length(__func__, HANDLE_TENSOR_LIST, tensorList, size);
}

aclnnStatus aclDestroyTensorList(const aclTensorList *array) {
    return destroy_list(__func__, HANDLE_TENSOR_LIST, HANDLE_TENSOR, array);
}

aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size) {
    return create(__func__, HANDLE_SCALAR_LIST, value, size, ACL_DT_UNDEFINED);
}

aclnnStatus aclGetScalarListSize(const aclScalarList *scalarList, uint64_t *size) {
    return get_length(__func__, HANDLE_SCALAR_LIST, scalarList, size);
}

aclnnStatus aclDestroyScalarList(const aclScalarList *array) {
    return destroy_list(__func__, HANDLE_SCALAR_LIST, HANDLE_SCALAR, array);
}
