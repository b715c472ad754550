#include "runtime/call/reading.h"

#include <string.h>

#include "runtime/call/executor.h"
#include "runtime/checker/findings.h"
#include "runtime/state/descriptors.h"
#include "runtime/state/lock.h"

/* One argument, or one member of a list. */
typedef struct {
    Call *call;
    const Parameter *parameter;
    const char *name;
    const void *pointer;
    bool required;
    int64_t member;
} Argument;

/* Returns NULL if the argument was left out, or is refused. */
static const void *find(const Argument *argument, HandleKind kind) {
    Call *call = argument->call;
    if (!argument->pointer) {
        if (argument->required) refuse(call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", argument->name);
        return NULL;
    }
    if (call->status) return handle_find(argument->pointer, kind);
    const void *object = handle_require(call->name, argument->name, argument->pointer, kind);
    if (!object) call->status = handle_status(kind);
    return object;
}

static void *allocate(Call *call, size_t size) {
    void *memory = arena_allocate(call->planner.arena, size);
    if (!memory) refuse_for_lack_of_memory(call);
    return memory;
}

/* As find, for all but tensors. */
static const Array *borrow(const Argument *argument, HandleKind kind) {
    const Array *array = find(argument, kind);
    if (!array || !checking()) return array;
    Executor *executor = argument->call->executor;
    Borrowed *borrowed = allocate(argument->call, sizeof *borrowed);
    if (!borrowed) return NULL;
    *borrowed = (Borrowed){argument->name, argument->pointer, kind, executor->borrowed};
    executor->borrowed = borrowed;
    return array;
}

static Argument member_of(const Argument *list, const Array *members, uint64_t index) {
    Phrase name = {""};
    text_append(name.text, sizeof name.text, "%s[%" PRIu64 "]", list->name, index);
    Argument member = *list;
    char *kept = allocate(list->call, strlen(name.text) + 1);
    if (kept) member.name = memcpy(kept, name.text, strlen(name.text) + 1);
    member.pointer = ((const void *const *)members->items)[index];
    member.required = true;
    member.member = (int64_t)index;
    return member;
}

static const Operand *read_tensor(const Argument *argument) {
    const Tensor *tensor = find(argument, HANDLE_TENSOR);
    Executor *executor = argument->call->executor;
    Binding *binding = &executor->tensors[executor->tensor_count++];
    Operand *operand = &binding->operand;
    Access *access = &executor->accesses[executor->tensor_count];
    access->base = NULL;
    if (!tensor) {
        *binding = (Binding){.operand.name = argument->name, .parameter = argument->parameter, .access = access};
        return operand;
    }
    binding->access = access;
    binding->parameter = argument->parameter;
    binding->handle = argument->pointer;
    binding->use = argument->parameter->use;
    binding->rank = tensor->rank;
    binding->offset = tensor->offset;
    binding->rebound = NULL;
    binding->member = argument->member;
    binding->planned_base = tensor->data;
    binding->original = NULL;
    binding->found_shape = NULL;
    binding->is_padded = binding->is_blocked = binding->lies_on_an_output = binding->is_kept_apart = false;
    operand->name = argument->name;
    operand->given = true;
    operand->inferred = tensor->blank && (binding->use & (READS | WRITES)) == WRITES;
    operand->format = tensor->format;
    View *view = &operand->view;
    view->data = NULL;
    view->dtype = tensor->dtype;
    view->rank = tensor->rank < MAX_RANK ? (int)tensor->rank : MAX_RANK;
    memcpy(view->shape, tensor->shape, sizeof view->shape);
    memcpy(view->stride, tensor->stride, sizeof view->stride);
    view->origin = &view->data;
    view->offset = 0;
    return operand;
}

static Operands read_tensor_list(const Argument *argument) {
    const Array *list = borrow(argument, HANDLE_TENSOR_LIST);
    bool too_long = list && (argument->parameter->use & WRITES) && list->length > MAX_OUTPUT_LIST;
    if (too_long)
        refuse(argument->call, ACLNN_ERR_PARAM_INVALID, "%s has %" PRIu64 " tensors; the limit for outputs is %d",
               argument->name, list->length, MAX_OUTPUT_LIST);
    const Operand **members = list && !too_long ? allocate(argument->call, list->length * sizeof(void *)) : NULL;
    if (!members) return (Operands){.name = argument->name};
    for (uint64_t i = 0; i < list->length; i++) {
        Argument member = member_of(argument, list, i);
        members[i] = read_tensor(&member);
    }
    return (Operands){argument->name, true, (int64_t)list->length, members};
}

static Scalar read_scalar(const Argument *argument) {
    const Array *found = borrow(argument, HANDLE_SCALAR);
    Scalar scalar = {.name = argument->name, .given = found != NULL};
    if (!found) return scalar;
    scalar.dtype = found->dtype;
    memcpy(scalar.bytes, found->items, (size_t)dtype_size(found->dtype));
    return scalar;
}

static Scalars read_scalar_list(const Argument *argument) {
    const Array *list = borrow(argument, HANDLE_SCALAR_LIST);
    Scalar *members = list ? allocate(argument->call, list->length * sizeof *members) : NULL;
    if (!members) return (Scalars){.name = argument->name};
    for (uint64_t i = 0; i < list->length; i++) {
        Argument member = member_of(argument, list, i);
        members[i] = read_scalar(&member);
    }
    return (Scalars){argument->name, true, (int64_t)list->length, members};
}

/* The caller may destroy an array as soon as the lock is released, so its elements are copied. */
static const void *copy_array(const Argument *argument, HandleKind kind, int64_t *length) {
    const Array *array = borrow(argument, kind);
    size_t bytes = array ? array->length * (size_t)dtype_size(array->dtype) : 0;
    void *copy = array ? allocate(argument->call, bytes) : NULL;
    *length = copy ? (int64_t)array->length : 0;
    return copy ? memcpy(copy, array->items, bytes) : NULL;
}

static void read_array(const Argument *argument, void *field) {
    int64_t length;
    if (argument->parameter->kind == KIND_INT_ARRAY) {
        const int64_t *values = copy_array(argument, HANDLE_INT_ARRAY, &length);
        *(Ints *)field = (Ints){argument->name, values != NULL, length, values};
    } else if (argument->parameter->kind == KIND_FLOAT_ARRAY) {
        const float *values = copy_array(argument, HANDLE_FLOAT_ARRAY, &length);
        *(Floats *)field = (Floats){argument->name, values != NULL, length, values};
    } else {
        const uint8_t *values = copy_array(argument, HANDLE_BOOL_ARRAY, &length);
        *(Bools *)field = (Bools){argument->name, values != NULL, length, values};
    }
}

/* The text is the caller's own, so a job that needs it must copy it. */
static const char *read_string(const Argument *argument) {
    const char *text = argument->pointer;
    if (!text && argument->required) refuse(argument->call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", argument->name);
    if (!text || strnlen(text, MAX_STRING_LENGTH + 1) <= MAX_STRING_LENGTH) return text;
    refuse(argument->call, ACLNN_ERR_PARAM_INVALID, "%s is longer than the limit of %d characters", argument->name,
           MAX_STRING_LENGTH);
    return NULL;
}

static void *field_of(const Call *call, const Parameter *parameter) {
    return (char *)call->executor->arguments + parameter->offset;
}

static bool is_switched_on(const Call *call, const Parameter *parameter) {
    const Parameter *by = parameter->switched_by;
    if (!by) return true;
    return by->kind == KIND_BOOL ? *(bool *)field_of(call, by) : bool_at(field_of(call, by), parameter->switch_element);
}

static void read_argument(Call *call, const Parameter *parameter, Passed passed) {
    void *field = field_of(call, parameter);
    bool counts = is_switched_on(call, parameter);
    Argument argument = {.call = call,
                         .parameter = parameter,
                         .name = parameter->name,
                         .pointer = counts ? passed.pointer : NULL,
                         .required = counts && !(parameter->use & OPTIONAL)};
    switch (parameter->kind) {
    case KIND_TENSOR: *(const Operand **)field = read_tensor(&argument); break;
    case KIND_TENSOR_LIST: *(Operands *)field = read_tensor_list(&argument); break;
    case KIND_SCALAR: *(Scalar *)field = read_scalar(&argument); break;
    case KIND_SCALAR_LIST: *(Scalars *)field = read_scalar_list(&argument); break;
    case KIND_INT_ARRAY:
    case KIND_FLOAT_ARRAY:
    case KIND_BOOL_ARRAY: read_array(&argument, field); break;
    case KIND_STRING: *(const char **)field = read_string(&argument); break;
    case KIND_BOOL: *(bool *)field = passed.integer; break;
    case KIND_INTEGER: *(int64_t *)field = passed.integer; break;
    case KIND_REAL: *(double *)field = passed.real; break;
    case KIND_DTYPE: *(aclDataType *)field = (aclDataType)passed.integer; break;
    }
}

static bool can_be_a_switch(const Parameter *parameter) {
    return parameter->kind == KIND_BOOL || parameter->kind == KIND_BOOL_ARRAY;
}

static int64_t count_tensors(const Operator *op, const Passed *passed) {
    int64_t count = 0;
    for (int i = 0; i < op->parameter_count; i++) {
        Kind kind = op->parameters[i].kind;
        const Array *list = kind == KIND_TENSOR_LIST ? handle_find(passed[i].pointer, HANDLE_TENSOR_LIST) : NULL;
        count += list ? (int64_t)list->length : kind == KIND_TENSOR;
    }
    return count;
}

bool read_arguments(Call *call, const Operator *op) {
    const Passed *passed = call->passed;
    HOLD_RUNTIME_LOCK;
    call->executor = executor_create(op, count_tensors(op, passed));
    if (!call->executor) return refuse_for_lack_of_memory(call);
    call->planner.arena = &call->executor->arena;
    call->chain = &call->executor->chain;
    /* Switches come first, since they say which of the others count. */
    for (int i = 0; i < op->parameter_count; i++)
        if (can_be_a_switch(&op->parameters[i])) read_argument(call, &op->parameters[i], passed[i]);
    for (int i = 0; i < op->parameter_count; i++)
        if (!can_be_a_switch(&op->parameters[i])) read_argument(call, &op->parameters[i], passed[i]);
    return true;
}
