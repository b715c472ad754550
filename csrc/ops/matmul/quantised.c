/* aclnnQuantMatmulV5, and its form for FRACTAL_NZ weights: the product of two INT8 matrices, which is then scaled. */
#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"

typedef QuantMatmulV5Arguments Arguments;

enum { REFUSES_EMPTY_FACTORS = BEFORE_ASCEND950, UNPACKS_WORDS_TO_BF16 = LIKE_ASCEND950 };

#define WORD_DTYPES (BIT(ACL_INT64) | BIT(ACL_UINT64))

static bool has_words(const Arguments *a) {
    return set_has(WORD_DTYPES, dtype_of(a->x2_scale));
}

static bool check_is_computed(Call *call, const Arguments *a) {
    const EnumSet narrower = BIT(ACL_INT4) | BIT(ACL_INT32) | BIT(ACL_FLOAT4_E2M1) | FLOAT8_DTYPES;
    for (const Operand *const *scale = TENSORS(a->x1_scale, a->x2_scale); *scale; scale++)
        REQUIRE(call, !has_elements(*scale) || (*scale)->view.rank < 2, INVALID,
                "%s has shape %s, but this library does not compute scales for groups or blocks", (*scale)->name,
                shape_text(&(*scale)->view).text);
    return check_dtype_is_computed(call, a->x1, narrower) && check_dtype_is_computed(call, a->x2, narrower) &&
           check_mode_is_computed(call, a->group_size == 0, "groupSize", a->group_size,
                                  "scales for groups or blocks") &&
           check_left_out(call, "these scales and offsets", TENSORS(a->y_scale, a->x1_offset, a->y_offset));
}

/* What goes with the dtype of a result. */
typedef struct {
    EnumSet column_scales, biases;
    bool takes_row_scale, needs_row_scale;
} Combination;

static Combination combination_of(const Call *call, const Arguments *a) {
    const EnumSet wide = BIT(ACL_FLOAT), integers = BIT(ACL_INT32);
    aclDataType out = dtype_of(a->out);
    bool may_unpack = out != ACL_INT32 && (out != ACL_BF16 || has_quirk(call, UNPACKS_WORDS_TO_BF16));
    if (out == ACL_INT8 || (has_words(a) && may_unpack)) return (Combination){WORD_DTYPES, integers, false, false};
    if (out == ACL_FLOAT16) return (Combination){wide, integers | wide | BIT(out), true, true};
    if (out == ACL_INT32) return (Combination){wide | BIT(ACL_BF16), integers, false, false};
    return (Combination){wide | BIT(ACL_BF16), integers | wide | BIT(ACL_BF16), true, false};
}

static bool check_dtypes(Call *call, const Arguments *a) {
    bool is_half = has_words(a) || (has_elements(a->bias) && dtype_of(a->bias) == ACL_FLOAT16);
    if (!check_dtype(call, a->x1) || !check_dtype(call, a->x2) ||
        !check_result_dtype(call, a->out,
                            has_elements(a->x2_offset) ? ACL_INT8
                            : is_half                  ? ACL_FLOAT16
                                                       : ACL_BF16))
        return false;
    Combination allowed = combination_of(call, a);
    bool has_row_scale = has_elements(a->x1_scale);
    if (!check_dtype_among(call, a->x2_scale, allowed.column_scales) ||
        (has_elements(a->bias) && !check_dtype_among(call, a->bias, allowed.biases)) ||
        (has_row_scale && !check_exact_dtype(call, a->x1_scale, ACL_FLOAT)) ||
        (has_elements(a->x2_offset) && !check_exact_dtype(call, a->x2_offset, ACL_FLOAT)))
        return false;
    REQUIRE(call, has_row_scale ? allowed.takes_row_scale : !allowed.needs_row_scale, INVALID,
            "out has dtype %s and x2Scale %s, so x1Scale must be %s", dtype_name(dtype_of(a->out)),
            dtype_name(dtype_of(a->x2_scale)), has_row_scale ? "NULL" : "given");
    REQUIRE(call, !has_elements(a->x2_offset) || dtype_of(a->out) == ACL_INT8, INVALID,
            "x2Offset is given, so out must be INT8, not %s", dtype_name(dtype_of(a->out)));
    return true;
}

static bool check_matrix(Call *call, const Arguments *a, const Operand *matrix) {
    enum { HIGHEST_RANK = 6 };
    return check_rank(call, INVALID, matrix, 2, HIGHEST_RANK) &&
           (!has_quirk(call, REFUSES_EMPTY_FACTORS) || check_not_empty(call, INVALID, matrix)) &&
           (!has_words(a) || check_innermost_extent(call, matrix));
}

static bool check_matrices(Call *call, const Arguments *a, Factors *factors) {
    if (!check_matrix(call, a, a->x1) || !check_matrix(call, a, a->x2)) return false;
    *factors = (Factors){.matmul = {.left = a->transpose_x1 ? transposed(a->x1->view) : a->x1->view,
                                    .right = a->transpose_x2 ? transposed(a->x2->view) : a->x2->view,
                                    .finish.alpha = 1}};
    return check_public_format(call, a->x1) && check_shapes_meet(call, a->x1, a->x2, factors) &&
           check_shape(call, INVALID, a->out, &factors->shape, "that of the product") &&
           (a->x2->format == ACL_FORMAT_FRACTAL_NZ ? take_blocks(call, a->x2, &factors->matmul)
                                                   : check_public_format(call, a->x2));
}

static bool check_per_column(Call *call, const Operand *tensor, int64_t columns) {
    return view_same_shape(&tensor->view, SHAPE(1)) ||
           check_shape(call, INVALID, tensor, SHAPE(columns), "for the columns, or [1]");
}

static bool check_vectors(Call *call, const Arguments *a, const View *shape) {
    int64_t rows = shape->shape[shape->rank - 2], columns = shape->shape[shape->rank - 1];
    bool is_batched = shape->rank == 3 && a->bias->view.rank == 3;
    return check_per_column(call, a->x2_scale, columns) &&
           (!has_elements(a->x2_offset) || check_per_column(call, a->x2_offset, columns)) &&
           (!has_elements(a->x1_scale) || check_shape(call, INVALID, a->x1_scale, SHAPE(rows), "for the rows")) &&
           (!has_elements(a->bias) ||
            check_shape(call, INVALID, a->bias, is_batched ? SHAPE(shape->shape[0], 1, columns) : SHAPE(columns),
                        "for the columns"));
}

static Source scales_in_words(Call *call, const View *words) {
    View bits = call_temporary(call, words, ACL_INT32);
    add_map(call, EXPRESSION(FORMULA(bit_and), ACL_INT64, of(words), of_integer(WORD_SCALE_MASK)), &bits);
    return as_dtype(call, kept(call, reinterpreted(bits, ACL_FLOAT)), ACL_FLOAT);
}

static Source offsets_in_words(Call *call, const View *words) {
    Source on_top =
        COMPUTE(call, FORMULA(shift_left), of(words), of_integer(64 - WORD_OFFSET_SHIFT - WORD_OFFSET_BITS));
    return as_dtype(call, COMPUTE(call, FORMULA(shift_right), on_top, of_integer(64 - WORD_OFFSET_BITS)), ACL_FLOAT);
}

static View repeated_to(Call *call, Source values, const View *shape) {
    if (call->status || !values.given) return (View){0};
    View view = *source_view(call, values);
    view_broadcast(&view, shape);
    return view;
}

/* torch_npu passes an offset both in the words and by itself, and it counts once. */
static Scaling scaling_of(Call *call, const Arguments *a, const View *shape) {
    View words = a->x2_scale->view, by_row = with_new_axis(view_axes(&a->x1_scale->view, 0, 1), 1, 1);
    words.dtype = ACL_INT64;
    Source offset = has_elements(a->x2_offset)     ? of_operand(a->x2_offset)
                    : dtype_of(a->out) == ACL_INT8 ? offsets_in_words(call, &words)
                                                   : NOTHING;
    return (Scaling){
        .by_column = repeated_to(call, has_words(a) ? scales_in_words(call, &words) : of_operand(a->x2_scale), shape),
        .by_row = repeated_to(call, has_elements(a->x1_scale) ? of(&by_row) : NOTHING, shape),
        .offset = repeated_to(call, offset, shape)};
}

bool plan_quant_matmul_v5(Call *call, const Arguments *a) {
    Factors factors;
    if (!check_is_computed(call, a) || !check_dtypes(call, a) || !check_matrices(call, a, &factors) ||
        !check_vectors(call, a, &factors.shape))
        return false;
    if (is_empty(a->out)) return true;
    Matmul *matmul = &factors.matmul;
    if (dtype_of(a->out) != ACL_INT32) matmul->scaling = scaling_of(call, a, &factors.shape);
    matmul->finish.addend = repeated_to(call, has_elements(a->bias) ? of_operand(a->bias) : NOTHING, &factors.shape);
    avoid_empty_sums(call, matmul);
    return add_matmul(call, matmul, &factors.shape, &a->out->view);
}

bool plan_quant_matmul_weight_nz(Call *call, const QuantMatmulWeightNzArguments *a) {
    return check_is_blocked(call, a->x2) && plan_quant_matmul_v5(call, a);
}
