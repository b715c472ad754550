/* Padding with a constant, and clearing a triangle. */
#include "ops/shape/rules.h"

enum { CANNOT_CROP_8_BIT_FLOATS = ASCEND950 };

static bool check_padded_shape(Call *call, const ConstantPadNdArguments *a, View *shape) {
    const Ints *pad = &a->pad;
    bool grows = false, has_empty_axis = false;
    REQUIRE(call, pad->length % 2 == 0 && pad->length <= 2 * shape->rank, INVALID,
            "pad has length %" PRId64 "; it must have two values for each of at most %d axes", pad->length,
            shape->rank);
    for (int64_t i = 0; i < pad->length; i += 2) {
        int64_t *extent = &shape->shape[shape->rank - 1 - i / 2], before = pad->at[i], after = pad->at[i + 1];
        bool is_within = min64(before, after) >= -*extent && max64(max64(before, after), *extent) < MAX_BYTES;
        REQUIRE(call, is_within && *extent + before + after >= 0, INVALID,
                "pad is %s, which crops more than self has, %s, or is vast", ints_text(pad).text,
                shape_text(&a->self->view).text);
        REQUIRE_ON_CHIP(call,
                        min64(before, after) >= 0 || !set_has(FLOAT8_DTYPES, shape->dtype) ||
                            !has_quirk(call, CANNOT_CROP_8_BIT_FLOATS),
                        INVALID, "pad is %s; for %s no value may be negative", ints_text(pad).text,
                        dtype_name(shape->dtype));
        *extent += before + after;
        grows |= before > 0 || after > 0;
        has_empty_axis |= *extent == 0;
    }
    REQUIRE(call, !grows || !has_empty_axis, INVALID,
            "pad is %s, which gives shape %s; with a positive value, no axis that it covers may end up empty",
            ints_text(pad).text, shape_text(shape).text);
    return true;
}

/* Fills the two margins of each axis in turn, which leaves the place of what is kept. */
bool plan_constant_pad_nd(Call *call, const ConstantPadNdArguments *a) {
    View source = a->self->view, shape = source, value;
    if (!check_padded_shape(call, a, &shape) ||
        !check_moved(call, a->self, a->out, &shape, "that of self once it is padded") ||
        !scalar_element(call, &a->value, source.dtype, &value) ||
        (a->self->format != ACL_FORMAT_ND && !check_one_format(call)))
        return false;
    View target = a->out->view;
    if (is_empty(a->self)) return add_copy(call, &value, &target);
    for (int axis = source.rank - (int)a->pad.length / 2; axis < source.rank; axis++) {
        int64_t before = a->pad.at[2 * (source.rank - 1 - axis)], extent = target.shape[axis];
        Range kept = range_overlap((Range){0, extent}, (Range){before, source.shape[axis]});
        View low = target, high = target;
        view_slice(&low, axis, 0, kept.first);
        view_slice(&high, axis, range_end(kept), extent - range_end(kept));
        add_copy(call, &value, &low);
        add_copy(call, &value, &high);
        view_slice(&target, axis, kept.first, kept.count);
        view_slice(&source, axis, kept.count ? kept.first - before : 0, kept.count);
    }
    return add_copy(call, &source, &target);
}

/* The mask is one row of values for all the diagonals, in which each row of the matrix starts one place earlier. */
static bool plan_triangle(Call *call, const TrilArguments *a, bool is_upper) {
    const View *self = &a->self->view;
    if (!check_moved(call, a->self, a->out, self, "that of self") ||
        !((is_upper && is_empty(a->self)) || check_rank(call, INVALID, a->self, 2, MAX_RANK)))
        return false;
    if (is_empty(a->self)) return true;
    int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1], count = rows + columns - 1;
    int64_t below = clamp64(clamp64(a->diagonal, -rows, columns) + rows - is_upper, 0, count);
    View mask = call_temporary(call, SHAPE(count), part_dtype(self->dtype)), low = mask, high = mask;
    view_slice(&low, 0, 0, below);
    view_slice(&high, 0, below, count - below);
    add_fill(call, of_integer(!is_upper), &low);
    add_fill(call, of_integer(is_upper), &high);
    view_slice(&mask, 0, rows - 1, columns);
    view_insert_axis(&mask, 0, rows);
    mask.stride[0] = -1;
    /* Attention masks are large, and this formula takes their bytes as they are. */
    if (self->dtype == ACL_BOOL)
        return add_map(call, EXPRESSION(FORMULA(logical_and), ACL_BOOL, of(&mask), of(self)), &a->out->view);
    for (int part = 0; part < part_count(self->dtype); part++) {
        View from = view_part(self, part), to = view_part(&a->out->view, part);
        add_map(call, EXPRESSION(FORMULA(where), from.dtype, of(&mask), of(&from), of_integer(0)), &to);
    }
    return !call->status;
}

bool plan_tril(Call *call, const TrilArguments *a) {
    return plan_triangle(call, a, false);
}
bool plan_triu(Call *call, const TriuArguments *a) {
    return plan_triangle(call, a, true);
}
