/* The functions of one tensor whose rules are not the usual ones. */
#include "ops/elementwise.generated.h"

/* Integers are whole already. */
bool rounding_rules(Call *call, Elementwise *e) {
    if (!dtype_is_floating(dtype_of(e->inputs->tensor))) e->formula = NO_FORMULA;
    return same_dtype_rules(call, e);
}

/* As real_function_rules, but integers are computed in the dtype of `out`. */
bool out_dtype_function_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    if (dtype_is_floating(e->dtype)) return finish_cast(call, e);
    if (!check_result_dtype(call, e->out, ACL_FLOAT)) return false;
    e->dtype = dtype_is_floating(dtype_of(e->out)) ? dtype_of(e->out) : ACL_FLOAT;
    return finish_cast(call, e);
}

bool sqrt_rules(Call *call, Elementwise *e) {
    if (dtype_of(e->inputs->tensor) != ACL_INT64) return real_function_rules(call, e);
    e->dtype = ACL_DOUBLE;
    return check_shapes(call, e) && finish_any(call, e, ACL_FLOAT);
}

bool log10_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    if (!dtype_is_floating(e->dtype)) e->dtype = ACL_FLOAT;
    return finish_same(call, e);
}

bool plan_nan_to_num(Call *call, const NanToNumArguments *a) {
    Elementwise e = {.formula = FORMULA(nan_to_num),
                     .input_count = 4,
                     .inputs = {{.tensor = a->self}, {.real = a->nan}, {.real = a->posinf}, {.real = a->neginf}},
                     .out = a->out};
    if (!dtype_is_floating(dtype_of(a->self))) e.input_count = 1;
    return rounding_rules(call, &e);
}
