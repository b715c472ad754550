/* What the optimizers over lists of parameters share. */
#pragma once

#include "ops/optimizer.generated.h"

/* A list that has a tensor like each parameter. */
static inline bool check_for_each_parameter(Call *call, const Operands *list, const Operands *parameters) {
    if (!check_list_length(call, INVALID, list->name, list->length, parameters)) return false;
    for (int64_t i = 0; i < list->length; i++)
        if (!check_dtype(call, list->at[i]) || !check_same_shape(call, INVALID, list->at[i], parameters->at[i]))
            return false;
    return true;
}

/* Gives a tensor of one element with rank 0, or NOTHING if it was left out. */
static inline bool check_setting(Call *call, const Operand *tensor, EnumSet dtypes, Source *value) {
    *value = NOTHING;
    if (!tensor->given) return true;
    if (!check_dtype_among(call, tensor, dtypes) || !check_one_element(call, tensor)) return false;
    *value = kept(call, view_axes(&tensor->view, 0, 0));
    return !call->status;
}

/* A gradient is written only if it is scaled. */
static inline void leave_unscaled(const Operands *gradients, const Operand *scale) {
    for (int64_t i = 0; i < gradients->length && !scale->given; i++) call_only_read(gradients->at[i]);
}
