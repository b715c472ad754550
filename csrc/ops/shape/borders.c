/*
 * Padding with a tensor's own elements, and its gradients. Each padded axis has three stretches: a margin, the elements
 * that are kept, and another margin. One stretch of each axis makes a piece, which is copied or added as a whole.
 * The pieces of a few planes follow each other, so that the margins find their rows in the cache.
 */
#include "ops/shape/rules.h"
#include "ops/shared/row_blocks.h"

enum { LIMITS_BF16_GRADIENT_PADS = BEFORE_ASCEND950 }; /* in two dimensions */

typedef struct {
    int axes;
    bool mirrors; /* or else it repeats the first and the last element */
    const Ints *padding;
} Border;

static bool check_border(Call *call, const Border *border, const Operand *self, bool is_gradient, View *padded) {
    const View *view = &self->view;
    if (!check_rank(call, INVALID, self, border->axes + 1, border->axes + 2) ||
        !check_length(call, border->padding, 2 * border->axes))
        return false;
    *padded = *view;
    for (int axis = is_gradient ? 1 : view->rank - border->axes - 1; axis < view->rank; axis++)
        REQUIRE(call, view->shape[axis] > 0, INVALID, "self has shape %s; only a batch may be empty",
                shape_text(view).text);
    for (int i = 0; i < border->axes; i++) {
        int64_t *extent = &padded->shape[view->rank - 1 - i], before = border->padding->at[2 * i],
                after = border->padding->at[2 * i + 1];
        bool fits = *extent < MAX_BYTES && max64(before, after) < (border->mirrors ? *extent : MAX_BYTES) &&
                    min64(before, after) > (border->mirrors ? -*extent : -MAX_BYTES);
        REQUIRE(call, fits && *extent + before + after > 0, INVALID,
                "padding is %s; %ssome of each axis of self, %s, must be left", ints_text(border->padding).text,
                border->mirrors ? "each value must be below the extent of its axis, and " : "", shape_text(view).text);
        *extent += before + after;
    }
    return true;
}

typedef struct {
    View plain, padded;
    unsigned mirrored, repeated; /* axes; `plain` has extent 1 on the second kind */
} Piece;

enum { KEPT, BEFORE, AFTER, STRETCHES };

/* The digits of `number` name a stretch of each axis. Returns false if the piece is empty. */
static bool find_piece(const Border *border, int number, Piece *piece) {
    for (int i = 0, axis = piece->plain.rank - 1; i < border->axes; i++, axis--, number /= STRETCHES) {
        int stretch = number % STRETCHES;
        int64_t extent = piece->plain.shape[axis], start = border->padding->at[2 * i], all = piece->padded.shape[axis];
        Range places = {-start, all}; /* counted from the first element of `plain` */
        Range wanted = stretch == KEPT     ? (Range){0, extent}
                       : stretch == BEFORE ? (Range){-start, max64(start, 0)}
                                           : (Range){extent, MAX_BYTES};
        Range own = range_overlap(places, wanted);
        if (own.count == 0) return false;
        view_slice(&piece->padded, axis, own.first + start, own.count);
        int64_t edge = stretch == BEFORE ? 0 : extent - 1;
        if (stretch != KEPT)
            own = border->mirrors ? (Range){2 * edge - (range_end(own) - 1), own.count} : (Range){edge, 1};
        view_slice(&piece->plain, axis, own.first, own.count);
        *(border->mirrors ? &piece->mirrored : &piece->repeated) |= (unsigned)(stretch != KEPT) << axis;
    }
    return true;
}

static int piece_count(const Border *border) {
    return border->axes == 1   ? STRETCHES
           : border->axes == 2 ? STRETCHES * STRETCHES
                               : STRETCHES * STRETCHES * STRETCHES;
}

static View mirror_image(View view, unsigned axes) {
    for (int axis = 0; axis < view.rank; axis++)
        if (axes >> axis & 1) reverse_axis(&view, axis);
    return view;
}

static void add_border(Call *call, const Border *border, const View *self, const View *out) {
    for (int number = 0; number < piece_count(border); number++) {
        Piece piece = {.plain = *self, .padded = *out};
        if (!find_piece(border, number, &piece)) continue;
        View source = mirror_image(piece.plain, piece.mirrored);
        add_copy(call, &source, &piece.padded);
    }
}

static bool plan_border(Call *call, const ReflectionPad1dArguments *a, int axes, bool mirrors) {
    Border border = {axes, mirrors, &a->padding};
    View shape;
    if (!check_border(call, &border, a->self, false, &shape) ||
        !check_moved(call, a->self, a->out, &shape, "that of self once it is padded") ||
        !(call->chip->follows_pages || check_one_format(call)))
        return false;
    for (RowLoop planes = begin_rows(call, &a->out->view, axes); next_rows(&planes);) {
        Source plain = rows_of(&planes, a->self), padded = rows_of(&planes, a->out);
        if (plain.tensor && padded.tensor) add_border(call, &border, plain.tensor, padded.tensor);
    }
    return !call->status;
}

/* The sums are kept in FLOAT or DOUBLE. The piece that is kept comes first, and is copied. */
static void add_border_gradient(Call *call, const Border *border, const View *grad, const View *out) {
    View sums = unrounded_output(call, out);
    for (int number = 0; number < piece_count(border); number++) {
        Piece piece = {.plain = sums, .padded = *grad};
        bool has_elements = find_piece(border, number, &piece);
        if (number == KEPT && !(has_elements && view_same_shape(&piece.plain, &sums)))
            add_fill(call, of_real(0), &sums);
        if (!has_elements) continue;
        int64_t mark = call_mark_temporaries(call);
        View source = mirror_image(piece.padded, piece.mirrored);
        View terms = number == KEPT ? piece.plain : call_temporary(call, &piece.plain, sums.dtype);
        piece.repeated
            ? add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, sums.dtype, of(&source)), piece.repeated, &terms)
            : add_copy(call, &source, &terms);
        if (number != KEPT) store(call, plus(call, of(&piece.plain), of(&terms)), of(&piece.plain));
        call_release_temporaries(call, mark);
    }
    add_write_back(call, &sums, out);
}

static bool check_bf16_pads(Call *call, const Border *border, aclDataType dtype) {
    enum { WIDEST = 7 };
    for (int i = 0; i < 4 && border->axes == 2 && dtype == ACL_BF16 && has_quirk(call, LIMITS_BF16_GRADIENT_PADS); i++)
        REQUIRE_ON_CHIP(call, border->padding->at[i] >= 0 && border->padding->at[i] <= WIDEST, INVALID,
                        "padding is %s; for BF16 each value must be from 0 to %d", ints_text(border->padding).text,
                        WIDEST);
    return true;
}

static bool plan_border_gradient(Call *call, const ReflectionPad1dBackwardArguments *a, int axes, bool mirrors) {
    Border border = {axes, mirrors, &a->padding};
    View shape;
    if (!check_border(call, &border, a->self, true, &shape) ||
        !check_moved(call, a->self, a->grad_output, &shape, "that of self once it is padded") ||
        !check_like(call, a->grad_input, a->self) || !check_bf16_pads(call, &border, dtype_of(a->self)) ||
        !(call->chip->follows_pages || check_one_format(call)))
        return false;
    for (int part = 0; part < part_count(dtype_of(a->self)) && !is_empty(a->self); part++) {
        for (RowLoop planes = begin_rows(call, &a->grad_output->view, axes); next_rows(&planes);) {
            Source grad = rows_of_view(&planes, view_part(&a->grad_output->view, part));
            Source out = rows_of_view(&planes, view_part(&a->grad_input->view, part));
            if (grad.tensor && out.tensor) add_border_gradient(call, &border, grad.tensor, out.tensor);
        }
    }
    return saturate_results(call);
}

bool plan_reflection_pad1d(Call *call, const ReflectionPad1dArguments *a) {
    return plan_border(call, a, 1, true);
}
bool plan_reflection_pad2d(Call *call, const ReflectionPad2dArguments *a) {
    return plan_border(call, a, 2, true);
}
bool plan_reflection_pad3d(Call *call, const ReflectionPad3dArguments *a) {
    return plan_border(call, a, 3, true);
}
bool plan_replication_pad1d(Call *call, const ReplicationPad1dArguments *a) {
    return plan_border(call, a, 1, false);
}
bool plan_replication_pad2d(Call *call, const ReplicationPad2dArguments *a) {
    return plan_border(call, a, 2, false);
}
bool plan_replication_pad3d(Call *call, const ReplicationPad3dArguments *a) {
    return plan_border(call, a, 3, false);
}
bool plan_reflection_pad1d_backward(Call *call, const ReflectionPad1dBackwardArguments *a) {
    return plan_border_gradient(call, a, 1, true);
}
bool plan_reflection_pad2d_backward(Call *call, const ReflectionPad2dBackwardArguments *a) {
    return plan_border_gradient(call, a, 2, true);
}
bool plan_reflection_pad3d_backward(Call *call, const ReflectionPad3dBackwardArguments *a) {
    return plan_border_gradient(call, a, 3, true);
}
bool plan_replication_pad1d_backward(Call *call, const ReplicationPad1dBackwardArguments *a) {
    return plan_border_gradient(call, a, 1, false);
}
bool plan_replication_pad2d_backward(Call *call, const ReplicationPad2dBackwardArguments *a) {
    return plan_border_gradient(call, a, 2, false);
}
bool plan_replication_pad3d_backward(Call *call, const ReplicationPad3dBackwardArguments *a) {
    return plan_border_gradient(call, a, 3, false);
}
