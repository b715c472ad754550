/* Phase two, shared by all operators: resolve addresses, check bounds, tell the checker, and run the jobs. */
#include "core/clock.h"
#include "core/float_mode.h"
#include "core/require.h"
#include "runtime/call/executor.h"
#include "runtime/call/overlap.h"
#include "runtime/call/trace.h"
#include "runtime/checker/findings.h"
#include "runtime/state/context.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

typedef struct {
    const Operator *op;
    void *workspace;
    uint64_t workspace_size;
    aclrtStream stream;

    Executor *executor;       /* once it is claimed, it is this launch's alone */
    bool owns_executor;       /* its handle has ended already */
    Access *workspace_access; /* its base is NULL if the size is 0 */
    Launch launch;
} Request;

/* The caller fills in the region. */
static void start_access(Access *access, const char *argument, const void *base, unsigned use) {
    access->argument = argument;
    access->base = base;
    access->reads = use & READS;
    access->writes = use & WRITES;
}

static aclnnStatus resolve_tensor(Request *request, Binding *binding) {
    const char *name = request->op->name, *argument = binding->operand.name;
    const Tensor *tensor = handle_require(name, argument, binding->handle, HANDLE_TENSOR);
    if (!tensor) return handle_status(HANDLE_TENSOR);
    View *view = caller_view(binding);
    Access *access = &binding->access;
    access->base = NULL;
    if (!request->executor->chain.first || binding->span == 0) return ACLNN_SUCCESS;
    FAIL_UNLESS(!binding->is_padded || !request->executor->on_host, ACLNN_ERR_PARAM_INVALID, name,
                "%s needs room for whole FRACTAL_NZ blocks, %s, which a host array of its shape lacks", argument,
                shape_text(view).text);
    void *base = binding->rebound ? binding->rebound : tensor->data;
    uintptr_t size = (uintptr_t)dtype_size(view->dtype);
    FAIL_UNLESS(base, ACLNN_ERR_PARAM_NULLPTR, name, "%s has NULL data; give it an address before the launch",
                argument);
    FAIL_UNLESS(((uintptr_t)base & (size - 1)) == 0, ACLNN_ERR_PARAM_INVALID, name,
                "%s is at %p, which is not aligned for %s", argument, base, dtype_name(view->dtype));
    view->data = (char *)first_address(binding, base);
    request->executor->may_overlap |= base != binding->planned_base;
    start_access(access, argument, base, binding->use);
    region_cover_view(&access->region, view);
    access->may_reach_padding = true;
    TRY(access_locate(name, access, ACLNN_ERR_PARAM_INVALID));
    view->data = access->data;
    if (binding->original)
        binding->operand.view.data = request->executor->chain.temporaries + binding->staged_at * (int64_t)size;
    return ACLNN_SUCCESS;
}

static aclnnStatus resolve_workspace(Request *request) {
    const char *name = request->op->name;
    uint64_t size = request->workspace_size, needed = workspace_bytes(request->executor);
    FAIL_UNLESS(request->workspace || size == 0, ACLNN_ERR_PARAM_NULLPTR, name,
                "workspace is NULL, but workspaceSize is %" PRIu64, size);
    FAIL_UNLESS(size >= needed, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 ", but phase one asked for %" PRIu64, size, needed);
    FAIL_UNLESS(size <= (uint64_t)MAX_BYTES, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 "; the limit is 2^60", size);
    if (size == 0) return ACLNN_SUCCESS;
    Access *access = request->workspace_access;
    start_access(access, "workspace", request->workspace, WRITES);
    access->may_reach_padding = false;
    access->region = region_of_rows(request->workspace, (int64_t)size, 1, 0);
    TRY(access_locate(name, access, ACLNN_ERR_PARAM_INVALID));
    request->executor->chain.temporaries = access->data + -(uintptr_t)access->data % SCRATCH_ALIGNMENT;

    return ACLNN_SUCCESS;
}

/* Leaves `stream` NULL where there is none to wait for: the launch then counts as the host's own work. */
static aclnnStatus resolve_stream(const Request *request, Stream **stream) {
    const char *name = request->op->name;
    bool on_host = request->executor->on_host;
    if (on_host && !request->stream) return ACLNN_SUCCESS;
    if (context_current()) return stream_for_work(name, request->stream, stream);
    if (request->stream) {
        *stream = handle_require(name, "stream", request->stream, HANDLE_STREAM);
        if (!*stream) return handle_status(HANDLE_STREAM);
    }
    if (!on_host && checking())
        report_finding(
            NO_CONTEXT, name,
            "launched from a thread without a context; call aclrtSetDevice or aclrtSetCurrentContext on that thread");
    return *stream ? stream_require_ready(name, *stream) : ACLNN_SUCCESS;
}

static void tell_checker(const Request *request, Stream *stream) {
    const char *name = request->op->name;
    Executor *executor = request->executor;
    for (const Borrowed *borrowed = executor->borrowed; borrowed; borrowed = borrowed->next)
        if (!handle_find(borrowed->handle, borrowed->kind))
            report_finding(
                STALE_HANDLE, name,
                "%s was destroyed after phase one; keep arrays, scalars and lists until the launch has been called",
                borrowed->name);
    Timeline *timeline = stream ? &stream->timeline : NULL;
    if (timeline) timeline_advance(timeline);
    const Access *workspace = request->workspace_access->base ? request->workspace_access : NULL;
    const Binding *first = executor->tensors, *end = first + executor->tensor_count;
    if (workspace) access_check_operand(name, workspace, !executor->on_host);
    for (const Binding *tensor = first; tensor < end; tensor++)
        if (tensor->access.base) access_check_operand(name, &tensor->access, !executor->on_host);
    if (!executor->on_host) report_overlaps(executor, workspace);
    if (executor->unwritten) report_finding(UNINITIALIZED, name, "%s", executor->unwritten);
    if (workspace) access_track(name, workspace, timeline);
    for (const Binding *tensor = first; tensor < end; tensor++)
        if (is_touched(tensor)) access_track(name, &tensor->access, timeline);
}

static aclnnStatus prepare(Request *request) {
    Executor *executor = request->executor;
    FAIL_UNLESS(executor->op == request->op, ACLNN_ERR_PARAM_INVALID, request->op->name,
                "executor was planned by %sGetWorkspaceSize", executor->op->name);

    TRY(resolve_workspace(request));
    Stream *stream = NULL;
    TRY(resolve_stream(request, &stream));
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (tensor->handle) TRY(resolve_tensor(request, tensor));
    TRY(refuse_overlaps(executor, request->workspace_access));
    if (checking()) tell_checker(request, stream);
    if (stream && executor->resizes) order_host_waits(&stream->timeline.clock);
    return ACLNN_SUCCESS;
}

/* An executor holds the addresses of the launch that runs it, so launches of one executor take turns. */
static Executor *claim(const char *name, const aclOpExecutor *handle) {
    Executor *executor;
    while ((executor = handle_require(name, "executor", handle, HANDLE_EXECUTOR)) && executor_is_running(executor))
        runtime_wait();
    if (executor) executor->running_in = runtime_epoch();
    return executor;
}

static aclnnStatus admit(Request *request, const aclOpExecutor *handle) {
    const char *name = request->op->name;
    FAIL_UNLESS(handle, ACLNN_ERR_PARAM_NULLPTR, name, "executor is NULL; did %sGetWorkspaceSize fail?", name);
    HOLD_RUNTIME_LOCK;
    Executor *executor = request->executor = claim(name, handle);
    if (!executor) return handle_status(HANDLE_EXECUTOR);
    aclnnStatus status = prepare(request);
    /* On a device, a missing workspace ends even a repeatable executor, unless it numbers its tensors. */
    bool lacks_workspace = !request->workspace && request->workspace_size > 0 && !executor->op->numbered;
    request->owns_executor = !executor->repeatable || lacks_workspace;
    if (request->owns_executor) executor_destroy(name, handle, executor);
    return status;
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
    HOLD_RUNTIME_LOCK;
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
    if (executor->resizes) resize_outputs(executor, launch->found);
    return ACLNN_SUCCESS;
}

/* Returns whether the executor lives on; another thread may have destroyed it meanwhile. */
static bool give_back(Executor *executor) {
    HOLD_RUNTIME_LOCK;
    executor->running_in = 0;
    runtime_wake_all();
    return executor->has_handle;
}

aclnnStatus phase_two(const Operator *op, void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream) {
    FloatMode mode = float_mode_enter();
    int64_t started = settings()->trace ? now_nanoseconds() : 0;
    Access workspace_access; /* it is large, and clearing it would show in a tiny call */
    workspace_access.base = NULL;
    Request request = {.op = op,
                       .workspace = workspace,
                       .workspace_size = size,
                       .stream = stream,
                       .workspace_access = &workspace_access};
    aclnnStatus status = admit(&request, executor);
    Executor *claimed = request.executor;
    if (claimed && status == ACLNN_SUCCESS) status = run_jobs(claimed, &request.launch);
    if (status) report_refusal(status);
    if (settings()->trace) trace_call(op->name, claimed ? claimed->trace : "", status, started);
    if (claimed && (request.owns_executor || !give_back(claimed))) executor_free(claimed);
    float_mode_leave(mode);
    return status;
}
