/* aclnnUpsampleBilinear2d, aclnnUpsampleBilinear2dBackward and aclnnUpsampleBilinear2dBackwardV2. */
#include <math.h>

#include "kernels/engine/copy.h"
#include "kernels/resize/bilinear.h"
#include "ops/resize.generated.h"
#include "ops/shared/checks.h"

enum { N, C, H, W };

#define IMAGE_FORMATS (BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC))

/* When the caller's scales are used instead of the ratio of the sizes. */
typedef enum {
    SCALES_IGNORED,
    SCALES_EACH_AXIS,   /* each one above 0; it is narrowed to float, then inverted */
    SCALES_IF_BOTH_FIT, /* both or neither, if they give the output size; inverted in double, then narrowed */
} ScaleRule;

enum {
    USES_EACH_SCALE = LIKE_ASCEND950,
    USES_FITTING_SCALES = ATLAS_A2, /* but not in the older backward */
    EXTENTS_FIT_INT32 = BEFORE_ASCEND950,
    OLDER_BACKWARD_NARROWS = LIKE_ASCEND950, /* it may turn a FLOAT gradient into a 16-bit one */
};

/* What the three operators have in common. The forward one has no `input_size`. */
typedef struct {
    const Operand *source, *out;
    Ints output_size, input_size;
    bool align_corners, backward;
    double scales[2];
    View original, resized; /* indexed (N, C, H, W) once the shapes are checked */
} Resizing;

static View channels_first(const View *view, bool channels_last) {
    View moved = *view;
    if (channels_last) view_move_axis(&moved, W, C);
    return moved;
}

static bool check_images(Call *call, Resizing *a) {
    if (!check_rank(call, INVALID, a->source, 4, 4) || !check_rank(call, INVALID, a->out, 4, 4) ||
        !check_length(call, &a->output_size, 2) || !check_format(call, a->source, IMAGE_FORMATS) ||
        !check_same_format(call, a->out, a->source) || !check_at_least(call, INVALID, &a->output_size, 1))
        return false;
    bool channels_last = a->source->format == ACL_FORMAT_NHWC;
    const Operand *original = a->backward ? a->out : a->source, *resized = a->backward ? a->source : a->out;
    View expected = original->view;
    expected.shape[channels_last ? 1 : H] = a->output_size.at[0];
    expected.shape[channels_last ? 2 : W] = a->output_size.at[1];
    if (!check_shape(call, INVALID, resized, &expected,
                     a->backward ? "that of out with outputSize for H and W"
                                 : "that of self with outputSize for H and W"))
        return false;
    a->original = channels_first(&original->view, channels_last);
    a->resized = channels_first(&resized->view, channels_last);
    return true;
}

static bool check_input_size(Call *call, const Resizing *a, const View *given) {
    /* The page orders inputSize (N, C, H, W) for both formats; the vendor's code follows the format. */
    bool as_on_page = call->chip->follows_pages && view_same_shape(given, &a->original);
    if (!as_on_page && !check_shape(call, INVALID, a->out, given, "which inputSize gives")) return false;
    REQUIRE(call, a->original.shape[H] > 0 && a->original.shape[W] > 0, INVALID,
            "inputSize is %s; its H and W must be at least 1", ints_text(&a->input_size).text);
    return true;
}

static bool scale_gives(double scale, int64_t original, int64_t resized) {
    return floor((double)original * scale) == (double)resized;
}

static bool scale_fits(const Resizing *a, int i) {
    return scale_gives(a->scales[i], a->original.shape[H + i], a->resized.shape[H + i]);
}

static bool check_page_limits(Call *call, const Resizing *a) {
    const int64_t *in = a->original.shape, *grad = a->resized.shape;
    REQUIRE_ON_CHIP(call, !is_empty(a->source), INVALID, "gradOut has shape %s; it may not be empty",
                    shape_text(&a->source->view).text);
    for (int axis = 0; axis < 4; axis++)
        REQUIRE_ON_CHIP(call, max64(in[axis], grad[axis]) <= 1 << 20, INVALID,
                        "gradOut has shape %s and out %s; no extent may exceed 2^20", shape_text(&a->source->view).text,
                        shape_text(&a->out->view).text);
    double planes = (double)(in[N] * in[C]),
           bytes = (double)(grad[H] * grad[W] + in[H] * in[W] + grad[H] * in[W]) * planes * 4;
    REQUIRE_ON_CHIP(call, bytes < 60 * 0x1p30, INVALID,
                    "gradOut and out would take %.1f GiB of device memory; it must be below 60", bytes / 0x1p30);
    REQUIRE_ON_CHIP(call, planes * (double)grad[H] < 0x1p31, INVALID,
                    "gradOut has shape %s; N * C * H must be below 2^31", shape_text(&a->source->view).text);
    for (int i = 0; i < 2 && !a->align_corners; i++)
        REQUIRE_ON_CHIP(call,
                        !(a->scales[i] > 0) || scale_fits(a, i) ||
                            fabs((double)in[H + i] * a->scales[i] - (double)grad[H + i]) <= 1e-6,
                        INVALID, "scales%c is %g; floor(%" PRId64 " * scale) must be the output size %" PRId64,
                        i ? 'W' : 'H', a->scales[i], in[H + i], grad[H + i]);
    return true;
}

static bool is_same_size(const Resizing *a) {
    return view_same_shape(&a->original, &a->resized);
}

static bool backward_keeps_scales(const Resizing *a) {
    return is_same_size(a) || (scale_fits(a, 0) && scale_fits(a, 1) && a->scales[0] <= 100 && a->scales[1] <= 100);
}

/* The vendor tests axes 2 and 3 whatever the format. In NHWC those are W and C, so the scales seldom pass. */
static bool forward_keeps_scales(const Resizing *a) {
    for (int i = 0; i < 2; i++)
        if (!scale_gives(a->scales[i], a->source->view.shape[2 + i], a->out->view.shape[2 + i]) ||
            1 / a->scales[i] > 50)
            return false;
    return true;
}

static bool uses_scale(const Resizing *a, int i, ScaleRule rule) {
    if (rule == SCALES_IGNORED || a->align_corners || !(a->scales[i] > 0)) return false;
    if (rule == SCALES_EACH_AXIS) return !is_same_size(a);
    if (a->backward) return backward_keeps_scales(a);
    return forward_keeps_scales(a) && a->original.shape[H + i] != a->resized.shape[H + i];
}

static double ratio_of(const Resizing *a, int i, ScaleRule rule) {
    bool precise = a->source->view.dtype == ACL_DOUBLE;
    int64_t corner = a->align_corners, from = a->original.shape[H + i] - corner, to = a->resized.shape[H + i] - corner;
    if (uses_scale(a, i, rule))
        return precise                    ? 1 / a->scales[i]
               : rule == SCALES_EACH_AXIS ? 1 / (float)a->scales[i]
                                          : (float)(1 / a->scales[i]);
    if (to == 0) return 0;
    return precise ? (double)from / (double)to : (float)from / (float)to;
}

static bool plan_resizing(Call *call, const Resizing *a, ScaleRule rule) {
    if (is_empty(a->source) || is_empty(a->out)) return true;
    Bilinear bilinear = {.source = a->backward ? a->resized : a->original,
                         .target = a->backward ? a->original : a->resized};
    bool copies = is_same_size(a);
    for (int i = 0; i < 2; i++) {
        *(i ? &bilinear.horizontal : &bilinear.vertical) = (BilinearAxis){.original = a->original.shape[H + i],
                                                                          .resized = a->resized.shape[H + i],
                                                                          .ratio = ratio_of(a, i, rule),
                                                                          .align_corners = a->align_corners,
                                                                          .backward = a->backward};
        copies &= !uses_scale(a, i, rule) || a->scales[i] == 1;
    }
    if (copies) return call_add_job(call, copy_job(&call->planner, &bilinear.source, &bilinear.target));
    if (!call_keep_apart(call, a->source)) return false;
    bilinear.source = channels_first(&a->source->view, a->source->format == ACL_FORMAT_NHWC);
    bool is_double = a->source->view.dtype == ACL_DOUBLE;
    return call_add_job(call, (is_double ? bilinear_double_job : bilinear_job)(&call->planner, &bilinear));
}

static ScaleRule scale_rule(const Call *call) {
    if (has_quirk(call, USES_EACH_SCALE)) return SCALES_EACH_AXIS;
    return has_quirk(call, USES_FITTING_SCALES) ? SCALES_IF_BOTH_FIT : SCALES_IGNORED;
}

/* On every chip, this operator's NULLs have statuses of their own. */
void precheck_upsample_bilinear2d(Call *call, const UpsampleBilinear2dArguments *a) {
    if (call->chip->follows_pages) return;
    bool lacks_self = call_passed_null(call, &a->self), lacks_tensor = lacks_self || call_passed_null(call, &a->out);
    if (!lacks_tensor && !call_passed_null(call, &a->output_size)) return;
    call_retract_refusal(call);
    refuse_on_chip(call, lacks_tensor ? ACLNN_ERR_INNER_NULLPTR : INVALID, "%s is NULL, which has this status",
                   lacks_self     ? "self"
                   : lacks_tensor ? "out"
                                  : "outputSize");
}

bool plan_upsample_bilinear2d(Call *call, const UpsampleBilinear2dArguments *a) {
    Resizing resizing = {.source = a->self,
                         .out = a->out,
                         .output_size = a->output_size,
                         .align_corners = a->align_corners,
                         .scales = {a->scales_h, a->scales_w}};
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->out, a->self) || !check_images(call, &resizing))
        return false;
    REQUIRE(call, a->self->view.dtype != ACL_DOUBLE || call->exact || a->self->format == ACL_FORMAT_NHWC, INVALID,
            "self has dtype DOUBLE, which needs the format NHWC");
    REQUIRE(call, !(a->scales_h < 0 || a->scales_w < 0), INVALID,
            "scalesH is %g and scalesW %g; neither may be negative", a->scales_h, a->scales_w);
    return plan_resizing(call, &resizing, scale_rule(call));
}

static bool check_backward(Call *call, const UpsampleBilinear2dBackwardArguments *given, Resizing *a) {
    *a = (Resizing){.source = given->grad_out,
                    .out = given->out,
                    .output_size = given->output_size,
                    .input_size = given->input_size,
                    .align_corners = given->align_corners,
                    .backward = true,
                    .scales = {given->scales_h, given->scales_w}};
    if (!check_length(call, &a->input_size, 4)) return false;
    View input = {.rank = 4};
    for (int axis = 0; axis < 4; axis++) input.shape[axis] = a->input_size.at[axis];
    offer_dtype(call, a->out, a->source->view.dtype);
    if (!offer_shape(call, a->out, &input) || !check_images(call, a) || !check_input_size(call, a, &input))
        return false;
    for (int axis = 0; axis < 4 && has_quirk(call, EXTENTS_FIT_INT32); axis++)
        REQUIRE_ON_CHIP(call, a->resized.shape[axis] <= INT32_MAX, INVALID,
                        "gradOut has shape %s; no extent may exceed 2^31 - 1", shape_text(&a->source->view).text);
    return true;
}

bool plan_upsample_bilinear2d_backward_v2(Call *call, const UpsampleBilinear2dBackwardV2Arguments *a) {
    Resizing resizing;
    return check_backward(call, a, &resizing) && check_dtype(call, a->grad_out) &&
           check_same_dtype(call, a->out, a->grad_out) &&
           (!call->chip->follows_pages || check_page_limits(call, &resizing)) &&
           plan_resizing(call, &resizing, scale_rule(call));
}

bool plan_upsample_bilinear2d_backward(Call *call, const UpsampleBilinear2dBackwardArguments *a) {
    Resizing resizing;
    if (!check_backward(call, a, &resizing)) return false;
    aclDataType dtype = a->grad_out->view.dtype;
    bool copies = is_same_size(&resizing),
         may_narrow = has_quirk(call, OLDER_BACKWARD_NARROWS) && dtype == ACL_FLOAT && !copies;
    REQUIRE(call, !copies || dtype_size(dtype) > 0, INVALID, "gradOut has dtype %s, which cannot be copied",
            dtype_name(dtype));
    return (copies || check_dtype(call, a->grad_out)) &&
           (may_narrow ? check_dtype(call, a->out) : check_same_dtype(call, a->out, a->grad_out)) &&
           plan_resizing(call, &resizing, has_quirk(call, USES_EACH_SCALE) ? SCALES_EACH_AXIS : SCALES_IGNORED);
}
