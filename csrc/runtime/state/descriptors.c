#include "runtime/state/descriptors.h"

#include "core/error.h"

void descriptor_set_strides(Tensor *tensor, const int64_t *strides) {
    uint64_t dense = 1; /* wraps for a shape that phase one will refuse */
    for (uint64_t axis = tensor->rank; axis-- > 0;) {
        tensor->stride[axis] = strides ? strides[axis] : (int64_t)dense;
        if (tensor->shape[axis] > 0) dense *= (uint64_t)tensor->shape[axis];
    }
}

aclnnStatus descriptor_destroy(const char *function, const char *argument, const void *handle, HandleKind kind) {
    if (!handle) return ACLNN_SUCCESS;
    if (!handle_require(function, argument, handle, kind)) return handle_status(kind);
    handle_destroy(function, handle);
    return ACLNN_SUCCESS;
}
