/* Adam and AdamW. The step that is passed counts those that have been taken, so it starts at 0. */
#include "ops/optimizer/rules.h"

#define STEP_DTYPES (BIT(ACL_FLOAT) | BIT(ACL_INT64))

typedef struct {
    double rate, beta1, beta2, decay, epsilon;
    bool maximises, decouples_decay;
    Source scale, is_skipped; /* each may be NOTHING */
} Adam;

/* The tensors of one parameter. `largest` is AMSGrad's running maximum of `squares`, or NOTHING. */
typedef struct {
    Source parameter, gradient, mean, squares, largest;
} AdamState;

/* 1 - beta^(step + 1), which cancels, and so is computed in DOUBLE. */
static Source bias_correction(Call *call, double beta, Source step) {
    Source count = apply(call, EXPRESSION(FORMULA(add), ACL_DOUBLE, step, of_real(1), of_real(1)));
    return minus(call, of_real(1), COMPUTE(call, FORMULA(pow), of_real(beta), count));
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
    if (adam->decay != 0 && adam->decouples_decay)
        parameter = times(call, parameter, of_real(1 - adam->rate * adam->decay));
    else if (adam->decay != 0)
        gradient = COMPUTE(call, FORMULA(add), gradient, parameter, of_real(adam->decay));
    Source mean =
        update(call, adam, own.mean,
               COMPUTE(call, FORMULA(blend), own.mean, of_real(adam->beta1), gradient, of_real(1 - adam->beta1)));
    Source squares = update(call, adam, own.squares,
                            COMPUTE(call, FORMULA(addcmul), times(call, own.squares, of_real(adam->beta2)), gradient,
                                    gradient, of_real(1 - adam->beta2)));
    if (own.largest.given)
        squares = update(call, adam, own.largest, COMPUTE(call, FORMULA(maximum), own.largest, squares));
    Source spread = COMPUTE(call, FORMULA(addcdiv), of_real(adam->epsilon), COMPUTE(call, FORMULA(sqrt), squares), root,
                            of_real(1));
    update(call, adam, own.parameter, COMPUTE(call, FORMULA(addcdiv), parameter, mean, spread, rate));
}

static bool add_adam_step(Call *call, const Adam *adam, AdamState state, Source step) {
    int64_t mark = call_mark_temporaries(call);
    Source rate =
        as_dtype(call, divide(call, of_real(-adam->rate), bias_correction(call, adam->beta1, step)), ACL_FLOAT);
    Source root = as_dtype(call, COMPUTE(call, FORMULA(sqrt), bias_correction(call, adam->beta2, step)), ACL_FLOAT);
    rate = computed(call, rate);
    root = computed(call, root);
    for (RowLoop loop = begin_elements(call, state.parameter.tensor); next_rows(&loop);) {
        AdamState own = {elements_of(&loop, state.parameter), elements_of(&loop, state.gradient),
                         elements_of(&loop, state.mean), elements_of(&loop, state.squares),
                         elements_of(&loop, state.largest)};
        update_block(call, adam, own, rate, root);
    }
    call_release_temporaries(call, mark);
    return !call->status;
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
    Adam adam = {.rate = a->lr,
                 .beta1 = a->beta1,
                 .beta2 = a->beta2,
                 .decay = a->weight_decay,
                 .epsilon = a->eps,
                 .maximises = a->maximize,
                 .decouples_decay = true};
    AdamState state = {of_operand(a->var_ref), of_operand(a->grad), of_operand(a->m_ref), of_operand(a->v_ref),
                       a->amsgrad ? of_operand(largest) : NOTHING};
    return add_adam_step(call, &adam, state, step);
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
    Adam adam = {.rate = a->lr,
                 .beta1 = a->beta1,
                 .beta2 = a->beta2,
                 .decay = a->weight_decay,
                 .epsilon = a->eps,
                 .maximises = a->maximize};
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
        if (!check_setting(call, a->state_steps.at[i], STEP_DTYPES, &step) || !add_adam_step(call, &adam, state, step))
            return false;
    }
    return true;
}
