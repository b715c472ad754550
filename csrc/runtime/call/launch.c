#include "runtime/call/launch.h"

#include "core/float_mode.h"
#include "core/require.h"
#include "runtime/call/watch.h"
#include "runtime/checker/findings.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

/* Puts the addresses where the jobs find them. */
static void bind_addresses(Executor *executor, const Access *accesses) {
    char *workspace = accesses->base ? accesses->data : NULL;
    if (workspace) executor->chain.temporaries = workspace + -(uintptr_t)workspace % SCRATCH_ALIGNMENT;
    for (int64_t i = 0; i < executor->tensor_count; i++) {
        Binding *binding = &executor->tensors[i];
        binding->running = accesses[1 + i].base ? &accesses[1 + i] : NULL;
        if (!binding->running) continue;
        View *view = &binding->operand.view;
        caller_view(binding)->data = binding->running->data;
        if (binding->original) view->data = executor->chain.temporaries + binding->staged_at * dtype_size(view->dtype);
    }
}

/* An index that the operator has computed, or that a block of rows has, lacks a place that the caller would know. */
static Phrase name_of_index(const Executor *executor, BadIndex bad) {
    Phrase name = {""};
    const Binding *tensor = executor->tensors, *end = tensor + executor->tensor_count;
    while (tensor < end && tensor->operand.view.origin != bad.indices->origin) tensor++;
    if (tensor == end) return (Phrase){"an index"};
    int64_t place[MAX_RANK];
    for (int axis = bad.indices->rank - 1; axis >= 0; axis--) {
        place[axis] = bad.position % bad.indices->shape[axis];
        bad.position /= bad.indices->shape[axis];
    }
    text_append(name.text, sizeof name.text, "%s%s", tensor->operand.name, list_text(place, bad.indices->rank).text);
    return name;
}

static void resize_outputs(const Executor *executor, int64_t found) {
    for (const Binding *output = executor->tensors; output < executor->tensors + executor->tensor_count; output++) {
        const View *shape = output->found_shape;
        Tensor *tensor = shape ? handle_find(output->handle, HANDLE_TENSOR) : NULL;
        if (!tensor) continue;
        tensor->rank = tensor->storage_rank = (uint64_t)shape->rank;
        for (int axis = 0; axis < shape->rank; axis++)
            tensor->shape[axis] = tensor->storage[axis] = shape->shape[axis] < 0 ? found : shape->shape[axis];
        descriptor_set_strides(tensor, NULL);
    }
}

static aclnnStatus run_jobs(const Executor *executor, Launch *launch) {
    const BadIndex *bad = &launch->bad_index;
    chain_run(&executor->chain, launch);
    FAIL_UNLESS(!bad->indices, ACLNN_ERR_PARAM_INVALID, executor->op->name,
                "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64 ", %s", name_of_index(executor, *bad).text,
                bad->value, bad->lowest, bad->bound - 1, bad->reason);
    FAIL_UNLESS(!launch->bad_data.text[0], ACLNN_ERR_PARAM_INVALID, executor->op->name, "%s", launch->bad_data.text);
    return ACLNN_SUCCESS;
}

static aclnnStatus run_unlocked(const Executor *executor, Launch *launch) {
    runtime_unlock(NULL);
    aclnnStatus status = run_jobs(executor, launch);
    runtime_lock();
    return status;
}

/* The jobs hold the addresses of the launch that runs them, so launches of one executor take turns. */
static aclError run_launch(Work *work, const struct Stream *stream) {
    (void)stream;
    Executor *executor = ((LaunchWork *)work)->executor;
    ((LaunchWork *)work)->has_run = true;
    unsigned epoch = runtime_epoch();
    while (executor->running_in == epoch) runtime_wait();
    executor->running_in = epoch;
    bind_addresses(executor, work->accesses);
    Launch launch = {0};
    FloatMode mode = float_mode_enter();
    aclnnStatus status =
        settings()->watches_calls ? watch_launch(executor, &launch, run_jobs) : run_unlocked(executor, &launch);
    float_mode_leave(mode);
    if (status) report_refusal(status);
    executor->running_in = 0;
    if (!status && executor->resizes) resize_outputs(executor, launch.found);
    return status;
}

static void hold_executor(Work *work) {
    ((LaunchWork *)work)->executor->users++;
}

static void release_executor(Work *work) {
    executor_release(((LaunchWork *)work)->executor);
}

static const WorkKind LAUNCH = {.size = sizeof(LaunchWork),
                                .role = COMPUTES,
                                .hold = hold_executor,
                                .release = release_executor,
                                .run = run_launch};

LaunchWork launch_work(Executor *executor) {
    Work work = work_with_accesses(&LAUNCH, executor->op->name, executor->accesses, 1 + executor->tensor_count);
    work.holds_host = executor->resizes || executor->on_host;
    return (LaunchWork){.work = work, .executor = executor};
}
