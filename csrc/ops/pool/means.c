/* Average pooling and its gradients. */
#include "ops/pool/rules.h"
#include "ops/shared/cube.h"

enum {
    POOLS_ON_CUBE = BEFORE_ASCEND950, /* for some windows, where cubeMathType then counts */
    HAS_CHANNELS_LAST = LIKE_ASCEND950,
};

static EnumSet formats_for(const Call *call, int spatial) {
    if (spatial == 3) return VOLUME_FORMATS | BIT(ACL_FORMAT_NDHWC);
    return PLANE_FORMATS | (has_quirk(call, HAS_CHANNELS_LAST) ? BIT(ACL_FORMAT_NHWC) | BIT(ACL_FORMAT_ND) : 0);
}

/* The input is converted to `dtype`, and the result rounded to it. */
static bool add_means(Call *call, const Pool *pool, LineLoop *loop, const Operand *in, const Operand *out,
                      aclDataType dtype) {
    View from = planes_of(in, pool), to = planes_of(out, pool);
    return add_pooling(
        call, pool,
        (Lines){.loop = loop, .inputs = {plane_lines(&from, pool, dtype)}, .outputs = {plane_lines(&to, pool, dtype)}});
}

static bool add_forward(Call *call, const Pool *pool, const Operand *out, aclDataType dtype) {
    if (!check_same_dtype(call, out, pool->self) || !check_pooled(call, out, pool)) return false;
    const PoolAxis *down = &pool->pooling.axes[1], *across = down + 1;
    if (down->kernel || pool->pooling.axes->outputs != 1 || down->outputs != 1 || across->outputs != 1)
        return add_means(call, pool, REAL_CHOICE(mean_pool_loop, dtype), pool->self, out, dtype);
    /* Global pooling is a plain mean, which the fold engine is quicker at. */
    View planes = planes_of(pool->self, pool);
    unsigned axes = ~0U << (planes.rank - pool->spatial);
    return add_sum(call, EXPRESSION(NO_FORMULA, dtype, of(&planes)), axes, reduced_count(&planes, axes), &out->view);
}

static bool add_backward(Call *call, const Pool *pool, const Operand *grad, const Operand *out, aclDataType dtype) {
    return check_same_dtype(call, grad, pool->self) && check_pooled(call, grad, pool) &&
           check_same_dtype(call, out, pool->self) && check_unpooled(call, out, pool) &&
           add_means(call, pool, REAL_CHOICE(mean_pool_gradient_loop, dtype), grad, out, dtype);
}

typedef enum { ON_VECTOR_UNIT, AS_WHOLE_PLANE, AS_CONVOLUTION } MeanMethod;

static MeanMethod route_of(const Call *call, const Pool *pool, bool rounds_up) {
    const PoolAxis *down = &pool->pooling.axes[1], *across = down + 1;
    if (!has_quirk(call, POOLS_ON_CUBE) || call->exact || is_empty(pool->self)) return ON_VECTOR_UNIT;
    if (down->kernel == down->inputs && across->kernel == across->inputs && down->padding + across->padding == 0)
        return AS_WHOLE_PLANE;
    bool is_squarish = down->inputs < 2 * across->inputs && across->inputs < 2 * down->inputs;
    bool is_small = down->kernel * across->kernel <= 255 || max64(down->kernel, across->kernel) <= 20;
    const View *self = &pool->self->view;
    bool fits = self->shape[self->rank - 3] < 65536 && pool->pooling.divisor >= -255 && pool->pooling.divisor <= 255;
    return !rounds_up && is_squarish && is_small && fits ? AS_CONVOLUTION : ON_VECTOR_UNIT;
}

static bool check_mean_windows(Call *call, const Operand *self, int spatial, const Windows *windows,
                               bool counts_padding, int64_t divisor, Pool *pool) {
    if (!check_images(call, self, spatial, formats_for(call, spatial), pool) || !check_windows(call, windows, pool))
        return false;
    pool->pooling.counts_padding = counts_padding;
    pool->pooling.divisor = divisor;
    return true;
}

bool plan_avg_pool2d(Call *call, const AvgPool2dArguments *a) {
    Windows windows = {.kernel = &a->kernel_size,
                       .stride = &a->strides,
                       .padding = &a->paddings,
                       .dilation = NULL,
                       .rounds_up = a->ceil_mode};
    Pool pool;
    if (!check_mean_windows(call, a->self, 2, &windows, a->count_include_pad, a->divisor_override, &pool)) return false;
    MeanMethod route = route_of(call, &pool, a->ceil_mode);
    aclDataType dtype = dtype_of(a->self);
    if (route != ON_VECTOR_UNIT && dtype == ACL_FLOAT) {
        REQUIRE_ON_CHIP(call, a->cube_math_type == KEEP_DTYPE || a->cube_math_type == USE_FP16, INVALID,
                        "cubeMathType is %" PRId64 "; for FLOAT and these windows it must be 0 or 2",
                        a->cube_math_type);
        if (a->cube_math_type == USE_FP16) dtype = ACL_FLOAT16;
    }
    pool.pooling.rounds_reciprocal =
        route == AS_CONVOLUTION && dtype == ACL_FLOAT16 && (a->count_include_pad || a->divisor_override);
    return add_forward(call, &pool, a->out, dtype);
}

bool plan_avg_pool2d_backward(Call *call, const AvgPool2dBackwardArguments *a) {
    Windows windows = {.kernel = &a->kernel_size,
                       .stride = &a->stride,
                       .padding = &a->padding,
                       .dilation = NULL,
                       .rounds_up = a->ceil_mode};
    Pool pool;
    if (!check_mean_windows(call, a->self, 2, &windows, a->count_include_pad, a->divisor_override, &pool) ||
        (has_quirk(call, POOLS_ON_CUBE) && !check_range(call, "cubeMathType", a->cube_math_type, KEEP_DTYPE, USE_HF32)))
        return false;
    bool narrows = route_of(call, &pool, a->ceil_mode) != ON_VECTOR_UNIT && dtype_of(a->self) == ACL_FLOAT &&
                   (a->cube_math_type == ALLOW_FP32_DOWN_PRECISION || a->cube_math_type == USE_FP16);
    return add_backward(call, &pool, a->grad_output, a->grad_input, narrows ? ACL_FLOAT16 : dtype_of(a->self));
}

bool plan_adaptive_avg_pool2d(Call *call, const AdaptiveAvgPool2dArguments *a) {
    Pool pool;
    return check_images(call, a->self, 2, formats_for(call, 2) | BIT(ACL_FORMAT_NHWC), &pool) &&
           check_adaptive_windows(call, &a->output_size, &pool) && add_forward(call, &pool, a->out, dtype_of(a->self));
}

bool plan_adaptive_avg_pool2d_backward(Call *call, const AdaptiveAvgPool2dBackwardArguments *a) {
    Pool pool;
    return check_images(call, a->self, 2, formats_for(call, 2) | BIT(ACL_FORMAT_NHWC), &pool) &&
           check_adaptive_gradient(call, a->grad_output, &pool) &&
           add_backward(call, &pool, a->grad_output, a->out, dtype_of(a->self));
}

bool plan_avg_pool3d(Call *call, const AvgPool3dArguments *a) {
    Windows windows = {
        .kernel = &a->kernel_size, .stride = &a->stride, .padding = &a->padding, .rounds_up = a->ceil_mode};
    Pool pool;
    if (!check_mean_windows(call, a->self, 3, &windows, a->count_include_pad, a->divisor_override, &pool)) return false;
    for (const PoolAxis *axis = pool.pooling.axes; axis < pool.pooling.axes + POOL_AXES; axis++)
        REQUIRE(call, axis->kernel <= axis->inputs, INVALID,
                "kernelSize is %s; it must fit self, %s, without its padding", ints_text(&a->kernel_size).text,
                shape_text(&a->self->view).text);
    return add_forward(call, &pool, a->out, dtype_of(a->self));
}

bool plan_avg_pool3d_backward(Call *call, const AvgPool3dBackwardArguments *a) {
    Windows windows = {
        .kernel = &a->kernel_size, .stride = &a->stride, .padding = &a->padding, .rounds_up = a->ceil_mode};
    Pool pool;
    return check_mean_windows(call, a->self, 3, &windows, a->count_include_pad, a->divisor_override, &pool) &&
           add_backward(call, &pool, a->grad_output, a->output, dtype_of(a->self));
}

bool plan_adaptive_avg_pool3d(Call *call, const AdaptiveAvgPool3dArguments *a) {
    Pool pool;
    return check_images(call, a->self, 3, formats_for(call, 3), &pool) &&
           check_adaptive_windows(call, &a->output_size, &pool) && add_forward(call, &pool, a->out, dtype_of(a->self));
}

bool plan_adaptive_avg_pool3d_backward(Call *call, const AdaptiveAvgPool3dBackwardArguments *a) {
    Pool pool;
    if (!check_images(call, a->self, 3, formats_for(call, 3), &pool) ||
        !check_adaptive_gradient(call, a->grad_output, &pool))
        return false;
    const PoolAxis *axes = pool.pooling.axes;
    bool is_global = axes[0].outputs == 1 && axes[1].outputs == 1 && axes[2].outputs == 1;
    REQUIRE_ON_CHIP(call, dtype_of(a->self) != ACL_DOUBLE || is_global || call->exact || call->chip->follows_pages,
                    INVALID, "gradOutput has shape %s; in DOUBLE its volume must be 1 by 1 by 1",
                    shape_text(&a->grad_output->view).text);
    return add_backward(call, &pool, a->grad_output, a->out, dtype_of(a->self));
}
