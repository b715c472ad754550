/*
 * The operators that drop repeats. Each compares the slices of a tensor [outer, count, inner] along its middle axis
 * with their neighbours, once they are in order. The caller brings room for the most, and reads the shapes later.
 */
#include "kernels/index/select.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"
#include "ops/shared/row_blocks.h"
#include "ops/shared/sorting.h"
#include "ops/shared/statistics.h"
#include "ops/sort.generated.h"

enum { FLATTENED = 1000 }; /* as a dim */

typedef struct {
    const Operand *self, *values, *inverse, *counts; /* the last may be NULL */
    int64_t dim;
    bool sorts, gives_inverse, gives_counts;
} Distinct;

/* An output that is not wanted is left as it is. */
static bool check_optional_result(Call *call, const Operand *out, bool is_wanted, EnumSet dtypes, const View *shape) {
    if (!is_wanted) return leave_unused(call, out, ACL_INT64);
    offer_dtype(call, out, ACL_INT64);
    return check_dtype_among(call, out, dtypes) && check_count(call, out, shape, "the slices of self");
}

static bool check_outputs(Call *call, const Distinct *a, int64_t count) {
    const View *self = &a->self->view, *vector = SHAPE(count);
    EnumSet dtypes = BIT(ACL_INT64) | !a->sorts * BIT(ACL_INT32);
    return check_same_dtype(call, a->values, a->self) &&
           check_count(call, a->values, a->dim == FLATTENED ? vector : self, "those of self") &&
           check_contiguous(call, a->values) &&
           check_optional_result(call, a->inverse, a->gives_inverse, dtypes, a->dim == FLATTENED ? self : vector) &&
           (!a->counts || check_optional_result(call, a->counts, a->gives_counts, dtypes, vector)) &&
           (!a->gives_counts || check_contiguous(call, a->counts));
}

/* Slices are ordered by one stable sort for each of their elements, from the last to the first. */
static View order_of_slices(Call *call, View slices) {
    int64_t count = slices.shape[1], width = view_count(&slices) / count;
    view_move_axis(&slices, 1, 2);
    View columns = reshaped_input(call, &slices, SHAPE(width, count)), order = counting_to(call, count, ACL_INT64);
    reverse_axis(&columns, 0);
    for (RowLoop loop = begin_turns(call, width); next_rows(&loop);) {
        Source column = turn_of(&loop, columns);
        View keys = call_temporary(call, &order, slices.dtype), moves = call_temporary(call, &order, ACL_INT64);
        View moved = call_temporary(call, &order, ACL_INT64);
        if (call->status) continue;
        add_slices_at(call, column.tensor, 0, &order, GATHER, &keys);
        add_sort(call, &keys, 0, false, NULL, &moves);
        add_slices_at(call, &order, 0, &moves, GATHER, &moved);
        add_copy(call, &moved, &order);
    }
    return order;
}

/* Replaces the slices by a sorted copy, and gives the place that each had if that is wanted. */
static View sort_slices(Call *call, View *slices, bool wants_order) {
    View input = *slices, order;
    *slices = call_temporary(call, &input, input.dtype);
    if (view_count(&input) > input.shape[1]) {
        order = order_of_slices(call, input);
        add_slices_at(call, &input, 1, &order, GATHER, slices);
        return order;
    }
    order = call_temporary(call, wants_order ? &input : SHAPE(0), ACL_INT64);
    add_sort(call, &input, 1, false, slices, wants_order ? &order : NULL);
    return flattened(call, &order);
}

/* Whether each slice starts a run of equal ones. No NaN is equal to anything. */
static View run_starts(Call *call, const View *slices) {
    int64_t count = slices->shape[1];
    View starts = call_temporary(call, SHAPE(1, count, 1), ACL_BOOL), first = sliced(starts, 1, 0, 1),
         rest = sliced(starts, 1, 1, count - 1);
    View earlier = sliced(*slices, 1, 0, count - 1), later = sliced(*slices, 1, 1, count - 1);
    const Expression *differences = EXPRESSION(FORMULA(ne), slices->dtype, of(&earlier), of(&later));
    add_fill(call, of_integer(1), &first);
    view_count(slices) > count ? add_fold(call, FOLD_MAX, differences, ~(1U << 1), &rest)
                               : add_map(call, differences, &rest);
    return starts;
}

static bool add_selection(Call *call, Selected selected, View mask, const View *values, const View *out) {
    view_broadcast(&mask, values);
    Selection selection = {.selected = selected,
                           .mask = mask,
                           .values = *values,
                           .out = *out,
                           .room = view_count(&mask),
                           .mask_name = "self",
                           .room_name = "valueOut"};
    return !call->status && call_add_job(call, select_job(&call->planner, &selection));
}

/* `order` is NULL if the slices have not been moved. */
static bool add_inverse(Call *call, const View *starts, const View *order, const View *out) {
    View runs = call_temporary(call, starts, ACL_INT64), inverse = reshaped_output(call, out, starts);
    add_running_sum(call, starts, 0, &runs);
    store(call, minus(call, of(&runs), of_integer(1)), of(order ? &runs : &inverse));
    if (order) add_slices_at(call, &inverse, 0, order, SCATTER_REPLACE, &runs);
    return add_write_back(call, &inverse, out);
}

/* A run is as long as from its start to the next. This selection is the last, so it tells the launch their number. */
static bool add_counts(Call *call, const View *starts, const View *out) {
    int64_t count = starts->shape[0];
    View places = call_temporary(call, SHAPE(count + 1), ACL_INT64);
    View earlier = sliced(places, 0, 0, count), later = sliced(places, 0, 1, count);
    add_fill(call, of_integer(count), &places);
    add_selection(call, SELECT_PLACES, *starts, starts, &earlier);
    return out ? store(call, minus(call, of(&later), of(&earlier)), kept(call, flattened(call, out))) : !call->status;
}

/* The two parts of each complex element become neighbours on the last axis. */
static View as_reals(Call *call, const View *slices) {
    if (!dtype_is_complex(slices->dtype)) return *slices;
    View parts = with_new_axis(view_part(slices, REAL_PART), 3, 2);
    parts.stride[3] = 1;
    return reshaped_input(call, &parts, SHAPE(slices->shape[0], slices->shape[1], 2 * slices->shape[2]));
}

static bool add_distinct(Call *call, const Distinct *a, const View *shape) {
    View whole = reshaped_input(call, &a->self->view, shape), room = reshaped_output(call, &a->values->view, shape);
    View slices = as_reals(call, &whole), values = as_reals(call, &room), order;
    if (a->sorts) order = sort_slices(call, &slices, a->gives_inverse);
    View mask = run_starts(call, &slices), starts = flattened(call, &mask);
    add_selection(call, SELECT_VALUES, mask, &slices, &values);
    if (a->gives_inverse) add_inverse(call, &starts, a->sorts ? &order : NULL, &a->inverse->view);
    if (a->gives_counts || view_count(&slices) > shape->shape[1])
        add_counts(call, &starts, a->gives_counts ? &a->counts->view : NULL);
    return !call->status;
}

static bool plan_distinct(Call *call, const Distinct *a) {
    View self = at_least_1d(&a->self->view);
    int axis = 0;
    if (!check_dtype(call, a->self) || (a->dim != FLATTENED && !check_axis(call, "dim", a->dim, a->self, &axis)))
        return false;
    if (a->dim == FLATTENED) self = *SHAPE(view_count(&self));
    View found = self;
    found.shape[axis] = -1;
    if (!check_outputs(call, a, self.shape[axis])) return false;
    if (is_empty(a->self))
        return (!a->gives_inverse || add_fill(call, of_integer(0), &a->inverse->view)) &&
               (!a->gives_counts || add_fill(call, of_integer(0), &a->counts->view));
    call_resize_at_launch(call, a->values, &found);
    if (a->gives_counts) call_resize_at_launch(call, a->counts, SHAPE(-1));
    return add_distinct(
        call, a, SHAPE(view_count_axes(&self, 0, axis), self.shape[axis], view_count_axes(&self, axis + 1, self.rank)));
}

bool plan_unique(Call *call, const UniqueArguments *a) {
    return plan_distinct(call, &(Distinct){.self = a->self,
                                           .values = a->value_out,
                                           .inverse = a->inverse_out,
                                           .dim = FLATTENED,
                                           .sorts = true,
                                           .gives_inverse = a->return_inverse});
}

bool plan_unique2(Call *call, const Unique2Arguments *a) {
    return plan_distinct(call, &(Distinct){.self = a->self,
                                           .values = a->value_out,
                                           .inverse = a->inverse_out,
                                           .counts = a->counts_out,
                                           .dim = FLATTENED,
                                           .sorts = true,
                                           .gives_inverse = a->return_inverse || a->return_counts,
                                           .gives_counts = a->return_counts});
}

bool plan_unique_consecutive(Call *call, const UniqueConsecutiveArguments *a) {
    return plan_distinct(call, &(Distinct){.self = a->self,
                                           .values = a->value_out,
                                           .inverse = a->inverse_out,
                                           .counts = a->counts_out,
                                           .dim = a->dim,
                                           .gives_inverse = a->return_inverse,
                                           .gives_counts = a->return_counts});
}

bool plan_unique_dim(Call *call, const UniqueDimArguments *a) {
    int axis;
    return check_axis(call, "dim", a->dim, a->self, &axis) &&
           plan_distinct(call, &(Distinct){.self = a->self,
                                           .values = a->value_out,
                                           .inverse = a->inverse_out,
                                           .counts = a->counts_out,
                                           .dim = axis,
                                           .sorts = true,
                                           .gives_inverse = a->return_inverse || a->inverse_out->inferred ||
                                                            !is_empty(a->inverse_out),
                                           .gives_counts = true});
}
