/* The operators that write at indices along one axis. Of duplicates that replace, the last one wins. */
#include "ops/index/rules.h"
#include "ops/shared/statistics.h"

enum {
    INDEX_ADD_KEEPS_FLOAT_ALPHA = BEFORE_ASCEND950, /* for BF16, and for FLOAT16 along axis 0 */
    INDEX_FILL_PASSES_FLOAT = BEFORE_ASCEND950,
};

static bool check_reduce(Call *call, int64_t reduce, IndexMode *mode) {
    static const IndexMode modes[] = {SCATTER_REPLACE, SCATTER_ADD, SCATTER_MULTIPLY, SCATTER_MAX, SCATTER_MIN};
    REQUIRE(call, reduce != COUNT_OF(modes), INVALID, "reduce is 5, the mean, which this library does not compute");
    *mode = reduce >= 0 && reduce < COUNT_OF(modes) ? modes[reduce] : SCATTER_REPLACE;
    return true;
}

/* `values` is one element, or is no smaller than the index. */
static bool plan_scatter_of(Call *call, const Operand *self, int64_t dim, const Operand *index, View values,
                            int64_t reduce, const Operand *out) {
    IndexMode mode;
    int axis;
    if (!check_reduce(call, reduce, &mode) || !call_keep_apart(call, index) ||
        !check_elements_index(call, self, dim, index, &axis) || !add_starting_copy(call, self, out))
        return false;
    if (is_empty(index)) return true;
    Index into = index_into(&out->view, axis, &index->view);
    into.wraps = true;
    Indexing indexing = pick_elements(&out->view, axis, into);
    for (int other = 0; other < values.rank; other++) values.shape[other] = indexing.table.shape[other];
    return add_indexing(call, &indexing, mode, &values);
}

bool plan_scatter(Call *call, const ScatterArguments *a) {
    return call_keep_apart(call, a->src) && check_same_dtype(call, a->src, a->self) &&
           check_index_within(call, a->index, a->src, -1) &&
           plan_scatter_of(call, a->self, a->dim, a->index, a->src->view, a->reduce, a->out);
}

bool plan_scatter_add(Call *call, const ScatterAddArguments *a) {
    enum { ADDS = 1 };
    return plan_scatter(
        call, &(ScatterArguments){
                  .self = a->self, .dim = a->dim, .index = a->index, .src = a->src, .reduce = ADDS, .out = a->out});
}

bool plan_scatter_value(Call *call, const ScatterValueArguments *a) {
    aclDataType dtype = dtype_of(a->self);
    return check_dtype(call, a->self) && check_scalar(call, &a->value) &&
           plan_scatter_of(call, a->self, a->dim, a->index,
                           constant_view(call, of_value(scalar_as(&a->value, dtype), dtype), dtype), a->reduce, a->out);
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

static bool add_rows(Call *call, const View *table, const EmbeddingDenseBackwardArguments *a, const View *rows,
                     const View *indices) {
    Indexing indexing;
    if (!add_fill(call, of_real(0), table) || !pick_along(call, table, 0, indices, &indexing)) return false;
    indexing.indices->skips = a->padding_idx >= 0;
    indexing.indices->skipped = a->padding_idx;
    return add_indexing(call, &indexing, SCATTER_ADD, rows);
}

bool plan_embedding_dense_backward(Call *call, const EmbeddingDenseBackwardArguments *a) {
    const View *grad = &a->grad->view, *out = &a->out->view;
    if (!check_dtype(call, a->grad) ||
        !check_dtype_among(call, a->indices,
                           (call->dtypes & ~BIT(ACL_BF16)) | BIT(ACL_DOUBLE) | SIGNED_DTYPES | BIT(ACL_UINT8) |
                               BIT(ACL_BOOL)) ||
        !check_rank(call, INVALID, a->grad, 1, MAX_RANK) ||
        !check_range(call, "numWeights", a->num_weights, 0, INT64_MAX) ||
        !check_result_dtype(call, a->out, grad->dtype) ||
        !check_shape(call, INVALID, a->out, SHAPE(a->num_weights, grad->shape[grad->rank - 1]),
                     "numWeights by the last extent of grad"))
        return false;
    View samples = view_axes(grad, 0, grad->rank - 1);
    if (is_empty(a->grad)) return add_fill(call, of_real(0), out);
    if (view_count(&a->indices->view) != view_count(&samples))
        return check_shape(call, INVALID, a->indices, &samples, "that of grad without its last axis");
    Index checked = index_into(out, 0, &a->indices->view);
    checked.skips = a->padding_idx >= 0;
    checked.skipped = a->padding_idx;
    add_index_check(call, &checked, "below numWeights");
    View indices = reshaped_input(call, &a->indices->view, &samples);
    if (!a->scale_grad_by_freq) return add_rows(call, out, a, grad, &indices);
    View sums = dtype_size(out->dtype) == 2 ? call_temporary(call, out, ACL_FLOAT) : *out;
    add_rows(call, &sums, a, grad, &indices);
    View counts = call_temporary(call, SHAPE(a->num_weights, 1), ACL_FLOAT),
         one = constant_view(call, of_real(1), counts.dtype);
    add_rows(call, &counts, a, &one, &indices);
    Source divisors = COMPUTE(call, FORMULA(maximum), of(&counts), of_real(1));
    return store(call, divide(call, of(&sums), divisors), of(out)) && saturate_results(call);
}

/* A row that is named twice is read both times before it is written, so it is scaled once. */
bool plan_embedding_renorm(Call *call, const EmbeddingRenormArguments *a) {
    const View *table = &a->self_ref->view;
    Indexing indexing;
    int axis;
    if (!check_rank(call, INVALID, a->self_ref, 2, 2) ||
        !check_index_along(call, a->self_ref, 0, a->indices, true, &axis))
        return false;
    View indices = reshaped_input(call, &a->indices->view, SHAPE(view_count(&a->indices->view)));
    if (!pick_along(call, table, axis, &indices, &indexing) || view_count(&indexing.table) == 0) return !call->status;
    View rows = call_temporary(call, &indexing.table, table->dtype);
    View norms = call_temporary(call, SHAPE(indices.shape[0], 1), ACL_FLOAT);
    add_indexing(call, &indexing, GATHER, &rows);
    add_vector_norm(call, &rows, ACL_FLOAT, a->norm_type, 1U << 1, &norms);
    Source is_long = COMPUTE(call, FORMULA(gt), of(&norms), of_real(a->max_norm));
    Source shrinking = divide(call, of_real(a->max_norm), plus(call, of(&norms), of_real(1e-7)));
    store(call, times(call, of(&rows), where(call, is_long, shrinking, of_real(1))), of(&rows));
    return add_indexing(call, &indexing, SCATTER_REPLACE, &rows);
}
