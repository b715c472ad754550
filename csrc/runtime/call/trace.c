#include "runtime/call/trace.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "kernels/engine/values.h"

/* A line shows only the first members of a list or an array. */
enum { SHOWN_MEMBERS = 16 };

static void add(char *line, const char *format, ...) PRINTF_LIKE(2);
static void add(char *line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vappend(line, TRACE_CAPACITY, format, arguments);
    va_end(arguments);
}

static void add_tensor(char *line, const Operand *tensor) {
    const View *view = &tensor->view;
    if (!tensor->given || tensor->inferred) {
        add(line, "%s", tensor->given ? "inferred" : "NULL");
        return;
    }
    add(line, "%s%s %s strides %s", dtype_name(view->dtype), shape_text(view).text, format_name(tensor->format),
        list_text(view->stride, view->rank).text);
    if (binding_of(tensor)->offset) add(line, " offset %" PRId64, binding_of(tensor)->offset);
}

static void add_scalar(char *line, const Scalar *scalar) {
    add(line, "%s", scalar->given ? dtype_name(scalar->dtype) : "NULL");
    if (!scalar->given || !set_has(CONVERTIBLE_DTYPES, scalar->dtype)) return;
    if (dtype_is_floating(scalar->dtype))
        add(line, " %g", value_read(scalar->bytes, scalar->dtype, ACL_DOUBLE).f64);
    else
        add(line, scalar->dtype == ACL_UINT64 ? " %" PRIu64 : " %" PRId64,
            value_read(scalar->bytes, scalar->dtype, ACL_INT64).i64);
}

/* Returns -1 for one that was left out. */
static int64_t length_of(Kind kind, const void *field) {
    switch (kind) {
    case KIND_TENSOR_LIST: return ((const Operands *)field)->given ? ((const Operands *)field)->length : -1;
    case KIND_SCALAR_LIST: return ((const Scalars *)field)->given ? ((const Scalars *)field)->length : -1;
    case KIND_INT_ARRAY: return ((const Ints *)field)->given ? ((const Ints *)field)->length : -1;
    case KIND_FLOAT_ARRAY: return ((const Floats *)field)->given ? ((const Floats *)field)->length : -1;
    default: return ((const Bools *)field)->given ? ((const Bools *)field)->length : -1;
    }
}

static void add_members(char *line, Kind kind, const void *field) {
    int64_t length = length_of(kind, field);
    add(line, "%s", length < 0 ? "NULL" : "[");
    for (int64_t i = 0; i < min64(length, SHOWN_MEMBERS); i++) {
        if (i > 0) add(line, ", ");
        switch (kind) {
        case KIND_TENSOR_LIST: add_tensor(line, ((const Operands *)field)->at[i]); break;
        case KIND_SCALAR_LIST: add_scalar(line, &((const Scalars *)field)->at[i]); break;
        case KIND_INT_ARRAY: add(line, "%" PRId64, ((const Ints *)field)->at[i]); break;
        case KIND_FLOAT_ARRAY: add(line, "%g", ((const Floats *)field)->at[i]); break;
        default: add(line, "%d", bool_at(field, i));
        }
    }
    if (length >= 0) add(line, "%s", length > SHOWN_MEMBERS ? ", ...]" : "]");
}

static void add_argument(char *line, Kind kind, const void *field) {
    const char *const *text = field;
    switch (kind) {
    case KIND_TENSOR: add_tensor(line, *(const Operand *const *)field); break;
    case KIND_SCALAR: add_scalar(line, field); break;
    case KIND_STRING: *text ? add(line, "\"%s\"", *text) : add(line, "NULL"); break;
    case KIND_BOOL: add(line, "%d", *(const bool *)field); break;
    case KIND_INTEGER: add(line, "%" PRId64, *(const int64_t *)field); break;
    case KIND_REAL: add(line, "%g", *(const double *)field); break;
    case KIND_DTYPE: add(line, "%s", dtype_name(*(const aclDataType *)field)); break;
    default: add_members(line, kind, field);
    }
}

void trace_arguments(Executor *executor) {
    const Operator *op = executor->op;
    char line[TRACE_CAPACITY] = "";
    for (const Parameter *parameter = op->parameters; parameter < op->parameters + op->parameter_count; parameter++) {
        add(line, "%s%s=", line[0] ? ", " : "", parameter->name);
        add_argument(line, parameter->kind, (const char *)executor->arguments + parameter->offset);
    }
    const char *kept = arena_copy(&executor->arena, line, strlen(line) + 1);
    if (kept) executor->trace = kept;
}

void trace_call(const char *name, const char *arguments, int status, int64_t nanoseconds) {
    const char *message = status ? error_peek_message() : NULL;
    fprintf(stderr, "aclnn_ref: trace %s(%s) -> status %d in %.1f us%s%s\n", name, arguments, status,
            (double)nanoseconds / 1e3, message ? ": " : "", message ? message : "");
}
