/* The Foreach operators that need more than a formula and the usual rules. */
#include <math.h>

#include "ops/foreach/rules.h"
#include "ops/shared/functions.h"
#include "ops/shared/statistics.h"

Source composed_sum(Call *call, const Source *x) {
    return plus(call, x[0], x[1]);
}

Source composed_difference(Call *call, const Source *x) {
    return minus(call, x[0], x[1]);
}

Source composed_scaled_difference(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(add), x[0], x[1], negated(call, x[2]));
}

bool plan_foreach_add_scalar_v2(Call *call, const ForeachAddScalarV2Arguments *a) {
    return check_list_length(call, ACLNN_ERR_PARAM_NULLPTR, "out", a->out.length, &a->x) &&
           foreach_rules(
               call, &(Foreach){.composition = composed_sum, .inputs = {&a->x}, .out = &a->out, .scalar = &a->scalar});
}

bool plan_foreach_lerp_scalar(Call *call, const ForeachLerpScalarArguments *a) {
    Foreach each = {.formula = FORMULA(lerp), .inputs = {&a->x1, &a->x2}, .out = &a->out};
    return check_lists(call, INVALID, &each) &&
           check_scalar_dtype(call, &a->weight, BIT(ACL_FLOAT) | BIT(ACL_DOUBLE)) &&
           add_members(call, &each, of_real(scalar_float(call, &a->weight)));
}

static Source power_of_scalar(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(pow), x[1], x[0]);
}

bool plan_foreach_pow_scalar_and_tensor(Call *call, const ForeachPowScalarAndTensorArguments *a) {
    Foreach each = {.composition = power_of_scalar, .inputs = {&a->x}, .out = &a->out};
    return check_lists(call, INVALID, &each) &&
           (a->x.length == 0 || add_members(call, &each, any_scalar(call, &a->scalar, dtype_of(a->x.at[0]))));
}

static Source rounded_half_away(Call *call, const Source *x) {
    Source whole = COMPUTE(call, FORMULA(trunc), *x), rest = minus(call, *x, whole);
    Source is_half_or_more = COMPUTE(call, FORMULA(ge), absolute(call, rest), of_real(0.5));
    return plus(call, whole, with_sign(call, is_half_or_more, *x));
}

/* A whole number stays, and any other goes to its odd neighbour. */
static Source rounded_to_odd(Call *call, const Source *x) {
    Source odd = COMPUTE(call, FORMULA(add), of_real(1), COMPUTE(call, FORMULA(floor_div), *x, of_real(2)), of_real(2));
    return where(call, COMPUTE(call, FORMULA(eq), *x, COMPUTE(call, FORMULA(trunc), *x)), *x, odd);
}

bool plan_foreach_round_off_number_v2(Call *call, const ForeachRoundOffNumberV2Arguments *a) {
    enum { NEAREST = 1, FLOOR, CEILING, HALF_AWAY, TRUNCATED, TO_ODD, FRACTION, MODES };
    const Formula formulas[MODES] = {
        [NEAREST] = FORMULA(round), [FLOOR] = FORMULA(floor), [CEILING] = FORMULA(ceil), [TRUNCATED] = FORMULA(trunc)};
    static Composition *const compositions[MODES] = {
        [HALF_AWAY] = rounded_half_away, [TO_ODD] = rounded_to_odd, [FRACTION] = composed_frac};
    Foreach each = {.inputs = {&a->x}, .out = &a->out};
    if (!check_lists(call, INVALID, &each) || !check_scalar_dtype(call, &a->round_mode, BIT(ACL_INT8) | BIT(ACL_INT64)))
        return false;
    int64_t mode = scalar_as(&a->round_mode, ACL_INT64).i64;
    if (!check_range(call, "roundMode", mode, NEAREST, FRACTION)) return false;
    if (mode == FRACTION || (a->x.length && dtype_is_floating(dtype_of(a->x.at[0])))) {
        each.formula = formulas[mode];
        each.composition = compositions[mode];
    }
    return add_members(call, &each, NOTHING);
}

bool plan_foreach_copy(Call *call, const ForeachCopyArguments *a) {
    if (!check_list(call, INVALID, &a->x, &a->x) || !check_list_length(call, INVALID, "out", a->out.length, &a->x))
        return false;
    for (int64_t i = 0; i < a->x.length; i++) {
        const Operand *x = a->x.at[i], *out = a->out.at[i];
        EnumSet dtypes = dtype_of(x) == ACL_FLOAT
                             ? FLOAT_DTYPES
                             : BIT(dtype_of(x)) | set_has(FLOAT_DTYPES, dtype_of(x)) * BIT(ACL_FLOAT);
        offer_dtype(call, out, dtype_of(x));
        if (!check_dtype_among(call, out, dtypes & call->dtypes) || !check_same_dtype(call, out, a->out.at[0]) ||
            !check_same_shape(call, INVALID, out, x) || !add_copy(call, &x->view, &out->view))
            return false;
    }
    return true;
}

bool plan_foreach_zero_inplace(Call *call, const ForeachZeroInplaceArguments *a) {
    if (!check_list(call, INVALID, &a->x, &a->x)) return false;
    for (int64_t i = 0; i < a->x.length; i++) add_fill(call, of_integer(0), &a->x.at[i]->view);
    return !call->status;
}

void precheck_foreach_div_scalar_list(Call *call, const ForeachDivScalarListArguments *a) {
    (void)a;
    call->rank_status = LATE;
}

void precheck_foreach_norm(Call *call, const ForeachNormArguments *a) {
    (void)a;
    call->rank_status = LATE;
}

/* A chip takes every order that its kernel lacks for 2. */
static double order_of_foreach_norm(const Call *call, double order) {
    enum { HAS_MAXIMUM_NORM = ASCEND950 };
    if (call->chip->follows_pages) return order;
    return order == INFINITY && has_quirk(call, HAS_MAXIMUM_NORM) ? INFINITY : order >= 1 && order < 2 ? 1 : 2;
}

bool plan_foreach_norm(Call *call, const ForeachNormArguments *a) {
    if (!check_has_members(call, &a->x) || !check_list(call, LATE, &a->x, &a->x) || !check_scalar(call, &a->scalar) ||
        !check_list_length(call, LATE, "out", a->out.length, &a->x))
        return false;
    for (int64_t i = 0; i < a->x.length; i++) {
        const Operand *out = a->out.at[i];
        if (!check_member(call, LATE, out, a->x.at[0]) || !offer_shape(call, out, NO_AXES)) return false;
        REQUIRE(call, view_count(&out->view) == 1, LATE, "%s has shape %s; it must have one element", out->name,
                shape_text(&out->view).text);
        add_vector_norm(call, &a->x.at[i]->view, ACL_FLOAT, order_of_foreach_norm(call, scalar_real(&a->scalar)), ~0U,
                        &out->view);
    }
    return !call->status;
}

static bool check_one_float(Call *call, const Operand *tensor, View *element) {
    if (!check_one_element(call, tensor)) return false;
    *element = view_axes(&tensor->view, 0, 0);
    return check_exact_dtype(call, tensor, ACL_FLOAT);
}

bool plan_foreach_non_finite_check_and_unscale(Call *call, const ForeachNonFiniteCheckAndUnscaleArguments *a) {
    View found, factor, is_finite = call_temporary(call, NO_AXES, ACL_FLOAT);
    if (!check_list(call, INVALID, &a->scaled_grads, &a->scaled_grads) ||
        !check_one_float(call, a->found_inf, &found) || !check_one_float(call, a->inv_scale, &factor))
        return false;
    for (int64_t i = 0; i < a->scaled_grads.length; i++) {
        const View *gradient = &a->scaled_grads.at[i]->view;
        add_fold(call, FOLD_MIN, EXPRESSION(FORMULA(is_finite), ACL_FLOAT, of(gradient)), ~0U, &is_finite);
        add_map(call, EXPRESSION(FORMULA(where), ACL_FLOAT, of(&is_finite), of(&found), of_real(1)), &found);
        add_map(call, EXPRESSION(FORMULA(mul), ACL_FLOAT, of(gradient), of(&factor)), gradient);
    }
    return !call->status;
}
