#include "runtime/call/call.h"

#include <string.h>

#include "runtime/call/executor.h"

static void refuse_with(Call *call, aclnnStatus status, bool names_chip, const char *format, va_list arguments) {
    if (call->status) return;
    char text[MESSAGE_CAPACITY / 2] = "";
    text_vappend(text, sizeof text, format, arguments);
    if (names_chip)
        text_append(text, sizeof text, " on %s", call->chip->follows_pages ? "the default target" : call->target->name);
    call->status = fail(status, call->name, "%s", text);
}

bool refuse(Call *call, aclnnStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse_with(call, status, false, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_on_chip(Call *call, aclnnStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse_with(call, status, true, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_for_lack_of_memory(Call *call) {
    return refuse(call, ACLNN_ERR_INNER_CREATE_EXECUTOR, "out of host memory for the executor");
}

bool call_passed_null(const Call *call, const void *field) {
    const Executor *executor = call->executor;
    int i = 0;
    while ((char *)executor->arguments + executor->op->parameters[i].offset != field) i++;
    return !call->passed[i].pointer;
}

void call_retract_refusal(Call *call) {
    call->status = ACLNN_SUCCESS;
}

bool call_add_job(Call *call, Job *job) {
    if (!job) return refuse_for_lack_of_memory(call);
    chain_add(call->chain, job);
    return true;
}

const Operand *call_tensor(const Call *call, int64_t index) {
    return index < call->executor->tensor_count ? &call->executor->tensors[index].operand : NULL;
}

bool call_writes(const Operand *tensor) {
    return binding_of(tensor)->use & WRITES;
}

View call_temporary(Call *call, const View *shape, aclDataType dtype) {
    Chain *chain = call->chain;
    View view = view_dense(shape, call_dtype(call, dtype));
    int64_t size = dtype_size(view.dtype), bytes = size;
    for (int axis = 0; axis < view.rank; axis++)
        if (!checked_mul_add(bytes, view.shape[axis], 0, &bytes) || bytes > MAX_BYTES) bytes = MAX_BYTES + 1;
    if (bytes > MAX_BYTES - chain->bytes_in_use) {
        refuse(call, ACLNN_ERR_PARAM_INVALID, "the workspace for shape %s would pass the limit of 2^60 bytes",
               shape_text(shape).text);
        return view;
    }
    view.origin = &chain->temporaries;
    view.offset = chain->bytes_in_use / max64(size, 1);
    chain->bytes_in_use += round_up(bytes, SCRATCH_ALIGNMENT);
    chain->temporary_bytes = max64(chain->temporary_bytes, chain->bytes_in_use);
    return view;
}

void call_resize_at_launch(Call *call, const Operand *output, const View *shape) {
    Binding *binding = binding_of(output);
    call->executor->resizes = true;
    binding->found_shape = arena_copy(call->planner.arena, shape, sizeof *shape);
    if (!binding->found_shape) refuse_for_lack_of_memory(call);
}

bool call_take_as_blocks(Call *call, const Operand *tensor, const View *blocks, bool converted) {
    Binding *binding = binding_of(tensor);
    View *view = &binding->operand.view;
    binding->is_padded =
        view_count(blocks) != view_count(view) || view_offset(view, view_count(view) - 1) < view_count(view) - 1;
    binding->is_blocked = converted;
    call->executor->may_overlap = true;
    *view = view_dense(blocks, view->dtype);
    view->origin = &view->data;
    return call_accept_view(call, tensor);
}

void call_take_as_nibbles(const Operand *tensor, int axis) {
    Binding *binding = binding_of(tensor);
    View *view = &binding->operand.view;
    binding->offset /= 2;
    for (int other = 0; other < view->rank; other++) *(other == axis ? &view->shape[axis] : &view->stride[other]) /= 2;
}

void call_leave_alone(const Operand *tensor) {
    if (tensor->given) binding_of(tensor)->use = 0;
}

void call_only_read(const Operand *tensor) {
    binding_of(tensor)->use &= READS;
}

void call_note_device_staging(Call *call, unsigned staging) {
    call->executor->device_staging = staging;
}

bool call_note_unwritten(Call *call, const char *format, ...) {
    char text[MESSAGE_CAPACITY / 2] = "";
    va_list arguments;
    va_start(arguments, format);
    text_vappend(text, sizeof text, format, arguments);
    va_end(arguments);

    call->executor->unwritten = arena_copy(call->planner.arena, text, strlen(text) + 1);
    return call->executor->unwritten || refuse_for_lack_of_memory(call);
}

Job *call_last_job(const Call *call) {
    return call->chain->last;
}

/* Notes the span on the way, for a view that is not empty. */
static bool fits_in_memory(Binding *binding) {
    const View *view = &binding->operand.view;
    int64_t count = 1, last = binding->offset,
            most = MAX_BYTES >> __builtin_ctzll((uint64_t)dtype_size(view->dtype) | 16);
    for (int axis = 0; axis < view->rank; axis++)
        if (!checked_mul_add(count, view->shape[axis], 0, &count) ||
            !checked_mul_add(view->shape[axis] - 1, view->stride[axis], last, &last))
            return false;
    binding->span = (uint64_t)(last - binding->offset) + 1;
    return count <= MAX_BYTES / 8 && last < most;
}

bool call_accept_view(Call *call, const Operand *tensor) {
    const aclnnStatus invalid = ACLNN_ERR_PARAM_INVALID;
    Binding *binding = binding_of(tensor);
    View *view = &binding->operand.view;
    bool empty = false;
    REQUIRE(call, binding->offset >= 0, invalid, "%s has the negative offset %" PRId64, tensor->name, binding->offset);
    for (int axis = 0; axis < view->rank; axis++) {
        REQUIRE(call, view->shape[axis] >= 0, invalid, "%s has shape %s, with a negative extent", tensor->name,
                shape_text(view).text);
        REQUIRE(call, view->stride[axis] >= 0, invalid, "%s has strides %s; none may be negative", tensor->name,
                list_text(view->stride, view->rank).text);
        empty |= view->shape[axis] == 0;
    }
    binding->span = 0;
    REQUIRE(call, empty || fits_in_memory(binding), invalid,
            "%s has shape %s, strides %s and offset %" PRId64
            ", which overflow the limits of 2^57 elements and 2^60 bytes",
            tensor->name, shape_text(view).text, list_text(view->stride, view->rank).text, binding->offset);
    for (int axis = 0; axis < view->rank; axis++) {
        if (empty || view->shape[axis] == 1) {
            view->stride[axis] = 0;
        } else if (view->stride[axis] == 0 && (binding->use & WRITES)) {
            REQUIRE(call, binding->use & MAY_REPEAT, invalid,
                    "%s is an output, but stride 0 on axis %d repeats its elements", tensor->name, axis);
            view->shape[axis] = 1;
        }
    }
    bool is_updated = (binding->use & READS) && (binding->use & WRITES);
    REQUIRE(call, !is_updated || view_is_contiguous(view) || !view_overlaps_itself(view), invalid,
            "%s is changed in place, but its shape %s and strides %s repeat some of its elements", tensor->name,
            shape_text(view).text, list_text(view->stride, view->rank).text);
    return true;
}

void offer_dtype(const Call *call, const Operand *output, aclDataType dtype) {
    if (output->inferred) binding_of(output)->operand.view.dtype = call_dtype(call, dtype);
}

void offer_format(const Operand *output, aclFormat format) {
    if (output->inferred) binding_of(output)->operand.format = format;
}

bool offer_shape(Call *call, const Operand *output, const View *shape) {
    if (!output->inferred) return true;
    View *view = &binding_of(output)->operand.view;
    *view = view_dense(shape, view->dtype);
    view->origin = &view->data;
    return call_accept_view(call, output);
}
