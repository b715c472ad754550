#include "ops/pool/rules.h"

static int first_spatial_axis(const Pool *pool) {
    return pool->self->view.rank - pool->spatial - pool->channels_last;
}

bool check_images(Call *call, const Operand *self, int spatial, EnumSet formats, Pool *pool) {
    if (call->chip->follows_pages) formats |= BIT(ACL_FORMAT_ND);
    if (!check_dtype(call, self) || !check_format(call, self, formats) ||
        !check_rank(call, INVALID, self, spatial + 1, spatial + 2))
        return false;
    const View *view = &self->view;
    *pool = (Pool){.self = self, .spatial = spatial, .channels_last = is_channels_last(self)};
    for (int axis = 0; axis < POOL_AXES; axis++)
        pool->pooling.axes[axis] =
            (PoolAxis){.inputs = 1, .outputs = 1, .kernel = 1, .stride = 1, .dilation = 1, .padding = 0};
    for (int axis = view->rank - spatial - 1; axis < view->rank; axis++)
        REQUIRE(call, view->shape[axis] > 0, INVALID, "%s has shape %s; only a batch may be empty", self->name,
                shape_text(view).text);
    View plane = view_axes(view, first_spatial_axis(pool), first_spatial_axis(pool) + spatial);
    REQUIRE(call, reduced_count(&plane, ~0U) <= INT32_MAX, INVALID,
            "%s has shape %s; the limit is 2^31 - 1 elements in each channel", self->name, shape_text(view).text);
    for (int i = 0; i < spatial; i++) spatial_axes(pool)[i].inputs = plane.shape[i];
    return true;
}

bool check_per_axis(Call *call, const Ints *array, const Pool *pool, int64_t lowest, const int64_t *otherwise,
                    int64_t *values) {
    REQUIRE(call, array->length == 1 || array->length == pool->spatial || (array->length == 0 && otherwise), INVALID,
            "%s has length %" PRId64 "; it must have length %s1 or %d", array->name, array->length,
            otherwise ? "0, " : "", pool->spatial);
    for (int i = 0; i < pool->spatial; i++) {
        values[i] = array->length ? array->at[i % array->length] : otherwise[i];
        REQUIRE(call, values[i] >= lowest && values[i] <= INT32_MAX, INVALID,
                "%s is %s; each value must be from %" PRId64 " to 2^31 - 1", array->name, ints_text(array).text,
                lowest);
    }
    return true;
}

/* Rounding up adds no window that would start after the inputs. */
bool count_windows(Call *call, const Pool *pool, PoolAxis *axis, int64_t padding_after, bool rounds_up) {
    int64_t reach = (axis->kernel - 1) * axis->dilation + 1,
            room = axis->padding + axis->inputs + padding_after - reach;
    axis->outputs = (rounds_up ? ceil_div(room, axis->stride) : floor_div(room, axis->stride)) + 1;
    if (rounds_up && (axis->outputs - 1) * axis->stride >= axis->inputs + axis->padding) axis->outputs--;
    REQUIRE(call, axis->outputs >= 1 && axis->outputs <= INT32_MAX, INVALID,
            "%s has shape %s, in which a window that spans %" PRId64 " has %" PRId64
            " places; there must be 1 to 2^31 - 1",
            pool->self->name, shape_text(&pool->self->view).text, reach, max64(axis->outputs, 0));
    return true;
}

bool check_windows(Call *call, const Windows *windows, Pool *pool) {
    int64_t kernel[POOL_AXES], stride[POOL_AXES], padding[POOL_AXES], dilation[POOL_AXES] = {1, 1, 1};
    if (!check_per_axis(call, windows->kernel, pool, 1, NULL, kernel) ||
        !check_per_axis(call, windows->stride, pool, 1, kernel, stride) ||
        !check_per_axis(call, windows->padding, pool, 0, NULL, padding) ||
        (windows->dilation && !check_per_axis(call, windows->dilation, pool, 1, NULL, dilation)))
        return false;
    for (int i = 0; i < pool->spatial; i++) {
        PoolAxis *axis = spatial_axes(pool) + i;
        REQUIRE(call, padding[i] <= kernel[i] / 2, INVALID, "%s is %s; each value must be at most half that of %s, %s",
                windows->padding->name, ints_text(windows->padding).text, windows->kernel->name,
                ints_text(windows->kernel).text);
        *axis = (PoolAxis){.inputs = axis->inputs,
                           .outputs = 0,
                           .kernel = kernel[i],
                           .stride = stride[i],
                           .dilation = dilation[i],
                           .padding = padding[i]};
        if (!count_windows(call, pool, axis, padding[i], windows->rounds_up)) return false;
    }
    return true;
}

bool check_adaptive_windows(Call *call, const Ints *output_size, Pool *pool) {
    int64_t sizes[POOL_AXES];
    if (!check_length(call, output_size, pool->spatial) || !check_per_axis(call, output_size, pool, 0, NULL, sizes))
        return false;
    for (int i = 0; i < pool->spatial; i++) {
        spatial_axes(pool)[i].kernel = 0;
        spatial_axes(pool)[i].outputs = sizes[i];
    }
    return true;
}

bool check_adaptive_gradient(Call *call, const Operand *grad, Pool *pool) {
    int rank = pool->self->view.rank;
    Ints sizes = {"the end of the shape of gradOutput", true, pool->spatial,
                  grad->view.shape + first_spatial_axis(pool)};
    return check_rank(call, INVALID, grad, rank, rank) && check_adaptive_windows(call, &sizes, pool);
}

bool check_pooled(Call *call, const Operand *tensor, const Pool *pool) {
    View shape = pool->self->view;
    for (int i = 0; i < pool->spatial; i++)
        shape.shape[first_spatial_axis(pool) + i] = pool->pooling.axes[POOL_AXES - pool->spatial + i].outputs;
    return check_same_format(call, tensor, pool->self) &&
           check_shape(call, INVALID, tensor, &shape, "that of the windows of self");
}

bool check_unpooled(Call *call, const Operand *tensor, const Pool *pool) {
    return check_same_format(call, tensor, pool->self) && check_same_shape(call, INVALID, tensor, pool->self);
}

View planes_of(const Operand *tensor, const Pool *pool) {
    View view = tensor->view;
    if (pool->channels_last) view_move_axis(&view, view.rank - 1, first_spatial_axis(pool));
    return view;
}

LineOperand plane_lines(const View *planes, const Pool *pool, aclDataType dtype) {
    return each_line(planes, view_count_axes(planes, planes->rank - pool->spatial, planes->rank), dtype);
}

bool add_pooling(Call *call, const Pool *pool, Lines lines) {
    View planes = planes_of(pool->self, pool);
    if (view_count(lines.outputs->view) == 0) return true;
    if (view_count(lines.inputs->view) == 0) return add_fill(call, of_integer(0), lines.outputs->view);
    lines.settings = &pool->pooling;
    lines.settings_size = sizeof pool->pooling;
    lines.count = view_count_axes(&planes, 0, planes.rank - pool->spatial);
    lines.scratch_values = pool_scratch_values(&pool->pooling);
    return add_lines(call, lines);
}
