/* The tensors of an RMS normalisation, as a plan hands them over. */
#pragma once

#include "core/view.h"

/* Forward, `other` is the addend; backward it is dy, and `out` is dx. Absent tensors are NULL. */
typedef struct {
    const View *x, *other, *gamma, *out, *sum, *rstd, *dgamma;
} NormViews;
