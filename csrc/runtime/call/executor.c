#include "runtime/call/executor.h"

#include <stdlib.h>

Executor *executor_create(const Operator *op, int64_t tensor_capacity) {
    size_t tensors = (size_t)tensor_capacity, per_tensor = sizeof(Binding) + sizeof(Claim) + sizeof(Access);
    Executor *executor = malloc(sizeof *executor + tensors * per_tensor + sizeof(Access) + op->arguments_size);
    if (!executor) return NULL;
    Claim *claims = (Claim *)(executor->tensors + tensors);
    Access *accesses = (Access *)(claims + tensors);
    *executor = (Executor){
        .op = op, .trace = "", .users = 1, .accesses = accesses, .claims = claims, .arguments = accesses + tensors + 1};
    return executor;
}

void executor_release(Executor *executor) {
    if (--executor->users > 0) return;
    arena_clear(&executor->arena);
    free(executor);
}

void executor_destroy(const char *function, const aclOpExecutor *handle, Executor *executor) {
    handle_end(function, handle);
    executor_release(executor);
}
