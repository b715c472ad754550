/* The largest and smallest values and their places, and the reductions of truths, which are extremes too. */
#include "ops/reduce/rules.h"

/* An empty tensor has no extreme, and the vendor leaves the output as it is. */
static bool leave_alone(Call *call, const Operand *self, const Operand *out) {
    call_leave_alone(out);
    return is_empty(out) ||
           call_note_unwritten(call, "self has shape %s, so it has no largest or smallest element to write to %s",
                               shape_text(&self->view).text, out->name);
}

static bool add_extreme(Call *call, FoldKind kind, const Operand *self, unsigned axes, const Operand *out) {
    if (is_empty(self)) return leave_alone(call, self, out);
    return add_fold(call, kind, EXPRESSION(NO_FORMULA, dtype_of(self), of(&self->view)), axes, &out->view);
}

static bool plan_whole_extreme(Call *call, FoldKind kind, const MaxArguments *a) {
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, dtype_of(a->self)) &&
           check_reduced_shape_loosely(call, a->out, a->self, ~0U, false) &&
           add_extreme(call, kind, a->self, ~0U, a->out);
}

bool plan_max(Call *call, const MaxArguments *a) {
    return plan_whole_extreme(call, FOLD_MAX, a);
}
bool plan_min(Call *call, const MinArguments *a) {
    return plan_whole_extreme(call, FOLD_MIN, a);
}

static bool check_has_elements(Call *call, const Operand *self, unsigned axes) {
    REQUIRE(call, reduced_count(&self->view, axes) > 0, INVALID,
            "self has shape %s; an axis that is reduced must not have extent 0", shape_text(&self->view).text);
    return true;
}

static bool plan_extremes(Call *call, FoldKind kind, const AmaxArguments *a) {
    unsigned axes;
    return check_dtype(call, a->self) && check_same_dtype(call, a->out, a->self) &&
           check_axes(call, &a->dim, a->self, &axes) &&
           (a->dim.length == 0 || check_has_elements(call, a->self, axes)) &&
           check_reduced_shape(call, a->out, a->self, axes, a->keep_dim) &&
           add_extreme(call, kind, a->self, axes, a->out);
}

bool plan_amax(Call *call, const AmaxArguments *a) {
    return plan_extremes(call, FOLD_MAX, a);
}
bool plan_amin(Call *call, const AminArguments *a) {
    return plan_extremes(call, FOLD_MIN, a);
}

static bool plan_both_extremes(Call *call, const Operand *self, unsigned axes, bool keeps_axes, const Operand *least,
                               const Operand *most) {
    return check_dtype(call, self) && check_same_dtype(call, least, self) && check_same_dtype(call, most, self) &&
           check_reduced_shape_loosely(call, least, self, axes, keeps_axes) &&
           check_reduced_shape_loosely(call, most, self, axes, keeps_axes) &&
           add_extreme(call, FOLD_MIN, self, axes, least) && add_extreme(call, FOLD_MAX, self, axes, most);
}

bool plan_aminmax(Call *call, const AminmaxArguments *a) {
    unsigned axes;
    REQUIRE(call, !is_empty(a->self) || a->dim.length == 1, INVALID,
            "self has shape %s, and dim is %s; an empty tensor needs exactly one axis", shape_text(&a->self->view).text,
            ints_text(&a->dim).text);
    return check_axes(call, &a->dim, a->self, &axes) &&
           plan_both_extremes(call, a->self, axes, a->keep_dim, a->min_out, a->max_out);
}

bool plan_aminmax_dim(Call *call, const AminmaxDimArguments *a) {
    unsigned axes;
    return check_one_axis(call, a->dim, a->self, &axes) &&
           plan_both_extremes(call, a->self, axes, a->keep_dim, a->min_out, a->max_out);
}

bool plan_aminmax_all(Call *call, const AminmaxAllArguments *a) {
    return plan_both_extremes(call, a->self, ~0U, false, a->min_out, a->max_out);
}

/* The place is the least of those that hold the extreme. Places are counted in a dtype that keeps them apart. */
static bool add_extreme_and_place(Call *call, FoldKind kind, const Operand *self, unsigned axes, const Operand *values,
                                  const Operand *places) {
    if (is_empty(self)) return leave_alone(call, self, places) && (!values || leave_alone(call, self, values));
    View input = at_least_1d(&self->view);
    int axis = __builtin_ctz(axes);
    int64_t length = input.shape[axis];
    aclDataType dtype =
        working_dtype(input.dtype) == ACL_FLOAT && length > 1 << 24 ? ACL_DOUBLE : working_dtype(input.dtype);
    View extremes = folded_temporary(call, &input, axes, dtype), counting = counting_to(call, length, dtype);
    counting = along_axis(&counting, axis, input.rank);
    add_fold(call, kind, EXPRESSION(NO_FORMULA, dtype, of(&input)), axes, &extremes);
    add_fold(call, FOLD_MIN,
             EXPRESSION(FORMULA(place_of), dtype, of(&input), of(&extremes), of(&counting), of_integer(length - 1)),
             axes, &places->view);
    return values ? add_finish(call, NO_FORMULA, &extremes, NOTHING, &values->view) : !call->status;
}

static bool plan_extreme_along(Call *call, FoldKind kind, const MaxDimArguments *a) {
    unsigned axes;
    return check_dtype(call, a->self) && check_same_dtype(call, a->out, a->self) &&
           check_index_dtype(call, a->indices) && check_one_axis(call, a->dim, a->self, &axes) &&
           check_reduced_shape_loosely(call, a->out, a->self, axes, a->keepdim) &&
           check_reduced_shape_loosely(call, a->indices, a->self, axes, a->keepdim) &&
           add_extreme_and_place(call, kind, a->self, axes, a->out, a->indices);
}

bool plan_max_dim(Call *call, const MaxDimArguments *a) {
    return plan_extreme_along(call, FOLD_MAX, a);
}
bool plan_min_dim(Call *call, const MinDimArguments *a) {
    return plan_extreme_along(call, FOLD_MIN, a);
}

static bool plan_place_of_extreme(Call *call, FoldKind kind, const ArgMaxArguments *a) {
    unsigned axes;
    return check_dtype(call, a->self) && check_index_dtype(call, a->out) &&
           check_one_axis(call, a->dim, a->self, &axes) &&
           (kind == FOLD_MAX || check_has_elements(call, a->self, axes)) &&
           check_reduced_shape_loosely(call, a->out, a->self, axes, a->keepdim) &&
           add_extreme_and_place(call, kind, a->self, axes, NULL, a->out);
}

bool plan_arg_max(Call *call, const ArgMaxArguments *a) {
    return plan_place_of_extreme(call, FOLD_MAX, a);
}
bool plan_arg_min(Call *call, const ArgMinArguments *a) {
    return plan_place_of_extreme(call, FOLD_MIN, a);
}

static bool add_truth(Call *call, FoldKind kind, const Operand *self, unsigned axes, const Operand *out) {
    if (is_empty(self)) return add_fill(call, of_integer(kind == FOLD_MIN), &out->view);
    return add_fold(call, kind, EXPRESSION(FORMULA(truth), real_dtype(dtype_of(self)), of(&self->view)), axes,
                    &out->view);
}

bool plan_all(Call *call, const AllArguments *a) {
    unsigned axes;
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, ACL_BOOL) &&
           check_axes(call, &a->dim, a->self, &axes) && check_reduced_shape(call, a->out, a->self, axes, a->keepdim) &&
           add_truth(call, FOLD_MIN, a->self, axes, a->out);
}

/* Alone among the reductions, it lets an axis be named twice. */
bool plan_any(Call *call, const AnyArguments *a) {
    unsigned axes = a->dim.length ? 0 : ~0U, one;
    for (int64_t i = 0; i < a->dim.length; i++, axes |= one)
        if (!check_one_axis(call, a->dim.at[i], a->self, &one)) return false;
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, ACL_BOOL) &&
           check_reduced_shape_loosely(call, a->out, a->self, axes, a->keepdim) &&
           add_truth(call, FOLD_MAX, a->self, axes, a->out);
}

bool plan_equal(Call *call, const EqualArguments *a) {
    const View *self = &a->self->view, *other = &a->other->view, *out = &a->out->view;
    aclDataType dtype = self->dtype;
    if (!check_dtype(call, a->self) || !check_dtype(call, a->other) || !check_promotion(call, a->other, &dtype) ||
        !check_exact_dtype(call, a->out, ACL_BOOL) ||
        !check_shape(call, INVALID, a->out, SHAPE(1), "for the one truth"))
        return false;
    if (!view_same_shape(self, other) || is_empty(a->self))
        return add_fill(call, of_integer(view_same_shape(self, other)), out);
    return add_fold(call, FOLD_MIN, EXPRESSION(FORMULA(eq), dtype, of(self), of(other)), ~0U, out);
}
