/* The gradient of an embedding, its renormalisation, and its bags. */
#include "kernels/index/bags.h"
#include "ops/index/rules.h"
#include "ops/shared/statistics.h"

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
    View sums = unrounded_output(call, out);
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

/* An output that torch_npu has no use for is empty. */
static bool check_bag_record(Call *call, const Operand *out, const Operand *indices, const View *shape,
                             const char *rule, View *view) {
    offer_dtype(call, out, dtype_of(indices));
    if (!check_dtype_among(call, out, INDEX_DTYPES) || !offer_shape(call, out, shape)) return false;
    *view = out->view;
    return is_empty(out) || check_shape(call, INVALID, out, shape, rule);
}

static bool check_bag_records(Call *call, const EmbeddingBagArguments *a, Bags *bags) {
    enum { SIZES_EVERY_OFFSET = ASCEND950 };
    int64_t offsets = a->offsets->view.shape[0];
    bool has_all =
        a->bag_size->inferred ? has_quirk(call, SIZES_EVERY_OFFSET) : view_count(&a->bag_size->view) == offsets;
    if (!check_bag_record(call, a->offset2bag, a->indices, &a->indices->view, "that of indices", &bags->bag_of_each) ||
        !check_bag_record(call, a->bag_size, a->indices, SHAPE(has_all ? offsets : bags->count), "for the bags",
                          &bags->sizes) ||
        !add_fill(call, of_integer(0), &bags->sizes) ||
        !add_fill(call, of_integer(max64(bags->count - 1, 0)), &bags->bag_of_each))
        return false;
    if (bags->mode == BAG_MAX)
        return check_bag_record(call, a->max_indices, a->indices, &bags->out, "that of output", &bags->chosen);
    offer_dtype(call, a->max_indices, dtype_of(a->indices));
    return check_dtype_among(call, a->max_indices, INDEX_DTYPES) && offer_shape(call, a->max_indices, &bags->sizes) &&
           add_fill(call, of_integer(0), &a->max_indices->view);
}

bool plan_embedding_bag(Call *call, const EmbeddingBagArguments *a) {
    const Operand *factors = a->per_sample_weights;
    int axis;
    if (!check_rank(call, INVALID, a->weight, 2, 2) || !check_rank(call, INVALID, a->indices, 1, 1) ||
        !check_index_along(call, a->weight, 0, a->indices, false, &axis) || !check_index_dtype(call, a->offsets) ||
        !check_rank(call, INVALID, a->offsets, 1, 1) ||
        !check_range(call, "the length of offsets", a->offsets->view.shape[0], a->include_last_offset, INT64_MAX) ||
        (factors->given &&
         !(check_same_dtype(call, factors, a->weight) && check_same_shape(call, INVALID, factors, a->indices))))
        return false;
    Bags bags = {.mode = a->mode == BAG_SUM || a->mode == BAG_MEAN ? (BagMode)a->mode : BAG_MAX,
                 .count = a->offsets->view.shape[0] - a->include_last_offset,
                 .skipped = a->padding_idx,
                 .table = a->weight->view,
                 .indices = a->indices->view,
                 .offsets = a->offsets->view,
                 .factors = factors->view};
    REQUIRE(call, !factors->given || bags.mode == BAG_SUM, INVALID,
            "mode is %" PRId64 "; with perSampleWeights it must be 0, the sum", a->mode);
    if (!check_same_dtype(call, a->output, a->weight) ||
        !check_shape(call, INVALID, a->output, SHAPE(bags.count, bags.table.shape[1]),
                     "the bags by the width of weight"))
        return false;
    bags.out = a->output->view;
    return check_bag_records(call, a, &bags) &&
           (bags.count == 0 || call_add_job(call, bags_job(&call->planner, &bags))) && saturate_results(call);
}
