/* What differs between targets. Operators read these properties and never compare names. */
#pragma once

#include "core/dtype.h"

/* When bilinear resizing uses the caller's scales instead of the ratio of the sizes. */
typedef enum {
    SCALES_IGNORED,
    SCALES_EACH_AXIS,   /* each one above 0; it is narrowed to float, then inverted */
    SCALES_IF_BOTH_FIT, /* both or neither, if they give the output size; inverted in double, then narrowed */
} ScaleRule;

/* An empty set of dtypes means that the product lacks the operator. */
typedef struct {
    bool follows_pages; /* the default target: it keeps to the reference pages, and lacks the code's other refusals */

    struct {
        EnumSet dtypes, transposed_dtypes;
        int hf32_fraction_bits; /* 0: the cube unit has no FLOAT, and computes it as FLOAT16 or not at all */
        bool saturates;         /* narrowing turns Inf into the largest finite value and NaN into 0 */
        bool rounds_bias_to_bf16;
        bool exact_pointwise_3d_bias;
        bool limits_forward_3d, limits_transposed_3d;
        bool only_forward_2d;
        /* The family of kernels before Ascend950: NDHWC is accepted, a transposed call's inner padding is limited
         * to 255, and a transposed 3-D call adds its bias after rounding. */
        bool older_kernels;
    } conv;

    struct {
        EnumSet dtypes;
        EnumSet transposed_input_dtypes; /* further ones, for a transposed call that wants the input gradient */
        bool has_3d;
        bool takes_empty;             /* gradOutput and weight may be empty, and then the geometry need not fit */
        bool keeps_dtypes;            /* a gradient has the dtype of its tensor */
        bool cannot_widen_grouped_3d; /* 16-bit arithmetic gives no FLOAT weight gradient in grouped 3-D */
        bool bias_must_be_nd;         /* unless the call is transposed */
    } conv_backward;

    struct {
        EnumSet dtypes;
        bool product_form; /* db = (1 - s) * s * a * g, instead of (a - a * s) * da */
        bool stepwise_bf16;
        bool stores_sigmoid; /* forward, the sigmoid is rounded to the tensor's dtype before the multiplication */
    } glu;

    struct {
        EnumSet dtypes, backward_dtypes;
    } unpool;

    struct {
        EnumSet dtypes, fused_dtypes; /* of RmsNorm and its gradient, and of the two that add first */
        bool grad_needs_64_columns;
        bool rounds_each_step; /* the sum and the normalised value are stored in the tensors' dtype on the way */
        bool float_gamma;      /* RmsNorm and its gradient take a FLOAT gamma with 16-bit data */
        bool fused_writes_rstd;
    } norm;

    struct {
        EnumSet dtypes, forward_dtypes, v1_dtypes;
        ScaleRule scales, v1_scales;
        bool extents_fit_int32;
        bool v1_narrows; /* the older backward may turn a FLOAT gradient into a 16-bit one */
    } upsample;

    struct {
        bool default_stream_has_failure_mode, copies_2d_on_device;
    } runtime;
} Product;

/* A product under one of its full names. */
typedef struct {
    const char *name;
    const Product *product;
} Target;

/* NULL and "" mean the default target. Returns NULL for an unknown name. */
const Target *target_find(const char *name);

/* Appends what a name must be: every full name, after the one that `unknown` may have been meant for. */
void target_offer_names(const char *unknown, char *buffer, size_t capacity);
