/* The operators that choose among values: where, the clamps and masked filling. */
#include "ops/compare.generated.h"
#include "ops/shared/complex_functions.h"

enum { CLAMPS_IN_DTYPE_OF_OUT = BEFORE_ASCEND950 };

bool where_rules(Call *call, Elementwise *e) {
    const Operand *self = e->inputs[1].tensor, *other = e->inputs[2].tensor;
    e->dtype = dtype_of(self);
    if (!check_dtype_among(call, e->inputs->tensor, BIT(ACL_BOOL) | BIT(ACL_UINT8))) return false;
    if (has_complex_input(e)) return complex_rules(call, e, &complex_where);
    if (!check_dtype(call, self) || !check_dtype(call, other) || !check_promotion(call, other, &e->dtype) ||
        !check_shapes(call, e) || !finish_any(call, e, e->dtype))
        return false;
    /* The vendor finds this out only when it plans the last copy, hence the status. */
    REQUIRE_ON_CHIP(
        call, e->dtype != ACL_BOOL || dtype_of(e->out) == ACL_BOOL || is_empty(e->out) || call->chip->follows_pages,
        ACLNN_ERR_INNER_NULLPTR, "out has dtype %s; with a BOOL self and other it must be BOOL",
        dtype_name(dtype_of(e->out)));
    return true;
}

static bool promote_with_bounds(Call *call, Elementwise *e) {
    aclDataType own = e->dtype;
    for (int i = 1; i < e->input_count; i++)
        if (!promote_as_scalar(call, e->inputs[i].scalar, e->out, &e->dtype)) return false;
    if (!has_quirk(call, CLAMPS_IN_DTYPE_OF_OUT)) return true;
    if (!check_result_dtype(call, e->out, e->dtype)) return false;
    e->dtype = dtype_of(e->out);
    return view_count(&e->shape) == 0 || check_cast(call, own, e->out);
}

/* The bounds follow self, and are all scalars or all tensors. */
bool clamp_rules(Call *call, Elementwise *e) {
    const Operand *self = e->inputs->tensor;
    bool has_scalars = e->inputs[1].scalar;
    if (!check_dtype(call, self)) return false;
    e->dtype = dtype_of(self);
    for (int i = 1; i < e->input_count && !has_scalars; i++)
        if (!check_dtype_among(call, e->inputs[i].tensor, call->dtypes | BIT(ACL_BOOL)) ||
            !check_promotion(call, e->inputs[i].tensor, &e->dtype))
            return false;
    if (!has_scalars && is_empty(self) && !e->out->inferred) return check_result_dtype(call, e->out, e->dtype);
    if (!check_shapes(call, e) || (has_scalars && !promote_with_bounds(call, e))) return false;
    return is_empty(self) ? finish_any(call, e, e->dtype) : finish_cast(call, e);
}

static bool is_given(ElementwiseInput bound) {
    return (bound.tensor && bound.tensor->given) || (bound.scalar && bound.scalar->given);
}

static bool plan_open_clamp(Call *call, const Operand *self, ElementwiseInput low, ElementwiseInput high,
                            const Operand *out) {
    bool has_low = is_given(low);
    bool has_high = is_given(high);
    REQUIRE(call, has_low || has_high, ACLNN_ERR_PARAM_NULLPTR,
            "clipValueMin and clipValueMax are both NULL; give one");
    Formula formula = !has_high ? FORMULA(maximum) : has_low ? FORMULA(clamp) : FORMULA(minimum);
    Elementwise e = {.formula = formula,
                     .input_count = 1 + has_low + has_high,
                     .inputs = {{.tensor = self}, has_low ? low : high, high},
                     .out = out};
    return clamp_rules(call, &e);
}

bool plan_clamp(Call *call, const ClampArguments *a) {
    return plan_open_clamp(call, a->self, (ElementwiseInput){.scalar = &a->clip_value_min},
                           (ElementwiseInput){.scalar = &a->clip_value_max}, a->out);
}

bool plan_clamp_tensor(Call *call, const ClampTensorArguments *a) {
    return plan_open_clamp(call, a->self, (ElementwiseInput){.tensor = a->clip_value_min},
                           (ElementwiseInput){.tensor = a->clip_value_max}, a->out);
}

static bool plan_masked_fill(Call *call, const Operand *self, const Operand *mask, ElementwiseInput value) {
    Elementwise e = {.formula = FORMULA(where),
                     .input_count = 3,
                     .inputs = {{.tensor = mask}, value, {.tensor = self}},
                     .out = self,
                     .dtype = dtype_of(self)};
    return check_dtype(call, self) && check_exact_dtype(call, mask, ACL_BOOL) &&
           check_broadcast_to(call, mask, &self->view, "selfRef") && check_shapes(call, &e) && finish_same(call, &e);
}

bool plan_inplace_masked_fill_scalar(Call *call, const InplaceMaskedFillScalarArguments *a) {
    return plan_masked_fill(call, a->self_ref, a->mask, (ElementwiseInput){.scalar = &a->value});
}

bool plan_inplace_masked_fill_tensor(Call *call, const InplaceMaskedFillTensorArguments *a) {
    return check_dtype_among(call, a->value, CONVERTIBLE_DTYPES) && check_rank(call, INVALID, a->value, 0, 0) &&
           plan_masked_fill(call, a->self_ref, a->mask, (ElementwiseInput){.tensor = a->value});
}
