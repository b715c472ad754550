/* The loops that raw.h declares. A `size` is a constant, which makes each memmove of one element a plain move. */
#include "kernels/engine/raw.h"

#include "kernels/engine/move.h"
#include "kernels/simd/simd.h"

/* A run's last line overlaps the one before it, which is cheaper than a partial move. */
static void copy_runs(Rectangle to, Rectangle from, int64_t size) {
    const int64_t bytes = to.columns * size, last = bytes - CACHE_LINE;
    const int64_t ahead = bytes_ahead_of_rows(from.columns, from.row_stride, size);
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (last < 0) memmove(target, source, (size_t)bytes);

        for (int64_t next = 0; next < bytes && last >= 0; next += CACHE_LINE) {
            Vec line[CACHE_LINE / sizeof(Vec)];
            int64_t at = min64(next, last);
            prefetch_byte(source, at + ahead);
            UNROLL
            for (int v = 0; v < COUNT_OF(line); v++) memcpy(line + v, source + at + v * sizeof(Vec), sizeof(Vec));
            UNROLL
            for (int v = 0; v < COUNT_OF(line); v++) memcpy(target + at + v * sizeof(Vec), line + v, sizeof(Vec));
        }
    }
}

KERNEL_INLINE void repeat_element(char *to, const char *from, int64_t count, int64_t size) {
    uint64_t word;
    for (int64_t i = 0; i + size <= (int64_t)sizeof word; i += size) memcpy((char *)&word + i, from, (size_t)size);
    const Longs words = (Longs){0} + word;
    int64_t done = 0;
    for (; done + CACHE_LINE <= count * size; done += CACHE_LINE) {
        prefetch_byte(to, done + BYTES_AHEAD);
        UNROLL
        for (size_t i = 0; i < CACHE_LINE; i += sizeof words) memcpy(to + done + i, &words, sizeof words);
    }
    for (; done < count * size; done += size) memcpy(to + done, &word, (size_t)size);
}

/* `from` is the highest address. The compiler reverses each piece with a shuffle. */
KERNEL_INLINE void reverse_elements(char *to, const char *from, int64_t count, int64_t size, int64_t next_row) {
    enum { PIECE = 16 };
    int64_t done = 0;
    for (; done + CACHE_LINE <= count * size; done += CACHE_LINE) {
        prefetch_byte(from, next_row + done - count * size);
        UNROLL
        for (int first = 0; first < CACHE_LINE; first += PIECE) {
            char piece[PIECE], reversed[PIECE];
            memcpy(piece, from + size - PIECE - done - first, PIECE);
            for (int64_t i = 0; i < PIECE; i += size) memcpy(reversed + i, piece + PIECE - size - i, (size_t)size);
            memcpy(to + done + first, reversed, PIECE);
        }
    }
    for (; done < count * size; done += size) memmove(to + done, from - done, (size_t)size);
}

KERNEL_INLINE void copy_rows(Rectangle to, Rectangle from, int64_t size) {
    int64_t count = to.columns, to_stride = to.column_stride * size, from_stride = from.column_stride * size;
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (to_stride == size && from_stride == 0 && size <= (int64_t)sizeof(uint64_t))
            repeat_element(target, source, count, size);
        else if (to_stride == size && from_stride == -size)
            reverse_elements(target, source, count, size, from.row_stride * size);
        else
            for (int64_t i = 0; i < count; i++) memmove(target + i * to_stride, source + i * from_stride, (size_t)size);
    }
}

/*
 * Floats are moved with all their bits, so their shuffles serve any dtype of that size. The side whose lines lie
 * further apart is the tensor, whose memory the move follows.
 */
static void shuffle_floats(Rectangle to, Rectangle from) {
    bool storing = from.row_stride == 1 && to.row_stride > from.column_stride;
    Rectangle tensor = storing ? rectangle_transposed(to) : from, floats = storing ? rectangle_transposed(from) : to;
    Move move = {.tensor = tensor.data,
                 .floats = (float *)floats.data,
                 .dtype = ACL_FLOAT,
                 .planes = {.extent = 1},
                 .rows = {tensor.rows, tensor.row_stride, floats.row_stride},
                 .columns = {tensor.columns, tensor.column_stride, 1}};
    (storing ? PER_ISA(move_loops).store : PER_ISA(move_loops).load)(&move);
}

void PER_ISA(raw_copy)(Rectangle to, Rectangle from, int64_t size) {
    if (to.column_stride != 1 && to.row_stride == 1) {
        to = rectangle_transposed(to);
        from = rectangle_transposed(from);
    }
    if (to.column_stride == 1 && from.column_stride == 1) {
        copy_runs(to, from, size);
        return;
    }
    if (size == sizeof(float) && to.column_stride == 1 && from.column_stride > 1 &&
        (from.row_stride == 1 || from.column_stride == 2)) {
        shuffle_floats(to, from);
        return;
    }
    switch (size) {
    case 1: copy_rows(to, from, 1); break;
    case 2: copy_rows(to, from, 2); break;
    case 4: copy_rows(to, from, 4); break;
    case 8: copy_rows(to, from, 8); break;
    default: copy_rows(to, from, 16);
    }
}
