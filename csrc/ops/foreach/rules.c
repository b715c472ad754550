#include "ops/foreach/rules.h"

enum { KEEPS_FLOAT_SCALARS = LIKE_ASCEND950 }; /* for FLOAT16 tensors too, unless the scalar is an alpha */

enum { MOST_TENSORS = 256, MOST_WITH_OWN_SCALARS = 50 };

bool check_member(Call *call, aclnnStatus status, const Operand *member, const Operand *first) {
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

bool check_has_members(Call *call, const Operands *list) {
    REQUIRE(call, list->length > 0, LATE, "%s has no tensors; it needs at least one", list->name);
    return true;
}

bool check_list(Call *call, aclnnStatus status, const Operands *list, const Operands *model) {
    if (!check_list_length(call, status, list->name, list->length, model) ||
        !check_fits_kernel(call, list, MOST_TENSORS))
        return false;
    for (int64_t i = 0; i < list->length; i++)
        if (!check_member(call, status, list->at[i], model->at[0]) ||
            !check_same_shape(call, status, list->at[i], model->at[i]))
            return false;
    return true;
}

bool check_lists(Call *call, aclnnStatus status, const Foreach *each) {
    assert(each->inputs[0]);
    for (int i = 0; i < MAX_LISTS && each->inputs[i]; i++)
        if (!check_list(call, status, each->inputs[i], each->inputs[0])) return false;
    return check_list(call, status, each->out, each->inputs[0]);
}

bool check_scalar_dtype(Call *call, const Scalar *scalar, EnumSet dtypes) {
    REQUIRE(call, set_has(dtypes, scalar->dtype), INVALID, "%s has dtype %s; for these tensors it must be %s",
            scalar->name, dtype_name(scalar->dtype), dtype_set_text(dtypes).text);
    return true;
}

/* A formula that only reals have computes integers as FLOAT. */
static bool add_member(Call *call, const Foreach *each, int64_t member, Source scalar) {
    const View *out = &each->out->at[member]->view;
    bool lacks_dtype = each->formula && !formula_loop(each->formula, out->dtype);
    Expression expression = {.formula = each->formula, .dtype = lacks_dtype ? ACL_FLOAT : out->dtype};
    int count = 0;
    for (; count < MAX_LISTS && each->inputs[count]; count++)
        expression.sources[count] = of(&each->inputs[count]->at[member]->view);
    expression.sources[count] = scalar;
    return add_composed(call, each->composition, &expression, out);
}

bool add_members(Call *call, const Foreach *each, Source scalar) {
    for (int64_t i = 0; i < each->out->length; i++) add_member(call, each, i, scalar);
    return !call->status;
}

Source any_scalar(Call *call, const Scalar *scalar, aclDataType dtype) {
    if (!check_scalar(call, scalar)) return NOTHING;
    return dtype_is_floating(dtype) ? of_real(scalar_float(call, scalar)) : of_value(scalar_as(scalar, dtype), dtype);
}

/* The V2 operators, whose scalar must suit the tensors. */
static bool add_with_scalar(Call *call, const Foreach *each) {
    bool is_alpha = each->inputs[1] && !each->inputs[2],
         keeps_float = !is_alpha && has_quirk(call, KEEPS_FLOAT_SCALARS);
    aclDataType dtype = dtype_of(each->out->at[0]);
    EnumSet suitable = !dtype_is_floating(dtype) ? BIT(ACL_INT32) | BIT(ACL_INT64)
                       : call->exact             ? FLOATING_DTYPES
                       : dtype != ACL_FLOAT16    ? BIT(ACL_FLOAT) | BIT(ACL_DOUBLE)
                                                 : BIT(ACL_FLOAT16) | BIT(ACL_DOUBLE) | keeps_float * BIT(ACL_FLOAT);
    if (!check_scalar_dtype(call, each->scalar, suitable)) return false;
    if (dtype == ACL_BF16 || (dtype == ACL_FLOAT16 && keeps_float)) dtype = ACL_FLOAT;
    return add_members(call, each, of_value(scalar_as(each->scalar, dtype), dtype));
}

static bool plan_with_own_scalars(Call *call, const Foreach *each) {
    const Operands *x = each->inputs[0];
    if (!check_has_members(call, x) || !check_fits_kernel(call, x, MOST_WITH_OWN_SCALARS) ||
        !check_lists(call, LATE, each) || !check_list_length(call, LATE, "scalars", each->scalars->length, x))
        return false;
    for (int64_t i = 0; i < x->length; i++)
        add_member(call, each, i, any_scalar(call, &each->scalars->at[i], dtype_of(x->at[i])));
    return !call->status;
}

static bool add_with_scalar_tensor(Call *call, const Foreach *each) {
    const Operands *x = each->inputs[0];
    if (!check_same_dtype(call, each->scalar_tensor, x->at[0]) ||
        !check_shape(call, INVALID, each->scalar_tensor, SHAPE(x->length), "for the tensors of a list"))
        return false;
    for (int64_t i = 0; i < x->length; i++)
        add_member(call, each, i, kept(call, slice_at(each->scalar_tensor->view, 0, i)));
    return !call->status;
}

bool foreach_rules(Call *call, const Foreach *each) {
    if (each->scalars) return plan_with_own_scalars(call, each);
    if (!check_lists(call, INVALID, each)) return false;
    if (each->out->length == 0) return true;
    if (each->scalar_tensor) return add_with_scalar_tensor(call, each);
    return each->scalar ? add_with_scalar(call, each) : add_members(call, each, NOTHING);
}
