/* The maps of b * s and its gradients, where s is the sigmoid of b times a slope. Their operands are as in glu.h. */
#pragma once

#include "kernels/activation/glu.h"

typedef enum {
    SILU,               /* b * s; a is not read, here or in the next */
    FAST_GELU,          /* the same, with FAST_GELU_SLOPE */
    FAST_GELU_GRADIENT, /* a times its derivative */
    SWIGLU_GRADIENT,    /* for a * silu(b) and its gradient g: da, and db */
} SwishForm;

#define FAST_GELU_SLOPE 1.702

MapLoop EACH_ISA(swish_loop);

/* `b` decides the dtype. The views that a form lacks are NULL. */
static inline Job *swish_job(const Planner *planner, SwishForm form, const View *a, const View *b, const View *g,
                             const View *out_a, const View *out_b) {
    return map_job(planner, &(Map){.loop = ISA_CHOICE(swish_loop),
                                   .variant = form,
                                   .takes = TAKES_16_BITS,
                                   .dtype = b->dtype,
                                   .input_count = g ? 3 : 2,
                                   .inputs = {[GLU_A].tensor = a ? a : b, [GLU_B].tensor = b, [GLU_G].tensor = g},
                                   .output_count = out_b ? 2 : 1,
                                   .outputs = {[GLU_OUT_A] = out_a, [GLU_OUT_B] = out_b}});
}
