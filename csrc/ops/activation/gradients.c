/* The gradients of the activation functions. The gradient of the result comes first among the inputs. */
#include <math.h>

#include "ops/activation.generated.h"

enum { SILU_GRADIENT_BROADCASTS = LIKE_ASCEND950 };

/* Tensors of one shape, which are computed in FLOAT if their dtypes differ. */
bool mixed_gradient_rules(Call *call, Elementwise *e) {
    set_precision(e, AS_FLOAT);
    if (!check_tensors(call, e) || !check_one_shape(call, e)) return false;
    if (dtype_of(e->inputs[0].tensor) != dtype_of(e->inputs[1].tensor))
        e->dtype = e->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
    return finish_cast(call, e);
}

/* Its self, unlike the gradient, may be an integer or BOOL. */
bool softplus_gradient_rules(Call *call, Elementwise *e) {
    if (!check_dtype(call, e->inputs->tensor)) return false;
    call->dtypes |= SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL);
    return mixed_gradient_rules(call, e);
}

/* Tensors of one shape and one dtype. */
bool strict_gradient_rules(Call *call, Elementwise *e) {
    set_precision(e, AS_FLOAT);
    return check_one_shape(call, e) && same_dtype_rules(call, e);
}

bool silu_gradient_rules(Call *call, Elementwise *e) {
    if (!has_quirk(call, SILU_GRADIENT_BROADCASTS)) return strict_gradient_rules(call, e);
    return check_tensors(call, e) && finish_same(call, e);
}

bool threshold_gradient_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e) || !check_one_dtype(call, e)) return false;
    if (fabs(scalar_real(e->inputs[2].scalar)) <= NEGLIGIBLE) {
        e->formula = FORMULA(relu_gradient);
        e->input_count = 2;
    }
    if (dtype_is_floating(e->dtype)) set_precision(e, AS_FLOAT);
    return finish_same(call, e);
}

/* Only the dtype that the two promote to must be a declared one. */
static bool check_gelu_gradient(Call *call, Elementwise *e) {
    EnumSet declared = call->dtypes;
    call->dtypes |= SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL);
    if (!check_tensors(call, e)) return false;
    REQUIRE_ON_CHIP(call, set_has(declared, e->dtype), INVALID, "gradOutput and self promote to %s; that must be %s",
                    dtype_name(e->dtype), dtype_set_text(declared).text);
    return true;
}

bool gelu_gradient_rules(Call *call, Elementwise *e) {
    return check_gelu_gradient(call, e) && finish_cast(call, e);
}

bool plan_gelu_backward_v2(Call *call, const GeluBackwardV2Arguments *a) {
    int is_tanh;
    if (!check_choice(call, INVALID, "approximate", a->approximate, CHOICES("none", "tanh"), &is_tanh)) return false;
    Elementwise e = {.formula = is_tanh ? FORMULA(gelu_tanh_gradient) : FORMULA(gelu_gradient),
                     .input_count = 2,
                     .inputs = {{.tensor = a->grad_output}, {.tensor = a->self}},
                     .out = a->grad_input};
    return check_gelu_gradient(call, &e) && finish_same(call, &e);
}

/* With a negative factor, a result no longer tells which side of 0 its input was on. */
static bool check_result_tells_side(Call *call, const char *flag, bool is_result, const Scalar *factor) {
    REQUIRE(call, !is_result || !(scalar_real(factor) < 0), INVALID, "%s is %g; with %s it must not be negative",
            factor->name, scalar_real(factor), flag);
    return true;
}

bool plan_leaky_relu_backward(Call *call, const LeakyReluBackwardArguments *a) {
    Elementwise e = {.formula = FORMULA(leaky_relu_gradient),
                     .input_count = 3,
                     .inputs = {{.tensor = a->grad_output}, {.tensor = a->self}, {.scalar = &a->negative_slope}},
                     .out = a->out};
    set_precision(&e, AS_FLOAT);
    return check_tensors(call, &e) &&
           check_result_tells_side(call, "selfIsResult", a->self_is_result, &a->negative_slope) &&
           finish_cast(call, &e);
}

bool plan_elu_backward(Call *call, const EluBackwardArguments *a) {
    Elementwise e = {.formula = a->is_result ? FORMULA(elu_result_gradient) : FORMULA(elu_gradient),
                     .input_count = 5,
                     .inputs = {{.tensor = a->grad_output},
                                {.tensor = a->self_or_result},
                                {.scalar = &a->alpha},
                                {.scalar = &a->scale},
                                {.scalar = &a->input_scale}},
                     .out = a->grad_input};
    set_precision(&e, AS_FLOAT);
    return check_tensors(call, &e) && check_one_dtype(call, &e) && check_one_shape(call, &e) &&
           check_result_tells_side(call, "isResult", a->is_result, &a->alpha) && finish_cast(call, &e);
}
