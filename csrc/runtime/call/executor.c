#include "runtime/call/executor.h"

#include <stdlib.h>

#include "runtime/state/lock.h"

Executor *executor_create(const Operator *op, int64_t tensor_capacity) {
    size_t tensors = (size_t)tensor_capacity;
    Executor *executor = malloc(sizeof *executor + tensors * (sizeof(Binding) + sizeof(Claim)) + op->arguments_size);
    if (!executor) return NULL;
    Claim *claims = (Claim *)(executor->tensors + tensors);
    *executor = (Executor){.op = op, .trace = "", .claims = claims, .arguments = claims + tensors};
    return executor;
}

void executor_free(Executor *executor) {
    arena_clear(&executor->arena);
    free(executor);
}

bool executor_is_running(const Executor *executor) {
    return executor->running_in == runtime_epoch();
}

void executor_destroy(const char *function, const aclOpExecutor *handle, Executor *executor) {
    handle_end(function, handle);
    executor->has_handle = false;
    if (!executor_is_running(executor)) executor_free(executor);
}
