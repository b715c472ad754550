/* Sampling images at the places in a grid, and the grid of an affine map. Places run from -1 to 1 across an image. */
#include "kernels/resize/sampling.h"
#include "ops/resize.generated.h"
#include "ops/shared/optional.h"

/* The tensor with its channels last. */
static View by_pixels(const Operand *tensor) {
    View view = tensor->view;
    if (tensor->format != ACL_FORMAT_NDHWC) view_move_axis(&view, 1, view.rank - 1);
    return view;
}

/* `expected` has the channels last. */
static bool check_pixels(Call *call, const Operand *tensor, const Operand *input, View expected, const char *rule) {
    if (tensor->inferred) offer_format(tensor, input->format);
    if (tensor->format != ACL_FORMAT_NDHWC) view_move_axis(&expected, expected.rank - 1, 1);
    return check_same_dtype(call, tensor, input) && check_shape(call, INVALID, tensor, &expected, rule);
}

/* `a->out` has the samples, or their gradient. */
static bool check_sampling(Call *call, const GridSampler2DArguments *a, int axes, Sampling *sampling) {
    int rank = axes + 2;
    if (!check_dtype(call, a->input) || !check_same_dtype(call, a->grid, a->input) ||
        !check_rank(call, INVALID, a->input, rank, rank) || !check_rank(call, INVALID, a->grid, rank, rank) ||
        !check_range(call, "interpolationMode", a->interpolation_mode, SAMPLE_LINEAR,
                     axes == 2 ? SAMPLE_CUBIC : SAMPLE_NEAREST) ||
        !check_range(call, "paddingMode", a->padding_mode, PAD_WITH_ZEROS, PAD_BY_REFLECTION))
        return false;
    View image = by_pixels(a->input), points = a->grid->view;
    *sampling = (Sampling){.mode = (SamplingMode)a->interpolation_mode,
                           .padding = (SamplingPadding)a->padding_mode,
                           .aligns_corners = a->align_corners,
                           .has_float_places = image.dtype != ACL_DOUBLE,
                           .axis_count = axes,
                           .channels = image.shape[rank - 1],
                           .points = view_count_axes(&points, 1, rank - 1)};
    for (int axis = 0; axis < axes; axis++)
        REQUIRE(call, (sampling->extents[axis] = image.shape[axes - axis]) > 0, INVALID,
                "input has shape %s; only its batch and channels may be empty", shape_text(&a->input->view).text);
    points.shape[0] = image.shape[0];
    points.shape[rank - 1] = axes;
    if (!check_shape(call, INVALID, a->grid, &points, "with the batch of input, and a coordinate for each of its axes"))
        return false;
    points.shape[rank - 1] = sampling->channels;
    return check_pixels(call, a->out, a->input, points, "the batch and channels of input, with the points of grid");
}

static LineOperand each_sample(const View *view) {
    return each_line(view, view_count_axes(view, 1, view->rank), ACL_DOUBLE);
}

static bool plan_sampling(Call *call, const GridSampler2DArguments *a, int axes) {
    Sampling sampling;
    if (!check_sampling(call, a, axes, &sampling)) return false;
    View image = by_pixels(a->input), samples = by_pixels(a->out);
    return is_empty(a->out) || add_lines(call, (Lines){.loop = sampling_loop,
                                                       .settings = &sampling,
                                                       .settings_size = sizeof sampling,
                                                       .count = image.shape[0],
                                                       .inputs = {each_sample(&image), each_sample(&a->grid->view)},
                                                       .outputs = {each_sample(&samples)}});
}

bool plan_grid_sampler2d(Call *call, const GridSampler2DArguments *a) {
    return plan_sampling(call, a, 2);
}
bool plan_grid_sampler3d(Call *call, const GridSampler3DArguments *a) {
    return plan_sampling(call, a, 3);
}

/* The vendor needs both outputs, and leaves the one that is not selected as it is. */
static bool plan_sampling_gradient(Call *call, const GridSampler2DBackwardArguments *a, int axes) {
    GridSampler2DArguments forward = {a->input,        a->grid,          a->interpolation_mode,
                                      a->padding_mode, a->align_corners, a->grad_output};
    Sampling sampling;
    if (!check_output_mask(call, &a->output_mask, 2) || !check_sampling(call, &forward, axes, &sampling) ||
        !check_pixels(call, a->input_grad, a->input, by_pixels(a->input), "that of input") ||
        !check_like(call, a->grid_grad, a->grid))
        return false;
    View image = by_pixels(a->input), grad = by_pixels(a->grad_output),
         gradients[] = {by_pixels(a->input_grad), a->grid_grad->view};
    Lines lines = {.loop = sampling_gradient_loop,
                   .settings = &sampling,
                   .settings_size = sizeof sampling,
                   .count = image.shape[0],
                   .inputs = {each_sample(&image), each_sample(&a->grid->view), each_sample(&grad)},
                   .outputs = {each_sample(&gradients[0]), each_sample(&gradients[1])}};
    for (int i = 0; i < COUNT_OF(gradients); i++) {
        if (bool_at(&a->output_mask, i)) {
            if (is_empty(a->grad_output)) add_fill(call, of_real(0), &gradients[i]);
            continue;
        }
        call_leave_alone(i ? a->grid_grad : a->input_grad);
        lines.outputs[i].view = NULL;
    }
    return is_empty(a->grad_output) ? !call->status : add_lines(call, lines);
}

bool plan_grid_sampler2d_backward(Call *call, const GridSampler2DBackwardArguments *a) {
    return plan_sampling_gradient(call, a, 2);
}
bool plan_grid_sampler3d_backward(Call *call, const GridSampler3DBackwardArguments *a) {
    return plan_sampling_gradient(call, a, 3);
}

/* The places of the pixels along one axis of a grid of this rank. A lone pixel lies at 0. */
static Source pixel_places(Call *call, int64_t count, bool aligns_corners, int axis, int rank) {
    View places = call_temporary(call, SHAPE(count), ACL_FLOAT);
    double end = count == 1 ? 0 : aligns_corners ? 1 : 1 - 1 / (double)count;
    add_ramp(call,
             &(Ramp){.dtype = ACL_DOUBLE,
                     .start.f64 = -end,
                     .step.f64 = 2 * end / (double)max64(count - 1, 1),
                     .last.f64 = end,
                     .count = count,
                     .turn = count / 2},
             &places);
    return kept(call, along_axis(&places, axis, rank));
}

bool plan_affine_grid(Call *call, const AffineGridArguments *a) {
    int rank = (int)min64(a->size.length, MAX_RANK), axes = rank - 2;
    REQUIRE(call, axes == 2 || axes == 3, INVALID, "size is %s; it must be [N, C, H, W] or [N, C, D, H, W]",
            ints_text(&a->size).text);
    View shape = {.rank = rank, .shape = {a->size.at[0]}}, theta = a->theta->view;
    for (int axis = 1; axis < rank; axis++) shape.shape[axis] = axis <= axes ? a->size.at[axis + 1] : axes;
    if (!check_dtype(call, a->theta) || !check_at_least(call, INVALID, &a->size, 0) ||
        !check_shape(call, INVALID, a->theta, SHAPE(shape.shape[0], axes, axes + 1),
                     "an affine map for each image of size") ||
        !check_same_dtype(call, a->out, a->theta) ||
        !check_shape(call, INVALID, a->out, &shape, "a point for each pixel of size"))
        return false;
    if (is_empty(a->out)) return true;
    for (int axis = 0; axis < axes; axis++) view_insert_axis(&theta, 1, 1);
    Source places = kept(call, slice_at(theta, rank, axes));
    for (int axis = 1; axis <= axes; axis++)
        places = COMPUTE(call, FORMULA(addcmul), places, kept(call, slice_at(theta, rank, axes - axis)),
                         pixel_places(call, shape.shape[axis], a->align_corners, axis, rank), of_real(1));
    return store(call, places, of_operand(a->out));
}
