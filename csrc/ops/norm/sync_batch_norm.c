/* The pieces of SyncBatchNorm, between which the devices exchange their sums. Axis 1 has the channels. */
#include "ops/norm.generated.h"
#include "ops/shared/optional.h"
#include "ops/shared/statistics.h"

#define ALL_BUT_CHANNELS (~(1U << 1))

static bool check_input(Call *call, const Operand *input) {
    return check_dtype(call, input) && check_rank(call, INVALID, input, 2, MAX_RANK) &&
           check_public_format(call, input);
}

/* A value for each channel, in any shape, which is given along the channels of the input. It may be left out. */
static bool check_channels(Call *call, const Operand *tensor, const Operand *input, Source *values) {
    *values = NOTHING;
    if (!tensor->given) return true;
    offer_dtype(call, tensor, ACL_FLOAT);
    if (!check_dtype_among(call, tensor, call->dtypes | call->result_dtypes) ||
        !check_count(call, tensor, SHAPE(input->view.shape[1]), "the channels of input"))
        return false;
    View vector = tensor->view;
    REQUIRE(call, view_reshape(&vector, SHAPE(input->view.shape[1])), INVALID,
            "%s has shape %s; with its strides it must be a vector", tensor->name, shape_text(&tensor->view).text);
    *values = kept(call, with_new_axis(along_axis(&vector, 1, input->view.rank), 0, 1));
    return !call->status;
}

bool plan_batch_norm_stats(Call *call, const BatchNormStatsArguments *a) {
    const View *x = &a->input->view;
    Source mean_out, rstd_out;
    if (!check_input(call, a->input) || !check_result_dtype(call, a->mean, ACL_FLOAT) ||
        !check_result_dtype(call, a->invstd, ACL_FLOAT) || !check_channels(call, a->mean, a->input, &mean_out) ||
        !check_channels(call, a->invstd, a->input, &rstd_out))
        return false;
    if (is_empty(a->input)) return store(call, of_real(0), mean_out) && store(call, of_real(0), rstd_out);
    View mean = folded_temporary(call, x, ALL_BUT_CHANNELS, ACL_FLOAT),
         variance = call_temporary(call, &mean, ACL_FLOAT);
    add_moments(call, x, ALL_BUT_CHANNELS, reduced_count(x, ALL_BUT_CHANNELS), &mean, &variance);
    return store(call, of(&mean), mean_out) &&
           store(call, COMPUTE(call, FORMULA(inverse_deviation), of(&variance), of_real(a->eps)), rstd_out);
}

/* What both ways of gathering write, with a value for each channel. */
enum { RUNNING_MEAN, RUNNING_VARIANCE, MEAN, INVERSE_DEVIATION, STATISTICS };

static bool check_statistics(Call *call, const Operand *const outputs[STATISTICS], aclDataType dtype,
                             int64_t channels) {
    for (int i = 0; i < STATISTICS; i++)
        if (!check_optional(call, outputs[i], dtype, SHAPE(channels), "for the channels")) return false;
    return true;
}

static bool check_gathered(Call *call, const BatchNormGatherStatsWithCountsArguments *a) {
    return check_input(call, a->input) && check_dtype(call, a->mean) && check_dtype(call, a->invstd) &&
           check_dtype(call, a->counts) && check_rank(call, INVALID, a->counts, 1, 1) &&
           check_shape(call, INVALID, a->mean, SHAPE(a->counts->view.shape[0], a->input->view.shape[1]),
                       "the devices by the channels") &&
           check_same_shape(call, INVALID, a->invstd, a->mean);
}

static Source sum_over_devices(Call *call, Source values) {
    Source sum = folded(call, FOLD_SUM, values, 1);
    return sum.given ? kept(call, slice_at(*sum.tensor, 0, 0)) : NOTHING;
}

/* A device without elements has no say. */
static Source weighted_sum(Call *call, Source values, Source counts) {
    return sum_over_devices(call, where(call, counts, times(call, values, counts), of_real(0)));
}

static void blend_running(Call *call, const Operand *running, Source value, double momentum) {
    if (running->given)
        store(call, COMPUTE(call, FORMULA(blend), of_operand(running), of_real(1 - momentum), value, of_real(momentum)),
              of_operand(running));
}

/* `squares` is the sum of the squared distances from the mean, of `total` elements. */
static bool store_statistics(Call *call, const Operand *const outputs[STATISTICS], Source mean, Source squares,
                             Source total, double momentum, double eps) {
    blend_running(call, outputs[RUNNING_MEAN], mean, momentum);
    blend_running(call, outputs[RUNNING_VARIANCE], divide(call, squares, minus(call, total, of_real(1))), momentum);
    return store(call, mean, of_operand(outputs[MEAN])) &&
           store(call, COMPUTE(call, FORMULA(inverse_deviation), divide(call, squares, total), of_real(eps)),
                 of_operand(outputs[INVERSE_DEVIATION]));
}

bool plan_batch_norm_gather_stats_with_counts(Call *call, const BatchNormGatherStatsWithCountsArguments *a) {
    const Operand *outputs[] = {a->running_mean, a->running_var, a->mean_all, a->invstd_all};
    if (!check_gathered(call, a) || !check_statistics(call, outputs, dtype_of(a->mean), a->input->view.shape[1]))
        return false;
    Source counts = as_dtype(call, kept(call, with_new_axis(a->counts->view, 1, 1)), ACL_DOUBLE),
           total = sum_of_all(call, counts);
    Source means = of_operand(a->mean), rstds = as_dtype(call, of_operand(a->invstd), ACL_DOUBLE);
    Source mean = computed(call, divide(call, weighted_sum(call, means, counts), total));
    Source variances = minus(call, divide(call, of_real(1), times(call, rstds, rstds)), of_real(a->eps));
    Source squares =
        weighted_sum(call, plus(call, variances, COMPUTE(call, FORMULA(squared_distance), means, mean)), counts);
    return store_statistics(call, outputs, mean, squares, total, a->momentum, a->eps);
}

bool plan_batch_norm_reduce(Call *call, const BatchNormReduceArguments *a) {
    Source sums_out, squares_out;
    if (!check_input(call, a->x) || !check_result_dtype(call, a->sum, ACL_FLOAT) ||
        !check_result_dtype(call, a->square_sum, ACL_FLOAT) || !check_channels(call, a->sum, a->x, &sums_out) ||
        !check_channels(call, a->square_sum, a->x, &squares_out))
        return false;
    Source x = as_dtype(call, of_operand(a->x), ACL_FLOAT);
    return store(call, folded(call, FOLD_SUM, x, ALL_BUT_CHANNELS), sums_out) &&
           store(call, folded(call, FOLD_SUM, times(call, x, x), ALL_BUT_CHANNELS), squares_out);
}

static bool check_sums(Call *call, const SyncBatchNormGatherStatsArguments *a) {
    const Operand *sums = a->total_sum;
    return check_dtype(call, sums) && check_rank(call, INVALID, sums, 2, 2) &&
           check_optional(call, a->total_square_sum, dtype_of(sums), &sums->view, "that of totalSum") &&
           check_dtype_among(call, a->sample_count, BIT(ACL_INT32)) &&
           check_shape(call, INVALID, a->sample_count, SHAPE(sums->view.shape[0]), "one for each device");
}

bool plan_sync_batch_norm_gather_stats(Call *call, const SyncBatchNormGatherStatsArguments *a) {
    const Operand *outputs[] = {a->mean, a->variance, a->batch_mean, a->batch_invstd};
    if (!check_sums(call, a) || !check_statistics(call, outputs, dtype_of(a->total_sum), a->total_sum->view.shape[1]))
        return false;
    Source total = sum_of_all(call, as_dtype(call, of_operand(a->sample_count), ACL_DOUBLE));
    Source sum = sum_over_devices(call, as_dtype(call, of_operand(a->total_sum), ACL_DOUBLE));
    Source mean = computed(call, divide(call, sum, total));
    Source squares = minus(call, sum_over_devices(call, as_dtype(call, of_operand(a->total_square_sum), ACL_DOUBLE)),
                           times(call, sum, mean));
    squares = COMPUTE(call, FORMULA(relu), squares); /* rounded sums of a constant channel may leave it below 0 */
    return store_statistics(call, outputs, mean, squares, total, a->momentum, a->eps);
}

static Source or_else(Source value, double constant) {
    return value.given ? value : of_real(constant);
}

static bool check_like_input(Call *call, const Operand *tensor, const Operand *input) {
    return check_optional(call, tensor, dtype_of(input), &input->view, "that of input");
}

bool plan_batch_norm_elemt(Call *call, const BatchNormElemtArguments *a) {
    Source mean, rstd, weight, bias;
    return check_input(call, a->input) && check_like_input(call, a->output, a->input) &&
           check_channels(call, a->mean, a->input, &mean) && check_channels(call, a->invstd, a->input, &rstd) &&
           check_channels(call, a->weight, a->input, &weight) && check_channels(call, a->bias, a->input, &bias) &&
           add_map(call,
                   EXPRESSION(FORMULA(normalise), ACL_FLOAT, of_operand(a->input), mean, rstd, or_else(weight, 1),
                              or_else(bias, -0.0)),
                   &a->output->view);
}

bool plan_batch_norm_reduce_backward(Call *call, const BatchNormReduceBackwardArguments *a) {
    Source mean, rstd, weight, sums_out, moments_out, weight_out, bias_out;
    if (!check_input(call, a->input) || !check_like_input(call, a->grad_out, a->input) ||
        !check_channels(call, a->mean, a->input, &mean) || !check_channels(call, a->invstd, a->input, &rstd) ||
        !check_channels(call, a->weight, a->input, &weight) || !check_channels(call, a->sum_dy, a->input, &sums_out) ||
        !check_channels(call, a->sum_dy_xmu, a->input, &moments_out) ||
        !check_channels(call, a->grad_weight, a->input, &weight_out) ||
        !check_channels(call, a->grad_bias, a->input, &bias_out))
        return false;
    Source grad = of_operand(a->grad_out), sums = folded(call, FOLD_SUM, grad, ALL_BUT_CHANNELS);
    Source moments =
        folded(call, FOLD_SUM, COMPUTE(call, FORMULA(scaled_distance), of_operand(a->input), mean, grad, of_real(1)),
               ALL_BUT_CHANNELS);
    return store(call, sums, sums_out) && store(call, moments, moments_out) &&
           store(call, times(call, moments, rstd), weight_out) && store(call, sums, bias_out);
}

bool plan_batch_norm_elemt_backward(Call *call, const BatchNormElemtBackwardArguments *a) {
    Source mean, rstd, weight, sums, moments;
    if (!check_input(call, a->input) || !check_like_input(call, a->grad_out, a->input) ||
        !check_like_input(call, a->grad_input, a->input) || !check_channels(call, a->mean, a->input, &mean) ||
        !check_channels(call, a->invstd, a->input, &rstd) || !check_channels(call, a->weight, a->input, &weight) ||
        !check_channels(call, a->sum_dy, a->input, &sums) || !check_channels(call, a->sum_dy_xmu, a->input, &moments) ||
        !check_dtype_among(call, a->counter, BIT(ACL_FLOAT) | BIT(ACL_FLOAT16) | BIT(ACL_INT32)))
        return false;
    Source share = divide(call, or_else(weight, 1), sum_of_all(call, of_operand(a->counter)));
    return add_map(call,
                   EXPRESSION(FORMULA(norm_gradient), ACL_FLOAT, of_operand(a->grad_out), of_operand(a->input), mean,
                              rstd, or_else(weight, 1), times(call, sums, share), times(call, moments, share)),
                   &a->grad_input->view);
}
