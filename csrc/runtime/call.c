#include "runtime/call.h"

#include <string.h>

#include "core/settings.h"
#include "runtime/checker/findings.h"
#include "runtime/descriptors.h"
#include "runtime/lock.h"
#include "runtime/trace.h"

static void refuse_with(Call *call, aclnnStatus status, bool names_product, const char *format, va_list arguments) {
    if (call->status) return;
    char text[MESSAGE_CAPACITY / 2] = "";
    text_vappend(text, sizeof text, format, arguments);
    if (names_product)
        text_append(text, sizeof text, " on %s",
                    call->product->follows_pages ? "the default target" : call->target->name);
    call->status = fail(status, call->op->name, "%s", text);
}

bool refuse(Call *call, aclnnStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse_with(call, status, false, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_on_product(Call *call, aclnnStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse_with(call, status, true, format, arguments);
    va_end(arguments);
    return false;
}

void call_note(Call *call, const char *format, ...) {
    if (!call->tracing) return;
    if (call->trace[0]) text_append(call->trace, sizeof call->trace, ", ");
    va_list arguments;
    va_start(arguments, format);
    text_vappend(call->trace, sizeof call->trace, format, arguments);
    va_end(arguments);
}

void call_begin(Call *call, const Operator *op, uint64_t *workspace_size, aclOpExecutor **executor) {
    call->float_mode = float_mode_enter();
    call->op = op;
    call->target = settings_target();
    call->product = call->target->product;
    call->threads = settings_threads();
    call->workspace_size = workspace_size;
    call->executor = executor;
    call->operand_count = call->array_count = 0;
    call->has_work = false;
    call->scratch_bytes = 0;
    call->tracing = settings()->trace;
    call->started = call->tracing ? now_nanoseconds() : 0;
    call->trace[0] = '\0';
    call->status = settings_verify(ACLNN_ERR_RUNTIME_ERROR, op->name);
    if (!workspace_size || !executor)
        refuse(call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", workspace_size ? "executor" : "workspaceSize");
}

/* NULL if the argument is absent, or after a failure. */
static const void *find_argument(Call *call, const char *name, const void *handle, HandleKind kind, bool required) {
    if (!handle) {
        call_note(call, "%s=NULL", name);
        if (required) refuse(call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", name);
        return NULL;
    }
    if (call->status) return handle_find(handle, kind);
    const void *object = handle_require(call->op->name, name, handle, kind);
    if (!object) call->status = handle_status(kind);
    return object;
}

static void trace_tensor(Call *call, const Operand *operand) {
    const View *view = &operand->view;
    call_note(call, "%s=%s%s %s", operand->name, dtype_name(view->dtype), shape_text(view).text,
              format_name(operand->format));
    text_append(call->trace, sizeof call->trace, " strides %s", list_text(view->stride, view->rank).text);
    if (operand->offset) text_append(call->trace, sizeof call->trace, " offset %" PRId64, operand->offset);
}

const Operand *call_tensor(Call *call, const char *name, const aclTensor *tensor, unsigned use) {
    HOLD_RUNTIME_LOCK;
    const Tensor *found = find_argument(call, name, tensor, HANDLE_TENSOR, !(use & OPTIONAL));
    call->ranks[call->operand_count] = found ? found->rank : 0;
    Operand *operand = &call->operands[call->operand_count++];
    if (!found) {
        *operand = (Operand){.name = name};
        return operand;
    }
    operand->name = name;
    operand->handle = tensor;
    operand->use = use;
    operand->format = found->format;
    operand->offset = found->offset;
    operand->rebound = NULL;
    View *view = &operand->view;
    view->data = NULL;
    view->dtype = found->dtype;
    view->rank = found->rank < MAX_RANK ? (int)found->rank : MAX_RANK;
    memcpy(view->shape, found->shape, sizeof view->shape);
    memcpy(view->stride, found->stride, sizeof view->stride);
    if (call->tracing) trace_tensor(call, operand);
    return operand;
}

static Ints declare_array(Call *call, const char *name, const void *handle, HandleKind kind, bool required) {
    HOLD_RUNTIME_LOCK;
    const Array *found = find_argument(call, name, handle, kind, required);
    Ints ints = {.name = name, .given = found != NULL, .length = found ? (int64_t)found->length : 0};
    if (!found) return ints;
    call->arrays[call->array_count++] = (ArrayArgument){name, handle, kind};
    int64_t kept = min64(ints.length, MAX_RANK);
    for (int64_t i = 0; i < kept; i++)
        ints.at[i] = kind == HANDLE_BOOL_ARRAY ? found->items[i] != 0 : ((const int64_t *)found->items)[i];
    if (call->tracing) call_note(call, "%s=%s", name, list_text(ints.at, kept).text);
    return ints;
}

Ints call_ints(Call *call, const char *name, const aclIntArray *array, bool required) {
    return declare_array(call, name, array, HANDLE_INT_ARRAY, required);
}

Ints call_bools(Call *call, const char *name, const aclBoolArray *array) {
    return declare_array(call, name, array, HANDLE_BOOL_ARRAY, true);
}

static bool fits_in_memory(const Operand *operand) {
    const View *view = &operand->view;
    int64_t count = 1, last = operand->offset,
            most = MAX_BYTES >> __builtin_ctzll((uint64_t)dtype_size(view->dtype) | 16);
    for (int axis = 0; axis < view->rank; axis++)
        if (!checked_mul_add(count, view->shape[axis], 0, &count) ||
            !checked_mul_add(view->shape[axis] - 1, view->stride[axis], last, &last))
            return false;
    return count <= MAX_BYTES / 8 && last < most;
}

static bool accept_view(Call *call, Operand *operand) {
    const aclnnStatus invalid = ACLNN_ERR_PARAM_INVALID;
    View *view = &operand->view;
    bool empty = false;
    REQUIRE(call, operand->offset >= 0, invalid, "%s has the negative offset %" PRId64, operand->name, operand->offset);
    for (int axis = 0; axis < view->rank; axis++) {
        REQUIRE(call, view->shape[axis] >= 0, invalid, "%s has shape %s, with a negative extent", operand->name,
                shape_text(view).text);
        REQUIRE(call, view->stride[axis] >= 0, invalid, "%s has strides %s; none may be negative", operand->name,
                list_text(view->stride, view->rank).text);
        empty |= view->shape[axis] == 0;
    }
    REQUIRE(call, empty || fits_in_memory(operand), invalid,
            "%s has shape %s, strides %s and offset %" PRId64
            ", which overflow the limits of 2^57 elements and 2^60 bytes",
            operand->name, shape_text(view).text, list_text(view->stride, view->rank).text, operand->offset);
    for (int axis = 0; axis < view->rank; axis++) {
        if (empty || view->shape[axis] == 1)
            view->stride[axis] = 0;
        else
            REQUIRE(call, view->stride[axis] > 0 || !(operand->use & WRITES), invalid,
                    "%s is an output, but stride 0 on axis %d repeats its elements", operand->name, axis);
    }
    return true;
}

bool call_accept(Call *call, EnumSet dtypes, aclnnStatus rank_status) {
    if (call->status) return false;
    REQUIRE_ON_PRODUCT(call, dtypes != 0, ACLNN_ERR_PARAM_INVALID, "the operator is not supported");
    for (int i = 0; i < call->operand_count; i++) {
        Operand *operand = &call->operands[i];
        REQUIRE(call, call->ranks[i] <= MAX_RANK, rank_status, "%s has rank %" PRIu64 "; the limit is %d",
                operand->name, call->ranks[i], MAX_RANK);
        if (operand->handle && !accept_view(call, operand)) return false;
    }
    return true;
}

bool call_plan(Call *call, const void *plan, size_t size, int64_t scratch_bytes) {
    if (size) memcpy(&call->plan, plan, size);
    call->scratch_bytes = scratch_bytes;
    call->has_work = true;
    return true;
}

static aclnnStatus create_executor(const Call *call) {
    size_t operand_bytes = (size_t)call->operand_count * sizeof(Operand), trace_bytes = strlen(call->trace) + 1;
    HOLD_RUNTIME_LOCK;
    void *handle;
    Executor *executor =
        handle_create(call->op->name, HANDLE_EXECUTOR, sizeof *executor + operand_bytes + trace_bytes, &handle);
    if (!executor) return ACLNN_ERR_INNER_CREATE_EXECUTOR;
    executor->op = call->op;
    executor->has_work = call->has_work;
    executor->repeatable = executor->on_host = false;
    executor->threads = call->threads;
    executor->operand_count = call->operand_count;
    executor->array_count = call->array_count;
    executor->scratch_bytes = call->scratch_bytes;
    executor->plan = call->plan;
    memcpy(executor->arrays, call->arrays, sizeof call->arrays);
    memcpy(executor->operands, call->operands, operand_bytes);
    memcpy(executor_trace(executor), call->trace, trace_bytes);
    *call->executor = handle;
    *call->workspace_size = workspace_bytes(call->scratch_bytes);
    return ACLNN_SUCCESS;
}

aclnnStatus call_end(Call *call) {
    if (!call->status) call->status = create_executor(call);
    if (call->status) report_refusal(call->status);
    if (call->status && call->tracing) trace_call(call->op->name, call->trace, call->status, call->started);
    float_mode_leave(call->float_mode);
    return call->status;
}
