/* Quantising, and its reverse, with scales that the caller brings. */
#include "ops/quantise.generated.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"

enum { LACKS_FLOAT_ZERO_POINTS = BEFORE_ASCEND950, SCALES_ONLY_COLUMNS = BEFORE_ASCEND950 };

/* Makes a tensor of one value, or of one for each position on this axis, broadcast along it. */
static Source along(Call *call, const Operand *tensor, int axis, int rank) {
    if (!tensor->given) return NOTHING;
    View vector = flattened(call, &tensor->view);
    vector = view_count(&vector) == 1 ? view_axes(&vector, 0, 0) : along_axis(&vector, axis, rank);
    while (vector.rank < rank) view_insert_axis(&vector, 0, 1);
    return kept(call, vector);
}

/* The scale is a vector, or has x's rank. It has one value, or one for each position on the axis. */
static bool check_scale(Call *call, const Operand *scale, const Operand *offset, const View *x, int axis) {
    View shape = reduced_shape(x, ~(1U << axis), scale->view.rank == x->rank);
    if (view_count(&scale->view) == 1) shape = reduced_shape(&shape, ~0U, true);
    return check_shape(call, INVALID, scale, &shape, "with one value, or one for each position on the axis") &&
           (!offset->given || check_same_shape(call, INVALID, offset, scale));
}

bool plan_ascend_quant_v3(Call *call, const AscendQuantV3Arguments *a) {
    const View *x = &a->x->view;
    int axis, mode;
    if (!check_choice(call, INVALID, "roundMode", a->round_mode, CHOICES("round", "floor", "ceil", "trunc"), &mode) ||
        !check_axis(call, "axis", a->axis, a->x, &axis))
        return false;
    REQUIRE(call, axis >= x->rank - 2, INVALID, "axis is %" PRId64 "; it must be one of the last two of x, %s", a->axis,
            shape_text(x).text);
    if (!check_scale(call, a->scale, a->offset, x, axis)) return false;
    Formula rounding = (Formula[]){NO_FORMULA, FORMULA(floor), FORMULA(ceil), FORMULA(trunc)}[mode];
    Source scales = along(call, a->scale, axis, x->rank), offsets = along(call, a->offset, axis, x->rank);
    for (RowLoop loop = begin_elements(call, x); next_rows(&loop);) {
        Source value = rows_of(&loop, a->x), scale = elements_of(&loop, scales), offset = elements_of(&loop, offsets);
        if (a->sqrt_mode) value = times(call, value, scale);
        if (rounding) value = COMPUTE(call, rounding, plus(call, times(call, value, scale), offset));
        store_quantised(call, value, rounding ? NOTHING : scale, rounding ? NOTHING : offset, 8, rows_of(&loop, a->y));
    }
    return !call->status;
}

static bool check_quantize_dtypes(Call *call, const QuantizeArguments *a) {
    aclDataType dtype = dtype_of(a->x);
    EnumSet reals = (dtype == ACL_BF16 || call->exact ? BIT(ACL_BF16) : 0) |
                    (has_quirk(call, LACKS_FLOAT_ZERO_POINTS) ? 0 : BIT(ACL_FLOAT));
    return (dtype_size(dtype) > 2 || check_same_dtype(call, a->scales, a->x)) &&
           (!a->zero_points->given ||
            check_dtype_among(call, a->zero_points, reals | BIT(ACL_INT8) | BIT(ACL_UINT8) | BIT(ACL_INT32)));
}

bool plan_quantize(Call *call, const QuantizeArguments *a) {
    const View *x = &a->x->view;
    int axis = 0;
    if (!check_quantize_dtypes(call, a)) return false;
    if (view_count(&a->scales->view) != 1 &&
        !(check_axis(call, "axis", a->axis, a->x, &axis) &&
          check_shape(call, INVALID, a->scales, SHAPE(x->rank ? x->shape[axis] : 1), "for that axis of x, or [1]")))
        return false;
    Source scales = along(call, a->scales, axis, x->rank), zero_points = along(call, a->zero_points, axis, x->rank);
    for (RowLoop loop = begin_elements(call, x); next_rows(&loop);) {
        Source steps = divide(call, rows_of(&loop, a->x), elements_of(&loop, scales)), out = rows_of(&loop, a->out);
        if (a->dtype == ACL_INT32)
            store(call, COMPUTE(call, FORMULA(round), plus(call, steps, elements_of(&loop, zero_points))), out);
        else
            store_quantised(call, steps, NOTHING, elements_of(&loop, zero_points), 8, out);
    }
    return !call->status;
}

/* Each element holds so many integers of four bits, the first in its lowest. */
static Source unpacked(Call *call, Source packed, int64_t members) {
    static const int64_t shifts[] = {60, 56, 52, 48, 44, 40, 36, 32};
    if (call->status || members == 1) return packed;
    View each = {.data = (char *)shifts, .dtype = ACL_INT64, .rank = 1, .shape = {members}, .stride = {1}};
    View shape = *packed.tensor, words = flattened(call, &shape);
    Source on_top = COMPUTE(call, FORMULA(shift_left), kept(call, with_new_axis(words, 1, 1)), kept(call, each));
    Source integers = as_dtype(call, COMPUTE(call, FORMULA(shift_right), on_top, of_integer(60)), ACL_INT8);
    shape.shape[shape.rank - 1] *= members;
    return call->status ? NOTHING : kept(call, reshaped_input(call, integers.tensor, &shape));
}

/* Gives x with whole bytes or words, and how many values each of those holds. */
static bool take_packing(Call *call, const Operand *x, View *view, int64_t *members) {
    int last = x->view.rank - 1;
    *members = dtype_of(x) == ACL_INT32 ? 8 : dtype_of(x) == ACL_INT4 ? 2 : 1;
    if (dtype_of(x) == ACL_INT4) {
        REQUIRE(call, view_is_contiguous(&x->view) && x->view.shape[last] % 2 == 0, INVALID,
                "x has shape %s; as INT4 it must be contiguous, with an even last extent", shape_text(&x->view).text);
        call_take_as_nibbles(x, last);
    }
    *view = x->view;
    if (view->dtype == ACL_INT4) view->dtype = ACL_INT8;
    REQUIRE(call, view->shape[last] < MAX_BYTES / 8, INVALID,
            "x has shape %s, which is past the limits once it is unpacked", shape_text(view).text);
    return true;
}

bool plan_ascend_anti_quant(Call *call, const AscendAntiQuantArguments *a) {
    View x;
    int64_t members;
    if (!take_packing(call, a->x, &x, &members)) return false;
    View shape = x;
    shape.shape[x.rank - 1] *= members;
    const View *given = &a->scale->view;
    bool takes_rows = !has_quirk(call, SCALES_ONLY_COLUMNS);
    int axis = x.rank - 1 - (takes_rows && x.rank > 1 && given->rank == x.rank && given->shape[x.rank - 1] == 1);
    if (!check_shape(call, INVALID, a->y, &shape, "that of the values in x") ||
        !(takes_rows || check_rank(call, INVALID, a->scale, 1, 1)) ||
        !check_scale(call, a->scale, a->offset, &shape, axis))
        return false;
    if (is_empty(a->y)) return true;
    Source scales = along(call, a->scale, axis, x.rank), offsets = along(call, a->offset, axis, x.rank);
    for (RowLoop rows = begin_rows(call, &shape, 1); next_rows(&rows);) {
        Source scale = elements_of(&rows, scales), integers = unpacked(call, rows_of_view(&rows, x), members);
        Source value = times(call, plus(call, integers, elements_of(&rows, offsets)), scale);
        store(call, a->sqrt_mode ? times(call, value, scale) : value, rows_of(&rows, a->y));
    }
    return !call->status;
}

static bool check_word_shapes(Call *call, const TransQuantParamV2Arguments *a) {
    const View *scale = &a->scale->view, *offset = &a->offset->view;
    if (!check_rank(call, INVALID, a->scale, 1, 2) || !check_not_empty(call, INVALID, a->scale)) return false;
    View shape = *scale;
    if (a->offset->given) {
        if (!check_rank(call, INVALID, a->offset, 1, 2) || !check_not_empty(call, INVALID, a->offset) ||
            (offset->rank == 2 && !check_shape(call, INVALID, a->offset, SHAPE(1, offset->shape[1]), "a single row")) ||
            !check_broadcast(call, a->offset, &shape))
            return false;
        if (view_count(&shape) == view_count(scale)) shape = *scale;
    }
    return check_shape(call, INVALID, a->out, &shape, "that to which scale and offset broadcast");
}

bool plan_trans_quant_param_v2(Call *call, const TransQuantParamV2Arguments *a) {
    if (!check_word_shapes(call, a)) return false;
    View bits = call_temporary(call, &a->scale->view, ACL_INT32), reals = reinterpreted(bits, ACL_FLOAT),
         out = a->out->view;
    out.dtype = ACL_INT64;
    add_copy(call, &a->scale->view, &reals);
    Source words = COMPUTE(call, FORMULA(bit_and), of(&bits), of_integer((uint32_t)WORD_SCALE_MASK));
    words = plus(call, words, of_integer(INT64_C(1) << WORD_MARK_SHIFT));
    if (!a->offset->given) return store(call, words, of(&out));
    View row = flattened(call, &a->offset->view);
    const int64_t half = 1 << (WORD_OFFSET_BITS - 1);
    Source offsets =
        COMPUTE(call, FORMULA(quantise), of(&row), of_real(1), of_real(0), of_integer(-half), of_integer(half - 1));
    Source fields = COMPUTE(call, FORMULA(bit_and), as_dtype(call, offsets, ACL_INT64), of_integer(2 * half - 1));
    return store(call, COMPUTE(call, FORMULA(add), words, fields, of_integer(INT64_C(1) << WORD_OFFSET_SHIFT)),
                 of(&out));
}
