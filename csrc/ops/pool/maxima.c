/* Max pooling in all its forms, and their gradients. */
#include "ops/pool/rules.h"
#include "ops/shared/indices.h"

enum {
    DILATES_PLANES = LIKE_ASCEND950,
    HAS_CHANNELS_LAST = LIKE_ASCEND950,
    ADAPTIVE_VOLUMES_NEED_INT32 = BEFORE_ASCEND950
};

static EnumSet formats_for(const Call *call, int spatial) {
    EnumSet last = has_quirk(call, HAS_CHANNELS_LAST) ? BIT(spatial == 2 ? ACL_FORMAT_NHWC : ACL_FORMAT_NDHWC) : 0;
    return (spatial == 2 ? PLANE_FORMATS : VOLUME_FORMATS) | BIT(ACL_FORMAT_ND) | last;
}

static bool check_max_windows(Call *call, const Operand *self, int spatial, const Windows *windows, Pool *pool) {
    if (!check_images(call, self, spatial, formats_for(call, spatial), pool) || !check_windows(call, windows, pool))
        return false;
    bool is_dilated = pool->pooling.axes[1].dilation > 1 || pool->pooling.axes[2].dilation > 1;
    REQUIRE_ON_CHIP(call, !is_dilated || spatial == 3 || has_quirk(call, DILATES_PLANES), INVALID,
                    "dilation is %s; each value must be 1", ints_text(windows->dilation).text);
    return true;
}

/* `indices` may be NULL. */
static bool add_maxima(Call *call, Pool *pool, const Operand *out, const Operand *indices) {
    aclDataType dtype = dtype_of(pool->self);
    if (!check_same_dtype(call, out, pool->self) || !check_pooled(call, out, pool)) return false;
    View x = planes_of(pool->self, pool), maxima = planes_of(out, pool),
         places = indices ? planes_of(indices, pool) : x;
    Lines lines = {.loop = NUMBER_CHOICE(max_pool_loop, dtype),
                   .inputs = {plane_lines(&x, pool, dtype)},
                   .outputs = {plane_lines(&maxima, pool, dtype)}};
    IndexForm form = pool->pooling.index_form;
    if (form) lines.outputs[1] = each_line(&places, lines.outputs->length * (form == INDEX_BYTES ? 4 : 1), ACL_INT64);
    return add_pooling(call, pool, lines);
}

static bool add_gradient(Call *call, Pool *pool, const Operand *grad, const Operand *indices, const Operand *out) {
    if (!check_same_dtype(call, grad, pool->self) || !check_pooled(call, grad, pool) ||
        !check_same_dtype(call, out, pool->self) || !check_unpooled(call, out, pool))
        return false;
    View pooled = planes_of(grad, pool), places = planes_of(indices, pool), spread = planes_of(out, pool);
    Lines lines = {.loop = REAL_CHOICE(max_pool_gradient_loop, pooled.dtype),
                   .inputs = {plane_lines(&pooled, pool, pooled.dtype)},
                   .outputs = {plane_lines(&spread, pool, pooled.dtype)}};
    IndexForm form = pool->pooling.index_form;
    if (form) lines.inputs[1] = each_line(&places, lines.inputs->length * (form == INDEX_BYTES ? 4 : 1), ACL_INT64);
    if (form == WHOLE_INDICES)
        add_index_check(call, &(Index){.view = indices->view, .bound = lines.outputs->length},
                        "within one channel of self");
    return add_pooling(call, pool, lines);
}

static bool check_indices(Call *call, Pool *pool, const Operand *indices) {
    pool->pooling.index_form = WHOLE_INDICES;
    return check_index_dtype(call, indices) && check_pooled(call, indices, pool);
}

/* The windows of one element need no indices, and their mask would have no room for them. */
static bool check_mask(Call *call, Pool *pool, const Operand *mask) {
    const PoolAxis *axes = spatial_axes(pool);
    View shape = pool->self->view;
    shape.shape[shape.rank - 2] = axes[0].kernel * axes[1].kernel;
    shape.shape[shape.rank - 1] = 32 * (ceil_div(axes[0].outputs * axes[1].outputs, 16) + 1);
    pool->pooling.index_form = shape.shape[shape.rank - 2] > 1 ? INDEX_BYTES : NO_INDICES;
    return check_format(call, pool->self, formats_for(call, 2) & ~BIT(ACL_FORMAT_NHWC)) &&
           check_exact_dtype(call, mask, ACL_INT8) &&
           check_shape(call, INVALID, mask, &shape, "[N, C, kH * kW, 32 * (ceil(Ho * Wo / 16) + 1)]");
}

static bool check_forward(Call *call, const MaxPool2dWithIndicesArguments *a, int spatial, Pool *pool) {
    return check_max_windows(call, a->self, spatial,
                             &(Windows){.kernel = &a->kernel_size,
                                        .stride = &a->stride,
                                        .padding = &a->padding,
                                        .dilation = &a->dilation,
                                        .rounds_up = a->ceil_mode},
                             pool);
}

static bool check_backward(Call *call, const MaxPool2dWithIndicesBackwardArguments *a, int spatial, Pool *pool) {
    return check_max_windows(call, a->self, spatial,
                             &(Windows){.kernel = &a->kernel_size,
                                        .stride = &a->stride,
                                        .padding = &a->padding,
                                        .dilation = &a->dilation,
                                        .rounds_up = a->ceil_mode},
                             pool);
}

bool plan_max_pool2d_with_indices(Call *call, const MaxPool2dWithIndicesArguments *a) {
    Pool pool;
    return check_forward(call, a, 2, &pool) && check_indices(call, &pool, a->indices) &&
           add_maxima(call, &pool, a->out, a->indices);
}

bool plan_max_pool3d_with_argmax(Call *call, const MaxPool3dWithArgmaxArguments *a) {
    Pool pool;
    return check_forward(call, a, 3, &pool) && check_indices(call, &pool, a->indices) &&
           add_maxima(call, &pool, a->out, a->indices);
}

bool plan_max_pool2d_with_mask(Call *call, const MaxPool2dWithMaskArguments *a) {
    Pool pool;
    return check_forward(call, a, 2, &pool) && check_mask(call, &pool, a->indices) &&
           add_fill(call, of_integer(0), &a->indices->view) && add_maxima(call, &pool, a->out, a->indices);
}

bool plan_adaptive_max_pool2d(Call *call, const AdaptiveMaxPool2dArguments *a) {
    Pool pool;
    return check_images(call, a->self, 2, formats_for(call, 2), &pool) &&
           check_adaptive_windows(call, &a->output_size, &pool) && check_indices(call, &pool, a->indices_out) &&
           add_maxima(call, &pool, a->output_out, a->indices_out);
}

bool plan_max_pool2d_with_indices_backward(Call *call, const MaxPool2dWithIndicesBackwardArguments *a) {
    Pool pool;
    return check_backward(call, a, 2, &pool) && check_indices(call, &pool, a->indices) &&
           add_gradient(call, &pool, a->grad_output, a->indices, a->grad_input);
}

bool plan_max_pool3d_with_argmax_backward(Call *call, const MaxPool3dWithArgmaxBackwardArguments *a) {
    Pool pool;
    return check_backward(call, a, 3, &pool) && check_indices(call, &pool, a->indices) &&
           add_gradient(call, &pool, a->grad_output, a->indices, a->grad_input);
}

bool plan_max_pool2d_with_mask_backward(Call *call, const MaxPool2dWithMaskBackwardArguments *a) {
    Pool pool;
    return check_backward(call, a, 2, &pool) && check_mask(call, &pool, a->indices) &&
           add_gradient(call, &pool, a->grad_output, a->indices, a->grad_input);
}

bool plan_adaptive_max_pool2d_backward(Call *call, const AdaptiveMaxPool2dBackwardArguments *a) {
    Pool pool;
    return check_images(call, a->self, 2, formats_for(call, 2), &pool) &&
           check_adaptive_gradient(call, a->grad_output, &pool) && check_indices(call, &pool, a->indices) &&
           add_gradient(call, &pool, a->grad_output, a->indices, a->grad_input);
}

static bool check_volume_indices(Call *call, Pool *pool, const Operand *indices) {
    return check_indices(call, pool, indices) &&
           (!has_quirk(call, ADAPTIVE_VOLUMES_NEED_INT32) || check_exact_dtype(call, indices, ACL_INT32));
}

bool plan_adaptive_max_pool3d(Call *call, const AdaptiveMaxPool3dArguments *a) {
    Pool pool;
    return check_images(call, a->self, 3, formats_for(call, 3), &pool) &&
           check_adaptive_windows(call, &a->output_size, &pool) && check_volume_indices(call, &pool, a->indices_out) &&
           add_maxima(call, &pool, a->output_out, a->indices_out);
}

bool plan_adaptive_max_pool3d_backward(Call *call, const AdaptiveMaxPool3dBackwardArguments *a) {
    Pool pool;
    return check_images(call, a->self, 3, formats_for(call, 3), &pool) &&
           check_adaptive_gradient(call, a->grad_output, &pool) && check_volume_indices(call, &pool, a->indices) &&
           add_gradient(call, &pool, a->grad_output, a->indices, a->grad_input);
}

/* Its pads may differ on the two sides: top, left, bottom, right. */
bool plan_max_pool(Call *call, const MaxPoolArguments *a) {
    static const int64_t zeros[] = {0, 0}, ones[] = {1, 1};
    int64_t kernel[2], stride[2], before[2], after[2], half = a->pads.length == 4 ? 2 : a->pads.length;
    Ints first = {a->pads.name, true, half, a->pads.at},
         second = {a->pads.name, true, half, a->pads.at + a->pads.length - half};
    Pool pool;
    if (!check_images(call, a->self, 2, formats_for(call, 2), &pool) ||
        !check_per_axis(call, &a->kernel_shape, &pool, 1, NULL, kernel) ||
        !check_per_axis(call, &a->strides, &pool, 1, ones, stride) ||
        !check_per_axis(call, &first, &pool, 0, zeros, before) ||
        !check_per_axis(call, &second, &pool, 0, zeros, after))
        return false;
    REQUIRE(call, a->auto_pad == 0, INVALID, "autoPad is %" PRId64 "; it must be 0", a->auto_pad);
    for (int64_t i = 0; i < a->dilations.length; i++)
        REQUIRE(call, a->dilations.at[i] == 1, INVALID, "dilations is %s; each value must be 1",
                ints_text(&a->dilations).text);
    for (int i = 0; i < 2; i++) {
        PoolAxis *axis = spatial_axes(&pool) + i;
        REQUIRE(call, before[i] + after[i] <= kernel[i], INVALID,
                "pads is %s; the two of an axis must sum to at most its kernelShape, %s", ints_text(&a->pads).text,
                ints_text(&a->kernel_shape).text);
        *axis = (PoolAxis){.inputs = axis->inputs,
                           .outputs = 0,
                           .kernel = kernel[i],
                           .stride = stride[i],
                           .dilation = 1,
                           .padding = before[i]};
        if (!count_windows(call, &pool, axis, after[i], a->ceil_mode != 0)) return false;
    }
    return add_maxima(call, &pool, a->out, NULL);
}
