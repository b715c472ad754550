/* The life of executors between launches: keeping, rebinding and destroying them. */
#include "runtime/executor.h"

#include "aclnn_ref.h"
#include "runtime/descriptors.h"
#include "runtime/lock.h"
#include "runtime/require.h"

typedef enum { AMONG_INPUTS, AMONG_OUTPUTS, AMONG_ALL } Numbering;

static aclnnStatus find_executor(const char *function, const aclOpExecutor *handle, Executor **executor) {
    *executor = handle ? handle_require(function, "executor", handle, HANDLE_EXECUTOR) : NULL;
    if (*executor) return ACLNN_SUCCESS;
    if (handle) return ACLNN_ERR_INNER;
    fail(ACLNN_ERR_INNER_NULLPTR, function, "executor is NULL");
    return ACLNN_ERR_INNER_NULLPTR;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
    HOLD_RUNTIME_LOCK;
    Executor *found;
    TRY(find_executor(__func__, executor, &found));
    found->repeatable = true;
    return ACLNN_SUCCESS;
}

aclnnStatus aclrefMarkHostExecutor(aclOpExecutor *executor) {
    HOLD_RUNTIME_LOCK;
    Executor *found;
    TRY(find_executor(__func__, executor, &found));
    found->on_host = true;
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
    HOLD_RUNTIME_LOCK;
    Executor *found;
    TRY(find_executor(__func__, executor, &found));
    handle_destroy(__func__, executor);
    return ACLNN_SUCCESS;
}

static aclnnStatus rebind_by_index(const char *function, Executor *executor, Numbering numbering, size_t index,
                                   const aclTensor *tensor, void *address) {
    const Operator *op = executor->op;
    size_t inputs = numbering == AMONG_OUTPUTS ? 0 : (size_t)op->indexed_inputs;
    size_t count = inputs + (numbering == AMONG_INPUTS ? 0 : (size_t)op->indexed_outputs);
    FAIL_UNLESS(index < count, ACLNN_ERR_PARAM_INVALID, function, "index is %zu; for %s it must be below %zu", index,
                op->name, count);
    bool known = false;
    for (int i = 0; i < executor->operand_count; i++) {
        if (executor->operands[i].handle != tensor) continue;
        executor->operands[i].rebound = NULL;
        known = true;
    }
    if (!known) executor->operands[index < inputs ? (int)index : op->output_operands[index - inputs]].rebound = address;
    return ACLNN_SUCCESS;
}

/* The descriptor changes before the executor is looked at, as it does on a device. */
static aclnnStatus rebind_descriptor(const char *function, aclOpExecutor *executor, const aclTensor *tensor,
                                     void *address, Executor **found) {
    FAIL_IF_NULL(tensor, ACLNN_ERR_INNER_NULLPTR, function);
    Tensor *descriptor = handle_require(function, "tensor", tensor, HANDLE_TENSOR);
    if (!descriptor) return ACLNN_ERR_PARAM_INVALID;
    descriptor->data = address;
    return find_executor(function, executor, found);
}

static aclnnStatus rebind(const char *function, Numbering numbering, aclOpExecutor *executor, size_t index,
                          const aclTensor *tensor, void *address) {
    HOLD_RUNTIME_LOCK;
    Executor *found = NULL;
    TRY(rebind_descriptor(function, executor, tensor, address, &found));
    return found && found->op->indexed_inputs ? rebind_by_index(function, found, numbering, index, tensor, address)
                                              : ACLNN_SUCCESS;
}

/* No operator here takes a list, so its position among the arguments has nothing to select. */
static aclnnStatus rebind_member(const char *function, aclOpExecutor *executor, size_t list_index, size_t member,
                                 const aclTensorList *tensors, void *address) {
    (void)list_index;
    FAIL_IF_NULL(tensors, ACLNN_ERR_INNER_NULLPTR, function);
    HOLD_RUNTIME_LOCK;
    const Array *list = handle_require(function, "tensors", tensors, HANDLE_TENSOR_LIST);
    if (!list) return handle_status(HANDLE_TENSOR_LIST);
    FAIL_UNLESS(member < list->length, ACLNN_ERR_PARAM_INVALID, function,
                "relativeIndex is %zu, but the list has %" PRIu64 " members", member, list->length);
    Executor *found;
    return rebind_descriptor(function, executor, ((const aclTensor *const *)list->items)[member], address, &found);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr) {
    return rebind(__func__, AMONG_INPUTS, executor, index, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr) {
    return rebind(__func__, AMONG_OUTPUTS, executor, index, tensor, addr);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr) {
    return rebind(__func__, AMONG_ALL, executor, index, tensor, addr);
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor *executor, size_t irIndex, const size_t relativeIndex,
                                         aclTensorList *tensors, void *addr) {
    return rebind_member(__func__, executor, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor *executor, size_t irIndex, const size_t relativeIndex,
                                          aclTensorList *tensors, void *addr) {
    return rebind_member(__func__, executor, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor *executor, size_t irIndex, const size_t relativeIndex,
                                    aclTensorList *tensors, void *addr) {
    return rebind_member(__func__, executor, irIndex, relativeIndex, tensors, addr);
}

__typeof__(aclSetInputTensorAddr) AclSetInputTensorAddr __attribute__((alias("aclSetInputTensorAddr")));
__typeof__(aclSetOutputTensorAddr) AclSetOutputTensorAddr __attribute__((alias("aclSetOutputTensorAddr")));
__typeof__(aclSetTensorAddr) AclSetTensorAddr __attribute__((alias("aclSetTensorAddr")));
__typeof__(aclSetDynamicInputTensorAddr) AclSetDynamicInputTensorAddr
    __attribute__((alias("aclSetDynamicInputTensorAddr")));
__typeof__(aclSetDynamicOutputTensorAddr) AclSetDynamicOutputTensorAddr
    __attribute__((alias("aclSetDynamicOutputTensorAddr")));
__typeof__(aclSetDynamicTensorAddr) AclSetDynamicTensorAddr __attribute__((alias("aclSetDynamicTensorAddr")));
