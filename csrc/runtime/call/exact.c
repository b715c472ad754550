#include "runtime/call/exact.h"

#include "runtime/call/executor.h"

static _Thread_local bool is_on;

bool exact_is_on(void) {
    return is_on;
}

bool exact_turn(bool on) {
    bool before = is_on;
    is_on = on;
    return before;
}

bool exact_accept_arguments(Call *call) {
    const Executor *executor = call->executor;
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        aclDataType dtype = tensor->operand.view.dtype;
        REQUIRE(
            call, !tensor->handle || call_dtype(call, dtype) == dtype, ACLNN_ERR_PARAM_INVALID,
            "%s has dtype %s; in an exact call, each floating tensor must be DOUBLE, and each complex one COMPLEX128",
            tensor->operand.name, dtype_name(dtype));
    }
    const Operator *op = executor->op;
    for (const Parameter *parameter = op->parameters; parameter < op->parameters + op->parameter_count; parameter++) {
        if (parameter->kind != KIND_DTYPE) continue;
        aclDataType *dtype = (aclDataType *)((char *)executor->arguments + parameter->offset);
        *dtype = call_dtype(call, *dtype);
    }
    return true;
}
