/* The operators that write at indices along one axis. Of duplicates that replace, the last one wins. */
#include <math.h>

#include "ops/index/rules.h"

enum {
    INDEX_ADD_KEEPS_FLOAT_ALPHA = BEFORE_ASCEND950, /* for BF16, and for FLOAT16 along axis 0 */
    INDEX_FILL_PASSES_FLOAT = BEFORE_ASCEND950,
};

/* The values of `reduce` are these modes, and then the mean. */
static const IndexMode MODES[] = {SCATTER_REPLACE, SCATTER_ADD, SCATTER_MULTIPLY, SCATTER_MAX, SCATTER_MIN};
enum { ADDS = 1, AVERAGES = COUNT_OF(MODES) };

/* `values` is one element, or is no smaller than the index. */
static bool add_scatter(Call *call, const View *table, int axis, const Operand *index, IndexMode mode, View values) {
    if (is_empty(index)) return !call->status;
    Index into = index_into(table, axis, &index->view);
    into.wraps = true;
    Indexing indexing = pick_elements(table, axis, into);
    for (int other = 0; other < values.rank; other++) values.shape[other] = indexing.table.shape[other];
    return add_indexing(call, &indexing, mode, &values);
}

/* Integers are rounded down, as in ATen. */
static bool divide_by_counts(Call *call, const View *sums, int axis, const Operand *index, bool counts_self) {
    View counts = call_temporary(call, sums, ACL_INT64);
    add_fill(call, of_integer(counts_self), &counts);
    add_scatter(call, &counts, axis, index, SCATTER_ADD, constant_view(call, of_integer(1), ACL_INT64));
    Source divisors = COMPUTE(call, FORMULA(maximum), of(&counts), of_integer(1));
    for (int part = 0; part < part_count(sums->dtype); part++) {
        View own = view_part(sums, part);
        store(call, COMPUTE(call, dtype_is_floating(own.dtype) ? FORMULA(div) : FORMULA(floor_div), of(&own), divisors),
              of(&own));
    }
    return !call->status;
}

/* What leaves any value as it is when the two are combined. */
static Source neutral_value(IndexMode mode, aclDataType dtype) {
    if (mode < SCATTER_MAX) return of_integer(mode == SCATTER_MULTIPLY);
    if (dtype_is_floating(dtype)) return of_real(mode == SCATTER_MAX ? -INFINITY : INFINITY);
    bool is_signed = set_has(SIGNED_DTYPES, dtype);
    int64_t largest = (int64_t)(UINT64_MAX >> (64 - 8 * clamp64(dtype_size(dtype), 1, 8) + is_signed));
    return of_integer(mode == SCATTER_MIN ? largest : is_signed ? ~largest : 0);
}

/* Any other `reduce` than those of the table replaces. */
static bool plan_scatter_of(Call *call, const ScatterReduceArguments *a, View values) {
    IndexMode mode = MODES[a->reduce == AVERAGES ? ADDS : a->reduce > 0 && a->reduce < AVERAGES ? a->reduce : 0];
    const View *out = &a->out->view;
    int axis;
    if (!call_keep_apart(call, a->index) || !check_elements_index(call, a->self, a->dim, a->index, &axis) ||
        !add_starting_copy(call, a->self, a->out))
        return false;
    if (!a->include_self && mode != SCATTER_REPLACE)
        add_scatter(call, out, axis, a->index, SCATTER_REPLACE,
                    constant_view(call, neutral_value(mode, out->dtype), out->dtype));
    return add_scatter(call, out, axis, a->index, mode, values) &&
           (a->reduce != AVERAGES || divide_by_counts(call, out, axis, a->index, a->include_self));
}

static bool plan_scatter_from(Call *call, const ScatterReduceArguments *a) {
    return call_keep_apart(call, a->src) && check_same_dtype(call, a->src, a->self) &&
           check_index_within(call, a->index, a->src, -1) && plan_scatter_of(call, a, a->src->view);
}

bool plan_scatter_reduce(Call *call, const ScatterReduceArguments *a) {
    return check_range(call, "reduce", a->reduce, 0, AVERAGES) && plan_scatter_from(call, a);
}

bool plan_scatter(Call *call, const ScatterArguments *a) {
    return plan_scatter_from(call,
                             &(ScatterReduceArguments){a->self, a->dim, a->index, a->src, a->reduce, true, a->out});
}

bool plan_scatter_add(Call *call, const ScatterAddArguments *a) {
    return plan_scatter_from(call, &(ScatterReduceArguments){a->self, a->dim, a->index, a->src, ADDS, true, a->out});
}

bool plan_scatter_value(Call *call, const ScatterValueArguments *a) {
    View value;
    return check_dtype(call, a->self) && scalar_element(call, &a->value, dtype_of(a->self), &value) &&
           plan_scatter_of(call, &(ScatterReduceArguments){a->self, a->dim, a->index, NULL, a->reduce, true, a->out},
                           value);
}

/* An index that is no class gives a row without onValue. */
bool plan_one_hot(Call *call, const OneHotArguments *a) {
    enum { TAKES_BYTES = LIKE_ASCEND950 };
    const View *self = &a->self->view;
    if (!check_dtype_among(call, a->self, INDEX_DTYPES | has_quirk(call, TAKES_BYTES) * BIT(ACL_UINT8)) ||
        !check_rank(call, INVALID, a->self, 0, MAX_RANK - 1) || !check_dtype(call, a->on_value) ||
        !check_same_dtype(call, a->off_value, a->on_value) || !check_same_dtype(call, a->out, a->on_value) ||
        !check_range(call, "numClasses", a->num_classes, 1, INT32_MAX) ||
        !check_range(call, "axis", a->axis, -1, self->rank))
        return false;
    REQUIRE(call, !is_empty(a->on_value) && !is_empty(a->off_value), INVALID,
            "onValue or offValue is empty; each needs an element");
    int axis = a->axis < 0 ? self->rank : (int)a->axis;
    View shape = with_new_axis(*self, axis, a->num_classes), classes = with_new_axis(*self, axis, 1);
    View on = view_axes(&a->on_value->view, 0, 0), off = view_axes(&a->off_value->view, 0, 0);
    if (!check_shape(call, INVALID, a->out, &shape, "that of self with numClasses on a new axis")) return false;
    Indexing indexing = pick_elements(&a->out->view, axis, index_into(&a->out->view, axis, &classes));
    return add_copy(call, &off, &a->out->view) && add_indexing(call, &indexing, SCATTER_REPLACE, &on);
}

/* Prepares to put the slices of `source` into a copy of self. */
static bool check_slices(Call *call, const Operand *self, int64_t dim, const Operand *index, const Operand *source,
                         const Operand *out, Indexing *indexing) {
    if (!call_keep_apart(call, index) || !call_keep_apart(call, source)) return false;
    View flat = at_least_1d(&index->view);
    int axis;
    if (!check_rank(call, INVALID, index, 0, 1) || !check_index_along(call, self, dim, index, false, &axis) ||
        !check_same_dtype(call, source, self) || !add_starting_copy(call, self, out) ||
        !pick_along(call, &out->view, axis, &flat, indexing))
        return false;
    bool is_single = source->view.rank == 0 && indexing->table.rank == 1 && flat.shape[0] == 1;
    return is_single ||
           check_shape(call, INVALID, source, &indexing->table, "that of self with the length of index on dim");
}

bool plan_index_copy(Call *call, const IndexCopyArguments *a) {
    Indexing indexing;
    return check_slices(call, a->self_ref, a->dim, a->index, a->source, a->out_ref, &indexing) &&
           add_indexing(call, &indexing, SCATTER_REPLACE, &a->source->view);
}

bool plan_index_add(Call *call, const IndexAddArguments *a) {
    aclDataType dtype = dtype_of(a->self);
    Indexing indexing;
    if (!check_scalar(call, &a->alpha) || !check_slices(call, a->self, a->dim, a->index, a->source, a->out, &indexing))
        return false;
    bool is_first_axis = a->dim == 0 || a->dim == -a->self->view.rank;
    bool keeps_float =
        has_quirk(call, INDEX_ADD_KEEPS_FLOAT_ALPHA) && (dtype == ACL_BF16 || (dtype == ACL_FLOAT16 && is_first_axis));
    indexing.is_scaled = scalar_real(&a->alpha) != 1;
    indexing.scale = scalar_as(&a->alpha, keeps_float ? ACL_FLOAT : dtype);
    return add_indexing(call, &indexing, SCATTER_ADD, &a->source->view);
}

bool plan_index_fill_tensor(Call *call, const IndexFillTensorArguments *a) {
    aclDataType dtype = dtype_of(a->self);
    int axis;
    if (!check_dtype(call, a->self) || !check_scalar(call, &a->value) ||
        !check_axis(call, "dim", a->dim, a->self, &axis))
        return false;
    int64_t extent = at_least_1d(&a->self->view).shape[axis];
    for (int64_t i = 0; i < a->index.length && !is_empty(a->self); i++)
        REQUIRE(call, a->index.at[i] >= -extent && a->index.at[i] < extent, INVALID,
                "index[%" PRId64 "] is %" PRId64 "; it must be from %" PRId64 " to %" PRId64 ", within dim", i,
                a->index.at[i], -extent, extent - 1);
    aclDataType via = has_quirk(call, INDEX_FILL_PASSES_FLOAT) && !call->exact ? ACL_FLOAT : dtype;
    View value = constant_view(call, of_value(scalar_as(&a->value, via), via), dtype);
    View index = {
        .data = (char *)a->index.at, .dtype = ACL_INT64, .rank = 1, .shape = {a->index.length}, .stride = {1}};
    Indexing indexing;
    return add_starting_copy(call, a->self, a->out) && pick_along(call, &a->out->view, axis, &index, &indexing) &&
           (is_empty(a->self) || add_indexing(call, &indexing, SCATTER_REPLACE, &value));
}

/* An index out of range is skipped. */
bool plan_index_fill(Call *call, const IndexFillArguments *a) {
    View value;
    Indexing indexing;
    int axis;
    if (!call_keep_apart(call, a->index) || !check_dtype(call, a->self) || !check_index_dtype(call, a->index) ||
        !check_rank(call, INVALID, a->index, 0, 1) || !check_axis(call, "dim", a->dim, a->self, &axis) ||
        !scalar_element(call, &a->value, dtype_of(a->self), &value) || !add_starting_copy(call, a->self, a->out))
        return false;
    View index = at_least_1d(&a->index->view);
    return is_empty(a->self) || (pick_along(call, &a->out->view, axis, &index, &indexing) &&
                                 add_indexing(call, &indexing, SCATTER_REPLACE, &value));
}

/* Only the caller knows how many places there are. It says so by the shapes of the outputs, or else of uniqueLen. */
bool plan_coalesce_sparse(Call *call, const CoalesceSparseArguments *a) {
    const View *places = &a->unique_indices->view, *indices = &a->new_indices_out->view,
               *values = &a->new_values_out->view;
    View index_shape = a->indices->view, value_shape = a->values->view;
    if (!check_index_dtype(call, a->unique_indices) || !check_index_dtype(call, a->indices) ||
        !check_dtype(call, a->values) || !check_rank(call, INVALID, a->indices, 2, 2) ||
        !check_rank(call, INVALID, a->values, 1, MAX_RANK) ||
        !check_shape(call, INVALID, a->unique_indices, SHAPE(index_shape.shape[0]), "for the rows of indices") ||
        !check_shape(call, INVALID, a->unique_indices, SHAPE(value_shape.shape[0]), "for the rows of values"))
        return false;
    index_shape.shape[0] = value_shape.shape[0] = indices->rank ? indices->shape[0] : view_count(&a->unique_len->view);
    return check_same_dtype(call, a->new_indices_out, a->indices) &&
           check_same_dtype(call, a->new_values_out, a->values) &&
           check_shape(call, INVALID, a->new_indices_out, &index_shape, "that of indices with a row for each place") &&
           check_shape(call, INVALID, a->new_values_out, &value_shape, "that of values with a row for each place") &&
           add_index_check(call, &(Index){.view = *places, .bound = index_shape.shape[0]}, "a row of the outputs") &&
           add_fill(call, of_integer(0), indices) && add_fill(call, of_integer(0), values) &&
           add_slices_at(call, indices, 0, places, SCATTER_REPLACE, &a->indices->view) &&
           add_slices_at(call, values, 0, places, SCATTER_ADD, &a->values->view);
}
