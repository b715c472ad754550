/* Weights in other forms: quantised, and converted to FRACTAL_NZ. */
#include "kernels/matmul/ends.h"
#include "kernels/matmul/to_blocks.h"
#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"

enum {
    LIMITS_QUANTISED_EXTENTS = ATLAS_A2,
    TAKES_BF16_BIAS = LIKE_ASCEND950,
    CONVERTS_BATCHES = ATLAS_A2 | DEFAULT_TARGET, /* of 16-bit weights too */
    LACKS_QUANTISED_PRODUCT = ASCEND910 | ASCEND310B,
};

void precheck_weight_quant_batch_matmul_v2(Call *call, const WeightQuantBatchMatmulV2Arguments *a) {
    (void)a;
    if (has_quirk(call, LACKS_QUANTISED_PRODUCT))
        refuse_on_chip(call, ACLNN_ERR_RUNTIME_ERROR, "the operator is not supported");
}

/* Gives the weight's view in nibbles. An INT32 holds eight of them along the axis whose stride is 1. */
static bool take_nibbles(Call *call, const Operand *weight, int64_t terms, View *view) {
    int packed = view->stride[0] == 1 ? 0 : 1;
    if (view->dtype == ACL_INT32) {
        packed = view->shape[0] == terms;
        REQUIRE(call,
                view->stride[packed] <= 1 && view->shape[packed] < MAX_BYTES / 64 &&
                    view->stride[!packed] < MAX_BYTES / 64,
                INVALID, "weight has strides %s; the axis along which INT4 values are packed must have stride 1",
                list_text(view->stride, 2).text);
        view->shape[packed] *= 8;
        view->stride[packed] = 1;
        view->stride[!packed] *= 8;
    } else {
        REQUIRE(
            call, view->stride[packed] == 1 && view->shape[packed] % 2 == 0 && view->stride[!packed] % 2 == 0, INVALID,
            "weight has shape %s and strides %s; INT4 needs an axis of stride 1 and even extent, and an even stride on the other",
            shape_text(view).text, list_text(view->stride, 2).text);
        call_take_as_nibbles(weight, packed);
    }
    view->dtype = ACL_INT8;
    return true;
}

static bool check_weight(Call *call, const WeightQuantBatchMatmulV2Arguments *a, Matmul *matmul) {
    enum { LONGEST_SIDE = 65535 };
    const View *x = &a->x->view, *weight = &matmul->right;
    REQUIRE(call, !set_has(FLOAT8_DTYPES, weight->dtype) || !has_quirk(call, LIKE_ASCEND950), INVALID,
            "weight has dtype %s, which this library does not compute for quantised weights",
            dtype_name(weight->dtype));
    if (!check_dtype(call, a->x) || !check_rank(call, INVALID, a->x, 2, 2) ||
        !check_rank(call, INVALID, a->weight, 2, 2) ||
        !check_dtype_among(call, a->weight, BIT(ACL_INT8) | BIT(ACL_INT4) | BIT(ACL_INT32)))
        return false;
    REQUIRE(call, !is_empty(a->x) && !is_empty(a->weight), INVALID, "%s is empty, which this operator does not take",
            is_empty(a->x) ? "x" : "weight");
    REQUIRE(call, a->weight->format != ACL_FORMAT_FRACTAL_NZ, INVALID,
            "weight is FRACTAL_NZ, which this library does not compute for quantised weights; give it as ND");
    matmul->right_form = weight->dtype == ACL_INT8 ? QUANTISED_BYTES : QUANTISED_NIBBLES;
    if (matmul->right_form == QUANTISED_NIBBLES && !take_nibbles(call, a->weight, x->shape[1], &matmul->right))
        return false;
    REQUIRE(call, weight->shape[0] == x->shape[1], INVALID,
            "weight holds a matrix of %s; it must have a row for each column of x, %s", shape_text(weight).text,
            shape_text(x).text);
    int64_t longest = max64(max64(weight->shape[0], weight->shape[1]), x->stride[0] == 1 ? x->shape[0] : 0);
    REQUIRE_ON_CHIP(call, longest <= LONGEST_SIDE || !has_quirk(call, LIMITS_QUANTISED_EXTENTS), INVALID,
                    "x has shape %s and weight %s; k, n and a transposed m must be at most %d", shape_text(x).text,
                    shape_text(weight).text, LONGEST_SIDE);
    return true;
}

static bool is_row_of(const View *view, int64_t columns) {
    return view->rank >= 1 && view->rank <= 2 && view->shape[view->rank - 1] == columns && view_count(view) == columns;
}

static bool check_scales(Call *call, const WeightQuantBatchMatmulV2Arguments *a, Matmul *matmul) {
    const Operand *scale = a->antiquant_scale, *offset = a->antiquant_offset_optional;
    int64_t terms = matmul->right.shape[0], columns = matmul->right.shape[1], group = a->antiquant_group_size;
    REQUIRE(call, group == 0 || (group > 0 && group % SMALLEST_GROUP == 0 && group < terms), INVALID,
            "antiquantGroupSize is %" PRId64 "; it must be 0, or a multiple of 32 below k, %" PRId64, group, terms);
    matmul->group = group ? group : round_up(terms, SMALLEST_GROUP);
    const View *shape = SHAPE(ceil_div(terms, matmul->group), columns);
    bool is_shared = group == 0 && (is_row_of(&scale->view, 1) || is_row_of(&scale->view, columns));
    if (!check_same_dtype(call, scale, a->x) ||
        !(is_shared || check_shape(call, INVALID, scale, shape, "for the groups and the columns of weight")) ||
        (offset->given && !check_like(call, offset, scale)))
        return false;
    matmul->scale = scale->view;
    matmul->offset = offset->view;
    view_broadcast(&matmul->scale, shape);
    if (offset->given) view_broadcast(&matmul->offset, shape);
    return true;
}

bool plan_weight_quant_batch_matmul_v2(Call *call, const WeightQuantBatchMatmulV2Arguments *a) {
    const Operand *bias = a->bias_optional;
    aclDataType dtype = dtype_of(a->x);
    Matmul matmul = {
        .left = a->x->view, .right = a->weight->view, .right_rounding = rounding_to(dtype, false), .finish.alpha = 1};
    REQUIRE(call, !a->quant_scale_optional->given && !a->quant_offset_optional->given, INVALID,
            "quantScaleOptional and quantOffsetOptional must be NULL; this library does not quantise the result");
    if (!check_weight(call, a, &matmul) || !check_scales(call, a, &matmul)) return false;
    const View *shape = SHAPE(matmul.left.shape[0], matmul.right.shape[1]);
    if (!check_same_dtype(call, a->y, a->x) || !check_shape(call, INVALID, a->y, shape, "that of the product"))
        return false;
    if (bias->given) {
        EnumSet dtypes =
            dtype == ACL_FLOAT16 ? BIT(ACL_FLOAT16) : BIT(ACL_FLOAT) | has_quirk(call, TAKES_BF16_BIAS) * BIT(ACL_BF16);
        if (!check_dtype_among(call, bias, dtypes) ||
            !(is_row_of(&bias->view, shape->shape[1]) ||
              check_shape(call, INVALID, bias, SHAPE(shape->shape[1]), "for the columns")))
            return false;
        matmul.finish = (Finish){.addend = bias->view, .joins = true, .alpha = 1};
        view_broadcast(&matmul.finish.addend, shape);
    }
    return add_matmul(call, &matmul, shape, &a->y->view);
}

bool plan_trans_matmul_weight(Call *call, const TransMatmulWeightArguments *a) {
    const Operand *weight = a->mm_weight_ref;
    View plain = weight->view;
    int highest = dtype_size(plain.dtype) == 1 || has_quirk(call, CONVERTS_BATCHES) ? 6 : 2;
    if (!check_dtype(call, weight) || !check_public_format(call, weight) ||
        !check_rank(call, INVALID, weight, 2, highest) || !check_contiguous(call, weight))
        return false;
    if (is_empty(weight)) return true;
    View blocks = nz_blocks_of(&plain);
    const int64_t *sides = plain.shape + plain.rank - 2;
    return call_take_as_blocks(call, weight, &blocks, true) &&
           call_add_job(call, to_blocks_job(&call->planner, &weight->view, sides[0], sides[1]));
}
