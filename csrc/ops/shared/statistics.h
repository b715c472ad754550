/* Steps that several families take. Each result is in row-major order in `out`, whatever its shape. */
#pragma once

#include "ops/shared/steps.h"

/* What 16-bit floats and integers are reduced in. */
static inline aclDataType real_dtype(aclDataType dtype) {
    return dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
}

/* A value for each fold of `input`, in the workspace. It broadcasts with `input`. */
View folded_temporary(Call *call, const View *input, unsigned axes, aclDataType dtype);

/* Applies a formula to such a temporary, with at most one more source. */
bool add_finish(Call *call, Formula formula, const View *folded, Source other, const View *out);

/*
 * The mean of each fold, and its sum of squared deviations over `divisor`. Both are dense temporaries that broadcast
 * with `input`, and the variance has the dtype that is computed in.
 */
bool add_moments(Call *call, const View *input, unsigned axes, double divisor, const View *mean, const View *variance);

/* The running sum along an axis, with the terms converted to the dtype of `out`, which has their shape. */
bool add_running_sum(Call *call, const View *input, int axis, const View *out);

/* The vector norm of input - centre, of any order, computed in FLOAT or DOUBLE. That of no elements is 0. */
bool add_distance(Call *call, const View *input, Source centre, aclDataType dtype, double order, unsigned axes,
                  const View *out);

static inline bool add_vector_norm(Call *call, const View *input, aclDataType dtype, double order, unsigned axes,
                                   const View *out) {
    return add_distance(call, input, of_real(0), dtype, order, axes, out);
}
