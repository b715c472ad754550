/* aclnnIm2col. */
#include "ops/pool/rules.h"

static bool check_pair(Call *call, const Ints *array, const Pool *pool, int64_t lowest, int64_t *values) {
    return check_length(call, array, 2) && check_per_axis(call, array, pool, lowest, NULL, values);
}

bool plan_im2col(Call *call, const Im2colArguments *a) {
    int64_t kernel[2], dilation[2], padding[2], stride[2];
    Operand self = *a->self;
    self.format = ACL_FORMAT_NCHW; /* the shapes are channels first, whatever the format says */
    Pool pool;
    if (!check_images(call, &self, 2, PLANE_FORMATS, &pool) || !check_pair(call, &a->kernel_size, &pool, 1, kernel) ||
        !check_pair(call, &a->dilation, &pool, 1, dilation) || !check_pair(call, &a->padding, &pool, 0, padding) ||
        !check_pair(call, &a->stride, &pool, 1, stride))
        return false;
    PoolAxis *axes = spatial_axes(&pool);
    for (int i = 0; i < 2; i++) {
        axes[i] = (PoolAxis){.inputs = axes[i].inputs,
                             .outputs = 0,
                             .kernel = kernel[i],
                             .stride = stride[i],
                             .dilation = dilation[i],
                             .padding = padding[i]};
        if (!count_windows(call, &pool, &axes[i], padding[i], false)) return false;
    }
    aclDataType dtype = self.view.dtype;
    View shape = view_axes(&self.view, 0, self.view.rank - 1);
    int64_t *rows = &shape.shape[shape.rank - 2], taps = kernel[0] * kernel[1];
    int64_t windows = shape.shape[shape.rank - 1] = axes[0].outputs * axes[1].outputs;
    REQUIRE(call, checked_mul_add(*rows, taps, 0, rows), INVALID, "kernelSize is %s, with which the extents overflow",
            ints_text(&a->kernel_size).text);
    if (!check_result_dtype(call, a->out, dtype) ||
        !check_shape(call, INVALID, a->out, &shape, "the channels times the kernel's elements, by the windows"))
        return false;
    return is_empty(a->out) || add_pooling(call, &pool,
                                           (Lines){.loop = NUMBER_CHOICE(im2col_loop, dtype),
                                                   .inputs = {plane_lines(&self.view, &pool, dtype)},
                                                   .outputs = {each_line(&a->out->view, taps * windows, dtype)}});
}
