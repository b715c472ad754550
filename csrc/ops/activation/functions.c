/* The activation functions whose rules are not the usual ones. */
#include "ops/activation.generated.h"

enum { THRESHOLD_CASTS_FREELY = LIKE_ASCEND950 };

/* Slopes, betas and scales are FLOAT on every chip. */
bool parametric_rules(Call *call, Elementwise *e) {
    set_precision(e, AS_FLOAT);
    return promoting_rules(call, e);
}

bool threshold_rules(Call *call, Elementwise *e) {
    e->casts_freely = THRESHOLD_CASTS_FREELY;
    return promoting_rules(call, e);
}

/* An INT32 is computed as a FLOAT, and truncated. */
bool hardsigmoid_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e) || !check_exact_dtype(call, e->out, e->dtype)) return false;
    if (!dtype_is_floating(e->dtype)) e->dtype = ACL_FLOAT;
    return finish_any(call, e, dtype_of(e->out));
}

bool hardtanh_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    double low = scalar_real(e->inputs[1].scalar), high = scalar_real(e->inputs[2].scalar);
    REQUIRE(call, !(low > high), INVALID, "clipValueMin is %g; it must not be above clipValueMax, %g", low, high);
    return finish_same(call, e);
}

bool plan_gelu_v2(Call *call, const GeluV2Arguments *a) {
    Elementwise e = {.formula = a->approximate == 1 ? FORMULA(gelu_tanh) : FORMULA(gelu),
                     .input_count = 1,
                     .inputs = {{.tensor = a->x}},
                     .out = a->y};
    return same_dtype_rules(call, &e);
}
