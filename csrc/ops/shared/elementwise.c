#include "ops/shared/elementwise.h"

#include "ops/shared/saturation.h"

bool check_shapes(Call *call, Elementwise *e) {
    for (const ElementwiseInput *input = e->inputs; input < e->inputs + e->input_count; input++) {
        if (input->tensor && !check_broadcast(call, input->tensor, &e->shape)) return false;
        if (input->scalar && !check_scalar(call, input->scalar)) return false;
    }
    return true;
}

bool check_tensors(Call *call, Elementwise *e) {
    e->dtype = ACL_DT_UNDEFINED;
    for (const ElementwiseInput *input = e->inputs; input < e->inputs + e->input_count; input++)
        if (view_if_given(input->tensor) &&
            !(check_dtype(call, input->tensor) && check_promotion(call, input->tensor, &e->dtype)))
            return false;
    return check_shapes(call, e);
}

bool check_one_dtype(Call *call, const Elementwise *e) {
    for (const ElementwiseInput *input = e->inputs + 1; input < e->inputs + e->input_count; input++)
        if (input->tensor && !check_same_dtype(call, input->tensor, e->inputs->tensor)) return false;
    return true;
}

bool check_one_shape(Call *call, const Elementwise *e) {
    for (const ElementwiseInput *input = e->inputs + 1; input < e->inputs + e->input_count; input++)
        if (input->tensor && !check_same_shape(call, INVALID, input->tensor, e->inputs->tensor)) return false;
    return true;
}

static Source source_of(const Call *call, const ElementwiseInput *input, aclDataType dtype) {
    if (input->tensor) return of_operand(input->tensor);
    if (!input->scalar) return of_real(input->real);
    bool is_narrow = working_dtype(dtype) == ACL_FLOAT;
    if (input->precision == AS_FLOAT ? !call->exact : input->precision == UNROUNDED && is_narrow) dtype = ACL_FLOAT;
    Value value = scalar_as(input->scalar, dtype);
    if (input->negated) formula_apply(FORMULA(neg), working_dtype(dtype), &value, &value, 1);
    return of_value(value, dtype);
}

Expression expression_of(const Call *call, const Elementwise *e) {
    Expression expression = {.formula = e->formula, .dtype = call_dtype(call, e->dtype)};
    for (int i = 0; i < e->input_count; i++) expression.sources[i] = source_of(call, &e->inputs[i], expression.dtype);
    return expression;
}

bool finish_any(Call *call, Elementwise *e, aclDataType usual) {
    if (!check_result_dtype(call, e->out, usual) ||
        !check_shape(call, INVALID, e->out, &e->shape, "to which the inputs broadcast"))
        return false;
    Expression expression = expression_of(call, e);
    if (!has_quirk(call, e->reads_in_place))
        call_note_device_staging(call, STAGES_STRIDED_INPUTS | STAGES_STRIDED_OUTPUTS);
    /* A FLOAT16 result saturates before it is widened. */
    bool is_widened = dtype_is_floating(dtype_of(e->out)) && dtype_of(e->out) != e->dtype;
    return add_composed(call, e->composition, &expression, &e->out->view) &&
           (!is_widened || !saturates(call, e->dtype) || add_saturation(call, &e->out->view));
}

bool finish_same(Call *call, Elementwise *e) {
    return check_exact_dtype(call, e->out, e->dtype) && finish_any(call, e, e->dtype);
}

bool finish_cast(Call *call, Elementwise *e) {
    return check_result_dtype(call, e->out, e->dtype) &&
           (has_quirk(call, e->casts_freely) || check_cast(call, e->dtype, e->out)) && finish_any(call, e, e->dtype);
}

void set_precision(Elementwise *e, Precision precision) {
    for (int i = 0; i < e->input_count; i++) e->inputs[i].precision = precision;
}

void swap_inputs(Elementwise *e, int first, int second) {
    ElementwiseInput kept = e->inputs[first];
    e->inputs[first] = e->inputs[second];
    e->inputs[second] = kept;
}

bool promoting_rules(Call *call, Elementwise *e) {
    return check_tensors(call, e) && finish_cast(call, e);
}

bool same_dtype_rules(Call *call, Elementwise *e) {
    return check_tensors(call, e) && check_one_dtype(call, e) && finish_same(call, e);
}

bool real_function_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    if (!dtype_is_floating(e->dtype)) e->dtype = ACL_FLOAT;
    return finish_cast(call, e);
}
