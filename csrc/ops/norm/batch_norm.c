/* aclnnBatchNorm and its gradient, as folds over all but the channels, and maps. */
#include <math.h>

#include "ops/norm.generated.h"
#include "ops/shared/optional.h"
#include "ops/shared/statistics.h"

enum {
    SAVES_VARIANCE = BEFORE_ASCEND950, /* in saveInvstd, without eps */
    HEEDS_CHANNELS_LAST = LIKE_ASCEND950,
};

typedef struct {
    Call *call;
    const View *x;
    int axis;      /* of the channels, */
    unsigned axes; /* and all the others */
    double count;  /* of the elements in one channel */
    double epsilon;
} Batch;

static bool check_batch(Call *call, const Operand *input, double epsilon, Batch *batch) {
    const View *x = &input->view;
    bool may_be_last = has_quirk(call, HEEDS_CHANNELS_LAST);
    EnumSet volumes =
        BIT(ACL_FORMAT_NCDHW) | may_be_last * BIT(ACL_FORMAT_NDHWC) | call->chip->follows_pages * BIT(ACL_FORMAT_ND);
    if (!check_dtype(call, input) || !check_rank(call, INVALID, input, 2, MAX_RANK) ||
        (x->rank == 5 && !check_format(call, input, volumes)))
        return false;
    bool is_last = may_be_last && is_channels_last(input);
    int axis = is_last ? x->rank - 1 : 1;
    *batch = (Batch){.call = call,
                     .x = x,
                     .axis = axis,
                     .axes = ~(1U << axis),
                     .count = reduced_count(x, ~(1U << axis)),
                     .epsilon = epsilon};
    return true;
}

static bool check_like_input(Call *call, const Operand *tensor, const Operand *input) {
    return check_optional(call, tensor, dtype_of(input), &input->view, "that of input") &&
           (!tensor->given || check_same_format(call, tensor, input));
}

static bool check_per_channel(const Batch *batch, const Operand *tensor, aclDataType usual) {
    return check_optional(batch->call, tensor, usual, SHAPE(batch->x->shape[batch->axis]), "for the channels");
}

static bool check_statistics(const Batch *batch, const Operand *mean, const Operand *spread, aclDataType usual) {
    return check_per_channel(batch, mean, usual) && check_per_channel(batch, spread, usual);
}

static View per_channel(const Batch *batch, const Operand *tensor, double otherwise) {
    View vector = given_or(batch->call, tensor, otherwise, SHAPE(batch->x->shape[batch->axis]));
    return along_axis(&vector, batch->axis, batch->x->rank);
}

static View temporary(const Batch *batch) {
    View vector = call_temporary(batch->call, SHAPE(batch->x->shape[batch->axis]), ACL_FLOAT);
    return along_axis(&vector, batch->axis, batch->x->rank);
}

static View inverse_deviation(const Batch *batch, const View *variance) {
    View rstd = temporary(batch);
    add_map(batch->call, EXPRESSION(FORMULA(inverse_deviation), ACL_FLOAT, of(variance), of_real(batch->epsilon)),
            &rstd);
    return rstd;
}

/* Makes `out` old * `kept` + values * `added`, if it is given. */
static void blend_into(const Batch *batch, const Operand *out, double kept, const View *values, double added) {
    if (!out->given) return;
    View own = per_channel(batch, out, 0);
    Source old = kept == 0 ? of_real(0) : of(&own);
    add_map(batch->call, EXPRESSION(FORMULA(blend), ACL_FLOAT, old, of_real(kept), of(values), of_real(added)), &own);
}

static void add_statistics(const Batch *batch, const BatchNormArguments *a, View *mean, View *rstd) {
    Call *call = batch->call;
    View variance = temporary(batch);
    *mean = temporary(batch);
    add_moments(call, batch->x, batch->axes, batch->count, mean, &variance);
    *rstd = inverse_deviation(batch, &variance);
    blend_into(batch, a->running_mean, 1 - a->momentum, mean, a->momentum);
    blend_into(batch, a->running_var, 1 - a->momentum, &variance, a->momentum * batch->count / (batch->count - 1));
    blend_into(batch, a->save_mean, 0, mean, 1);
    blend_into(batch, a->save_invstd, 0, has_quirk(call, SAVES_VARIANCE) ? &variance : rstd, 1);
}

bool plan_batch_norm(Call *call, const BatchNormArguments *a) {
    Batch batch;
    REQUIRE(call, !a->training || (a->save_mean->given && a->save_invstd->given), ACLNN_ERR_PARAM_NULLPTR,
            "%s is NULL, but training needs it", a->save_mean->given ? "saveInvstd" : "saveMean");
    /* Without training, the saved statistics may have any shape, unless they are to be inferred. */
    bool has_saved = a->training || a->save_mean->inferred || a->save_invstd->inferred;
    if (!check_batch(call, a->input, a->eps, &batch) || !check_like_input(call, a->output, a->input) ||
        !check_per_channel(&batch, a->weight, ACL_FLOAT) || !check_per_channel(&batch, a->bias, ACL_FLOAT) ||
        !check_statistics(&batch, a->running_mean, a->running_var, ACL_FLOAT) ||
        (has_saved && !check_statistics(&batch, a->save_mean, a->save_invstd, ACL_FLOAT)))
        return false;
    if (!a->training) {
        call_only_read(a->running_mean);
        call_only_read(a->running_var);
        call_leave_alone(a->save_mean);
        call_leave_alone(a->save_invstd);
    }
    if (is_empty(a->input))
        return !a->training ||
               (add_fill_if_given(call, 0, a->save_mean) && add_fill_if_given(call, NAN, a->save_invstd));
    View mean = per_channel(&batch, a->running_mean, 0), rstd = per_channel(&batch, a->running_var, 1);
    if (a->training)
        add_statistics(&batch, a, &mean, &rstd);
    else
        rstd = inverse_deviation(&batch, &rstd);
    View weight = per_channel(&batch, a->weight, 1), bias = per_channel(&batch, a->bias, -0.0);
    return add_map(call,
                   EXPRESSION(FORMULA(normalise), ACL_FLOAT, of(batch.x), of(&mean), of(&rstd), of(&weight), of(&bias)),
                   &a->output->view);
}

static bool check_gradients(Call *call, const BatchNormBackwardArguments *a, const Batch *batch) {
    aclDataType usual = a->weight->given ? dtype_of(a->weight) : ACL_FLOAT;
    return check_output_mask(call, &a->output_mask, 3) && check_like_input(call, a->grad_out, a->input) &&
           check_like_input(call, a->grad_input, a->input) && check_per_channel(batch, a->weight, usual) &&
           check_per_channel(batch, a->grad_weight, usual) && check_per_channel(batch, a->grad_bias, usual) &&
           check_statistics(batch, a->running_mean, a->running_var, usual) &&
           (!a->training || check_statistics(batch, a->save_mean, a->save_invstd, usual));
}

/* The means that the gradient of training takes out are the two sums, weighted. */
static bool add_input_gradient(const Batch *batch, const BatchNormBackwardArguments *a, const View *mean,
                               const View *rstd, const View *sums, const View *moments) {
    Call *call = batch->call;
    const View *grad = &a->grad_out->view, *out = &a->grad_input->view;
    View weight = per_channel(batch, a->weight, 1);
    Source none = of_real(0), share = of_real(1 / batch->count);
    if (!a->training)
        return add_map(call, EXPRESSION(FORMULA(scaled_distance), ACL_FLOAT, of(grad), none, of(rstd), of(&weight)),
                       out);
    add_map(call, EXPRESSION(FORMULA(scaled_distance), ACL_FLOAT, of(sums), none, of(&weight), share), sums);
    add_map(call, EXPRESSION(FORMULA(scaled_distance), ACL_FLOAT, of(moments), none, of(&weight), share), moments);
    return add_map(call,
                   EXPRESSION(FORMULA(norm_gradient), ACL_FLOAT, of(grad), of(batch->x), of(mean), of(rstd),
                              of(&weight), of(sums), of(moments)),
                   out);
}

bool plan_batch_norm_backward(Call *call, const BatchNormBackwardArguments *a) {
    Batch batch;
    if (!check_batch(call, a->input, a->eps, &batch) || !check_gradients(call, a, &batch)) return false;
    if (is_empty(a->input))
        return add_fill_if_given(call, 0, a->grad_weight) && add_fill_if_given(call, 0, a->grad_bias);
    const View *grad = &a->grad_out->view;
    call_leave_alone(a->training ? a->running_mean : a->save_mean);
    call_leave_alone(a->training ? a->running_var : a->save_invstd);
    View mean = per_channel(&batch, a->training ? a->save_mean : a->running_mean, 0);
    View rstd = per_channel(&batch, a->training ? a->save_invstd : a->running_var, 1);
    if (!a->training || has_quirk(call, SAVES_VARIANCE)) rstd = inverse_deviation(&batch, &rstd);
    View sums = temporary(&batch), moments = temporary(&batch), grad_weight = per_channel(&batch, a->grad_weight, 0);
    add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, ACL_FLOAT, of(grad)), batch.axes, &sums);
    add_fold(call, FOLD_SUM,
             EXPRESSION(FORMULA(scaled_distance), ACL_FLOAT, of(batch.x), of(&mean), of(grad), of_real(1)), batch.axes,
             &moments);
    blend_into(&batch, a->grad_bias, 0, &sums, 1);
    if (a->grad_weight->given)
        add_map(call, EXPRESSION(FORMULA(mul), ACL_FLOAT, of(&moments), of(&rstd)), &grad_weight);
    return a->grad_input->given ? add_input_gradient(&batch, a, &mean, &rstd, &sums, &moments) : !call->status;
}
