/* aclnnLayerNorm and its gradient. */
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

bool plan_layer_norm_backward(Call *call, const LayerNormBackwardArguments *a) {
    Layer layer;
    if (!check_layer(call, a->input, &a->normalized_shape, &layer) || !check_gradients(call, a, &layer)) return false;
    if (is_empty(a->input))
        return add_fill_if_given(call, 0, a->grad_weight_out) && add_fill_if_given(call, 0, a->grad_bias_out);
    int64_t length = layer.length;
    const View *parts = SHAPE(ceil_div(layer.lines, SHARING_LINES), length);
    View weights = given_or(call, a->weight_optional, 1, &layer.shape);
    View moments = call_temporary(call, parts, ACL_FLOAT), sums = call_temporary(call, parts, ACL_FLOAT);
    add_lines(
        call,
        (Lines){.loop = REAL_CHOICE(layer_norm_gradient_loop, dtype_of(a->input)),
                .count = layer.lines,
                .inputs = {each_line(&a->grad_out->view, length, ACL_FLOAT),
                           each_line(&a->input->view, length, ACL_FLOAT), shared_line(&weights, length, ACL_FLOAT),
                           each_line(&a->mean->view, 1, ACL_FLOAT), each_line(&a->rstd->view, 1, ACL_FLOAT)},
                .outputs = {each_line(view_if_given(a->grad_input_out), length, ACL_FLOAT),
                            shared_line(&moments, length, ACL_FLOAT), shared_line(&sums, length, ACL_FLOAT)}});
    return add_sum_of_parts(call, &moments, a->grad_weight_out) && add_sum_of_parts(call, &sums, a->grad_bias_out);
}
