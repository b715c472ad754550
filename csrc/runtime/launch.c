/* Phase two, shared by all operators: resolve addresses, check bounds, tell the checker, and run the plan. */
#include "core/float_mode.h"
#include "runtime/checker/access.h"
#include "runtime/checker/findings.h"
#include "runtime/context.h"
#include "runtime/descriptors.h"
#include "runtime/executor.h"
#include "runtime/lock.h"
#include "runtime/require.h"
#include "runtime/trace.h"

/* A copy of all that the run needs, so that the executor may go away, on any thread, once the lock is released. */
typedef struct {
    const Operator *op;
    void *workspace;
    uint64_t workspace_size;
    aclrtStream stream;
    bool has_work;
    Launch launch;
    PlanStorage plan;
    View views[MAX_OPERANDS];
    Access accesses[MAX_OPERANDS + 1];
    int access_count;
    char trace[TRACE_CAPACITY];
} Request;

/* Also gives the address at which the kernels reach the region. */
static aclnnStatus add_access(Request *request, const char *argument, const void *base, Region region, unsigned use,
                              char **data) {
    Access *access = &request->accesses[request->access_count++];
    *access = (Access){
        argument, base, region, .reads = use & READS, .writes = use & WRITES, .may_be_an_input = use & MAY_BE_AN_INPUT};
    TRY(access_locate(request->op->name, access, ACLNN_ERR_PARAM_INVALID));
    *data = access->data;
    return ACLNN_SUCCESS;
}

static aclnnStatus resolve_operand(Request *request, const Operand *operand, View *view) {
    const char *name = request->op->name;
    const Tensor *tensor = handle_require(name, operand->name, operand->handle, HANDLE_TENSOR);
    if (!tensor) return handle_status(HANDLE_TENSOR);
    *view = operand->view;
    if (!request->has_work || view_count(view) == 0) return ACLNN_SUCCESS;
    void *base = operand->rebound ? operand->rebound : tensor->data;
    uintptr_t size = (uintptr_t)dtype_size(view->dtype);
    FAIL_UNLESS(base, ACLNN_ERR_PARAM_NULLPTR, name, "%s has NULL data; give it an address before the launch",
                operand->name);
    FAIL_UNLESS(((uintptr_t)base & (size - 1)) == 0, ACLNN_ERR_PARAM_INVALID, name,
                "%s is at %p, which is not aligned for %s", operand->name, base, dtype_name(view->dtype));
    view->data = (char *)((uintptr_t)base + (uintptr_t)operand->offset * size);
    return add_access(request, operand->name, base, region_of_view(view), operand->use, &view->data);
}

static aclnnStatus resolve_workspace(Request *request, const Executor *executor) {
    const char *name = request->op->name;
    uint64_t size = request->workspace_size, needed = workspace_bytes(executor->scratch_bytes);
    FAIL_UNLESS(request->workspace || size == 0, ACLNN_ERR_PARAM_NULLPTR, name,
                "workspace is NULL, but workspaceSize is %" PRIu64, size);
    FAIL_UNLESS(size >= needed, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 ", but phase one asked for %" PRIu64, size, needed);
    FAIL_UNLESS(size <= (uint64_t)MAX_BYTES, ACLNN_ERR_PARAM_INVALID, name,
                "workspaceSize is %" PRIu64 "; the limit is 2^60", size);
    char *data = NULL;
    if (size > 0)
        TRY(add_access(request, "workspace", request->workspace,
                       region_of_rows(request->workspace, (int64_t)size, 1, 0), WRITES, &data));
    uintptr_t aligned = ((uintptr_t)data + WORKSPACE_ALIGNMENT - 1) & ~(uintptr_t)(WORKSPACE_ALIGNMENT - 1);
    request->launch.workers = (Workers){executor->threads, (void *)aligned};
    return ACLNN_SUCCESS;
}

/* Kernels keep tables of offsets in their scratch memory, so an output there could send them to any address. */
static aclnnStatus check_scratch(const Request *request, const Executor *executor) {
    if (executor->scratch_bytes == 0) return ACLNN_SUCCESS;
    Region scratch = region_of_rows(request->workspace, (int64_t)workspace_bytes(executor->scratch_bytes), 1, 0);
    const Access *after_workspace = request->accesses + 1;
    for (const Access *operand = after_workspace; operand < request->accesses + request->access_count; operand++)
        if (operand->writes && regions_overlap(&operand->region, &scratch))
            return fail_with_finding(ACLNN_ERR_PARAM_INVALID, OVERLAP, request->op->name,
                                     "%s at %p shares memory with workspace at %p; give it memory of its own",
                                     operand->argument, (void *)operand->region.start, request->workspace);
    return ACLNN_SUCCESS;
}

/* Leaves `stream` NULL where there is none to wait for: the launch then counts as the host's own work. */
static aclnnStatus resolve_stream(const Request *request, const Executor *executor, Stream **stream) {
    const char *name = request->op->name;
    if (executor->on_host && !request->stream) return ACLNN_SUCCESS;
    if (context_current()) return stream_for_work(name, request->stream, stream);
    if (request->stream) {
        *stream = handle_require(name, "stream", request->stream, HANDLE_STREAM);
        if (!*stream) return handle_status(HANDLE_STREAM);
    }
    if (!executor->on_host && checking())
        report_finding(
            NO_CONTEXT, name,
            "launched from a thread without a context; call aclrtSetDevice or aclrtSetCurrentContext on that thread");
    return *stream ? stream_require_ready(name, *stream) : ACLNN_SUCCESS;
}

static void check_launch(const Request *request, const Executor *executor, Stream *stream) {
    const char *name = request->op->name;
    /* Their values were copied, so the launch goes on; a device would read them now. */
    for (const ArrayArgument *array = executor->arrays; array < executor->arrays + executor->array_count; array++)
        if (!handle_find(array->handle, array->kind))
            report_finding(STALE_HANDLE, name,
                           "%s was destroyed after phase one; keep arrays until the launch has been called",
                           array->name);
    Timeline *timeline = stream ? &stream->timeline : NULL;
    if (timeline) timeline_advance(timeline);
    for (int i = 0; i < request->access_count; i++)
        access_check_operand(name, &request->accesses[i], !executor->on_host);
    access_check_overlaps(name, request->accesses, request->access_count);
    for (int i = 0; i < request->access_count; i++)
        if (request->accesses[i].reads || request->accesses[i].writes)
            access_track(name, &request->accesses[i], timeline);
}

static aclnnStatus prepare(Request *request, const Executor *executor) {
    FAIL_UNLESS(executor->op == request->op, ACLNN_ERR_PARAM_INVALID, request->op->name,
                "executor was planned by %sGetWorkspaceSize", executor->op->name);
    request->has_work = executor->has_work;
    request->plan = executor->plan;
    TRY(resolve_workspace(request, executor));
    Stream *stream = NULL;
    TRY(resolve_stream(request, executor, &stream));
    for (int i = 0; i < executor->operand_count; i++) {
        request->launch.tensors[i] = executor->operands[i].handle ? &request->views[i] : NULL;
        if (executor->operands[i].handle) TRY(resolve_operand(request, &executor->operands[i], &request->views[i]));
    }
    TRY(check_scratch(request, executor));
    if (checking()) check_launch(request, executor, stream);
    return ACLNN_SUCCESS;
}

static aclnnStatus admit(Request *request, aclOpExecutor *executor) {
    const char *name = request->op->name;
    FAIL_UNLESS(executor, ACLNN_ERR_PARAM_NULLPTR, name, "executor is NULL; did %sGetWorkspaceSize fail?", name);
    HOLD_RUNTIME_LOCK;
    Executor *found = handle_require(name, "executor", executor, HANDLE_EXECUTOR);
    if (!found) return handle_status(HANDLE_EXECUTOR);
    if (settings()->trace) text_append(request->trace, sizeof request->trace, "%s", executor_trace(found));
    aclnnStatus status = prepare(request, found);
    /* On a device, a missing workspace ends even a repeatable executor, unless it is a generated one. */
    bool lacks_workspace = !request->workspace && request->workspace_size > 0 && !found->op->indexed_inputs;
    if (!found->repeatable || lacks_workspace) handle_destroy(name, executor);
    return status;
}

aclnnStatus launch(const Operator *op, void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream) {
    FloatMode mode = float_mode_enter();
    int64_t started = settings()->trace ? now_nanoseconds() : 0;
    Request request; /* too large to clear in a call that may take a microsecond */
    request.op = op;
    request.workspace = workspace;
    request.workspace_size = size;
    request.stream = stream;
    request.has_work = false;
    request.launch = (Launch){.name = op->name, .plan = &request.plan};
    request.access_count = 0;
    request.trace[0] = '\0';
    aclnnStatus status = admit(&request, executor);
    if (status == ACLNN_SUCCESS && request.has_work) status = op->run(&request.launch);
    if (status) report_refusal(status);
    if (settings()->trace) trace_call(op->name, request.trace, status, started);
    float_mode_leave(mode);
    return status;
}
