/* Repeating a whole tensor, or each of its slices. */
#include "ops/shape/rules.h"
#include "ops/shared/indices.h"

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
        for (int64_t *done = &filled.shape[axis], more; (more = min64(*done, out->shape[axis] - *done));
             *done += more) {
            View start = sliced(filled, axis, 0, more), next = sliced(filled, axis, *done, more);
            add_copy(call, &start, &next);
        }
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

bool plan_repeat_interleave_int(Call *call, const RepeatInterleaveIntArguments *a) {
    Operand flat = *a->self;
    if (!check_dtype(call, a->self)) return false;
    flat.view = flattened(call, &a->self->view);
    return plan_repeat_interleave_int_with_dim(
        call, &(RepeatInterleaveIntWithDimArguments){&flat, a->repeats, 0, a->output_size, a->out});
}

/* Gives each of `total` places the slice that it repeats. The launch fails unless the repeats add up to that. */
static bool check_repeats(Call *call, const Operand *repeats, int64_t slices, int64_t total, View *sources) {
    if (!check_index_dtype(call, repeats) || !check_rank(call, INVALID, repeats, 0, 1) ||
        !check_range(call, "outputSize", total, 0, INT64_MAX))
        return false;
    View counts = at_least_1d(&repeats->view);
    REQUIRE(call, counts.shape[0] == 1 || counts.shape[0] == slices, INVALID,
            "repeats has shape %s; it must have one element, or one for each of the %" PRId64 " slices",
            shape_text(&repeats->view).text, slices);
    view_broadcast(&counts, SHAPE(slices));
    *sources = call_temporary(call, SHAPE(total), ACL_INT64);
    return !call->status && call_add_job(call, repeats_job(&call->planner, &counts, sources));
}

static bool plan_repeats_along(Call *call, const RepeatInterleaveArguments *a, const View *self, int axis) {
    View shape = *self, sources;
    shape.shape[axis] = a->output_size;
    return check_range(call, "outputSize", a->output_size, 0, INT64_MAX) &&
           check_moved(call, a->self, a->out, &shape, "with outputSize on the axis that is repeated") &&
           (is_empty(a->out) || (check_repeats(call, a->repeats, self->shape[axis], a->output_size, &sources) &&
                                 add_slices_at(call, self, axis, &sources, GATHER, &a->out->view)));
}

bool plan_repeat_interleave(Call *call, const RepeatInterleaveArguments *a) {
    if (!check_dtype(call, a->self)) return false;
    View flat = flattened(call, &a->self->view);
    return plan_repeats_along(call, a, &flat, 0);
}

bool plan_repeat_interleave_with_dim(Call *call, const RepeatInterleaveWithDimArguments *a) {
    int axis;
    return check_rank(call, INVALID, a->self, 1, MAX_RANK) && check_axis(call, "dim", a->dim, a->self, &axis) &&
           plan_repeats_along(call, &(RepeatInterleaveArguments){a->self, a->repeats, a->output_size, a->out},
                              &a->self->view, axis);
}

bool plan_repeat_interleave_tensor(Call *call, const RepeatInterleaveTensorArguments *a) {
    View sources;
    return check_repeats(call, a->repeats, view_count(&a->repeats->view), a->output_size, &sources) &&
           check_moved(call, a->repeats, a->out, &sources, "for outputSize") && add_copy(call, &sources, &a->out->view);
}

/* With one repeat for all the slices, only `out` can say how many those are. If it is inferred, there is one. */
bool plan_repeat_interleave_grad(Call *call, const RepeatInterleaveGradArguments *a) {
    View grad = at_least_1d(&a->y_grad->view), shape = grad, sources;
    int axis;
    if (!check_dtype(call, a->y_grad) || !check_same_dtype(call, a->out, a->y_grad) ||
        !check_axis(call, "axis", a->axis, a->y_grad, &axis))
        return false;
    double others = reduced_count(&grad, ~(1U << axis));
    shape.shape[axis] = view_count(&a->repeats->view);
    if (shape.shape[axis] == 1 && !a->out->inferred && others > 0)
        shape.shape[axis] = (int64_t)((double)view_count(&a->out->view) / others);
    if (!check_count(call, a->out, &shape, "the slices that were repeated") ||
        !add_fill(call, of_real(0), &a->out->view))
        return false;
    if (is_empty(a->out)) return true;
    View sums = reshaped_input(call, &a->out->view, &shape);
    return check_repeats(call, a->repeats, shape.shape[axis], grad.shape[axis], &sources) &&
           add_slices_at(call, &sums, axis, &sources, SCATTER_ADD, &grad) && add_write_back(call, &sums, &a->out->view);
}
