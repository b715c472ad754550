/* Checks and steps for tensors that a caller may leave out. */
#pragma once

#include "ops/shared/checks.h"
#include "ops/shared/compose.h"

/* For a parameter that one form of an operator lacks. */
#define LEFT_OUT (&(const Operand){.name = ""})

/* Frameworks leave an optional argument out by passing an empty one too. */
static inline bool has_elements(const Operand *tensor) {
    return tensor->given && !is_empty(tensor);
}

#define TENSORS(...) ((const Operand *const[]){__VA_ARGS__, NULL})

/* Refuses the tensors that select a `mode` which this library lacks. */
static inline bool check_left_out(Call *call, const char *mode, const Operand *const *tensors) {
    for (; *tensors; tensors++)
        REQUIRE(call, !has_elements(*tensors), INVALID, "%s is given, but this library does not compute %s",
                (*tensors)->name, mode);
    return true;
}

/* For what every row uses, which is then converted only once. NOTHING if it was left out. */
static inline Source as_float(Call *call, const Operand *tensor) {
    return as_dtype(call, of_operand(tensor), ACL_FLOAT);
}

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

/* For an output of which some rows may not be written. One that is inferred has no old values to keep there. */
static inline bool clear_if_inferred(Call *call, const Operand *output) {
    return output->inferred ? add_fill(call, of_real(0), &output->view) : !call->status;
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
