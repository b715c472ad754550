/* Phase one, shared by all operators: read the arguments, judge the views, run the operator's rules, keep its jobs. */
#include <string.h>

#include "core/clock.h"
#include "core/float_mode.h"
#include "core/fractal_nz.h"
#include "runtime/call/exact.h"
#include "runtime/call/executor.h"
#include "runtime/call/overlap.h"
#include "runtime/call/reading.h"
#include "runtime/call/watch.h"
#include "runtime/checker/findings.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

static bool accept_tensors(Call *call) {
    const Executor *executor = call->executor;
    REQUIRE_ON_CHIP(call, call->dtypes != 0, ACLNN_ERR_PARAM_INVALID, "the operator is not supported");
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        REQUIRE(call, tensor->rank <= MAX_RANK, call->rank_status, "%s has rank %" PRIu64 "; the limit is %d",
                tensor->operand.name, tensor->rank, MAX_RANK);
        if (tensor->handle && !call_accept_view(call, &tensor->operand)) return false;
    }
    return true;
}

static void check_and_plan(Call *call, const Operator *op) {
    const void *arguments = call->executor->arguments;
    if (op->precheck) op->precheck(call, arguments);
    if (!call->status && accept_tensors(call) && (!call->exact || exact_accept_arguments(call)) &&
        stage_overlapped_inputs(call))
        op->plan(call, arguments);
}

/* Tells the caller what was inferred, through the descriptor that was blank. */
static bool fill_in_descriptor(Call *call, const Binding *output) {
    const View *view = &output->operand.view;
    REQUIRE(call, dtype_is_known(view->dtype), ACLNN_ERR_PARAM_INVALID,
            "%s is blank, but these arguments do not settle its dtype and shape", output->operand.name);
    Tensor *tensor = handle_find(output->handle, HANDLE_TENSOR);
    if (!tensor) return true; /* the launch will report it */
    REQUIRE(call, tensor->blank, ACLNN_ERR_PARAM_INVALID, "%s is a blank tensor that another output has taken",
            output->operand.name);
    tensor->blank = false;
    tensor->written = call->executor->chain.first && (output->use & WRITES);
    tensor->dtype = view->dtype;
    tensor->format = output->operand.format;
    tensor->rank = (uint64_t)view->rank;
    memcpy(tensor->shape, view->shape, sizeof view->shape);
    descriptor_set_strides(tensor, NULL);
    return true;
}

static void mark_as_blocked(const Binding *weight) {
    Tensor *tensor = handle_find(weight->handle, HANDLE_TENSOR);
    if (!tensor) return;
    tensor->format = ACL_FORMAT_FRACTAL_NZ;
    tensor->storage_rank = (uint64_t)nz_storage_shape(&weight->operand.view, tensor->storage);
}

static void hand_over(Call *call, uint64_t *workspace_size, aclOpExecutor **handle) {
    Executor *executor = call->executor;
    HOLD_RUNTIME_LOCK;
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (tensor->operand.inferred && !fill_in_descriptor(call, tensor)) return;
    void *adopted = handle_adopt(call->name, HANDLE_EXECUTOR, executor);
    if (!adopted) {
        refuse_for_lack_of_memory(call);
        return;
    }
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (tensor->is_blocked) mark_as_blocked(tensor);
    *workspace_size = workspace_bytes(executor);
    *handle = adopted;
}

static bool read_and_watch(Call *call, const Operator *op) {
    if (!read_arguments(call, op)) return false;
    HOLD_RUNTIME_LOCK;
    int status = watch_start(ACLNN_ERR_RUNTIME_ERROR, op->name);
    if (status) call->status = status;
    watch_arguments(call->executor, call->passed);
    return !status;
}

static void end_refused_call(const Call *call, const Operator *op, int64_t started) {
    report_refusal(call->status);
    if (settings()->watches_calls) {
        HOLD_RUNTIME_LOCK;
        watch_refusal(op, call->executor, call->status, started);
    }
    if (call->executor) executor_release(call->executor);
}

static aclnnStatus plan_call(const Operator *op, const Passed *passed, bool for_any_lengths, uint64_t *workspace_size,
                             aclOpExecutor **executor) {
    FloatMode mode = float_mode_enter();
    bool is_watched = settings()->watches_calls;
    int64_t started = is_watched ? now_nanoseconds() : 0;
    const Target *target = settings_target();
    Call call = {.name = op->name,
                 .target = target,
                 .chip = target->chip,
                 .exact = exact_is_on(),
                 .for_any_lengths = for_any_lengths,
                 .planner.threads = settings_threads(),
                 .rank_status = ACLNN_ERR_PARAM_INVALID,
                 .status = settings_verify(ACLNN_ERR_RUNTIME_ERROR, op->name),
                 .passed = passed};
    const ChipDtypes *declared = operator_dtypes(op, target->chip);
    call.dtypes = call_dtypes(&call, declared->dtypes);
    call.result_dtypes = call_dtypes(&call, declared->result_dtypes);
    if (!workspace_size || !executor)
        refuse(&call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", workspace_size ? "executor" : "workspaceSize");
    else if (!call.status && (is_watched ? read_and_watch(&call, op) : read_arguments(&call, op))) {
        check_and_plan(&call, op);
        if (!call.status) hand_over(&call, workspace_size, executor);
    }
    if (call.status) end_refused_call(&call, op, started);
    float_mode_leave(mode);
    return call.status;
}

aclnnStatus phase_one(const Operator *op, const Passed *passed, uint64_t *workspace_size, aclOpExecutor **executor) {
    return plan_call(op, passed, false, workspace_size, executor);
}

aclnnStatus phase_one_for_any_lengths(const Operator *op, const Passed *passed, uint64_t *workspace_size,
                                      aclOpExecutor **executor) {
    return plan_call(op, passed, true, workspace_size, executor);
}
