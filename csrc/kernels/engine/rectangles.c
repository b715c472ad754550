#include "kernels/engine/rectangles.h"

#include <string.h>

#include "kernels/engine/cast.h"
#include "kernels/engine/move.h"

/* Rows are written a cache line at a time, which the compiler does with vector moves. */
static inline __attribute__((always_inline)) void repeat_element(char *to, const char *from, int64_t count,
                                                                 int64_t size) {
    char line[CACHE_LINE];
    int64_t done = 0;
    for (int64_t i = 0; i < CACHE_LINE; i += size) memcpy(line + i, from, (size_t)size);
    for (; done + CACHE_LINE <= count * size; done += CACHE_LINE) memcpy(to + done, line, CACHE_LINE);
    for (; done < count * size; done += size) memcpy(to + done, line, (size_t)size);
}

/* `from` is the highest address. The compiler reverses each piece with a shuffle. */
static inline __attribute__((always_inline)) void reverse_elements(char *to, const char *from, int64_t count,
                                                                   int64_t size) {
    enum { PIECE = 16 };
    int64_t done = 0;
    for (char piece[PIECE], reversed[PIECE]; done + PIECE <= count * size; done += PIECE) {
        memcpy(piece, from + size - PIECE - done, PIECE);
        for (int64_t i = 0; i < PIECE; i += size) memcpy(reversed + i, piece + PIECE - size - i, (size_t)size);
        memcpy(to + done, reversed, PIECE);
    }
    for (; done < count * size; done += size) memmove(to + done, from - done, (size_t)size);
}

/* `size` is a constant, which makes each memmove of one element a plain move. */
static inline __attribute__((always_inline)) void copy_rows(Rectangle to, Rectangle from, int64_t size) {
    int64_t count = to.columns, to_stride = to.column_stride * size, from_stride = from.column_stride * size;
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (to_stride == size && from_stride == size)
            memmove(target, source, (size_t)(count * size));
        else if (to_stride == size && from_stride == 0)
            repeat_element(target, source, count, size);
        else if (to_stride == size && from_stride == -size)
            reverse_elements(target, source, count, size);
        else
            for (int64_t i = 0; i < count; i++) memmove(target + i * to_stride, source + i * from_stride, (size_t)size);
    }
}

/* Floats are moved with all their bits, so their shuffles serve any dtype of that size. */
static void copy_bytes(Rectangle to, Rectangle from, int64_t size) {
    if (to.column_stride != 1 && to.row_stride == 1) {
        to = rectangle_transposed(to);
        from = rectangle_transposed(from);
    }
    if (size == sizeof(float) && to.column_stride == 1 && from.column_stride > 1 &&
        (from.row_stride == 1 || from.column_stride == 2)) {
        move_loops()->load(&(Move){.tensor = from.data,
                                   .floats = (float *)to.data,
                                   .dtype = ACL_FLOAT,
                                   .planes = {.extent = 1},
                                   .rows = {to.rows, from.row_stride, to.row_stride},
                                   .columns = {to.columns, from.column_stride, 1}});
        return;
    }
    switch (size) {
    case 1: copy_rows(to, from, 1); break;
    case 2: copy_rows(to, from, 2); break;
    case 4: copy_rows(to, from, 4); break;
    default: copy_rows(to, from, 8);
    }
}

void rectangle_copy_via(Rectangle to, aclDataType target, Rectangle from, aclDataType source, aclDataType via) {
    Values values;
    values_load_as(from, source, via, &values);
    values_store_from(to, target, via, &values);
}

/* A dense rectangle of the other side's working dtype is its own buffer. */
void rectangle_copy(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    if (source == target)
        copy_bytes(to, from, dtype_size(target));
    else if (cast_rectangle(to, target, from, source))
        return;
    else if (source == working_dtype(target) && rectangle_is_dense(from))
        values_store(to, target, from.data);
    else if (target == working_dtype(source) && rectangle_is_dense(to))
        values_load(from, source, to.data);
    else
        rectangle_copy_via(to, target, from, source, loads_as_float(source, target) ? ACL_FLOAT : source);
}

bool copies_without_buffer(aclDataType target, aclDataType source) {
    return has_direct_cast(target, source) || source == working_dtype(target) || target == working_dtype(source);
}
