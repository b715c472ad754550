/* aclnnIm2col, and the operators that add windows back into their places. */
#include "ops/pool/rules.h"

static bool check_pair(Call *call, const Ints *array, const Pool *pool, int64_t lowest, int64_t *values) {
    return check_length(call, array, 2) && check_per_axis(call, array, pool, lowest, NULL, values);
}

/* The shapes are channels first, whatever the format says. Gives the shape of the columns. */
static bool check_columns(Call *call, const Im2colArguments *a, Operand *images, Pool *pool, View *shape) {
    int64_t kernel[2], dilation[2], padding[2], stride[2];
    images->format = ACL_FORMAT_NCHW;
    if (!check_images(call, images, 2, PLANE_FORMATS, pool) || !check_pair(call, &a->kernel_size, pool, 1, kernel) ||
        !check_pair(call, &a->dilation, pool, 1, dilation) || !check_pair(call, &a->padding, pool, 0, padding) ||
        !check_pair(call, &a->stride, pool, 1, stride))
        return false;
    PoolAxis *axes = spatial_axes(pool);
    for (int i = 0; i < 2; i++) {
        axes[i] = (PoolAxis){.inputs = axes[i].inputs,
                             .outputs = 0,
                             .kernel = kernel[i],
                             .stride = stride[i],
                             .dilation = dilation[i],
                             .padding = padding[i]};
        if (!count_windows(call, pool, &axes[i], padding[i], false)) return false;
    }
    *shape = view_axes(&images->view, 0, images->view.rank - 1);
    int64_t *rows = &shape->shape[shape->rank - 2];
    shape->shape[shape->rank - 1] = axes[0].outputs * axes[1].outputs;
    REQUIRE(call, checked_mul_add(*rows, kernel[0] * kernel[1], 0, rows), INVALID,
            "kernelSize is %s, with which the extents overflow", ints_text(&a->kernel_size).text);
    return true;
}

#define COLUMNS_RULE "the channels times the kernel's elements, by the windows"

/* The columns of one plane, which are not empty. */
static LineOperand column_lines(const View *columns, const Pool *pool, aclDataType dtype) {
    const PoolAxis *down = &pool->pooling.axes[1], *across = down + 1;
    return each_line(columns, down->kernel * across->kernel * down->outputs * across->outputs, dtype);
}

bool plan_im2col(Call *call, const Im2colArguments *a) {
    Operand self = *a->self;
    Pool pool;
    View shape;
    if (!check_columns(call, a, &self, &pool, &shape) || !check_result_dtype(call, a->out, dtype_of(&self)) ||
        !check_shape(call, INVALID, a->out, &shape, COLUMNS_RULE) ||
        ((dtype_is_complex(dtype_of(&self)) || dtype_is_complex(dtype_of(a->out))) &&
         !check_same_dtype(call, a->out, &self)))
        return false;
    for (int part = 0; part < part_count(dtype_of(&self)) && !is_empty(a->out); part++) {
        View x = view_part(&self.view, part), columns = view_part(&a->out->view, part);
        add_pooling(call, &pool,
                    (Lines){.loop = NUMBER_CHOICE(im2col_loop, x.dtype),
                            .inputs = {plane_lines(&x, &pool, x.dtype)},
                            .outputs = {column_lines(&columns, &pool, x.dtype)}});
    }
    return !call->status;
}

static bool add_windows_back(Call *call, const Pool *pool, const View *columns, const View *planes) {
    aclDataType dtype = working_dtype(columns->dtype);
    return view_count(planes) == 0 || add_pooling(call, pool,
                                                  (Lines){.loop = NUMBER_CHOICE(col2im_loop, dtype),
                                                          .inputs = {column_lines(columns, pool, dtype)},
                                                          .outputs = {plane_lines(planes, pool, dtype)}});
}

bool plan_im2col_backward(Call *call, const Im2colBackwardArguments *a) {
    const View *grad = &a->grad_output->view;
    if (!check_dtype(call, a->grad_output) || !check_rank(call, INVALID, a->grad_output, 2, 3) ||
        !check_length(call, &a->input_size, 2) || !check_length(call, &a->kernel_size, 2) ||
        !check_at_least(call, INVALID, &a->kernel_size, 1) || !check_at_least(call, INVALID, &a->input_size, 1))
        return false;
    Operand images = {
        .name = "the image", .given = true, .view = with_new_axis(*grad, grad->rank, a->input_size.at[1])};
    images.view.shape[grad->rank - 1] = a->input_size.at[0];
    images.view.shape[grad->rank - 2] =
        max64(grad->shape[grad->rank - 2] / a->kernel_size.at[0] / a->kernel_size.at[1], 1);
    Im2colArguments forward = {
        .kernel_size = a->kernel_size, .dilation = a->dilation, .padding = a->padding, .stride = a->stride};
    Pool pool;
    View shape;
    return check_columns(call, &forward, &images, &pool, &shape) &&
           check_shape(call, INVALID, a->grad_output, &shape, COLUMNS_RULE) &&
           check_result_dtype(call, a->out, grad->dtype) &&
           check_shape(call, INVALID, a->out, &images.view, "the channels by inputSize") &&
           add_windows_back(call, &pool, grad, &a->out->view);
}

static bool check_input_sizes(Call *call, const UnfoldGradArguments *a, View *shape) {
    REQUIRE(call, a->input_sizes.length < MAX_RANK, INVALID, "inputSizes has length %" PRId64 "; the limit is %d",
            a->input_sizes.length, MAX_RANK - 1);
    *shape = (View){.rank = (int)a->input_sizes.length};
    for (int axis = 0; axis < shape->rank; axis++) shape->shape[axis] = a->input_sizes.at[axis];
    return check_at_least(call, INVALID, &a->input_sizes, 0) && check_dtype(call, a->grad_out) &&
           check_same_dtype(call, a->grad_in, a->grad_out) &&
           check_shape(call, INVALID, a->grad_in, shape, "inputSizes");
}

/* Each line along dim is a plane of one row. */
bool plan_unfold_grad(Call *call, const UnfoldGradArguments *a) {
    View shape;
    int axis;
    if (!check_input_sizes(call, a, &shape) || !check_axis(call, "dim", a->dim, a->grad_in, &axis)) return false;
    Operand lines = {.view = with_axis_last(&a->grad_in->view, axis)};
    int64_t extent = lines.view.shape[lines.view.rank - 1];
    if (!check_range(call, "the extent of dim", extent, 0, INT32_MAX) ||
        !check_range(call, "size", a->size, 0, extent) || !check_range(call, "step", a->step, 1, INT64_MAX))
        return false;
    PoolAxis one = {.inputs = 1, .outputs = 1, .kernel = 1, .stride = 1, .dilation = 1};
    PoolAxis along = {.inputs = extent,
                      .outputs = (extent - a->size) / a->step + 1,
                      .kernel = a->size,
                      .stride = min64(a->step, INT32_MAX),
                      .dilation = 1};
    shape.shape[axis] = along.outputs;
    shape = with_new_axis(shape, shape.rank, a->size);
    if (!check_shape(call, INVALID, a->grad_out, &shape, "inputSizes with the windows on dim, and then size"))
        return false;
    if (is_empty(a->grad_out)) return add_fill(call, of_real(0), &a->grad_in->view);
    View columns = with_axis_last(&a->grad_out->view, axis);
    return add_windows_back(call, &(Pool){.self = &lines, .spatial = 1, .pooling.axes = {one, one, along}}, &columns,
                            &lines.view);
}
