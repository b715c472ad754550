#include "kernels/engine/values.h"

#include <string.h>

#include "kernels/engine/cast.h"
#include "kernels/engine/move.h"

static Move move_of(Rectangle part, aclDataType dtype, const void *floats) {
    return (Move){.tensor = part.data,
                  .floats = (float *)floats,
                  .dtype = dtype,
                  .streams = part.rows == 1 || part.row_stride == part.columns,
                  .planes = {.extent = 1},
                  .rows = {.extent = part.rows, .tensor_stride = part.row_stride, .float_stride = part.columns},
                  .columns = {.extent = part.columns, .tensor_stride = part.column_stride, .float_stride = 1}};
}

void values_load(Rectangle from, aclDataType dtype, void *values) {
    if (working_dtype(dtype) != ACL_FLOAT) {
        convert_loops()->load_wide(from, dtype, values);
        return;
    }
    Move move = move_of(from, dtype, values);
    move_loops()->load(&move);
}

void values_store(Rectangle to, aclDataType dtype, const void *values) {
    if (working_dtype(dtype) != ACL_FLOAT) {
        convert_loops()->store_wide(to, dtype, values);
        return;
    }
    Move move = move_of(to, dtype, values);
    move_loops()->store(&move);
}

static void move_rows(Rectangle part, aclDataType dtype, Rows values, bool storing) {
    if (dtype != ACL_DOUBLE) {
        Move move = move_of(part, dtype, values.data);
        move.streams = false;
        move.rows.float_stride = values.pitch;
        (storing ? move_loops()->store : move_loops()->load)(&move);
        return;
    }
    for (int64_t r = 0; r < part.rows; r++) {
        Rectangle row = {(char *)((double *)part.data + r * part.row_stride), 1, part.columns, 0, part.column_stride};
        double *own = (double *)values.data + r * values.pitch;
        storing ? values_store(row, dtype, own) : values_load(row, dtype, own);
    }
}

void rows_load(Rectangle from, aclDataType dtype, Rows values) {
    move_rows(from, dtype, values, false);
}

void rows_store(Rectangle to, aclDataType dtype, Rows values) {
    move_rows(to, dtype, values, true);
}

void values_load_as(Rectangle from, aclDataType dtype, aclDataType as, void *values) {
    if (loads_as_float(dtype, as)) {
        if (!cast_rectangle(rectangle_dense(values, from), ACL_FLOAT, from, dtype))
            convert_loops()->load_as_floats(from, dtype, values);
        if (dtype != ACL_BOOL) values_narrow(values, from.rows * from.columns, as);
        return;
    }
    if (as == working_dtype(as) && cast_rectangle(rectangle_dense(values, from), as, from, dtype)) return;
    values_load(from, dtype, values);
    values_convert(values, from.rows * from.columns, dtype, as);
}

void values_store_from(Rectangle to, aclDataType dtype, aclDataType from, void *values) {
    if (from != ACL_UINT64 && cast_rectangle(to, dtype, rectangle_dense(values, to), working_dtype(from))) return;
    values_retype(values, to.rows * to.columns, from, dtype);
    values_store(to, dtype, values);
}

void span_load_as(const View *view, int64_t position, int64_t count, aclDataType as, void *values) {
    int64_t size = dtype_size(working_dtype(as));
    bool shrinks = dtype_size(working_dtype(view->dtype)) > size;
    int64_t most = working_dtype(view->dtype) == working_dtype(as) ? count : MAX_VALUES;
    for (int64_t done = 0; done < count;) {
        Values roomy;
        Rectangle part = view_rectangle(view, position + done, min64(count - done, most));
        char *target = (char *)values + done * size;
        values_load_as(part, view->dtype, as, shrinks ? (void *)&roomy : target);
        if (shrinks) memcpy(target, &roomy, (size_t)(part.rows * part.columns * size));
        done += part.rows * part.columns;
    }
}

void span_store_from(const View *view, int64_t position, int64_t count, aclDataType from, const void *values) {
    int64_t size = dtype_size(working_dtype(from));
    bool retypes = working_dtype(view->dtype) != working_dtype(from);
    for (int64_t done = 0; done < count;) {
        Values roomy;
        Rectangle part =
            view_rectangle(view, position + done, retypes ? min64(count - done, MAX_VALUES) : count - done);
        char *source = (char *)values + done * size;
        done += part.rows * part.columns;
        if (!retypes && dtype_is_floating(from)) {
            values_store(part, view->dtype, source);
            continue;
        }
        if (from == working_dtype(from) && cast_rectangle(part, view->dtype, rectangle_dense(source, part), from))
            continue;
        if (retypes) memcpy(&roomy, source, (size_t)(part.rows * part.columns * size));
        values_store_from(part, view->dtype, from, retypes ? (void *)&roomy : source);
    }
}

void values_narrow(void *values, int64_t count, aclDataType dtype) {
    if (dtype_is_floating(dtype))
        round_floats(values, count, rounding_to(dtype, false));
    else
        convert_loops()->wrap(values, count, dtype);
}

void values_retype(void *values, int64_t count, aclDataType from, aclDataType to) {
    if (working_dtype(from) == working_dtype(to)) return;
    Values results;
    convert_loops()->retype(values, from, &results, to, count);
    memcpy(values, &results, (size_t)(count * dtype_size(working_dtype(to))));
}

void values_convert(void *values, int64_t count, aclDataType from, aclDataType to) {
    if (from == to) return;
    values_retype(values, count, from, to);
    values_narrow(values, count, to);
}

Value value_read(const void *element, aclDataType dtype, aclDataType as) {
    Value value = {.i64 = 0};
    values_load((Rectangle){.data = (char *)element, .rows = 1, .columns = 1, .column_stride = 1}, dtype, &value);
    values_convert(&value, 1, dtype, as);
    return value;
}
