/* aclnnTransformBiasRescaleQkv. */
#include <math.h>

#include "ops/attention.generated.h"

bool plan_transform_bias_rescale_qkv(Call *call, const TransformBiasRescaleQkvArguments *a) {
    const Operand *outputs[] = {a->q_out, a->k_out, a->v_out};
    const int64_t *extents = a->qkv->view.shape, parts = COUNT_OF(outputs);
    if (!check_dtype(call, a->qkv) || !check_rank(call, INVALID, a->qkv, 3, 3) ||
        !check_same_dtype(call, a->qkv_bias, a->qkv) ||
        !check_shape(call, INVALID, a->qkv_bias, SHAPE(extents[2]), "for the last axis of qkv") ||
        !check_range(call, "numHeads", a->num_heads, 1, INT32_MAX))
        return false;
    REQUIRE(call, extents[2] % (parts * a->num_heads) == 0, INVALID,
            "qkv has shape %s; its last extent must be a multiple of 3 numHeads, %" PRId64,
            shape_text(&a->qkv->view).text, parts * a->num_heads);
    int64_t width = extents[2] / (parts * a->num_heads);
    View x = a->qkv->view, bias = a->qkv_bias->view;
    view_reshape(&x, SHAPE(extents[0], extents[1], parts, a->num_heads, width));
    view_move_axis(&x, 1, 3);
    view_reshape(&bias, SHAPE(parts, a->num_heads, 1, width));
    for (int part = 0; part < parts; part++) {
        View own = slice_at(x, 1, part), own_bias = slice_at(bias, 0, part);
        if (!check_same_dtype(call, outputs[part], a->qkv) ||
            !check_shape(call, INVALID, outputs[part], &own, "[B, numHeads, T, width]"))
            return false;
        Source scale = of_real(part == 0 ? 1 / sqrt((double)width) : 1);
        add_map(call, EXPRESSION(FORMULA(blend), x.dtype, of(&own), scale, of(&own_bias), scale), &outputs[part]->view);
    }
    return !call->status;
}
