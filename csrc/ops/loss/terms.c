#include "ops/loss/terms.h"

double divisor_of(int64_t reduction, const View *shape) {
    return reduction == MEAN ? reduced_count(shape, ~0U) : reduction == BATCH_MEAN ? reduced_count(shape, 1) : 1;
}

bool finish_loss(Call *call, Elementwise *e, int64_t reduction) {
    if (!check_tensors(call, e)) return false;
    if (reduction == NO_REDUCTION) return finish_any(call, e, e->dtype);
    Expression inputs = expression_of(call, e);
    return check_result_dtype(call, e->out, e->dtype) && check_single(call, e->out) &&
           add_composed_sum(call, e->composition, &inputs, ~0U, divisor_of(reduction, &e->shape), &e->out->view);
}

bool plan_loss(Call *call, Composition *terms, const L1LossArguments *a, const ElementwiseInput *settings) {
    Elementwise e = {.composition = terms,
                     .input_count = 4,
                     .inputs = {{.tensor = a->self}, {.tensor = a->target}, settings[0], settings[1]},
                     .out = a->out};
    return check_reduction(call, a->reduction) && finish_loss(call, &e, a->reduction);
}

bool plan_gradient(Call *call, Composition *terms, const MseLossBackwardArguments *a,
                   const ElementwiseInput *settings) {
    Elementwise e = {.composition = terms,
                     .input_count = 6,
                     .inputs = {{.tensor = a->grad_output},
                                {.real = 1},
                                {.tensor = a->self},
                                {.tensor = a->target},
                                settings[0],
                                settings[1]},
                     .out = a->out};
    if (!check_reduction(call, a->reduction) || !check_tensors(call, &e)) return false;
    e.inputs[SHARE].real = 1 / divisor_of(a->reduction, &e.shape);
    return finish_any(call, &e, e.dtype);
}

Source chained(Call *call, const Source *x, Source slope) {
    return COMPUTE(call, FORMULA(scaled_distance), slope, of_real(0), x[SHARE], x[GRADIENT]);
}
