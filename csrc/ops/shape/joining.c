/* Joining tensors, and splitting one. */
#include "ops/shape.generated.h"

/* The tensors so far, put together. */
typedef struct {
    const Operand *first;
    int axis;
    View shape;
    aclDataType dtype;
} Joined;

/* As in PyTorch, a tensor of shape (0) fits any others, and plays no part. */
static bool is_dropped(const Operand *tensor) {
    return tensor->view.rank == 1 && tensor->view.shape[0] == 0;
}

static bool start_with(Call *call, const Operand *first, int64_t dim, Joined *joined) {
    *joined = (Joined){.first = first, .shape = first->view, .dtype = ACL_DT_UNDEFINED};
    if (!check_rank(call, INVALID, first, 1, MAX_RANK) || !check_axis(call, "dim", dim, first, &joined->axis))
        return false;
    joined->shape.shape[joined->axis] = 0;
    return check_public_format(call, first);
}

static bool join(Call *call, const Operand *tensor, Joined *joined) {
    int axis = joined->axis, rank = joined->shape.rank;
    if (!check_dtype(call, tensor) || !check_promotion(call, tensor, &joined->dtype) ||
        !check_rank(call, INVALID, tensor, rank, rank) || !check_same_format(call, tensor, joined->first))
        return false;
    View expected = joined->shape;
    expected.shape[axis] = tensor->view.shape[axis];
    int64_t *total = &joined->shape.shape[axis];
    REQUIRE(call, checked_mul_add(*total, 1, expected.shape[axis], total), INVALID,
            "%s has shape %s, with which the sum of the extents overflows", tensor->name,
            shape_text(&tensor->view).text);
    return check_shape(call, INVALID, tensor, &expected, "that of the tensors before it on every axis but dim");
}

static bool check_out(Call *call, const Operand *out, const Joined *joined) {
    offer_dtype(call, out, joined->dtype);
    if (!check_dtype(call, out) || !check_cast(call, joined->dtype, out)) return false;
    aclDataType dtype = out->view.dtype;
    bool converts =
        set_has(CONVERTIBLE_DTYPES, part_dtype(joined->dtype)) && set_has(CONVERTIBLE_DTYPES, part_dtype(dtype));
    REQUIRE(call, converts || dtype == joined->dtype, INVALID,
            "out has dtype %s; this library cannot convert %s to that", dtype_name(dtype), dtype_name(joined->dtype));
    return check_same_format(call, out, joined->first) &&
           check_shape(call, INVALID, out, &joined->shape, "that of the tensors joined along dim");
}

static bool add_copies(Call *call, const CatArguments *a, const Joined *joined) {
    for (int64_t i = 0, first = 0; i < a->tensors.length; i++) {
        const View *source = &a->tensors.at[i]->view;
        if (view_count(source) == 0) continue;
        View target = a->out->view;
        view_slice(&target, joined->axis, first, source->shape[joined->axis]);
        if (!add_map(call, EXPRESSION(NO_FORMULA, joined->dtype, of(source)), &target)) return false;
        first += source->shape[joined->axis];
    }
    return true;
}

bool plan_cat(Call *call, const CatArguments *a) {
    Joined joined = {.first = NULL};
    for (int64_t i = 0; i < a->tensors.length; i++) {
        const Operand *tensor = a->tensors.at[i];
        if (is_dropped(tensor)) continue;
        if (!(joined.first || start_with(call, tensor, a->dim, &joined)) || !join(call, tensor, &joined)) return false;
    }
    if (joined.first) return check_out(call, a->out, &joined) && add_copies(call, a, &joined);
    if (a->tensors.length == 0) return true;
    offer_dtype(call, a->out, a->tensors.at[0]->view.dtype);
    return offer_shape(call, a->out, &a->tensors.at[0]->view);
}

void precheck_stack(Call *call, const StackArguments *a) {
    refuse_null_as_inner_error(call, &a->tensors, "tensors");
    refuse_null_as_inner_error(call, &a->out, "out");
}

bool plan_stack(Call *call, const StackArguments *a) {
    REQUIRE(call, a->tensors.length > 0, INVALID, "tensors is empty; there must be one to stack");
    const Operand *first = a->tensors.at[0];
    aclDataType dtype = ACL_DT_UNDEFINED;
    for (int64_t i = 0; i < a->tensors.length; i++)
        if (!check_dtype(call, a->tensors.at[i]) || !check_promotion(call, a->tensors.at[i], &dtype) ||
            !check_same_shape(call, INVALID, a->tensors.at[i], first))
            return false;
    View shape = first->view;
    if (!check_rank(call, INVALID, first, 0, MAX_RANK - 1) ||
        !check_range(call, "dim", a->dim, -shape.rank - 1, shape.rank))
        return false;
    int axis = (int)(a->dim < 0 ? a->dim + shape.rank + 1 : a->dim);
    view_insert_axis(&shape, axis, a->tensors.length);
    if (!check_result_dtype(call, a->out, dtype) || !check_cast(call, dtype, a->out) ||
        !check_shape(call, INVALID, a->out, &shape, "that of the tensors with their number on dim"))
        return false;
    for (int64_t i = 0; i < a->tensors.length; i++) {
        View target = a->out->view;
        view_slice(&target, axis, i, 1);
        view_drop_axis(&target, axis);
        add_map(call, EXPRESSION(NO_FORMULA, dtype, of(&a->tensors.at[i]->view)), &target);
    }
    return !call->status;
}

bool plan_split_with_size(Call *call, const SplitWithSizeArguments *a) {
    const View *self = &a->self->view;
    int axis;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 1, MAX_RANK) ||
        !check_axis(call, "dim", a->dim, a->self, &axis) || !check_length(call, &a->split_size, a->out.length))
        return false;
    int64_t left = self->shape[axis];
    for (int64_t i = 0; i < a->out.length && left >= 0; i++)
        left = a->split_size.at[i] < 0 ? -1 : left - a->split_size.at[i];
    REQUIRE(call, left == 0, INVALID,
            "splitSize is %s; none may be negative, and they must add up to the extent of dim, %" PRId64,
            ints_text(&a->split_size).text, self->shape[axis]);
    for (int64_t i = 0, first = 0; i < a->out.length; first += a->split_size.at[i++]) {
        View piece = sliced(*self, axis, first, a->split_size.at[i]);
        if (!check_same_dtype(call, a->out.at[i], a->self) ||
            !check_shape(call, INVALID, a->out.at[i], &piece, "that of its piece of self") ||
            !add_copy(call, &piece, &a->out.at[i]->view))
            return false;
    }
    return true;
}

/* The elements in each chunk of a tensor. */
static int64_t chunk_width(const View *tensor, int64_t chunks) {
    return ceil_div(tensor->shape[0], chunks) * view_count_axes(tensor, 1, tensor->rank);
}

/* Whole chunks come first, and then perhaps part of one. */
static bool add_chunks(Call *call, const View *tensor, View chunks) {
    int64_t mark = call_mark_temporaries(call), width = chunks.shape[1], whole = view_count(tensor) / width;
    View flat = flattened(call, tensor), head = sliced(flat, 0, 0, whole * width),
         tail = sliced(flat, 0, whole * width, flat.shape[0] % width);
    View full = sliced(chunks, 0, 0, whole), rest = sliced(chunks, 0, whole, chunks.shape[0] - whole);
    View begun = sliced(slice_at(rest, 0, 0), 0, 0, tail.shape[0]);
    view_reshape(&head, &full);
    add_copy(call, &head, &full);
    add_fill(call, of_real(0), &rest);
    add_copy(call, &tail, &begun);
    call_release_temporaries(call, mark);
    return !call->status;
}

bool plan_chunk_cat(Call *call, const ChunkCatArguments *a) {
    REQUIRE(call, a->tensors.length > 0, INVALID, "tensors is empty; there must be one to cut");
    REQUIRE(call, a->dim == 0, INVALID, "dim is %" PRId64 "; it must be 0", a->dim);
    if (!check_range(call, "numChunks", a->num_chunks, 1, INT64_MAX)) return false;
    int64_t width = 0;
    for (int64_t i = 0; i < a->tensors.length; i++) {
        const Operand *tensor = a->tensors.at[i];
        if (!check_dtype(call, tensor) || !check_same_dtype(call, tensor, a->tensors.at[0]) ||
            !check_rank(call, INVALID, tensor, 1, MAX_RANK))
            return false;
        width = min64(width + chunk_width(&tensor->view, a->num_chunks), MAX_BYTES);
    }
    if (!check_result_dtype(call, a->out, dtype_of(a->tensors.at[0])) ||
        !check_shape(call, INVALID, a->out, SHAPE(a->num_chunks, width),
                     "numChunks by the elements of one chunk of each tensor"))
        return false;
    for (int64_t i = 0, first = 0; i < a->tensors.length; i++, first += width) {
        const View *tensor = &a->tensors.at[i]->view;
        width = chunk_width(tensor, a->num_chunks);
        if (width > 0) add_chunks(call, tensor, sliced(a->out->view, 1, first, width));
    }
    return !call->status;
}
