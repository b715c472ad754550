#include "runtime/call/case_line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/settings.h"
#include "kernels/engine/values.h"
#include "runtime/call/reading.h"
#include "runtime/state/descriptors.h"

/* The marks of a draft: around a value by which calls fold, and where a tensor's data may go. */
enum { VALUE_STARTS = 1, VALUE_ENDS, PLACE_OF_DATA };

/* A case is held several times over when it runs, so with these limits it fits an ordinary machine. */
enum { MAX_ELEMENTS = 1 << 28, MAX_MEMBERS = 1 << 12, MAX_DATA = 1 << 12 };

/* Only the alignment of an offset matters to an operator, and all that lies before it would take memory. */
enum { OFFSET_PERIOD = 1 << 16 };

#define DTYPES_WITH_VALUES (CONVERTIBLE_DTYPES | BIT(ACL_COMPLEX64) | BIT(ACL_COMPLEX128))

typedef struct {
    FILE *out;
    CaseDraft *draft;
    double elements;
} Writer;

static void cannot_be_written(Writer *writer) {
    writer->draft->obstacle = "a case file cannot hold one of its arguments";
    writer->draft->only_if_accepted = false;
}

static void cannot_be_run(Writer *writer, const char *obstacle) {
    if (writer->draft->obstacle) return;
    writer->draft->obstacle = obstacle;
    writer->draft->only_if_accepted = true;
}

/* Returns NULL, and writes null, for a handle that is NULL or stale. */
static const void *find(Writer *writer, const void *handle, HandleKind kind) {
    const void *object = handle_find(handle, kind);
    if (handle && !object) cannot_be_written(writer);
    if (!object) fputs("null", writer->out);
    return object;
}

static void write_element(FILE *out, const char *element, aclDataType dtype) {
    if (dtype_is_floating(dtype))
        json_write_real(out, value_read(element, dtype, ACL_DOUBLE).f64);
    else
        fprintf(out, dtype == ACL_UINT64 ? "%" PRIu64 : "%" PRId64, value_read(element, dtype, ACL_INT64).i64);
}

static void write_extents(Writer *writer, const char *key, const int64_t *extents, uint64_t count) {
    fprintf(writer->out, ", \"%s\": [", key);
    for (uint64_t i = 0; i < count; i++) {
        fprintf(writer->out, "%s%" PRId64, i ? ", " : "", extents[i]);
        if (extents[i] < 0) cannot_be_written(writer);
    }
    fputc(']', writer->out);
}

/* Frameworks pass all kinds of stride for an axis that has a single element, and for an empty tensor. */
static void write_layout(Writer *writer, const Tensor *tensor) {
    double count = 1, span = 1;
    bool is_row_major = true;
    for (uint64_t axis = tensor->rank; axis-- > 0;) {
        is_row_major &= tensor->shape[axis] == 1 || (double)tensor->stride[axis] == count;
        count *= (double)tensor->shape[axis];
        span += ((double)tensor->shape[axis] - 1) * (double)tensor->stride[axis];
    }
    write_extents(writer, "shape", tensor->shape, tensor->rank);
    if (count == 0) return;
    writer->elements += count > span ? count : span;
    if (!set_has(DTYPES_WITH_VALUES, tensor->dtype)) cannot_be_run(writer, "a case has no values of one of its dtypes");
    if (!is_row_major) write_extents(writer, "strides", tensor->stride, tensor->rank);
    if (!set_has(PUBLIC_FORMATS, tensor->format))
        write_extents(writer, "storage", tensor->storage, tensor->storage_rank);
    if (tensor->offset < 0) cannot_be_written(writer);
    if (tensor->offset % OFFSET_PERIOD)
        fprintf(writer->out, "%c, \"offset\": %" PRId64 "%c", VALUE_STARTS, tensor->offset % OFFSET_PERIOD, VALUE_ENDS);
}

static void write_tensor(Writer *writer, const Parameter *parameter, const void *handle) {
    const Tensor *tensor = find(writer, handle, HANDLE_TENSOR);
    if (!tensor) return;
    if (tensor->blank) {
        fputs("{}", writer->out);
        writer->draft->has_blanks = true;
        return;
    }
    if (!dtype_is_known(tensor->dtype) || !format_is_known(tensor->format)) cannot_be_written(writer);
    fprintf(writer->out, "{\"dtype\": \"%s\", \"format\": \"%s\"", dtype_name(tensor->dtype),
            format_name(tensor->format));
    write_layout(writer, tensor);
    if (parameter->use & DECIDES_VALIDITY) fputc(PLACE_OF_DATA, writer->out);
    fputc('}', writer->out);
}

static void write_scalar(Writer *writer, const void *handle) {
    const Array *scalar = find(writer, handle, HANDLE_SCALAR);
    if (!scalar) return;
    aclDataType part = part_dtype(scalar->dtype);
    fprintf(writer->out, "{\"dtype\": \"%s\", \"scalar\": %c", dtype_name(scalar->dtype), VALUE_STARTS);
    if (!set_has(DTYPES_WITH_VALUES, scalar->dtype)) {
        cannot_be_written(writer);
    } else if (part == scalar->dtype) {
        write_element(writer->out, scalar->items, part);
    } else {
        for (int i = 0; i < 2; i++) {
            fputs(i ? ", " : "[", writer->out);
            write_element(writer->out, scalar->items + i * dtype_size(part), part);
        }
        fputc(']', writer->out);
    }
    fprintf(writer->out, "%c}", VALUE_ENDS);
}

static void write_members(Writer *writer, const Parameter *parameter, const void *handle, HandleKind kind) {
    const Array *array = find(writer, handle, kind);
    if (!array) return;
    if (array->length > MAX_MEMBERS) cannot_be_written(writer);
    fputc('[', writer->out);
    for (int64_t i = 0; i < min64((int64_t)array->length, MAX_MEMBERS); i++) {
        if (i > 0) fputs(", ", writer->out);
        if (kind == HANDLE_TENSOR_LIST)
            write_tensor(writer, parameter, ((const void *const *)array->items)[i]);
        else if (kind == HANDLE_SCALAR_LIST)
            write_scalar(writer, ((const void *const *)array->items)[i]);
        else if (kind == HANDLE_BOOL_ARRAY)
            fputs(array->items[i] ? "true" : "false", writer->out);
        else
            write_element(writer->out, array->items + i * dtype_size(array->dtype), array->dtype);
    }
    fputc(']', writer->out);
}

static void write_string(Writer *writer, const char *text) {
    if (text && strnlen(text, MAX_STRING_LENGTH + 1) <= MAX_STRING_LENGTH) {
        json_write_string(writer->out, text);
        return;
    }
    if (text) cannot_be_written(writer);
    fputs("null", writer->out);
}

static void write_dtype(Writer *writer, aclDataType dtype) {
    if (!dtype_is_known(dtype) && dtype != ACL_DT_UNDEFINED) cannot_be_written(writer);
    fprintf(writer->out, "\"%s\"", dtype_is_known(dtype) ? dtype_name(dtype) : "DT_UNDEFINED");
}

static void write_number(FILE *out, const Parameter *parameter, Passed passed) {
    bool folds = parameter->kind == KIND_REAL || (parameter->use & SEEDS);
    if (folds) fputc(VALUE_STARTS, out);
    if (parameter->kind == KIND_REAL)
        json_write_real(out, passed.real);
    else
        fprintf(out, parameter->use & IS_UNSIGNED ? "%" PRIu64 : "%" PRId64, passed.integer);
    if (folds) fputc(VALUE_ENDS, out);
}

static void write_argument(Writer *writer, const Parameter *parameter, Passed passed) {
    switch (parameter->kind) {
    case KIND_TENSOR: write_tensor(writer, parameter, passed.pointer); break;
    case KIND_TENSOR_LIST: write_members(writer, parameter, passed.pointer, HANDLE_TENSOR_LIST); break;
    case KIND_SCALAR: write_scalar(writer, passed.pointer); break;
    case KIND_SCALAR_LIST: write_members(writer, parameter, passed.pointer, HANDLE_SCALAR_LIST); break;
    case KIND_INT_ARRAY: write_members(writer, parameter, passed.pointer, HANDLE_INT_ARRAY); break;
    case KIND_FLOAT_ARRAY: write_members(writer, parameter, passed.pointer, HANDLE_FLOAT_ARRAY); break;
    case KIND_BOOL_ARRAY: write_members(writer, parameter, passed.pointer, HANDLE_BOOL_ARRAY); break;
    case KIND_STRING: write_string(writer, passed.pointer); break;
    case KIND_BOOL: fputs(passed.integer ? "true" : "false", writer->out); break;
    case KIND_DTYPE: write_dtype(writer, (aclDataType)passed.integer); break;
    case KIND_INTEGER:
    case KIND_REAL: write_number(writer->out, parameter, passed); break;
    }
}

static void take_hashes(CaseDraft *draft) {
    draft->form = draft->whole = EMPTY_HASH;
    bool in_value = false;
    for (const char *c = draft->text; *c; c++) {
        in_value |= *c == VALUE_STARTS;
        if (!in_value) draft->form = hash_add(draft->form, *c);
        in_value &= *c != VALUE_ENDS;
        draft->whole = hash_add(draft->whole, *c);
    }
}

const CaseDraft *case_draft(Executor *executor, const Passed *passed) {
    const Operator *op = executor->op;
    char *text = NULL;
    size_t length;
    CaseDraft draft = {0};
    Writer writer = {.out = open_memstream(&text, &length), .draft = &draft};
    if (!writer.out) return NULL;
    fprintf(writer.out, "{\"op\": \"%s\", \"args\": {", op->name);
    for (int i = 0; i < op->parameter_count; i++) {
        fprintf(writer.out, "%s\"%s\": ", i ? ", " : "", op->parameters[i].name);
        write_argument(&writer, &op->parameters[i], passed[i]);
    }
    fputc('}', writer.out);
    if (writer.elements > MAX_ELEMENTS) cannot_be_run(&writer, "its tensors span more than 2^28 elements");
    draft.text = fclose(writer.out) == 0 ? arena_copy(&executor->arena, text, length + 1) : NULL;
    free(text);
    if (!draft.text) return NULL;
    take_hashes(&draft);
    return arena_copy(&executor->arena, &draft, sizeof draft);
}

static bool has_place_for_data(const Binding *tensor) {
    return tensor->handle && (tensor->parameter->use & DECIDES_VALIDITY);
}

/* Among indices, seeded ones are valid, and only a mask's number of true elements is not. */
static bool needs_data(Binding *tensor) {
    aclDataType dtype = caller_view(tensor)->dtype;
    bool is_mask = dtype == ACL_BOOL || dtype == ACL_UINT8;
    return has_place_for_data(tensor) && is_used_now(tensor, READS) &&
           (is_mask || tensor->parameter->kind == KIND_TENSOR);
}

/* Of a mask, no more is given away than how many of its elements are true. */
static void write_data(FILE *out, View view) {
    views_merge_axes(&view, 1);
    int64_t count = view_count(&view), size = dtype_size(view.dtype), truths = 0;
    bool is_mask = size == 1;
    for (int64_t i = 0; is_mask && i < count; i++) truths += view.data[view_offset(&view, i)] != 0;
    for (int64_t i = 0; i < count; i++) {
        fputs(i ? ", " : ", \"data\": [", out);
        if (is_mask)
            fputc((i + 1) * truths / count > i * truths / count ? '1' : '0', out);
        else
            write_element(out, view.data + view_offset(&view, i) * size, view.dtype);
    }
    fputc(']', out);
}

static const char *obstacle_of(Executor *executor, int status) {
    const CaseDraft *draft = executor->draft;
    if (draft->obstacle && !(status && draft->only_if_accepted)) return draft->obstacle;
    if (status) return draft->has_blanks ? "it was refused before its outputs were inferred" : NULL;
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        if (tensor->is_padded) return "one of its tensors does not fill whole FRACTAL_NZ blocks";
        if (!needs_data(tensor)) continue;
        if (settings()->dry_run) return "it needs data, which a dry run lacks";
        if (view_count(caller_view(tensor)) > MAX_DATA) return "it needs the data of more than 4096 elements";
    }
    return NULL;
}

void case_write(FILE *out, Executor *executor, int status) {
    const char *obstacle = obstacle_of(executor, status);
    if (obstacle) fprintf(out, "# Left out, since %s: ", obstacle);
    Binding *tensor = executor->tensors, *end = tensor + executor->tensor_count;
    for (const char *c = executor->draft->text; *c; c++) {
        if (*c > PLACE_OF_DATA) fputc(*c, out);
        if (*c != PLACE_OF_DATA || status || obstacle) continue;
        while (tensor < end && !has_place_for_data(tensor)) tensor++;
        if (tensor < end && needs_data(tensor)) write_data(out, *caller_view(tensor));
        tensor += tensor < end;
    }
    if (status) fprintf(out, ", \"status\": %d", status);
    fputs("}\n", out);
}
