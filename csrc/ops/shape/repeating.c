/* Repeating a whole tensor, or each of its slices. */
#include "ops/shape/rules.h"

/* Splits an axis of `to` in two, of which one repeats `from`. There must be room for that. */
static void split_axis(View *from, View *to, int axis, int64_t repeats, bool interleaved) {
    int64_t extent = from->shape[axis];
    view_insert_axis(from, axis + interleaved, repeats);
    view_insert_axis(to, axis, interleaved ? extent : repeats);
    to->shape[axis + 1] = interleaved ? repeats : extent;
    to->stride[axis] = to->stride[axis + 1] * to->shape[axis + 1];
}

/* Axes that there is no room to split are filled afterwards, by doubling what is there. */
static bool add_repeats(Call *call, View from, const View *out) {
    View to = *out, filled = *out;
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        int64_t extent = from.shape[axis];
        if (extent == 1 || extent == to.shape[axis]) continue;
        if (to.rank < MAX_RANK)
            split_axis(&from, &to, axis, to.shape[axis] / extent, false);
        else
            filled.shape[axis] = to.shape[axis] = extent;
    }
    add_copy(call, &from, &to);
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        for (int64_t *done = &filled.shape[axis], more; (more = min64(*done, out->shape[axis] - *done)); *done += more)
            add_stretch_copy(call, filled, axis, (Range){0, more}, filled, *done);
    }
    return !call->status;
}

bool plan_repeat(Call *call, const RepeatArguments *a) {
    View source = a->self->view;
    REQUIRE(call, a->repeats.length >= source.rank && a->repeats.length <= MAX_RANK, INVALID,
            "repeats has length %" PRId64 "; for self of rank %d it must have %d to %d values", a->repeats.length,
            source.rank, source.rank, MAX_RANK);
    if (!check_at_least(call, INVALID, &a->repeats, 0)) return false;
    while (source.rank < a->repeats.length) view_insert_axis(&source, 0, 1);
    View shape = source;
    for (int axis = 0; axis < shape.rank; axis++)
        REQUIRE(call, checked_mul_add(shape.shape[axis], a->repeats.at[axis], 0, &shape.shape[axis]), INVALID,
                "repeats is %s, with which the extents overflow", ints_text(&a->repeats).text);
    return check_moved(call, a->self, a->out, &shape, "that of self times repeats") &&
           (is_empty(a->out) || add_repeats(call, source, &a->out->view));
}

bool plan_repeat_interleave_int_with_dim(Call *call, const RepeatInterleaveIntWithDimArguments *a) {
    View source = a->self->view, shape = source;
    int axis;
    if (!check_rank(call, INVALID, a->self, 1, MAX_RANK) || !check_axis(call, "dim", a->dim, a->self, &axis) ||
        !check_range(call, "repeats", a->repeats, 0, INT64_MAX))
        return false;
    bool fits = checked_mul_add(source.shape[axis], a->repeats, 0, &shape.shape[axis]);
    REQUIRE(call, fits && (a->output_size == shape.shape[axis] || is_empty(a->self)), INVALID,
            "outputSize is %" PRId64 "; it must be repeats, %" PRId64 ", times the extent of dim, %" PRId64,
            a->output_size, a->repeats, source.shape[axis]);
    if (!check_moved(call, a->self, a->out, &shape, "that of self with outputSize on dim")) return false;
    if (is_empty(a->out)) return true;
    const View *flat =
        SHAPE(view_count_axes(&shape, 0, axis), shape.shape[axis], view_count_axes(&shape, axis + 1, shape.rank));
    bool has_room = shape.rank < MAX_RANK;
    View whole = has_room ? a->out->view : reshaped_output(call, &a->out->view, flat), target = whole;
    if (!has_room) source = reshaped_input(call, &source, SHAPE(flat->shape[0], source.shape[axis], flat->shape[2]));
    split_axis(&source, &target, has_room ? axis : 1, a->repeats, true);
    return add_copy(call, &source, &target) && add_write_back(call, &whole, &a->out->view);
}
