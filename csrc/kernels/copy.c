#include "kernels/copy.h"

#include <string.h>

/* `size` is a constant for the common dtypes, which makes the memmove a plain move. */
static inline __attribute__((always_inline)) void copy_elements(char *to, int64_t to_step, const char *from,
                                                                int64_t from_step, int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++) memmove(to + i * to_step * size, from + i * from_step * size, (size_t)size);
}

static void copy_rectangle(Rectangle to, Rectangle from, int64_t size) {
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (to.column_stride == 1 && from.column_stride == 1)
            memmove(target, source, (size_t)(to.columns * size));
        else if (size == 2)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 2);
        else if (size == 4)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 4);
        else
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, size);
    }
}

static void copy_task(void *context, int64_t task, int slot) {
    (void)slot;
    const View *target = context, *source = target + 1;
    int64_t position = task * STREAM_TASK_ELEMENTS, end = min64(position + STREAM_TASK_ELEMENTS, view_count(target));
    while (position < end) {
        Rectangle to = view_rectangle(target, position, end - position);
        copy_rectangle(to, view_rectangle(source, position, end - position), dtype_size(target->dtype));
        position += to.rows * to.columns;
    }
}

void copy_view(Workers workers, const View *source, const View *target) {
    View views[2] = {*target, *source};
    views_sort_axes(views, 2);
    views_merge_axes(views, 2);
    parallel_for(workers.threads, ceil_div(view_count(target), STREAM_TASK_ELEMENTS), copy_task, views);
}

void zero_view(Workers workers, const View *target) {
    char zero[16] = {0};
    View zeros = *target;
    zeros.data = zero;
    memset(zeros.stride, 0, sizeof zeros.stride);
    copy_view(workers, &zeros, target);
}
