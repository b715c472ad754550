/* Phase two, shared by all operators: resolve the addresses, check their bounds, and submit the launch. */
#include "core/clock.h"
#include "core/require.h"
#include "runtime/call/launch.h"
#include "runtime/call/overlap.h"
#include "runtime/call/watch.h"
#include "runtime/checker/findings.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/submit.h"

typedef struct {
    const Operator *op;
    void *workspace;
    uint64_t workspace_size;
    aclrtStream stream;
    Executor *executor;
} Request;

/* The caller fills in the region. */
static void start_access(Access *access, const char *argument, const void *base, unsigned use) {
    access->argument = argument;
    access->base = base;
    access->reads = use & READS;
    access->writes = use & WRITES;
    access->is_operand = !(use & IS_PATCHED);
}

static aclnnStatus resolve_tensor(const Request *request, Binding *binding) {
    const char *name = request->op->name, *argument = binding->operand.name;
    const Tensor *tensor = handle_require(name, argument, binding->handle, HANDLE_TENSOR);
    if (!tensor) return handle_status(HANDLE_TENSOR);
    const View *view = caller_view(binding);
    Access *access = binding->access;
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
    request->executor->may_overlap |= base != binding->planned_base;
    start_access(access, argument, base, binding->use);
    region_cover_view(&access->region, view);
    access->region.start = first_address(binding, base);
    access->may_reach_padding = true;
    return access_locate(name, access, ACLNN_ERR_PARAM_INVALID);
}

static aclnnStatus resolve_workspace(const Request *request) {
    const char *name = request->op->name;
    uint64_t size = request->workspace_size, needed = workspace_bytes(request->executor);
    FAIL_UNLESS(request->workspace || size == 0, ACLNN_ERR_PARAM_NULLPTR, name,
                "workspace is NULL, but workspaceSize is %" PRIu64, size);
    FAIL_UNLESS(size >= needed, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 ", but phase one asked for %" PRIu64, size, needed);
    FAIL_UNLESS(size <= (uint64_t)MAX_BYTES, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 "; the limit is 2^60", size);
    Access *access = request->executor->accesses;
    start_access(access, "workspace", size ? request->workspace : NULL, WRITES);
    if (size == 0) return ACLNN_SUCCESS;
    access->may_reach_padding = false;
    access->region = region_of_rows(request->workspace, (int64_t)size, 1, 0);
    return access_locate(name, access, ACLNN_ERR_PARAM_INVALID);
}

/* Leaves `stream` NULL where there is none to wait for: the launch then counts as the host's own work. */
static aclnnStatus resolve_stream(const Request *request, Stream **stream) {
    const char *name = request->op->name;
    bool on_host = request->executor->on_host;
    if (on_host && !request->stream) return ACLNN_SUCCESS;
    if (context_current()) return stream_in_context(name, request->stream, stream);
    if (request->stream) {
        *stream = handle_require(name, "stream", request->stream, HANDLE_STREAM);
        if (!*stream) return handle_status(HANDLE_STREAM);
    }
    if (!on_host && checking())
        report_finding(
            NO_CONTEXT, name,
            "launched from a thread without a context; call aclrtSetDevice or aclrtSetCurrentContext on that thread");
    return ACLNN_SUCCESS;
}

/* The mistakes that are in the call itself. Those that depend on other work are found as the launch is put in order. */
static void check_call(Executor *executor) {
    const char *name = executor->op->name;
    for (const Borrowed *borrowed = executor->borrowed; borrowed; borrowed = borrowed->next)
        if (!handle_find(borrowed->handle, borrowed->kind))
            report_finding(
                STALE_HANDLE, name,
                "%s was destroyed after phase one; keep arrays, scalars and lists until the launch has been called",
                borrowed->name);
    if (!executor->on_host) {
        const Access *workspace = executor->accesses;
        for (const Access *access = workspace; access <= workspace + executor->tensor_count; access++)
            if (access->base) access_check_is_on_device(name, access);
        report_overlaps(executor, workspace->base ? workspace : NULL);
    }
    if (executor->unwritten) report_finding(UNINITIALIZED, name, "%s", executor->unwritten);
}

static aclnnStatus prepare(const Request *request, Stream **stream) {
    Executor *executor = request->executor;
    FAIL_UNLESS(executor->op == request->op, ACLNN_ERR_PARAM_INVALID, request->op->name,
                "executor was planned by %sGetWorkspaceSize", executor->op->name);
    TRY(resolve_workspace(request));
    TRY(resolve_stream(request, stream));
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (tensor->handle) TRY(resolve_tensor(request, tensor));
    TRY(refuse_overlaps(executor, executor->accesses));
    if (checking()) check_call(executor);
    return ACLNN_SUCCESS;
}

static Executor *claim(const char *name, const aclOpExecutor *handle) {
    if (!handle) {
        fail(ACLNN_ERR_PARAM_NULLPTR, name, "executor is NULL; did %sGetWorkspaceSize fail?", name);
        return NULL;
    }
    Executor *executor;
    while ((executor = handle_require(name, "executor", handle, HANDLE_EXECUTOR)) &&
           executor->binding_in == runtime_epoch())
        runtime_wait();
    if (!executor) return NULL;
    executor->binding_in = runtime_epoch();
    executor->users++;
    return executor;
}

static void give_back(Executor *executor) {
    executor->binding_in = 0;
    runtime_wake_all();
    executor_release(executor);
}

static aclnnStatus refuse_launch(const char *name, const char *arguments, aclnnStatus status, int64_t started) {
    report_refusal(status);
    if (settings()->watches_calls) watch_outcome(name, arguments, status, started);
    return status;
}

aclnnStatus phase_two(const Operator *op, void *workspace, uint64_t size, aclOpExecutor *handle, aclrtStream stream) {
    int64_t started = settings()->watches_calls ? now_nanoseconds() : 0;
    HOLD_RUNTIME_LOCK;
    Executor *executor = claim(op->name, handle);
    if (!executor)
        return refuse_launch(op->name, "", handle ? handle_status(HANDLE_EXECUTOR) : ACLNN_ERR_PARAM_NULLPTR, started);
    LaunchWork launch = launch_work(executor);
    Stream *found = NULL;
    aclnnStatus status = prepare(&(Request){op, workspace, size, stream, executor}, &found);
    /* On a device, a missing workspace ends even a repeatable executor, unless it numbers its tensors. */
    bool lacks_workspace = !workspace && size > 0 && !executor->op->numbered;
    if (!executor->repeatable || lacks_workspace) executor_destroy(op->name, handle, executor);
    if (!status) status = stream_submit(found, &launch.work);
    if (status && !launch.has_run) refuse_launch(op->name, executor->trace, status, started);
    give_back(executor);
    return status;
}
