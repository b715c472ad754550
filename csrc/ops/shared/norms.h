/* Softmax and the normalisations as steps. Each add_* writes into views, and the form beside it returns a value. */
#pragma once

#include "kernels/norm/line_loops.h"
#include "kernels/norm/rms_norm.h"
#include "ops/shared/compose.h"

/* The chips whose RMS normalisation rounds the sum, and the normalised value, to the tensors' dtype. */
enum { RMS_NORM_ROUNDS_INTERMEDIATES = BEFORE_ASCEND950 };

/*
 * Runs softmax, its logarithm or one of their gradients along an axis. The inputs are converted to `dtype`, and the
 * results rounded to it. Only a gradient has a `second` input.
 */
bool add_softmax(Call *call, LineLoop *loop, aclDataType dtype, const View *first, const View *second, int axis,
                 const View *out);

/* Along the last axis, in the working dtype. */
Source softmax(Call *call, Source x);

/* Layer and group normalisation: each line of x gets mean 0 and variance 1, and is then scaled and shifted. */
typedef struct {
    const View *x, *weight, *bias; /* the last two hold a value for each run of a line, */
    bool has_one_weight;           /* and either one line of those for all, or one for each */
    int64_t lines, length;
    Standardising settings;
    const View *out, *mean, *rstd; /* the last two may be NULL */
} Standardised;

bool add_standardised(Call *call, const Standardised *norm);

/* Over the axes of `weight`, which are the last of x, in the working dtype. */
Source layer_norm(Call *call, Source x, Source weight, Source bias, double epsilon);

static inline bool check_epsilon(Call *call, aclnnStatus status, double epsilon) {
    REQUIRE(call, !((float)epsilon < 0), status, "epsilon is %g; it may not be negative", epsilon);
    return true;
}

bool add_rms_norm(Call *call, NormViews views, double epsilon);

/* Over the axes of `gamma`, which are the last of x. The result has x's dtype, and gamma has that one or FLOAT. */
Source rms_norm(Call *call, Source x, Source gamma, double epsilon);
