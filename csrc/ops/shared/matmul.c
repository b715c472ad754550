#include "ops/shared/matmul.h"

enum { FILLS_FLOAT_UNROUNDED = LIKE_ASCEND910, LIMITS_INNERMOST_EXTENTS = BEFORE_ASCEND950 };

/* The strides of a FRACTAL_NZ view only say whether the stored matrix is its transpose. */
bool take_blocks(Call *call, const Operand *right, Matmul *matmul) {
    View *view = &matmul->right, stored = *view;
    int terms = view->rank - 2;
    REQUIRE(call, view->dtype != ACL_FLOAT && view->shape[terms] != 1 && view->shape[terms + 1] != 1, INVALID,
            "%s is FRACTAL_NZ, %s and of shape %s; that format needs a dtype of at most 16 bits, and no side of 1",
            right->name, dtype_name(view->dtype), shape_text(&right->view).text);
    if (is_empty(right)) return true;
    matmul->right_form = view->stride[terms] == 1 ? BLOCKED_TRANSPOSE : BLOCKED_MATRIX;
    if (matmul->right_form == BLOCKED_TRANSPOSE) view_move_axis(&stored, terms, terms + 1);
    View blocks = nz_blocks_of(&stored);
    matmul->stored_rows = blocks.shape[terms + 1];
    if (!call_take_as_blocks(call, right, &blocks, false)) return false;
    for (int axis = 0; axis < terms; axis++) view->stride[axis] = right->view.stride[axis];
    return true;
}

bool check_shapes_meet(Call *call, const Operand *left, const Operand *right, Factors *factors) {
    View *a = &factors->matmul.left, *b = &factors->matmul.right, *shape = &factors->shape;
    if (a->rank == 1) view_insert_axis(a, 0, 1);
    if (b->rank == 1) view_insert_axis(b, 1, 1);
    REQUIRE(call, a->shape[a->rank - 1] == b->shape[b->rank - 2], INVALID,
            "%s has shape %s, and %s has %s; the columns of the one must be as many as the rows of the other",
            left->name, shape_text(&left->view).text, right->name, shape_text(&right->view).text);
    *shape = view_axes(a, 0, a->rank - 2);
    Phrase name = {""};
    text_append(name.text, sizeof name.text, "the batch of %s", right->name);
    if (!check_broadcast(call, &(Operand){.name = name.text, .view = view_axes(b, 0, b->rank - 2)}, shape))
        return false;
    view_insert_axis(shape, shape->rank, a->shape[a->rank - 2]);
    view_insert_axis(shape, shape->rank, b->shape[b->rank - 1]);
    return true;
}

bool check_factors(Call *call, const Operand *left, const Operand *right, int64_t mode, Factors *factors) {
    *factors = (Factors){.matmul = {.left = left->view, .right = right->view, .finish.alpha = 1},
                         .is_narrow_pair = dtype_of(left) == dtype_of(right) && dtype_size(dtype_of(left)) == 2,
                         .is_blocked = right->format == ACL_FORMAT_FRACTAL_NZ};
    Matmul *matmul = &factors->matmul;
    aclDataType promoted = factors->is_narrow_pair ? dtype_of(left) : ACL_FLOAT;
    if (promoted == ACL_BF16 && mode == USE_FP16) mode = KEEP_DTYPE;
    if (!check_dtype(call, left) || !check_dtype(call, right) || !check_public_format(call, left) ||
        !(factors->is_blocked || check_public_format(call, right)) || !check_shapes_meet(call, left, right, factors) ||
        !choose_compute_type(call, (int)mode, promoted, USE_FP32_ADD, &factors->compute))
        return false;
    /* A product of one term is not the cube unit's work, and so has no HF32. */
    if (factors->compute.dtype == ACL_FLOAT && matmul->left.shape[matmul->left.rank - 1] == 1)
        factors->compute.operands = ROUND_NOTHING;
    matmul->left_rounding = operand_rounding(factors->compute, dtype_of(left));
    matmul->right_rounding = operand_rounding(factors->compute, dtype_of(right));
    return !factors->is_blocked || take_blocks(call, right, matmul);
}

void avoid_empty_sums(Call *call, Matmul *matmul) {
    View *factors[] = {&matmul->left, &matmul->right};
    for (int i = 0, is_empty_sum = matmul->left.shape[matmul->left.rank - 1] == 0;
         i < COUNT_OF(factors) && is_empty_sum; i++) {
        View shape = *factors[i];
        shape.shape[shape.rank - 1 - i] = 1;
        *factors[i] = constant_view(call, of_real(0), shape.dtype);
        view_broadcast(factors[i], &shape);
    }
}

bool check_innermost_extent(Call *call, const Operand *matrix) {
    enum { LONGEST = 65535 };
    REQUIRE_ON_CHIP(call, innermost_extent(&matrix->view) <= LONGEST || !has_quirk(call, LIMITS_INNERMOST_EXTENTS),
                    INVALID, "%s has shape %s; the extent along which its memory runs must be at most %d", matrix->name,
                    shape_text(&matrix->view).text, LONGEST);
    return true;
}

aclDataType product_dtype(const Call *call, const Factors *factors, aclDataType out) {
    bool skips_rounding = (factors->is_narrow_pair && !factors->is_blocked) || has_quirk(call, FILLS_FLOAT_UNROUNDED);
    return out == ACL_FLOAT && skips_rounding ? ACL_FLOAT : factors->compute.dtype;
}

Rounding cube_rounding(const Call *call, aclDataType dtype) {
    return rounding_to(dtype, call->chip->saturates);
}

static void repeat_to_batch(View *matrices, const View *shape) {
    View whole = *shape;
    for (int i = 1; i <= 2; i++) whole.shape[whole.rank - i] = matrices->shape[matrices->rank - i];
    view_broadcast(matrices, &whole);
}

/* Batches that share the right matrix are more rows of one product, if their strides allow it. */
static void join_batches(Matmul *matmul) {
    for (int axis = matmul->out.rank - 3; axis >= 0 && matmul->right.stride[axis] == 0; axis--) {
        Matmul joined = *matmul;
        View *views[] = {&joined.left, VIEWS_LIKE_OUTPUT(&joined)};
        for (int i = 0; i < COUNT_OF(views); i++) {
            if (!views[i]->rank) continue;
            View shape = *views[i];
            shape.shape[axis + 1] *= shape.shape[axis];
            view_drop_axis(&shape, axis);
            if (!view_reshape(views[i], &shape)) return;
        }
        *matmul = joined;
        view_drop_axis(&matmul->right, axis);
    }
}

bool add_matmul(Call *call, Matmul *matmul, const View *shape, const View *out) {
    int64_t terms = matmul->left.shape[matmul->left.rank - 1];
    if (view_count(out) == 0 || terms == 0) return add_fill(call, of_real(0), out);
    REQUIRE(call, reduced_count(shape, ~0U) * (double)terms < 0x1p62, INVALID,
            "the product of shape %s has %" PRId64 " terms in each sum, which is past the limit of 2^62 in all",
            shape_text(shape).text, terms);
    Finish *finish = &matmul->finish;
    bool ends_with_sum = finish->alpha == 1 && (!finish->addend.rank || finish->joins);
    Rounding *last = ends_with_sum ? &finish->sum_rounding : &finish->result_rounding;
    if (*last == rounding_to(out->dtype, false)) *last = ROUND_NOTHING; /* storing does that */
    View product = matmul->out = reshaped_output(call, out, shape);
    repeat_to_batch(&matmul->left, shape);
    repeat_to_batch(&matmul->right, shape);
    join_batches(matmul);
    return !call->status && call_add_job(call, matmul_job(&call->planner, matmul)) &&
           add_write_back(call, &product, out);
}

Source matrix_product(Call *call, Source left, Source right) {
    if (call->status) return NOTHING;
    Matmul matmul = {.left = *source_view(call, left), .right = *source_view(call, right), .finish.alpha = 1};
    View shape = matmul.left;
    assert(shape.rank >= 2 && matmul.right.rank == 2 && shape.shape[shape.rank - 1] == matmul.right.shape[0]);
    shape.shape[shape.rank - 1] = matmul.right.shape[1];
    Source product = new_tensor(call, &shape, ACL_FLOAT);
    if (product.given) add_matmul(call, &matmul, &shape, product.tensor);
    return product;
}
