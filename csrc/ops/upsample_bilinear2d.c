/* aclnnUpsampleBilinear2d, aclnnUpsampleBilinear2dBackward and aclnnUpsampleBilinear2dBackwardV2. */
#include <math.h>

#include "aclnnop/aclnn_upsample_bilinear_2d.h"
#include "aclnnop/aclnn_upsample_bilinear_2d_backward.h"
#include "aclnnop/aclnn_upsample_bilinear_2d_backward_v2.h"
#include "kernels/bilinear.h"
#include "kernels/copy.h"
#include "ops/checks.h"

enum { N, C, H, W };

#define IMAGE_FORMATS (BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC))

typedef struct {
    const Operand *source, *out;
    Ints output_size, input_size;
    bool align_corners;
    double scales[2];
    View original, resized; /* indexed (N, C, H, W) once the shapes are checked */
} Arguments;

typedef struct {
    bool channels_last, copies;
    BilinearAxis axes[2];
} Plan;

static View channels_first(const View *view, bool channels_last) {
    View moved = *view;
    if (channels_last) view_move_axis(&moved, W, C);
    return moved;
}

static bool check_images(Call *call, Arguments *a, bool backward) {
    if (!check_rank(call, INVALID, a->source, 4, 4) || !check_rank(call, INVALID, a->out, 4, 4) ||
        !check_length(call, &a->output_size, 2) || !check_format(call, a->source, IMAGE_FORMATS) ||
        !check_same_format(call, a->out, a->source) || !check_at_least(call, INVALID, &a->output_size, 1))
        return false;
    bool channels_last = a->source->format == ACL_FORMAT_NHWC;
    const Operand *original = backward ? a->out : a->source, *resized = backward ? a->source : a->out;
    a->original = channels_first(&original->view, channels_last);
    a->resized = channels_first(&resized->view, channels_last);
    View expected = original->view;
    expected.shape[channels_last ? 1 : H] = a->output_size.at[0];
    expected.shape[channels_last ? 2 : W] = a->output_size.at[1];
    return check_shape(call, INVALID, resized, &expected,
                       backward ? "that of out with outputSize for H and W"
                                : "that of self with outputSize for H and W");
}

static bool check_input_size(Call *call, const Arguments *a) {
    View given = {.rank = 4};
    for (int axis = 0; axis < 4; axis++) given.shape[axis] = a->input_size.at[axis];
    /* The page orders inputSize (N, C, H, W) for both formats; the vendor's code follows the format. */
    bool as_on_page = call->product->follows_pages && view_same_shape(&given, &a->original);
    if (!as_on_page && !check_shape(call, INVALID, a->out, &given, "which inputSize gives")) return false;
    REQUIRE(call, a->original.shape[H] > 0 && a->original.shape[W] > 0, INVALID,
            "inputSize is %s; its H and W must be at least 1", ints_text(&a->input_size).text);
    return true;
}

static bool scale_gives(double scale, int64_t original, int64_t resized) {
    return floor((double)original * scale) == (double)resized;
}

static bool scale_fits(const Arguments *a, int i) {
    return scale_gives(a->scales[i], a->original.shape[H + i], a->resized.shape[H + i]);
}

static bool check_page_limits(Call *call, const Arguments *a) {
    const int64_t *in = a->original.shape, *grad = a->resized.shape;
    REQUIRE_ON_PRODUCT(call, !is_empty(a->source), INVALID, "gradOut has shape %s; it may not be empty",
                       shape_text(&a->source->view).text);
    for (int axis = 0; axis < 4; axis++)
        REQUIRE_ON_PRODUCT(call, max64(in[axis], grad[axis]) <= 1 << 20, INVALID,
                           "gradOut has shape %s and out %s; no extent may exceed 2^20",
                           shape_text(&a->source->view).text, shape_text(&a->out->view).text);
    double planes = (double)(in[N] * in[C]),
           bytes = (double)(grad[H] * grad[W] + in[H] * in[W] + grad[H] * in[W]) * planes * 4;
    REQUIRE_ON_PRODUCT(call, bytes < 60 * 0x1p30, INVALID,
                       "gradOut and out would take %.1f GiB of device memory; it must be below 60", bytes / 0x1p30);
    REQUIRE_ON_PRODUCT(call, planes * (double)grad[H] < 0x1p31, INVALID,
                       "gradOut has shape %s; N * C * H must be below 2^31", shape_text(&a->source->view).text);
    for (int i = 0; i < 2 && !a->align_corners; i++)
        REQUIRE_ON_PRODUCT(call,
                           !(a->scales[i] > 0) || scale_fits(a, i) ||
                               fabs((double)in[H + i] * a->scales[i] - (double)grad[H + i]) <= 1e-6,
                           INVALID, "scales%c is %g; floor(%" PRId64 " * scale) must be the output size %" PRId64,
                           "HW"[i], a -> scales[i], in[H + i], grad[H + i]);
    return true;
}

static bool is_same_size(const Arguments *a) {
    return view_same_shape(&a->original, &a->resized);
}

static bool backward_keeps_scales(const Arguments *a) {
    return is_same_size(a) || (scale_fits(a, 0) && scale_fits(a, 1) && a->scales[0] <= 100 && a->scales[1] <= 100);
}

/* The vendor tests axes 2 and 3 whatever the format. In NHWC those are W and C, so the scales seldom pass. */
static bool forward_keeps_scales(const Arguments *a) {
    for (int i = 0; i < 2; i++)
        if (!scale_gives(a->scales[i], a->source->view.shape[2 + i], a->out->view.shape[2 + i]) ||
            1 / a->scales[i] > 50)
            return false;
    return true;
}

static bool uses_scale(const Arguments *a, int i, ScaleRule rule, bool backward) {
    if (rule == SCALES_IGNORED || a->align_corners || !(a->scales[i] > 0)) return false;
    if (rule == SCALES_EACH_AXIS) return !is_same_size(a);
    if (backward) return backward_keeps_scales(a);
    return forward_keeps_scales(a) && a->original.shape[H + i] != a->resized.shape[H + i];
}

static double ratio_of(const Arguments *a, int i, ScaleRule rule, bool backward) {
    bool precise = a->source->view.dtype == ACL_DOUBLE;
    int64_t corner = a->align_corners, from = a->original.shape[H + i] - corner, to = a->resized.shape[H + i] - corner;
    if (uses_scale(a, i, rule, backward))
        return precise                    ? 1 / a->scales[i]
               : rule == SCALES_EACH_AXIS ? 1 / (float)a->scales[i]
                                          : (float)(1 / a->scales[i]);
    if (to == 0) return 0;
    return precise ? (double)from / (double)to : (float)from / (float)to;
}

static bool plan_resizing(Call *call, const Arguments *a, ScaleRule rule, bool backward) {
    if (is_empty(a->source) || is_empty(a->out)) return true;
    Plan plan = {.channels_last = a->source->format == ACL_FORMAT_NHWC, .copies = is_same_size(a)};
    for (int i = 0; i < 2; i++) {
        plan.axes[i] = (BilinearAxis){a->original.shape[H + i], a->resized.shape[H + i], ratio_of(a, i, rule, backward),
                                      a->align_corners, backward};
        plan.copies &= !uses_scale(a, i, rule, backward) || a->scales[i] == 1;
    }
    bool needs_scratch = !plan.copies && a->source->view.dtype != ACL_DOUBLE;
    return call_plan(call, &plan, sizeof plan, needs_scratch ? bilinear_workspace(call->threads) : 0);
}

static bool plan_forward(Call *call, Arguments *a) {
    EnumSet dtypes = call->product->upsample.forward_dtypes;
    if (!call_accept(call, dtypes, INVALID) || !check_dtype(call, a->source, dtypes) ||
        !check_same_dtype(call, a->out, a->source) || !check_images(call, a, false))
        return false;
    REQUIRE(call, a->source->view.dtype != ACL_DOUBLE || a->source->format == ACL_FORMAT_NHWC, INVALID,
            "self has dtype DOUBLE, which needs the format NHWC");
    REQUIRE(call, !(a->scales[0] < 0 || a->scales[1] < 0), INVALID,
            "scalesH is %g and scalesW %g; neither may be negative", a->scales[0], a->scales[1]);
    return plan_resizing(call, a, call->product->upsample.scales, false);
}

static bool check_backward_shapes(Call *call, Arguments *a, EnumSet dtypes) {
    if (!call_accept(call, dtypes, INVALID) || !check_length(call, &a->input_size, 4) || !check_images(call, a, true) ||
        !check_input_size(call, a))
        return false;
    for (int axis = 0; axis < 4 && call->product->upsample.extents_fit_int32; axis++)
        REQUIRE_ON_PRODUCT(call, a->resized.shape[axis] <= INT32_MAX, INVALID,
                           "gradOut has shape %s; no extent may exceed 2^31 - 1", shape_text(&a->source->view).text);
    return true;
}

static bool plan_v2(Call *call, Arguments *a) {
    const Product *product = call->product;
    return check_backward_shapes(call, a, product->upsample.dtypes) &&
           check_dtype(call, a->source, product->upsample.dtypes) && check_same_dtype(call, a->out, a->source) &&
           (!product->follows_pages || check_page_limits(call, a)) &&
           plan_resizing(call, a, product->upsample.scales, true);
}

static bool plan_v1(Call *call, Arguments *a) {
    const Product *product = call->product;
    EnumSet dtypes = product->upsample.v1_dtypes;
    if (!check_backward_shapes(call, a, dtypes)) return false;
    bool copies = is_same_size(a),
         may_narrow = product->upsample.v1_narrows && a->source->view.dtype == ACL_FLOAT && !copies;
    if (copies)
        REQUIRE(call, dtype_size(a->source->view.dtype) > 0, INVALID, "gradOut has dtype %s, which cannot be copied",
                dtype_name(a->source->view.dtype));
    return (copies || check_dtype(call, a->source, dtypes)) &&
           (may_narrow ? check_dtype(call, a->out, dtypes) : check_same_dtype(call, a->out, a->source)) &&
           plan_resizing(call, a, product->upsample.v1_scales, true);
}

static aclnnStatus run(const Launch *launch) {
    const Plan *plan = launch->plan;
    View source = channels_first(launch->tensors[0], plan->channels_last),
         out = channels_first(launch->tensors[1], plan->channels_last);
    if (plan->copies)
        copy_view(launch->workers, &source, &out);
    else
        (source.dtype == ACL_DOUBLE ? bilinear_double : bilinear)(launch->workers, &plan->axes[0], &plan->axes[1],
                                                                  &source, &out);
    return ACLNN_SUCCESS;
}

static const Operator forward = {.name = "aclnnUpsampleBilinear2d", .run = run};
static const Operator backward_v1 = {.name = "aclnnUpsampleBilinear2dBackward", .run = run};
static const Operator backward_v2 = {.name = "aclnnUpsampleBilinear2dBackwardV2", .run = run};

static void declare_rest(Call *call, Arguments *a, const aclTensor *out) {
    call_note(call, "alignCorners=%d, scalesH=%g, scalesW=%g", a->align_corners, a->scales[0], a->scales[1]);
    /* Only a call that keeps the size can have an `out` that is exactly its input, and most such calls are copies. */
    a->out = call_tensor(call, "out", out, WRITES | MAY_BE_AN_INPUT);
}

static void declare_backward(Call *call, Arguments *a, const aclTensor *grad, const aclIntArray *output_size,
                             const aclIntArray *input_size, const aclTensor *out) {
    a->source = call_tensor(call, "gradOut", grad, READS);
    a->output_size = call_ints(call, "outputSize", output_size, true);
    a->input_size = call_ints(call, "inputSize", input_size, true);
    declare_rest(call, a, out);
}

aclnnStatus aclnnUpsampleBilinear2dGetWorkspaceSize(const aclTensor *self, const aclIntArray *outputSize,
                                                    bool alignCorners, double scalesH, double scalesW, aclTensor *out,
                                                    uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a = {.align_corners = alignCorners, .scales = {scalesH, scalesW}};
    call_begin(&call, &forward, workspaceSize, executor);
    if (!call.product->follows_pages) { /* this entry point's NULLs have statuses of their own */
        if (!self || !out)
            refuse_on_product(&call, ACLNN_ERR_INNER_NULLPTR, "%s is NULL, which has this status",
                              self ? "out" : "self");
        if (!outputSize) refuse_on_product(&call, INVALID, "outputSize is NULL, which has this status");
    }
    a.source = call_tensor(&call, "self", self, READS);
    a.output_size = call_ints(&call, "outputSize", outputSize, true);
    declare_rest(&call, &a, out);
    plan_forward(&call, &a);
    return call_end(&call);
}

aclnnStatus aclnnUpsampleBilinear2d(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                    aclrtStream stream) {
    return launch(&forward, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnUpsampleBilinear2dBackwardGetWorkspaceSize(const aclTensor *gradOut, const aclIntArray *outputSize,
                                                            const aclIntArray *inputSize, bool alignCorners,
                                                            double scalesH, double scalesW, aclTensor *out,
                                                            uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a = {.align_corners = alignCorners, .scales = {scalesH, scalesW}};
    call_begin(&call, &backward_v1, workspaceSize, executor);
    declare_backward(&call, &a, gradOut, outputSize, inputSize, out);
    plan_v1(&call, &a);
    return call_end(&call);
}

aclnnStatus aclnnUpsampleBilinear2dBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                            aclrtStream stream) {
    return launch(&backward_v1, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(const aclTensor *gradOut, const aclIntArray *outputSize,
                                                              const aclIntArray *inputSize, bool alignCorners,
                                                              double scalesH, double scalesW, aclTensor *out,
                                                              uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a = {.align_corners = alignCorners, .scales = {scalesH, scalesW}};
    call_begin(&call, &backward_v2, workspaceSize, executor);
    declare_backward(&call, &a, gradOut, outputSize, inputSize, out);
    plan_v2(&call, &a);
    return call_end(&call);
}

aclnnStatus aclnnUpsampleBilinear2dBackwardV2(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                              aclrtStream stream) {
    return launch(&backward_v2, workspace, workspaceSize, executor, stream);
}
