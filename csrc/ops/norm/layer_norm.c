/* aclnnLayerNorm and its gradient, and their forms that add two tensors first. */
#include <math.h>

#include "ops/norm.generated.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"

typedef struct {
    View shape, statistics; /* of the axes that are normalised, and of the input with 1 in their place */
    int64_t lines, length;
} Layer;

static bool check_layer(Call *call, const Operand *input, const Ints *normalized, Layer *layer) {
    const View *x = &input->view;
    REQUIRE(call, normalized->length >= 1 && normalized->length <= x->rank, INVALID,
            "normalizedShape is %s; for input of shape %s it must have 1 to %d values", ints_text(normalized).text,
            shape_text(x).text, x->rank);
    int first = x->rank - (int)normalized->length;
    for (int axis = first; axis < x->rank; axis++)
        REQUIRE(call, x->shape[axis] == normalized->at[axis - first], INVALID,
                "normalizedShape is %s; it must be the end of input's shape, %s", ints_text(normalized).text,
                shape_text(x).text);
    *layer = (Layer){.shape = view_axes(x, first, x->rank),
                     .statistics = reduced_shape(x, ~0U << first, true),
                     .lines = view_count_axes(x, 0, first),
                     .length = view_count_axes(x, first, x->rank)};
    return check_dtype(call, input);
}

static bool check_per_element(Call *call, const Operand *tensor, aclDataType usual, const Layer *layer) {
    return check_optional(call, tensor, usual, &layer->shape, "normalizedShape");
}

static bool check_parameter(Call *call, const Operand *tensor, const Operand *input, const Layer *layer) {
    return !tensor->given ||
           (check_per_element(call, tensor, ACL_FLOAT, layer) &&
            (call->chip->follows_pages || check_dtype_among(call, tensor, BIT(ACL_FLOAT) | BIT(dtype_of(input)))));
}

/* Where there are no lines, torch_npu passes statistics of shape [0]. */
static bool check_per_line(Call *call, const Operand *tensor, const Layer *layer) {
    const View *shape = layer->lines == 0 && !tensor->inferred && is_empty(tensor) ? &tensor->view : &layer->statistics;
    return check_optional(call, tensor, ACL_FLOAT, shape, "that of input with 1 on the normalised axes");
}

bool plan_layer_norm(Call *call, const LayerNormArguments *a) {
    const Operand *weight = a->weight_optional, *bias = a->bias_optional, *mean = a->mean_out_optional,
                  *rstd = a->rstd_out_optional;
    Layer layer;
    if (!check_layer(call, a->input, &a->normalized_shape, &layer) ||
        !check_parameter(call, weight, a->input, &layer) || !check_parameter(call, bias, a->input, &layer) ||
        (weight->given && bias->given && !check_same_dtype(call, bias, weight)) ||
        !check_optional(call, a->out, dtype_of(a->input), &a->input->view, "that of input") ||
        !check_per_line(call, mean, &layer) || !check_per_line(call, rstd, &layer))
        return false;
    if (is_empty(a->input)) return add_fill_if_given(call, 0, mean) && add_fill_if_given(call, NAN, rstd);
    View weights = given_or(call, weight, 1, &layer.shape), biases = given_or(call, bias, -0.0, &layer.shape);
    return add_standardised(call, &(Standardised){.x = &a->input->view,
                                                  .weight = &weights,
                                                  .bias = &biases,
                                                  .has_one_weight = true,
                                                  .lines = layer.lines,
                                                  .length = layer.length,
                                                  .settings = {.run = 1, .epsilon = a->eps},
                                                  .out = &a->out->view,
                                                  .mean = view_if_given(mean),
                                                  .rstd = view_if_given(rstd)});
}

bool plan_fast_layer_norm(Call *call, const FastLayerNormArguments *a) {
    return plan_layer_norm(call, a);
}

static bool check_gradients(Call *call, const LayerNormBackwardArguments *a, const Layer *layer) {
    const View *x = &a->input->view;
    aclDataType of_weight = dtype_if_given(a->weight_optional, a->input);
    return check_output_mask(call, &a->output_mask, 3) &&
           check_optional(call, a->grad_out, x->dtype, x, "that of input") && check_per_line(call, a->mean, layer) &&
           check_per_line(call, a->rstd, layer) && check_parameter(call, a->weight_optional, a->input, layer) &&
           check_per_element(call, a->bias_optional, of_weight, layer) &&
           check_optional(call, a->grad_input_out, x->dtype, x, "that of input") &&
           check_per_element(call, a->grad_weight_out, of_weight, layer) &&
           check_per_element(call, a->grad_bias_out, of_weight, layer);
}

/* `moments` and `sums` get a row of partial gradients, of the weight and of the bias, for every SHARING_LINES lines. */
typedef struct {
    const View *grad, *x, *weights, *mean, *rstd, *out, *moments, *sums;
} Gradient;

static bool add_gradient(Call *call, Gradient views) {
    if (call->status) return false;
    int64_t length = view_count(views.weights);
    return add_lines(
        call,
        (Lines){.loop = REAL_CHOICE(layer_norm_gradient_loop, views.x->dtype),
                .count = view_count(views.x) / length,
                .inputs = {each_line(views.grad, length, ACL_FLOAT), each_line(views.x, length, ACL_FLOAT),
                           shared_line(views.weights, length, ACL_FLOAT), each_line(views.mean, 1, ACL_FLOAT),
                           each_line(views.rstd, 1, ACL_FLOAT)},
                .outputs = {each_line(views.out, length, ACL_FLOAT), shared_line(views.moments, length, ACL_FLOAT),
                            shared_line(views.sums, length, ACL_FLOAT)}});
}

bool plan_layer_norm_backward(Call *call, const LayerNormBackwardArguments *a) {
    Layer layer;
    if (!check_layer(call, a->input, &a->normalized_shape, &layer) || !check_gradients(call, a, &layer)) return false;
    if (is_empty(a->input))
        return add_fill_if_given(call, 0, a->grad_weight_out) && add_fill_if_given(call, 0, a->grad_bias_out);
    const View *parts = SHAPE(ceil_div(layer.lines, SHARING_LINES), layer.length);
    View weights = given_or(call, a->weight_optional, 1, &layer.shape);
    View moments = call_temporary(call, parts, ACL_FLOAT), sums = call_temporary(call, parts, ACL_FLOAT);
    add_gradient(call, (Gradient){&a->grad_out->view, &a->input->view, &weights, &a->mean->view, &a->rstd->view,
                                  view_if_given(a->grad_input_out), &moments, &sums});
    return add_sum_of_parts(call, &moments, a->grad_weight_out) && add_sum_of_parts(call, &sums, a->grad_bias_out);
}

static bool check_statistics(Call *call, const Operand *x, const Operand *gamma, const Operand *mean,
                             const Operand *rstd) {
    View shape = reduced_shape(&x->view, ~0U << (x->view.rank - gamma->view.rank), true);
    const char *rule = "that of the input with 1 on gamma's axes";
    return check_not_empty(call, MISFIT, x) && check_shape(call, MISFIT, mean, &shape, rule) &&
           check_shape(call, MISFIT, rstd, &shape, rule);
}

static bool has_dense_halves(const AddLayerNormArguments *a) {
    for (const Operand *const *tensor = TENSORS(a->x1, a->x2, a->gamma, a->beta, a->y_out, a->x_out); *tensor; tensor++)
        if ((*tensor)->given && !view_is_contiguous(&(*tensor)->view)) return false;
    return dtype_size(dtype_of(a->gamma)) == 2;
}

static bool add_in_one_pass(Call *call, const AddLayerNormArguments *a, int64_t length) {
    NarrowStandardising own = {.epsilon = a->epsilon, .dtype = dtype_of(a->x1)};
    LineOperand gamma = lines_in_place(&a->gamma->view, length), beta = lines_in_place(&a->beta->view, length);
    gamma.shared = beta.shared = true;
    return add_lines(
        call,
        (Lines){.loop = ISA_CHOICE(add_and_standardise_loop),
                .settings = &own,
                .settings_size = sizeof own,
                .count = view_count(&a->mean_out->view),
                .scratch_values = ceil_div(length, 2),
                .inputs = {lines_in_place(&a->x1->view, length), lines_in_place(&a->x2->view, length), gamma, beta},
                .outputs = {lines_in_place(&a->y_out->view, length), each_line(&a->mean_out->view, 1, ACL_FLOAT),
                            each_line(&a->rstd_out->view, 1, ACL_FLOAT),
                            lines_in_place(&a->x_out->view, a->x_out->given ? length : 0)}});
}

bool plan_add_layer_norm(Call *call, const AddLayerNormArguments *a) {
    const Operand *bias = a->bias_optional;
    bool has_own_biases = bias->given && view_same_shape(&bias->view, &a->x1->view);
    REQUIRE(call, dtype_of(a->x2) == dtype_of(a->x1), INVALID,
            "x1 has dtype %s and x2 %s, but this library does not compute their sum in two dtypes",
            dtype_name(dtype_of(a->x1)), dtype_name(dtype_of(a->x2)));
    if (!check_dtype_among(call, a->gamma, BIT(dtype_of(a->x1)) | BIT(ACL_FLOAT)) ||
        !check_statistics(call, a->x1, a->gamma, a->mean_out, a->rstd_out) ||
        (bias->given && !has_own_biases &&
         !check_shape(call, MISFIT, bias, &a->gamma->view, "that of gamma, or that of x1")))
        return false;
    int64_t length = view_count(&a->gamma->view);
    if (!bias->given && has_dense_halves(a)) return add_in_one_pass(call, a, length);
    Source gamma = as_float(call, a->gamma), beta = as_float(call, a->beta);
    for (RowLoop rows = begin_rows(call, &a->x1->view, a->gamma->view.rank); next_rows(&rows);) {
        Source sum = plus(call, rows_of(&rows, a->x1), rows_of(&rows, a->x2));
        sum = computed(call, plus(call, sum, has_own_biases ? rows_of(&rows, bias) : of_operand(bias)));
        Standardised norm = {.x = sum.tensor,
                             .weight = gamma.tensor,
                             .bias = beta.tensor,
                             .has_one_weight = true,
                             .length = length,
                             .settings = {.run = 1, .epsilon = a->epsilon},
                             .out = rows_of(&rows, a->y_out).tensor,
                             .mean = rows_of(&rows, a->mean_out).tensor,
                             .rstd = rows_of(&rows, a->rstd_out).tensor};
        norm.lines = call->status ? 0 : view_count(norm.mean);
        add_standardised(call, &norm);
        store(call, sum, rows_of(&rows, a->x_out));
    }
    return !call->status;
}

/* The tensors of aclnnAddLayerNormGrad, as matrices with a row for each line, or for each band of SHARING_LINES. */
enum { GRAD, FIRST, SECOND, MEAN, RSTD, SUM_GRAD, OUT, MOMENTS, SUMS, GRADIENT_TENSORS };

/* A block of the loop has whole bands, so that the partial sums are those of aclnnLayerNormBackward. */
static void add_bands(Call *call, const View *tensors, const View *gamma, Range bands, int64_t lines) {
    if (bands.count == 0 || lines == 0) return;
    for (RowLoop rows = begin_rows(call, SHAPE(bands.count, lines, view_count(gamma)), 2); next_rows(&rows);) {
        Source own[GRADIENT_TENSORS] = {0};
        for (int i = 0; i < GRADIENT_TENSORS; i++) {
            if (!tensors[i].rank) continue;
            int64_t each = i < MOMENTS ? lines : 1, first = bands.first * (i < MOMENTS ? SHARING_LINES : 1);
            View view = sliced(tensors[i], 0, first, bands.count * each);
            view_reshape(&view, SHAPE(bands.count, each, view.shape[1]));
            own[i] = rows_of_view(&rows, view);
        }
        Source x = computed(call, plus(call, own[FIRST], own[SECOND]));
        Source grad = own[SUM_GRAD].given && x.given ? new_tensor(call, x.tensor, ACL_FLOAT) : own[OUT];
        add_gradient(call, (Gradient){own[GRAD].tensor, x.tensor, gamma, own[MEAN].tensor, own[RSTD].tensor,
                                      grad.tensor, own[MOMENTS].tensor, own[SUMS].tensor});
        if (own[SUM_GRAD].given) store(call, plus(call, grad, own[SUM_GRAD]), own[OUT]);
    }
}

bool plan_add_layer_norm_grad(Call *call, const AddLayerNormGradArguments *a) {
    if (!check_statistics(call, a->dy, a->gamma, a->mean, a->rstd)) return false;
    int64_t lines = view_count(&a->mean->view), length = view_count(&a->gamma->view);
    const Operand *inputs[] = {a->dy, a->x1, a->x2, a->mean, a->rstd, a->dsum_optional};
    View tensors[GRADIENT_TENSORS] = {0};
    for (int i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i]->given)
            tensors[i] = reshaped_input(call, &inputs[i]->view, SHAPE(lines, view_count(&inputs[i]->view) / lines));
    tensors[OUT] = reshaped_output(call, &a->dx_out->view, SHAPE(lines, length));
    for (int i = MOMENTS; i <= SUMS; i++)
        tensors[i] = call_temporary(call, SHAPE(ceil_div(lines, SHARING_LINES), length), ACL_FLOAT);
    add_bands(call, tensors, &a->gamma->view, (Range){0, lines / SHARING_LINES}, SHARING_LINES);
    add_bands(call, tensors, &a->gamma->view, (Range){lines / SHARING_LINES, 1}, lines % SHARING_LINES);
    return add_write_back(call, &tensors[OUT], &a->dx_out->view) &&
           add_sum_of_parts(call, &tensors[MOMENTS], a->dgamma_out) &&
           add_sum_of_parts(call, &tensors[SUMS], a->dbeta_out);
}
