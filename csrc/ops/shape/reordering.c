/* Slicing, permuting, flipping and rolling. */
#include "ops/shape/rules.h"

static int64_t place_within(int64_t place, int64_t extent) {
    return clamp64(place < 0 ? max64(place, -extent) + extent : place, 0, extent);
}

bool plan_slice(Call *call, const SliceArguments *a) {
    View source = a->self->view;
    int axis;
    if (!check_rank(call, INVALID, a->self, 1, MAX_RANK) || !check_axis(call, "dim", a->dim, a->self, &axis) ||
        !check_range(call, "step", a->step, 1, INT64_MAX))
        return false;
    int64_t first = place_within(a->start, source.shape[axis]),
            end = max64(place_within(a->end, source.shape[axis]), first);
    view_slice(&source, axis, first, ceil_div(end - first, a->step));
    if (source.shape[axis] > 1) source.stride[axis] *= a->step;
    return check_moved(call, a->self, a->out, &source, "that of the slice") && add_copy(call, &source, &a->out->view);
}

bool plan_permute(Call *call, const PermuteArguments *a) {
    const View *self = &a->self->view;
    View source = *self;
    unsigned axes;
    if (!check_length(call, &a->dims, self->rank) || !check_axes(call, &a->dims, a->self, &axes)) return false;
    for (int axis = 0; axis < self->rank; axis++) {
        int64_t from = (a->dims.at[axis] + self->rank) % self->rank;
        source.shape[axis] = self->shape[from];
        source.stride[axis] = self->stride[from];
    }
    return check_moved(call, a->self, a->out, &source, "that of self in the order of dims") &&
           add_copy(call, &source, &a->out->view);
}

bool plan_flip(Call *call, const FlipArguments *a) {
    View source = a->self->view;
    unsigned axes;
    if (!check_axes(call, &a->dims, a->self, &axes) || !check_moved(call, a->self, a->out, &source, "that of self"))
        return false;
    for (int axis = 0; axis < source.rank && a->dims.length; axis++)
        if (axes >> axis & 1) reverse_axis(&source, axis);
    return add_copy(call, &source, &a->out->view);
}

/* Each axis that is shifted has two parts that change places. A set of those axes names one piece of the tensor. */
static bool add_rolled_copies(Call *call, const View *from, const View *to, const int64_t *shifts) {
    unsigned shifted = 0, piece = 0;
    for (int axis = 0; axis < from->rank; axis++) shifted |= (unsigned)(shifts[axis] != 0) << axis;
    do {
        View source = *from, target = *to;
        for (int axis = 0; axis < from->rank; axis++) {
            int64_t shift = shifts[axis], rest = from->shape[axis] - shift;
            bool wraps = piece >> axis & 1;
            view_slice(&source, axis, wraps ? rest : 0, wraps ? shift : rest);
            view_slice(&target, axis, wraps ? 0 : shift, wraps ? shift : rest);
        }
        add_copy(call, &source, &target);
    } while ((piece = (piece - shifted) & shifted));
    return !call->status;
}

static int64_t added_shift(int64_t so_far, int64_t shift, int64_t extent) {
    return extent ? (so_far + shift % extent + extent) % extent : 0;
}

bool plan_roll(Call *call, const RollArguments *a) {
    const View *x = &a->x->view, *out = &a->out->view;
    int64_t shifts[MAX_RANK] = {0};
    if (!check_moved(call, a->x, a->out, x, "that of x") || !check_length(call, &a->shifts, max64(a->dims.length, 1)) ||
        (a->dims.length && !check_rank(call, INVALID, a->x, 1, MAX_RANK)))
        return false;
    for (int64_t i = 0; i < a->dims.length; i++) {
        int axis;
        if (!check_axis(call, "a value of dims", a->dims.at[i], a->x, &axis)) return false;
        if (!is_empty(a->x)) shifts[axis] = added_shift(shifts[axis], a->shifts.at[i], x->shape[axis]);
    }
    if (a->dims.length) return add_rolled_copies(call, x, out, shifts);
    const View *flat = SHAPE(view_count(x));
    View source = reshaped_input(call, x, flat), target = reshaped_output(call, out, flat);
    shifts[0] = added_shift(0, a->shifts.at[0], view_count(x));
    return add_rolled_copies(call, &source, &target, shifts) && add_write_back(call, &target, out);
}

bool plan_channel_shuffle(Call *call, const ChannelShuffleArguments *a) {
    View source = a->self->view;
    if (!check_rank(call, INVALID, a->self, 3, MAX_RANK - 1) || !check_range(call, "groups", a->groups, 1, INT64_MAX) ||
        !check_moved(call, a->self, a->out, &source, "that of self"))
        return false;
    REQUIRE(call, source.shape[1] % a->groups == 0, INVALID,
            "groups is %" PRId64 "; it must divide the channels of self, %" PRId64, a->groups, source.shape[1]);
    View target = a->out->view, shape = with_new_axis(source, 1, a->groups);
    shape.shape[2] /= a->groups;
    view_reshape(&source, &shape);
    view_move_axis(&source, 1, 2);
    view_reshape(&target, &source);
    return add_copy(call, &source, &target);
}
