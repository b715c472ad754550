/* Resizing in one to three dimensions, by a filter along each axis, and its gradients. */
#include "kernels/resize/filters.h"

#include <math.h>

#include "ops/resize.generated.h"

enum { LINEAR_SCALE_MUST_FIT = BEFORE_ASCEND950 };

/* What decides the places that the outputs come from. */
typedef struct {
    int axes;
    bool aligns_corners;
    double scales[FILTERED_AXES]; /* resized over original; they count only if they are above 0 */
} Placing;

/* With a scale for each axis. */
#define PLACING(aligns_corners, ...) ((Placing){COUNT_OF(((double[]){__VA_ARGS__})), aligns_corners, {__VA_ARGS__}})

typedef struct {
    Filter filter;
    const Operand *in, *out;
    const Ints *size;
    const Ints *original; /* only a gradient has this whole shape; then `in` has the resized one */
    Placing placing;
} Resizing;

static bool check_resizing(Call *call, const Resizing *a) {
    static const EnumSet formats[] = {BIT(ACL_FORMAT_NCL), BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC),
                                      BIT(ACL_FORMAT_NCDHW) | BIT(ACL_FORMAT_NDHWC)};
    int rank = a->placing.axes + 2, first = is_channels_last(a->in) ? 1 : 2;
    if (!check_dtype(call, a->in) || !check_same_dtype(call, a->out, a->in) ||
        !check_rank(call, INVALID, a->in, rank, rank) ||
        !check_format(call, a->in, formats[a->placing.axes - 1] | BIT(ACL_FORMAT_ND)) ||
        !check_same_format(call, a->out, a->in) || !check_length(call, a->size, a->placing.axes) ||
        !check_at_least(call, INVALID, a->size, 1) ||
        (a->original && !(check_length(call, a->original, rank) && check_at_least(call, INVALID, a->original, 0))))
        return false;
    View original = a->in->view;
    for (int axis = 0; axis < rank && a->original; axis++) original.shape[axis] = a->original->at[axis];
    View resized = original;
    for (int axis = 1; axis < rank; axis++) {
        bool is_resized = axis >= first && axis < first + a->placing.axes;
        REQUIRE(call, original.shape[axis] > 0 || (a->original && !is_resized), INVALID,
                "%s gives the shape %s; only a batch may be empty", a->original ? a->original->name : a->in->name,
                shape_text(&original).text);
        if (is_resized) resized.shape[axis] = a->size->at[axis - first];
    }
    if (!a->original) return check_shape(call, INVALID, a->out, &resized, "that of the input with outputSize");
    return check_shape(call, INVALID, a->in, &resized, "inputSize with outputSize") &&
           check_shape(call, INVALID, a->out, &original, "inputSize");
}

/* The step between the places that the outputs come from. Two of the 3-D forms take their scales only all together. */
static double step_of(const Resizing *a, int side, int64_t original, bool is_double) {
    double resized = (double)a->size->at[side], step = (double)original / resized;
    bool needs_all = a->placing.axes == 3 && a->filter != NEAREST_CENTRE, has_scale = a->placing.scales[side] > 0;
    for (int other = 0; other < a->placing.axes && needs_all; other++) has_scale &= a->placing.scales[other] > 0;
    if (a->placing.aligns_corners)
        step = resized > 1 ? (double)(original - 1) / (resized - 1) : 0;
    else if (has_scale)
        step = fmin(1 / a->placing.scales[side], 0x1p62);
    return is_double && a->filter > NEAREST_CENTRE ? step : (float)step;
}

static View channels_first(const Operand *tensor) {
    View view = tensor->view;
    if (is_channels_last(tensor)) view_move_axis(&view, view.rank - 1, 1);
    return view;
}

static bool plan_resizing(Call *call, const Resizing *a) {
    if (!check_resizing(call, a)) return false;
    if (is_empty(a->out)) return true;
    View in = channels_first(a->in), out = channels_first(a->out);
    Filtering filtering = {.filter = a->filter,
                           .aligns_corners = a->placing.aligns_corners,
                           .is_gradient = a->original,
                           .axis_count = a->placing.axes};
    for (int side = 0; side < a->placing.axes; side++) {
        int64_t original = (a->original ? &out : &in)->shape[2 + side];
        filtering.axes[side] =
            (FilterAxis){original, a->size->at[side], step_of(a, side, original, in.dtype == ACL_DOUBLE)};
    }
    return add_lines(call, (Lines){.loop = filter_loop,
                                   .settings = &filtering,
                                   .settings_size = sizeof filtering,
                                   .count = view_count_axes(&in, 0, 2),
                                   .scratch_values = filter_scratch_values(&filtering),
                                   .inputs = {each_line(&in, view_count_axes(&in, 2, in.rank), ACL_DOUBLE)},
                                   .outputs = {each_line(&out, view_count_axes(&out, 2, out.rank), ACL_DOUBLE)}});
}

static bool plan_forward(Call *call, Filter filter, const Operand *in, const Operand *out, const Ints *size,
                         Placing placing) {
    return plan_resizing(call, &(Resizing){filter, in, out, size, NULL, placing});
}

static bool plan_gradient(Call *call, Filter filter, const Operand *in, const Operand *out, const Ints *size,
                          const Ints *original, Placing placing) {
    return plan_resizing(call, &(Resizing){filter, in, out, size, original, placing});
}

static bool check_linear_scale(Call *call, const UpsampleLinear1dArguments *a) {
    if (!has_quirk(call, LINEAR_SCALE_MUST_FIT) || a->scale < 0 || a->self->view.rank != 3 ||
        a->output_size.length != 1)
        return true;
    REQUIRE_ON_CHIP(call, trunc((double)a->self->view.shape[2] * a->scale) == (double)a->output_size.at[0], INVALID,
                    "scale is %g; unless it is negative, it must turn the length of self into outputSize, %s,",
                    a->scale, ints_text(&a->output_size).text);
    return true;
}

bool plan_upsample_nearest1d_v2(Call *call, const UpsampleNearest1dV2Arguments *a) {
    return plan_forward(call, NEAREST, a->self, a->out, &a->output_size, PLACING(false, a->scale_l));
}

bool plan_upsample_nearest1d_backward(Call *call, const UpsampleNearest1dBackwardArguments *a) {
    return plan_gradient(call, NEAREST, a->grad_out, a->out, &a->output_size, &a->input_size,
                         PLACING(false, a->scales));
}

bool plan_upsample_nearest3d(Call *call, const UpsampleNearest3dArguments *a) {
    return plan_forward(call, NEAREST, a->self, a->out, &a->output_size,
                        PLACING(false, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_nearest3d_backward(Call *call, const UpsampleNearest3dBackwardArguments *a) {
    return plan_gradient(call, NEAREST, a->grad_out, a->grad_input, &a->output_size, &a->input_size,
                         PLACING(false, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_nearest_exact1d(Call *call, const UpsampleNearestExact1dArguments *a) {
    return plan_forward(call, NEAREST_CENTRE, a->self, a->out, &a->output_size, PLACING(false, a->scales));
}

bool plan_upsample_nearest_exact1d_backward(Call *call, const UpsampleNearestExact1dBackwardArguments *a) {
    return plan_gradient(call, NEAREST_CENTRE, a->grad_output, a->out, &a->output_size, &a->input_size,
                         PLACING(false, a->scales));
}

bool plan_upsample_nearest_exact2d(Call *call, const UpsampleNearestExact2dArguments *a) {
    return plan_forward(call, NEAREST_CENTRE, a->self, a->out, &a->output_size,
                        PLACING(false, a->scales_h, a->scales_w));
}

bool plan_upsample_nearest_exact2d_backward(Call *call, const UpsampleNearestExact2dBackwardArguments *a) {
    return plan_gradient(call, NEAREST_CENTRE, a->grad_output, a->out, &a->output_size, &a->input_size,
                         PLACING(false, a->scales_h, a->scales_w));
}

bool plan_upsample_nearest_exact3d(Call *call, const UpsampleNearestExact3dArguments *a) {
    return plan_forward(call, NEAREST_CENTRE, a->self, a->out, &a->output_size,
                        PLACING(false, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_nearest_exact3d_backward(Call *call, const UpsampleNearestExact3dBackwardArguments *a) {
    return plan_gradient(call, NEAREST_CENTRE, a->grad_out, a->grad_input, &a->output_size, &a->input_size,
                         PLACING(false, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_linear1d(Call *call, const UpsampleLinear1dArguments *a) {
    return check_linear_scale(call, a) &&
           plan_forward(call, LINEAR, a->self, a->out, &a->output_size, PLACING(a->align_corners, a->scale));
}

bool plan_upsample_linear1d_backward(Call *call, const UpsampleLinear1dBackwardArguments *a) {
    return plan_gradient(call, LINEAR, a->grad_out, a->out, &a->output_size, &a->input_size,
                         PLACING(a->align_corners, a->scales));
}

bool plan_upsample_trilinear3d(Call *call, const UpsampleTrilinear3dArguments *a) {
    return plan_forward(call, LINEAR, a->self, a->out, &a->output_size,
                        PLACING(a->align_corners, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_trilinear3d_backward(Call *call, const UpsampleTrilinear3dBackwardArguments *a) {
    return plan_gradient(call, LINEAR, a->grad_out, a->grad_input, &a->output_size, &a->input_size,
                         PLACING(a->align_corners, a->scales_d, a->scales_h, a->scales_w));
}

bool plan_upsample_bicubic2d(Call *call, const UpsampleBicubic2dArguments *a) {
    return plan_forward(call, CUBIC, a->self, a->out, &a->output_size,
                        PLACING(a->align_corners, a->scales_h, a->scales_w));
}

bool plan_upsample_bicubic2d_backward(Call *call, const UpsampleBicubic2dBackwardArguments *a) {
    return plan_gradient(call, CUBIC, a->grad_out, a->grad_input, &a->output_size, &a->input_size,
                         PLACING(a->align_corners, a->scales_h, a->scales_w));
}

bool plan_upsample_bilinear2d_aa(Call *call, const UpsampleBilinear2dAAArguments *a) {
    return plan_forward(call, SMOOTHED_LINEAR, a->input, a->out, &a->output_size,
                        PLACING(a->align_corners, a->scales_h, a->scales_w));
}

bool plan_upsample_bilinear2d_aa_backward(Call *call, const UpsampleBilinear2dAABackwardArguments *a) {
    return plan_gradient(call, SMOOTHED_LINEAR, a->grad_output, a->out, &a->output_size, &a->input_size,
                         PLACING(a->align_corners, a->scales_h, a->scales_w));
}

bool plan_upsample_bicubic2d_aa(Call *call, const UpsampleBicubic2dAAArguments *a) {
    return plan_forward(call, SMOOTHED_CUBIC, a->x, a->out, &a->output_size,
                        PLACING(a->align_corners, a->scales_h, a->scales_w));
}

bool plan_upsample_bicubic2d_aa_grad(Call *call, const UpsampleBicubic2dAAGradArguments *a) {
    return plan_gradient(call, SMOOTHED_CUBIC, a->grad_output, a->out, &a->output_size, &a->input_size,
                         PLACING(a->align_corners, a->scales_h, a->scales_w));
}
