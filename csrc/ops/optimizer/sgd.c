/* aclnnFusedSgd. */
#include "ops/optimizer/rules.h"

static void descend(Call *call, const FusedSgdArguments *a, Source parameter, Source gradient, Source buffer,
                    Source scale) {
    Source step = gradient;
    if (scale.given) store(call, step = computed(call, divide(call, gradient, scale)), gradient);
    if (a->maximize) step = negated(call, step);
    if (a->weight_decay != 0) step = COMPUTE(call, FORMULA(add), step, parameter, of_real(a->weight_decay));
    if (buffer.given) {
        Source blended = COMPUTE(call, FORMULA(blend), buffer, of_real(a->momentum), step, of_real(1 - a->dampening));
        Source velocity = computed(call, a->is_first_step ? step : blended);
        store(call, velocity, buffer);
        step = a->nesterov ? COMPUTE(call, FORMULA(add), step, velocity, of_real(a->momentum)) : velocity;
    }
    store(call, COMPUTE(call, FORMULA(add), parameter, step, of_real(-a->lr)), parameter);
}

bool plan_fused_sgd(Call *call, const FusedSgdArguments *a) {
    const Operands *parameters = &a->params_ref, *buffers = &a->momentum_buffer_list_optional_ref;
    Source scale;
    if (!check_for_each_parameter(call, parameters, parameters) ||
        !check_for_each_parameter(call, &a->grads_ref, parameters) ||
        (buffers->length && !check_for_each_parameter(call, buffers, parameters)) ||
        !check_setting(call, a->grad_scale_optional, call->dtypes, &scale))
        return false;
    leave_unscaled(&a->grads_ref, a->grad_scale_optional);
    for (int64_t i = 0; i < parameters->length; i++)
        for (RowLoop loop = begin_elements(call, &parameters->at[i]->view); next_rows(&loop);)
            descend(call, a, rows_of(&loop, parameters->at[i]), rows_of(&loop, a->grads_ref.at[i]),
                    buffers->length ? rows_of(&loop, buffers->at[i]) : NOTHING, scale);
    return !call->status;
}
