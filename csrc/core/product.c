#include "core/product.h"

#include <string.h>

#include "core/arith.h"

#define NO_BF16 (BIT(ACL_FLOAT) | BIT(ACL_FLOAT16))
#define FLOATS (NO_BF16 | BIT(ACL_BF16))
#define DOUBLE BIT(ACL_DOUBLE)
#define HIFLOAT8 BIT(ACL_HIFLOAT8)
#define E4M3 BIT(ACL_FLOAT8_E4M3FN)
#define COPYABLE (NO_BF16 | DOUBLE | BIT(ACL_INT8) | BIT(ACL_UINT8) | BIT(ACL_INT16) | BIT(ACL_INT32) | BIT(ACL_INT64))

/* clang-format off */
#define LIKE_ASCEND950(forward_conv_dtypes, strict_gradients)                                                          \
    .conv = {.dtypes = (forward_conv_dtypes), .transposed_dtypes = FLOATS | HIFLOAT8 | E4M3,                           \
             .hf32_fraction_bits = 10, .rounds_bias_to_bf16 = true, .limits_forward_3d = true},                        \
    .conv_backward = {.dtypes = FLOATS, .transposed_input_dtypes = HIFLOAT8 | E4M3, .has_3d = true,                    \
                      .takes_empty = true, .keeps_dtypes = (strict_gradients),                                         \
                      .bias_must_be_nd = (strict_gradients)},                                                          \
    .glu = {.dtypes = FLOATS | DOUBLE, .product_form = true},                                                          \
    .unpool = {.dtypes = COPYABLE, .backward_dtypes = COPYABLE},                                                       \
    .norm = {.dtypes = FLOATS, .fused_dtypes = FLOATS, .float_gamma = true, .fused_writes_rstd = true},                \
    .upsample = {.dtypes = FLOATS, .forward_dtypes = FLOATS | DOUBLE, .v1_dtypes = FLOATS,                             \
                 .scales = SCALES_EACH_AXIS, .v1_scales = SCALES_EACH_AXIS, .v1_narrows = true},                       \
    .runtime = {.default_stream_has_failure_mode = true, .copies_2d_on_device = true}

static const Product pages = {.follows_pages = true, LIKE_ASCEND950(FLOATS | HIFLOAT8 | E4M3, false)};

static const Product ascend950 = {LIKE_ASCEND950(FLOATS | HIFLOAT8, true)};

/* Atlas A2, and Atlas A3 (Ascend910_93), which has the same core. */
static const Product ascend910b = {
    .conv = {.dtypes = FLOATS, .transposed_dtypes = FLOATS, .hf32_fraction_bits = 11,
             .exact_pointwise_3d_bias = true, .limits_forward_3d = true, .limits_transposed_3d = true,
             .older_kernels = true},
    .conv_backward = {.dtypes = FLOATS, .has_3d = true, .takes_empty = true, .cannot_widen_grouped_3d = true,
                      .bias_must_be_nd = true},
    .glu = {.dtypes = FLOATS | DOUBLE, .stepwise_bf16 = true},
    .unpool = {.dtypes = COPYABLE, .backward_dtypes = COPYABLE},
    .norm = {.dtypes = FLOATS, .fused_dtypes = FLOATS, .rounds_each_step = true, .float_gamma = true,
             .fused_writes_rstd = true},
    .upsample = {.dtypes = FLOATS, .forward_dtypes = FLOATS | DOUBLE, .v1_dtypes = NO_BF16,
                 .scales = SCALES_IF_BOTH_FIT, .extents_fit_int32 = true},
    .runtime = {.default_stream_has_failure_mode = true, .copies_2d_on_device = true},
};

#define LIKE_ASCEND910                                                                                                 \
    .conv = {.dtypes = NO_BF16, .transposed_dtypes = NO_BF16, .saturates = true, .older_kernels = true},               \
    .conv_backward = {.dtypes = NO_BF16},                                                                              \
    .glu = {.dtypes = NO_BF16 | DOUBLE, .stores_sigmoid = true},                                                       \
    .upsample = {.dtypes = NO_BF16, .forward_dtypes = NO_BF16 | DOUBLE, .v1_dtypes = NO_BF16,                          \
                 .extents_fit_int32 = true}

static const Product ascend910 = {
    LIKE_ASCEND910,
    .unpool = {.backward_dtypes = COPYABLE},
    .norm = {.dtypes = NO_BF16, .grad_needs_64_columns = true, .rounds_each_step = true, .float_gamma = true},
};

static const Product ascend310p = {
    LIKE_ASCEND910,
    .norm = {.dtypes = NO_BF16, .fused_dtypes = NO_BF16, .rounds_each_step = true},
};

static const Product ascend310b = {
    .conv = {.dtypes = FLOATS, .transposed_dtypes = FLOATS, .hf32_fraction_bits = 11, .saturates = true,
             .only_forward_2d = true, .older_kernels = true},
};
/* clang-format on */

static const Target targets[] = {
    {"AscendRef", &pages},
    {"Ascend910B1", &ascend910b},
    {"Ascend910B2", &ascend910b},
    {"Ascend910B2C", &ascend910b},
    {"Ascend910B3", &ascend910b},
    {"Ascend910B4", &ascend910b},
    {"Ascend910B4-1", &ascend910b},
    {"Ascend910_9362", &ascend910b},
    {"Ascend910_9363", &ascend910b},
    {"Ascend910_9372", &ascend910b},
    {"Ascend910_9381", &ascend910b},
    {"Ascend910_9382", &ascend910b},
    {"Ascend910_9391", &ascend910b},
    {"Ascend910_9392", &ascend910b},
    {"Ascend950PR_950z", &ascend950},
    {"Ascend950PR_9579", &ascend950},
    {"Ascend950PR_957b", &ascend950},
    {"Ascend950PR_957bx", &ascend950},
    {"Ascend950PR_957c", &ascend950},
    {"Ascend950PR_957d", &ascend950},
    {"Ascend950PR_9589", &ascend950},
    {"Ascend950PR_958b", &ascend950},
    {"Ascend950PR_9599", &ascend950},
    {"Ascend950DT_950x", &ascend950},
    {"Ascend950DT_950y", &ascend950},
    {"Ascend950DT_9571", &ascend950},
    {"Ascend950DT_9572", &ascend950},
    {"Ascend950DT_9573", &ascend950},
    {"Ascend950DT_9574", &ascend950},
    {"Ascend950DT_9575", &ascend950},
    {"Ascend950DT_9576", &ascend950},
    {"Ascend950DT_9577", &ascend950},
    {"Ascend950DT_9578", &ascend950},
    {"Ascend950DT_9581", &ascend950},
    {"Ascend950DT_9582", &ascend950},
    {"Ascend950DT_9583", &ascend950},
    {"Ascend950DT_9584", &ascend950},
    {"Ascend950DT_9585", &ascend950},
    {"Ascend950DT_9586", &ascend950},
    {"Ascend950DT_9587", &ascend950},
    {"Ascend950DT_9588", &ascend950},
    {"Ascend950DT_9581x", &ascend950},
    {"Ascend950DT_9582x", &ascend950},
    {"Ascend950DT_9591", &ascend950},
    {"Ascend950DT_9592", &ascend950},
    {"Ascend950DT_9595", &ascend950},
    {"Ascend950DT_9596", &ascend950},
    {"Ascend950DT_95A1", &ascend950},
    {"Ascend950DT_95A2", &ascend950},
    {"Ascend310P1", &ascend310p},
    {"Ascend310P3", &ascend310p},
    {"Ascend310P5", &ascend310p},
    {"Ascend310P7", &ascend310p},
    {"Ascend310B1", &ascend310b},
    {"Ascend310B2", &ascend310b},
    {"Ascend310B3", &ascend310b},
    {"Ascend310B4", &ascend310b},
    {"Ascend910A", &ascend910},
    {"Ascend910B", &ascend910},
    {"Ascend910ProA", &ascend910},
    {"Ascend910ProB", &ascend910},
    {"Ascend910PremiumA", &ascend910},
};

const Target *target_find(const char *name) {
    if (!name || !name[0]) return &targets[0];
    for (int i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(name, targets[i].name)) return &targets[i];
    return NULL;
}

void target_offer_names(const char *unknown, char *buffer, size_t capacity) {
    int guess = 0;
    while (guess < COUNT_OF(targets) && !strcasestr(targets[guess].name, unknown)) guess++;
    if (guess < COUNT_OF(targets))
        text_append(buffer, capacity, "a full name, such as %s. The names are ", targets[guess].name);
    else
        text_append(buffer, capacity, "one of ");
    for (int i = 0; i < COUNT_OF(targets); i++) text_append(buffer, capacity, "%s%s", i ? ", " : "", targets[i].name);
}
