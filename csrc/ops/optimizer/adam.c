/* Adam and AdamW. The step that is passed counts those that have been taken, so it starts at 0. */
#include "ops/optimizer/rules.h"

#define STEP_DTYPES (BIT(ACL_FLOAT) | BIT(ACL_INT64))

/* What a step multiplies and adds. Each is a constant or has rank 0. */
typedef struct {
    Source beta1, beta2, rest1, rest2; /* the last two are 1 less the first two */
    Source epsilon;
    Source shrinking, decay;  /* of the parameter, as AdamW and as Adam have it; each may be NOTHING */
    Source scale, is_skipped; /* so may these */
    bool maximises;
} Adam;

static Adam adam_of(double beta1, double beta2, double epsilon, bool maximises) {
    return (Adam){.beta1 = of_real(beta1),
                  .beta2 = of_real(beta2),
                  .rest1 = of_real(1 - beta1),
                  .rest2 = of_real(1 - beta2),
                  .epsilon = of_real(epsilon),
                  .maximises = maximises};
}

/* The tensors of one parameter. `largest` is AMSGrad's running maximum of `squares`, or NOTHING. */
typedef struct {
    Source parameter, gradient, mean, squares, largest;
} AdamState;

/* 1 - beta^(step + 1), which cancels, and so is computed in DOUBLE. */
static Source bias_correction(Call *call, Source beta, Source step) {
    Source count = apply(call, EXPRESSION(FORMULA(add), ACL_DOUBLE, step, of_real(1), of_real(1)));
    return minus(call, of_real(1), COMPUTE(call, FORMULA(pow), beta, count));
}

/* Stores the value, unless the step is skipped, and gives it back. */
static Source update(Call *call, const Adam *adam, Source state, Source value) {
    value = computed(call, value);
    store(call, adam->is_skipped.given ? where(call, adam->is_skipped, state, value) : value, state);
    return value;
}

static void update_block(Call *call, const Adam *adam, AdamState own, Source rate, Source root) {
    Source gradient = own.gradient, parameter = own.parameter;
    if (adam->scale.given) gradient = update(call, adam, own.gradient, divide(call, gradient, adam->scale));
    if (adam->maximises) gradient = negated(call, gradient);
    parameter = times(call, parameter, adam->shrinking);
    if (adam->decay.given) gradient = COMPUTE(call, FORMULA(add), gradient, parameter, adam->decay);
    Source mean =
        update(call, adam, own.mean, COMPUTE(call, FORMULA(blend), own.mean, adam->beta1, gradient, adam->rest1));
    Source squares =
        update(call, adam, own.squares,
               COMPUTE(call, FORMULA(addcmul), times(call, own.squares, adam->beta2), gradient, gradient, adam->rest2));
    if (own.largest.given)
        squares = update(call, adam, own.largest, COMPUTE(call, FORMULA(maximum), own.largest, squares));
    Source spread =
        COMPUTE(call, FORMULA(addcdiv), adam->epsilon, COMPUTE(call, FORMULA(sqrt), squares), root, of_real(1));
    update(call, adam, own.parameter, COMPUTE(call, FORMULA(addcdiv), parameter, mean, spread, rate));
}

/* The corrections make up for the moments' start at zero. */
static bool add_corrected_step(Call *call, const Adam *adam, AdamState state, Source negated_rate, Source correction1,
                               Source correction2) {
    Source rate = computed(call, as_dtype(call, divide(call, negated_rate, correction1), ACL_FLOAT));
    Source root = computed(call, as_dtype(call, COMPUTE(call, FORMULA(sqrt), correction2), ACL_FLOAT));
    for (RowLoop loop = begin_elements(call, state.parameter.tensor); next_rows(&loop);) {
        AdamState own = {elements_of(&loop, state.parameter), elements_of(&loop, state.gradient),
                         elements_of(&loop, state.mean), elements_of(&loop, state.squares),
                         elements_of(&loop, state.largest)};
        update_block(call, adam, own, rate, root);
    }
    return !call->status;
}

static bool add_adam_step(Call *call, const Adam *adam, AdamState state, double rate, Source step) {
    int64_t mark = call_mark_temporaries(call);
    add_corrected_step(call, adam, state, of_real(-rate), bias_correction(call, adam->beta1, step),
                       bias_correction(call, adam->beta2, step));
    call_release_temporaries(call, mark);
    return !call->status;
}

static Source rest_of(Call *call, Source share) {
    return computed(call, minus(call, of_real(1), share));
}

bool plan_apply_adam_w(Call *call, const ApplyAdamWArguments *a) {
    enum { POWER1, POWER2, RATE, DECAY, BETA1, BETA2, EPSILON, SETTINGS };
    const Operand *given[SETTINGS] = {a->beta1_power, a->beta2_power, a->lr, a->weight_decay,
                                      a->beta1,       a->beta2,       a->eps};
    Source value[SETTINGS];
    REQUIRE(call, a->max_grad_norm_optional->given || !a->amsgrad, ACLNN_ERR_PARAM_NULLPTR,
            "maxGradNormOptional is NULL, but amsgrad needs it");
    if (!check_mode_is_computed(call, !a->amsgrad, "amsgrad", a->amsgrad, "that for this operator") ||
        !check_dtype(call, a->var_ref) || !check_like(call, a->m_ref, a->var_ref) ||
        !check_like(call, a->v_ref, a->var_ref) || !check_like(call, a->grad, a->var_ref))
        return false;
    for (int i = 0; i < SETTINGS; i++)
        if (!check_setting(call, given[i], BIT(dtype_of(a->var_ref)), &value[i])) return false;
    Adam adam = {.beta1 = value[BETA1],
                 .beta2 = value[BETA2],
                 .rest1 = rest_of(call, value[BETA1]),
                 .rest2 = rest_of(call, value[BETA2]),
                 .epsilon = value[EPSILON],
                 .shrinking = rest_of(call, times(call, value[RATE], value[DECAY])),
                 .maximises = a->maximize};
    AdamState state = {of_operand(a->var_ref), of_operand(a->grad), of_operand(a->m_ref), of_operand(a->v_ref),
                       NOTHING};
    return add_corrected_step(call, &adam, state, negated(call, value[RATE]),
                              rest_of(call, times(call, value[POWER1], value[BETA1])),
                              rest_of(call, times(call, value[POWER2], value[BETA2])));
}

bool plan_apply_adam_w_v2(Call *call, const ApplyAdamWV2Arguments *a) {
    const Operand *largest = a->max_grad_norm_optional_ref;
    Source step;
    REQUIRE(call, largest->given || !a->amsgrad, ACLNN_ERR_PARAM_NULLPTR,
            "maxGradNormOptionalRef is NULL, but amsgrad needs it");
    if (!check_dtype(call, a->var_ref) || !check_like(call, a->m_ref, a->var_ref) ||
        !check_like(call, a->v_ref, a->var_ref) || !check_dtype(call, a->grad) ||
        !check_same_shape(call, INVALID, a->grad, a->var_ref) ||
        (a->amsgrad && !(check_dtype(call, largest) && check_same_shape(call, INVALID, largest, a->var_ref))) ||
        !check_setting(call, a->step, STEP_DTYPES, &step))
        return false;
    if (!a->amsgrad) call_leave_alone(largest);
    Adam adam = adam_of(a->beta1, a->beta2, a->eps, a->maximize);
    if (a->weight_decay != 0) adam.shrinking = of_real(1 - a->lr * a->weight_decay);
    AdamState state = {of_operand(a->var_ref), of_operand(a->grad), of_operand(a->m_ref), of_operand(a->v_ref),
                       a->amsgrad ? of_operand(largest) : NOTHING};
    return add_adam_step(call, &adam, state, a->lr, step);
}

static bool check_adam_lists(Call *call, const FusedAdamArguments *a) {
    enum { MOST_PARAMETERS = 512 };
    const Operands *parameters = &a->params_ref;
    REQUIRE(call, a->max_exp_avg_sqs_ref.given || !a->amsgrad, ACLNN_ERR_PARAM_NULLPTR,
            "maxExpAvgSqsRef is NULL, but amsgrad needs it");
    REQUIRE_ON_CHIP(call, parameters->length <= MOST_PARAMETERS || call->chip->follows_pages, INVALID,
                    "paramsRef has %" PRId64 " tensors; the limit is %d", parameters->length, MOST_PARAMETERS);
    return check_for_each_parameter(call, parameters, parameters) &&
           check_for_each_parameter(call, &a->grads_ref, parameters) &&
           check_for_each_parameter(call, &a->exp_avgs_ref, parameters) &&
           check_for_each_parameter(call, &a->exp_avg_sqs_ref, parameters) &&
           (!a->amsgrad || check_for_each_parameter(call, &a->max_exp_avg_sqs_ref, parameters)) &&
           check_list_length(call, INVALID, "stateSteps", a->state_steps.length, parameters);
}

bool plan_fused_adam(Call *call, const FusedAdamArguments *a) {
    Adam adam = adam_of(a->beta1, a->beta2, a->eps, a->maximize);
    if (a->weight_decay != 0) adam.decay = of_real(a->weight_decay);
    Source found, step;
    if (!check_adam_lists(call, a) || !check_setting(call, a->grad_scale_optional, BIT(ACL_FLOAT), &adam.scale) ||
        !check_setting(call, a->found_inf_optional, BIT(ACL_FLOAT), &found))
        return false;
    if (found.given) adam.is_skipped = computed(call, COMPUTE(call, FORMULA(eq), found, of_real(1)));
    leave_unscaled(&a->grads_ref, a->grad_scale_optional);
    for (int64_t i = 0; i < a->params_ref.length; i++) {
        AdamState state = {of_operand(a->params_ref.at[i]), of_operand(a->grads_ref.at[i]),
                           of_operand(a->exp_avgs_ref.at[i]), of_operand(a->exp_avg_sqs_ref.at[i]),
                           a->amsgrad ? of_operand(a->max_exp_avg_sqs_ref.at[i]) : NOTHING};
        if (!check_setting(call, a->state_steps.at[i], STEP_DTYPES, &step) ||
            !add_adam_step(call, &adam, state, a->lr, step))
            return false;
    }
    return true;
}
