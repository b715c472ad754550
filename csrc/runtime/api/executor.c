/* The API of executors between launches: keeping, rebinding and destroying them. */
#include "runtime/call/executor.h"

#include "aclnn_ref.h"
#include "core/require.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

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
    executor_destroy(__func__, executor, found);
    return ACLNN_SUCCESS;
}

/* The part of an operator's numbered parameters that a function counts through. */
static Range numbered_range(const Operator *op, Numbering numbering) {
    if (numbering == AMONG_OUTPUTS) return (Range){op->numbered_inputs, op->numbered_outputs};
    return (Range){0, op->numbered_inputs + (numbering == AMONG_ALL ? op->numbered_outputs : 0)};
}

/* Finds tensor number `index` of some numbered parameters, whose lists count member by member. */
static aclnnStatus find_numbered(const char *function, Executor *executor, Range parameters, size_t index,
                                 Binding **found) {
    size_t count = 0;
    for (int64_t p = parameters.first; p < parameters.first + parameters.count; p++)
        for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
            if (tensor->parameter == executor->op->numbered[p] && count++ == index) *found = tensor;
    FAIL_UNLESS(index < count, ACLNN_ERR_PARAM_INVALID, function, "index is %zu; for %s it must be below %zu", index,
                executor->op->name, count);
    FAIL_UNLESS((*found)->handle, ACLNN_ERR_PARAM_INVALID, function, "index is %zu, but %s was NULL in phase one",
                index, (*found)->operand.name);
    return ACLNN_SUCCESS;
}

/* A descriptor that phase one has seen carries the address itself. Any other only stands for the numbered tensor. */
static aclnnStatus rebind_by_number(const char *function, Executor *executor, Range parameters, size_t index,
                                    const aclTensor *handle, void *address) {
    Binding *numbered = executor->tensors;
    TRY(find_numbered(function, executor, parameters, index, &numbered));
    bool known = false;
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        if (tensor->handle != handle) continue;
        tensor->rebound = NULL;
        known = true;
    }
    if (!known) numbered->rebound = address;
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
    if (!found || !found->op->numbered) return ACLNN_SUCCESS;
    return rebind_by_number(function, found, numbered_range(found->op, numbering), index, tensor, address);
}

static bool numbers_a_list(const Operator *op) {
    for (int p = 0; p < op->numbered_inputs + op->numbered_outputs; p++)
        if (op->numbered[p]->kind == KIND_TENSOR_LIST) return true;
    return false;
}

/* Here a list counts as one parameter. */
static aclnnStatus rebind_member(const char *function, Numbering numbering, aclOpExecutor *executor, size_t list_index,
                                 size_t member, const aclTensorList *tensors, void *address) {
    FAIL_IF_NULL(tensors, ACLNN_ERR_INNER_NULLPTR, function);
    HOLD_RUNTIME_LOCK;
    const Array *list = handle_require(function, "tensors", tensors, HANDLE_TENSOR_LIST);
    if (!list) return handle_status(HANDLE_TENSOR_LIST);
    FAIL_UNLESS(member < list->length, ACLNN_ERR_PARAM_INVALID, function,
                "relativeIndex is %zu, but the list has %" PRIu64 " members", member, list->length);
    const aclTensor *tensor = ((const aclTensor *const *)list->items)[member];
    Executor *found = NULL;
    TRY(rebind_descriptor(function, executor, tensor, address, &found));
    if (!found || !numbers_a_list(found->op)) return ACLNN_SUCCESS;
    Range parameters = numbered_range(found->op, numbering);
    FAIL_UNLESS(list_index < (size_t)parameters.count, ACLNN_ERR_PARAM_INVALID, function,
                "irIndex is %zu; for %s it must be below %" PRId64, list_index, found->op->name, parameters.count);
    return rebind_by_number(function, found, (Range){parameters.first + (int64_t)list_index, 1}, member, tensor,
                            address);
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
    return rebind_member(__func__, AMONG_INPUTS, executor, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor *executor, size_t irIndex, const size_t relativeIndex,
                                          aclTensorList *tensors, void *addr) {
    return rebind_member(__func__, AMONG_OUTPUTS, executor, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor *executor, size_t irIndex, const size_t relativeIndex,
                                    aclTensorList *tensors, void *addr) {
    return rebind_member(__func__, AMONG_ALL, executor, irIndex, relativeIndex, tensors, addr);
}

__typeof__(aclSetInputTensorAddr) AclSetInputTensorAddr __attribute__((alias("aclSetInputTensorAddr")));
__typeof__(aclSetOutputTensorAddr) AclSetOutputTensorAddr __attribute__((alias("aclSetOutputTensorAddr")));
__typeof__(aclSetTensorAddr) AclSetTensorAddr __attribute__((alias("aclSetTensorAddr")));
__typeof__(aclSetDynamicInputTensorAddr) AclSetDynamicInputTensorAddr
    __attribute__((alias("aclSetDynamicInputTensorAddr")));
__typeof__(aclSetDynamicOutputTensorAddr) AclSetDynamicOutputTensorAddr
    __attribute__((alias("aclSetDynamicOutputTensorAddr")));
__typeof__(aclSetDynamicTensorAddr) AclSetDynamicTensorAddr __attribute__((alias("aclSetDynamicTensorAddr")));
