/* Nearest upsampling and its gradient. */
#include "kernels/resize/nearest.h"

#include <math.h>

#include "ops/resize.generated.h"

enum {
    DROPS_SCALES = ASCEND910 | ASCEND310B,
    NEEDS_BOTH_SCALES = ATLAS_A2 | ASCEND310P,
    SNAPS_RATIOS = ATLAS_A2 | ASCEND310P, /* where a size stays or doubles, whatever the scale */
    GRADIENT_SNAPS_RATIOS = ATLAS_A2,
};

typedef struct {
    const Ints *size;
    double scales[2]; /* resized over original; they count only if they are above 0 */
    int height;       /* its axis, which the width follows */
    View original, resized;
} NearestResizing;

static bool check_images(Call *call, const Operand *in, const Operand *out, NearestResizing *resizing) {
    EnumSet formats = BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC) | call->chip->follows_pages * BIT(ACL_FORMAT_ND);
    resizing->height = in->format == ACL_FORMAT_NHWC ? 1 : 2;
    return check_dtype(call, in) && check_same_dtype(call, out, in) && check_rank(call, INVALID, in, 4, 4) &&
           check_format(call, in, formats) && check_same_format(call, out, in) &&
           check_length(call, resizing->size, 2) && check_at_least(call, INVALID, resizing->size, 1);
}

/* Takes the original shape, and gives the resized one. */
static bool check_sizes(Call *call, const char *name, NearestResizing *resizing) {
    const int64_t *sides = resizing->original.shape + resizing->height;
    REQUIRE(call, sides[0] > 0 && sides[1] > 0, INVALID, "%s gives the shape %s; its height and width must be above 0",
            name, shape_text(&resizing->original).text);
    resizing->resized = resizing->original;
    for (int i = 0; i < 2; i++) resizing->resized.shape[resizing->height + i] = resizing->size->at[i];
    return true;
}

static int64_t original_side(const NearestResizing *resizing, int side) {
    return resizing->original.shape[resizing->height + side];
}

static void drop_scales(NearestResizing *resizing) {
    resizing->scales[0] = resizing->scales[1] = 0;
}

/* Without its scale, an axis whose size stays has the ratio 1, and one that doubles has 0.5. */
static void settle_forward_scales(const Call *call, const Operand *self, NearestResizing *resizing) {
    enum { SMALL_HEIGHT_AND_WIDTH = 128 };
    bool lacks_one = !(resizing->scales[0] > 0 && resizing->scales[1] > 0);
    bool has_other_kernel = dtype_of(self) == ACL_UINT8 || (dtype_of(self) == ACL_DOUBLE && !call->exact);
    if (has_quirk(call, DROPS_SCALES) || (lacks_one && has_quirk(call, NEEDS_BOTH_SCALES)) ||
        (has_other_kernel && !call->chip->follows_pages))
        drop_scales(resizing);
    const int64_t *size = resizing->size->at;
    bool is_small = size[0] <= SMALL_HEIGHT_AND_WIDTH - size[1];
    for (int side = 0; side < 2 && has_quirk(call, SNAPS_RATIOS); side++) {
        int64_t original = original_side(resizing, side);
        if (size[side] == original || (is_small && size[side] - original == original)) resizing->scales[side] = 0;
    }
}

/* Large planes whose scales reproduce their sizes take another route, which keeps the scales. */
static void settle_gradient_scales(const Call *call, NearestResizing *resizing) {
    enum { LARGE_HEIGHT = 8, LARGE_WIDTH = 16 };
    const int64_t *size = resizing->size->at;
    bool keeps_sizes = true, takes_other_route = size[0] >= LARGE_HEIGHT && size[1] >= LARGE_WIDTH;
    for (int side = 0; side < 2; side++) {
        keeps_sizes &= size[side] == original_side(resizing, side);
        takes_other_route &=
            floor((double)original_side(resizing, side) * resizing->scales[side]) == (double)size[side];
    }
    if (has_quirk(call, GRADIENT_SNAPS_RATIOS) && keeps_sizes && !takes_other_route) drop_scales(resizing);
}

static NearestAxis axis_of(const NearestResizing *resizing, int side) {
    int64_t original = original_side(resizing, side), resized = resizing->size->at[side];
    double scale = resizing->scales[side];
    return (NearestAxis){original, resized, scale > 0 ? (float)(1 / scale) : (float)original / (float)resized};
}

static bool add_resizing(Call *call, const NearestResizing *resizing, LineLoop *loop, View in, View out) {
    Nearest nearest = {axis_of(resizing, 0), axis_of(resizing, 1)};
    aclDataType dtype = in.dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
    if (resizing->height == 1) {
        view_move_axis(&in, 3, 1);
        view_move_axis(&out, 3, 1);
    }
    return view_count(&out) == 0 ||
           add_lines(call, (Lines){.loop = loop,
                                   .settings = &nearest,
                                   .settings_size = sizeof nearest,
                                   .count = view_count_axes(&in, 0, 2),
                                   .scratch_values = nearest.across.resized,
                                   .inputs = {each_line(&in, view_count_axes(&in, 2, 4), dtype)},
                                   .outputs = {each_line(&out, view_count_axes(&out, 2, 4), dtype)}});
}

bool plan_upsample_nearest2d_v2(Call *call, const UpsampleNearest2dV2Arguments *a) {
    NearestResizing resizing = {
        .size = &a->output_size, .scales = {a->scales_h, a->scales_w}, .original = a->self->view};
    if (!check_images(call, a->self, a->out, &resizing) || !check_sizes(call, "self", &resizing) ||
        !check_shape(call, INVALID, a->out, &resizing.resized, "that of self with outputSize"))
        return false;
    settle_forward_scales(call, a->self, &resizing);
    bool is_wide = dtype_of(a->self) == ACL_DOUBLE || call->exact;
    return add_resizing(call, &resizing, REAL_CHOICE(nearest_loop, is_wide ? ACL_DOUBLE : ACL_FLOAT), a->self->view,
                        a->out->view);
}

bool plan_upsample_nearest2d(Call *call, const UpsampleNearest2dArguments *a) {
    return plan_upsample_nearest2d_v2(call, &(UpsampleNearest2dV2Arguments){a->self, a->output_size, 0, 0, a->out});
}

bool plan_upsample_nearest2d_backward(Call *call, const UpsampleNearest2dBackwardArguments *a) {
    NearestResizing resizing = {.size = &a->output_size, .scales = {a->scales_h, a->scales_w}, .original.rank = 4};
    if (!check_images(call, a->grad_out, a->grad_input, &resizing) || !check_length(call, &a->input_size, 4))
        return false;
    for (int axis = 0; axis < 4; axis++) resizing.original.shape[axis] = a->input_size.at[axis];
    settle_gradient_scales(call, &resizing);
    return check_sizes(call, "inputSize", &resizing) &&
           check_shape(call, INVALID, a->grad_out, &resizing.resized, "inputSize with outputSize") &&
           check_shape(call, INVALID, a->grad_input, &resizing.original, "inputSize") &&
           add_resizing(call, &resizing, REAL_CHOICE(nearest_gradient_loop, dtype_of(a->grad_out)), a->grad_out->view,
                        a->grad_input->view);
}
