#include "core/view.h"

#include "core/arith.h"

bool view_same_shape(const View *a, const View *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != b->shape[axis]) return false;
    return true;
}

bool view_is_contiguous(const View *view) {
    if (view_count(view) == 0) return true;
    int64_t expected = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] != 1 && view->stride[axis] != expected) return false;
        expected *= view->shape[axis];
    }
    return true;
}

View view_dense(const View *shape, aclDataType dtype) {
    View view = {.dtype = dtype, .rank = shape->rank};
    for (int64_t axis = view.rank - 1, dense = 1; axis >= 0; axis--) {
        view.shape[axis] = shape->shape[axis];
        view.stride[axis] = view.shape[axis] == 1 ? 0 : dense;
        if (!checked_mul_add(dense, max64(view.shape[axis], 1), 0, &dense)) dense = MAX_BYTES;
    }
    return view;
}

View view_packed(const View *view) {
    View packed = {.dtype = view->dtype, .rank = view->rank};
    for (int axis = 0; axis < view->rank; axis++) {
        packed.shape[axis] = view->shape[axis];
        packed.stride[axis] = view->stride[axis] != 0;
        for (int other = 0; other < view->rank; other++) {
            int64_t own = view->stride[axis], others = view->stride[other];
            if (others != 0 && (others < own || (others == own && other > axis)))
                packed.stride[axis] *= view->shape[other];
        }
    }
    return packed;
}

int64_t view_span(const View *view) {
    int64_t span = 1;
    for (int axis = 0; axis < view->rank; axis++) span += (view->shape[axis] - 1) * view->stride[axis];
    return span;
}

bool view_reshape(View *view, const View *shape) {
    View runs = *view, reshaped = *view;
    bool is_empty = view_count(view) == 0;
    if (!is_empty) views_merge_axes(&runs, 1);
    reshaped.rank = shape->rank;
    for (int axis = shape->rank - 1, run = runs.rank - 1; axis >= 0; axis--) {
        int64_t extent = reshaped.shape[axis] = shape->shape[axis];
        reshaped.stride[axis] = 0;
        if (is_empty || extent == 1) continue;
        if (runs.shape[run] % extent != 0) return false;
        reshaped.stride[axis] = runs.stride[run];
        runs.stride[run] *= extent;
        runs.shape[run] /= extent;
        run -= runs.shape[run] == 1;
    }
    *view = reshaped;
    return true;
}

View view_part(const View *view, int part) {
    View own = *view;
    if (!dtype_is_complex(view->dtype)) return own;
    own.dtype = part_dtype(view->dtype);
    own.offset = 2 * view->offset + part;
    if (!own.origin && own.data) own.data += part * dtype_size(own.dtype);
    for (int axis = 0; axis < own.rank; axis++) own.stride[axis] *= 2;
    return own;
}

void view_insert_axis(View *view, int axis, int64_t extent) {
    view->shape[view->rank] = extent;
    view->stride[view->rank] = 0;
    view_move_axis(view, view->rank++, axis);
}

void view_drop_axis(View *view, int axis) {
    view_move_axis(view, axis, --view->rank);
}

View view_axes(const View *view, int first, int last) {
    View part = {
        .data = view->data, .dtype = view->dtype, .rank = last - first, .origin = view->origin, .offset = view->offset};
    for (int axis = first; axis < last; axis++) {
        part.shape[axis - first] = view->shape[axis];
        part.stride[axis - first] = view->stride[axis];
    }
    return part;
}

void view_slice(View *view, int axis, int64_t first, int64_t count) {
    view->offset += first * view->stride[axis];
    view->shape[axis] = count;
    if (count == 1) view->stride[axis] = 0;
}

void view_move_axis(View *view, int from, int to) {
    int64_t extent = view->shape[from], stride = view->stride[from];
    int direction = to > from ? 1 : -1;
    for (int axis = from; axis != to; axis += direction) {
        view->shape[axis] = view->shape[axis + direction];
        view->stride[axis] = view->stride[axis + direction];
    }
    view->shape[to] = extent;
    view->stride[to] = stride;
}

static bool axes_join(const View *views, int count, int outer, int inner) {
    for (int i = 0; i < count; i++)
        if (views[i].stride[outer] != views[i].stride[inner] * views[i].shape[inner]) return false;
    return true;
}

void views_merge_axes(View *views, int count) {
    int rank = 0;
    for (int axis = 0; axis < views[0].rank; axis++) {
        int64_t extent = views[0].shape[axis];
        if (extent == 1) continue;
        if (rank > 0 && axes_join(views, count, rank - 1, axis)) extent *= views[0].shape[--rank];
        for (int i = 0; i < count; i++) {
            views[i].shape[rank] = extent;
            views[i].stride[rank] = views[i].stride[axis];
        }
        rank++;
    }
    for (int i = 0; i < count; i++) {
        if (rank == 0) views[i].shape[0] = views[i].stride[0] = 1;
        views[i].rank = rank ? rank : 1;
    }
}

void views_sort_axes(View *views, int count) {
    for (int axis = 1; axis < views[0].rank; axis++) {
        int place = axis;
        while (place > 0 && views[0].stride[place - 1] < views[0].stride[axis]) place--;
        for (int i = 0; i < count && place != axis; i++) view_move_axis(&views[i], axis, place);
    }
}

int64_t view_offset(const View *view, int64_t position) {
    int64_t offset = 0;
    for (int axis = view->rank - 1; axis > 0 && position > 0; axis--) {
        offset += position % view->shape[axis] * view->stride[axis];
        position /= view->shape[axis];
    }
    return position > 0 ? offset + position * view->stride[0] : offset;
}

Rectangle view_rectangle(const View *view, int64_t position, int64_t limit) {
    int last = view->rank - 1;
    int64_t width = view->shape[last], column = position % width;
    Rectangle rectangle = {.data = view->data + view_offset(view, position) * dtype_size(view->dtype),
                           .rows = 1,
                           .columns = min64(width - column, limit),
                           .column_stride = view->stride[last]};
    if (last > 0 && rectangle.columns == width) {
        int64_t height = view->shape[last - 1];
        rectangle.rows = min64(limit / width, height - position / width % height);
        rectangle.row_stride = view->stride[last - 1];
    }
    return rectangle;
}

Phrase shape_text(const View *view) {
    return list_text(view->shape, view->rank);
}
