/* The Foreach operators: one formula over each tensor of some lists. Nothing promotes or broadcasts. */
#include <math.h>

#include "ops/foreach.generated.h"
#include "ops/shared/statistics.h"

enum { KEEPS_FLOAT_SCALARS = LIKE_ASCEND950 }; /* for FLOAT16 tensors too, in all but AddListV2 */

enum { MAX_LISTS = 3, MOST_TENSORS = 256, MOST_WITH_OWN_SCALARS = 50, LATE = ACLNN_ERR_INNER_TILING_ERROR };

typedef struct {
    const Operands *inputs[MAX_LISTS], *out;
    aclnnStatus status; /* for lists that do not match; the vendor finds that out late in two operators */
} Lists;

static bool check_list_length(Call *call, aclnnStatus status, const char *name, int64_t length, const Operands *model) {
    REQUIRE(call, length == model->length, status, "%s has length %" PRId64 "; it must have that of %s, %" PRId64, name,
            length, model->name, model->length);
    return true;
}

static bool check_member(Call *call, aclnnStatus status, const Operand *member, const Operand *first) {
    offer_dtype(call, member, dtype_of(first));
    if (!check_dtype(call, member)) return false;
    REQUIRE(call, dtype_of(member) == dtype_of(first), status, "%s has dtype %s; it must have that of %s, %s",
            member->name, dtype_name(dtype_of(member)), first->name, dtype_name(dtype_of(first)));
    return true;
}

static bool check_fits_kernel(Call *call, const Operands *list, int most) {
    REQUIRE_ON_CHIP(call, list->length <= most || call->chip->follows_pages, LATE,
                    "%s has %" PRId64 " tensors; the limit is %d", list->name, list->length, most);
    return true;
}

static bool check_list(Call *call, aclnnStatus status, const Operands *list, const Operands *model) {
    if (!check_list_length(call, status, list->name, list->length, model) ||
        !check_fits_kernel(call, list, MOST_TENSORS))
        return false;
    for (int64_t i = 0; i < list->length; i++)
        if (!check_member(call, status, list->at[i], model->at[0]) ||
            !check_same_shape(call, status, list->at[i], model->at[i]))
            return false;
    return true;
}

static bool check_lists(Call *call, const Lists *lists) {
    for (int i = 0; i < MAX_LISTS && lists->inputs[i]; i++)
        if (!check_list(call, lists->status, lists->inputs[i], lists->inputs[0])) return false;
    return check_list(call, lists->status, lists->out, lists->inputs[0]);
}

/* The formula takes the lists' members, and then the constants, if they are given. */
static bool add_member(Call *call, const Lists *lists, int64_t member, Formula formula, Source constant, Source next) {
    const View *out = &lists->out->at[member]->view;
    Expression expression = {.formula = formula, .dtype = out->dtype};
    int count = 0;
    for (; count < MAX_LISTS && lists->inputs[count]; count++)
        expression.sources[count] = of(&lists->inputs[count]->at[member]->view);
    expression.sources[count] = constant;
    expression.sources[count + 1] = next;
    return add_map(call, &expression, out);
}

static bool add_members(Call *call, const Lists *lists, Formula formula, Source constant, Source next) {
    for (int64_t i = 0; i < lists->out->length; i++) add_member(call, lists, i, formula, constant, next);
    return !call->status;
}

static bool check_scalar_dtype(Call *call, const Scalar *scalar, EnumSet dtypes) {
    REQUIRE(call, set_has(dtypes, scalar->dtype), INVALID, "%s has dtype %s; for these tensors it must be %s",
            scalar->name, dtype_name(scalar->dtype), dtype_set_text(dtypes).text);
    return true;
}

/* The four V2 operators, whose scalar must suit the tensors. */
static bool plan_with_scalar(Call *call, const Lists *lists, Formula formula, const Scalar *scalar, bool keeps_float) {
    if (!check_lists(call, lists)) return false;
    if (lists->out->length == 0) return true;
    aclDataType dtype = dtype_of(lists->out->at[0]);
    EnumSet suitable = !dtype_is_floating(dtype) ? BIT(ACL_INT32) | BIT(ACL_INT64)
                       : call->exact             ? FLOATING_DTYPES
                       : dtype != ACL_FLOAT16    ? BIT(ACL_FLOAT) | BIT(ACL_DOUBLE)
                                                 : BIT(ACL_FLOAT16) | BIT(ACL_DOUBLE) | keeps_float * BIT(ACL_FLOAT);
    if (!check_scalar_dtype(call, scalar, suitable)) return false;
    if (dtype == ACL_BF16 || (dtype == ACL_FLOAT16 && keeps_float)) dtype = ACL_FLOAT;
    bool is_addend = formula == FORMULA(add) && !lists->inputs[1];
    return add_members(call, lists, formula, of_value(scalar_as(scalar, dtype), dtype),
                       is_addend ? of_integer(1) : NOTHING);
}

bool plan_foreach_add_list_v2(Call *call, const ForeachAddListV2Arguments *a) {
    return plan_with_scalar(call, &(Lists){{&a->x1, &a->x2}, &a->out, INVALID}, FORMULA(add), &a->alpha, false);
}

bool plan_foreach_add_scalar_v2(Call *call, const ForeachAddScalarV2Arguments *a) {
    return check_list_length(call, ACLNN_ERR_PARAM_NULLPTR, "out", a->out.length, &a->x) &&
           plan_with_scalar(call, &(Lists){{&a->x}, &a->out, INVALID}, FORMULA(add), &a->scalar,
                            has_quirk(call, KEEPS_FLOAT_SCALARS));
}

bool plan_foreach_mul_scalar_v2(Call *call, const ForeachMulScalarV2Arguments *a) {
    return plan_with_scalar(call, &(Lists){{&a->x}, &a->out, INVALID}, FORMULA(mul), &a->scalar,
                            has_quirk(call, KEEPS_FLOAT_SCALARS));
}

bool plan_foreach_addcmul_scalar_v2(Call *call, const ForeachAddcmulScalarV2Arguments *a) {
    return plan_with_scalar(call, &(Lists){{&a->x1, &a->x2, &a->x3}, &a->out, INVALID}, FORMULA(addcmul), &a->scalar,
                            has_quirk(call, KEEPS_FLOAT_SCALARS));
}

bool plan_foreach_sqrt(Call *call, const ForeachSqrtArguments *a) {
    Lists lists = {{&a->x}, &a->out, INVALID};
    return check_lists(call, &lists) && add_members(call, &lists, FORMULA(sqrt), NOTHING, NOTHING);
}

bool plan_foreach_lerp_scalar(Call *call, const ForeachLerpScalarArguments *a) {
    Lists lists = {{&a->x1, &a->x2}, &a->out, INVALID};
    return check_lists(call, &lists) && check_scalar_dtype(call, &a->weight, BIT(ACL_FLOAT) | BIT(ACL_DOUBLE)) &&
           add_members(call, &lists, FORMULA(lerp), of_real(scalar_float(call, &a->weight)), NOTHING);
}

static bool check_not_empty(Call *call, const Operands *list) {
    REQUIRE(call, list->length > 0, LATE, "%s has no tensors; it needs at least one", list->name);
    return true;
}

void precheck_foreach_div_scalar_list(Call *call, const ForeachDivScalarListArguments *a) {
    (void)a;
    call->rank_status = LATE;
}

bool plan_foreach_div_scalar_list(Call *call, const ForeachDivScalarListArguments *a) {
    Lists lists = {{&a->x}, &a->out, LATE};
    if (!check_not_empty(call, &a->x) || !check_fits_kernel(call, &a->x, MOST_WITH_OWN_SCALARS) ||
        !check_lists(call, &lists) || !check_list_length(call, LATE, "scalars", a->scalars.length, &a->x))
        return false;
    for (int64_t i = 0; i < a->x.length; i++)
        if (!check_scalar(call, &a->scalars.at[i]) ||
            !add_member(call, &lists, i, FORMULA(div), of_real(scalar_float(call, &a->scalars.at[i])), NOTHING))
            return false;
    return true;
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
    if (!check_not_empty(call, &a->x) || !check_list(call, LATE, &a->x, &a->x) || !check_scalar(call, &a->scalar) ||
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
    REQUIRE(call, view_count(&tensor->view) == 1, INVALID, "%s has shape %s; it must have one element", tensor->name,
            shape_text(&tensor->view).text);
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
