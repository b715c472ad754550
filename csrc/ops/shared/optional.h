/* Checks and steps for tensors that a caller may leave out. */
#pragma once

#include "ops/shared/checks.h"
#include "ops/shared/steps.h"

/* A tensor that may be left out, of a declared dtype and this shape. If it is inferred, it gets the `usual` dtype. */
static inline bool check_optional(Call *call, const Operand *tensor, aclDataType usual, const View *shape,
                                  const char *rule) {
    return !tensor->given ||
           (check_result_dtype(call, tensor, usual) && check_shape(call, INVALID, tensor, shape, rule));
}

/* An output that is neither checked nor written. If it is inferred, it is empty, and has the `usual` dtype. */
static inline bool leave_unused(Call *call, const Operand *output, aclDataType usual) {
    if (!output->given) return true;
    offer_dtype(call, output, usual);
    call_leave_alone(output);
    return offer_shape(call, output, SHAPE(0));
}

/* The tensor, or if it was left out, a constant; repeated to this shape. */
static inline View given_or(Call *call, const Operand *tensor, double constant, const View *shape) {
    View view = tensor->given ? tensor->view : constant_view(call, of_real(constant), call_dtype(call, ACL_FLOAT));
    view_broadcast(&view, shape);
    return view;
}

static inline bool add_fill_if_given(Call *call, double constant, const Operand *out) {
    return out->given ? add_fill(call, of_real(constant), &out->view) : !call->status;
}

/* Adds up the rows of `parts`, if `out` is given. */
static inline bool add_sum_of_parts(Call *call, const View *parts, const Operand *out) {
    return out->given ? add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, ACL_FLOAT, of(parts)), 1, &out->view)
                      : !call->status;
}

static inline bool check_output_mask(Call *call, const Bools *mask, int length) {
    REQUIRE(call, mask->length == length, INVALID, "outputMask has length %" PRId64 "; it must have length %d",
            mask->length, length);
    return true;
}

static inline aclDataType dtype_if_given(const Operand *tensor, const Operand *model) {
    return dtype_of(tensor->given ? tensor : model);
}
