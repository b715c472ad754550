/* aclnnTransposeBatchMatMul: a batched product whose result has the rows before the batch. */
#include <string.h>

#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"
#include "ops/shared/optional.h"

typedef TransposeBatchMatMulArguments Arguments;

enum { HAS_FEWER_FORMS = ATLAS_A2 };

/* An order is either the plain one, or that with this axis and the next exchanged. */
static bool check_order(Call *call, const Ints *order, int axis, bool may_be_plain, bool *is_exchanged) {
    const int64_t plain[] = {0, 1, 2}, *exchanged = axis ? (int64_t[]){0, 2, 1} : (int64_t[]){1, 0, 2};
    bool has_length = order->length == COUNT_OF(plain);
    *is_exchanged = has_length && !memcmp(order->at, exchanged, sizeof plain);
    REQUIRE(call, *is_exchanged || (may_be_plain && has_length && !memcmp(order->at, plain, sizeof plain)), INVALID,
            "%s is %s; it must be %s%s", order->name, ints_text(order).text, may_be_plain ? "[0, 1, 2] or " : "",
            list_text(exchanged, COUNT_OF(plain)).text);
    return true;
}

static bool check_limits(Call *call, const Arguments *a, const Factors *factors, bool turns_left, bool turns_right) {
    enum { LONGEST = 65535 };
    const int64_t *right = factors->matmul.right.shape;
    if (!has_quirk(call, HAS_FEWER_FORMS)) return true;
    REQUIRE_ON_CHIP(call, right[0] <= LONGEST && right[2] <= LONGEST && (turns_left || right[1] <= LONGEST), INVALID,
                    "[B, K, N] is %s; B and N must be at most %d, and so must K unless permX1 is [1, 0, 2],",
                    shape_text(&factors->matmul.right).text, LONGEST);
    REQUIRE_ON_CHIP(call, !turns_right || (turns_left && a->batch_split_factor == 1), INVALID,
                    "permX2 is [0, 2, 1], which needs a permX1 of [1, 0, 2] and a batchSplitFactor of 1");
    return true;
}

static bool check_permuted(Call *call, const Arguments *a, Factors *factors) {
    Operand left = *a->x1, right = *a->x2;
    bool turns_left, turns_right;
    REQUIRE(call, !has_elements(a->bias), INVALID, "bias is given; it must be NULL");
    if (!check_left_out(call, "a quantised result", TENSORS(a->scale)) || !check_public_formats(call) ||
        !check_not_empty(call, INVALID, a->x1) || !check_not_empty(call, INVALID, a->x2) ||
        !check_order(call, &a->perm_x1, 0, true, &turns_left) ||
        !check_order(call, &a->perm_x2, 1, true, &turns_right) || !check_order(call, &a->perm_y, 0, false, &(bool){0}))
        return false;
    if (turns_left) view_move_axis(&left.view, 0, 1);
    if (turns_right) view_move_axis(&right.view, 1, 2);
    REQUIRE(call, left.view.shape[0] == right.view.shape[0], INVALID,
            "once they are permuted, x1 has shape %s and x2 %s; they must have one batch", shape_text(&left.view).text,
            shape_text(&right.view).text);
    return check_factors(call, &left, &right, a->cube_math_type, factors) &&
           check_limits(call, a, factors, turns_left, turns_right);
}

bool plan_transpose_batch_mat_mul(Call *call, const Arguments *a) {
    Factors factors;
    if (!check_permuted(call, a, &factors)) return false;
    Matmul *matmul = &factors.matmul;
    int64_t batch = factors.shape.shape[0], rows = factors.shape.shape[1], columns = factors.shape.shape[2],
            parts = a->batch_split_factor;
    REQUIRE(call, parts > 0 && batch % parts == 0, INVALID,
            "batchSplitFactor is %" PRId64 "; it must divide the batch, %" PRId64, parts, batch);
    int64_t share = batch / parts;
    if (!check_shape(call, INVALID, a->out,
                     parts > 1 ? SHAPE(parts, rows, share * columns) : SHAPE(rows, batch, columns),
                     "that of the product"))
        return false;
    View out = a->out->view;
    view_reshape(&out, SHAPE(parts, rows, share, columns));
    view_move_axis(&out, 1, 2);
    view_reshape(&matmul->left, SHAPE(parts, share, rows, matmul->left.shape[2]));
    view_reshape(&matmul->right, SHAPE(parts, share, matmul->right.shape[1], columns));
    matmul->finish.sum_rounding = cube_rounding(call, product_dtype(call, &factors, out.dtype));
    return add_matmul(call, matmul, &out, &out);
}
