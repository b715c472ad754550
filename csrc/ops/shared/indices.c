#include "ops/shared/indices.h"

#include "ops/shared/checks.h"
#include "ops/shared/saturation.h"

Index index_into(const View *table, int axis, const View *indices) {
    View own = at_least_1d(table);
    return (Index){.view = *indices, .bound = own.shape[axis], .stride = own.stride[axis]};
}

bool add_partial_index_check(Call *call, const Index *index, const View *counted, const char *reason) {
    if (call->status || view_count(&index->view) == 0) return !call->status;
    return call_add_job(call, index_check_job(&call->planner, index, counted, reason));
}

bool add_index_check(Call *call, const Index *index, const char *reason) {
    return add_partial_index_check(call, index, &index->view, reason);
}

int place_of_picks(const Picks *picks) {
    return picks->axes[picks->count - 1] - picks->axes[0] == picks->count - 1 ? picks->axes[0] : 0;
}

bool pick_slices(Call *call, const View *table, const Picks *picks, Indexing *indexing) {
    *indexing = (Indexing){.table = at_least_1d(table), .index_count = picks->count};
    View *picked = &indexing->table;
    int rank = picked->rank - picks->count + picks->shape.rank, place = place_of_picks(picks);
    REQUIRE(call, rank <= MAX_RANK, INVALID, "indexing %s by indices of shape %s gives rank %d; the limit is %d",
            shape_text(table).text, shape_text(&picks->shape).text, rank, MAX_RANK);
    for (int i = picks->count - 1; i >= 0; i--) view_drop_axis(picked, picks->axes[i]);
    for (int axis = 0; axis < picks->shape.rank; axis++)
        view_insert_axis(picked, place + axis, picks->shape.shape[axis]);
    for (int i = 0; i < picks->count; i++) {
        indexing->indices[i] = picks->indices[i];
        View *view = &indexing->indices[i].view;
        for (int axis = place + picks->shape.rank; axis < rank; axis++) view_insert_axis(view, view->rank, 1);
        view_broadcast(view, picked);
    }
    return true;
}

Indexing pick_elements(const View *table, int axis, Index index) {
    index.view = at_least_1d(&index.view);
    Indexing indexing = {.table = at_least_1d(table), .index_count = 1, .indices = {index}};
    for (int other = 0; other < index.view.rank; other++) indexing.table.shape[other] = index.view.shape[other];
    indexing.table.stride[axis] = 0;
    return indexing;
}

static bool add_complex_part(Call *call, Indexing indexing, int part) {
    indexing.table = view_part(&indexing.table, part);
    indexing.dense = view_part(&indexing.dense, part);
    for (int i = 0; i < indexing.index_count; i++) indexing.indices[i].stride *= 2;
    return call_add_job(call, indexing_job(&call->planner, &indexing));
}

bool add_indexing(Call *call, Indexing *indexing, IndexMode mode, const View *dense) {
    if (call->status || reduced_count(&indexing->table, ~0U) == 0) return !call->status;
    if (!check_element_limit(call, "the indices pick", &indexing->table)) return false;
    indexing->mode = mode;
    indexing->saturates = saturates(call, indexing->table.dtype);
    indexing->dense = *dense;
    view_broadcast(&indexing->dense, &indexing->table);
    bool moves_whole = indexing->table.dtype == ACL_COMPLEX64 && mode <= SCATTER_REPLACE;
    if (!dtype_is_complex(indexing->table.dtype) || moves_whole)
        return call_add_job(call, indexing_job(&call->planner, indexing));
    REQUIRE(call, mode <= SCATTER_ADD, INVALID,
            "the values are %s, whose product, maximum or minimum this library does not compute here",
            dtype_name(indexing->table.dtype));
    return add_complex_part(call, *indexing, REAL_PART) && add_complex_part(call, *indexing, IMAGINARY_PART);
}

bool add_slices_at(Call *call, const View *table, int axis, const View *indices, IndexMode mode, const View *dense) {
    Picks picks = picks_along(axis, index_into(table, axis, indices));
    Indexing indexing;
    return pick_slices(call, table, &picks, &indexing) && add_indexing(call, &indexing, mode, dense);
}

Source rows_at(Call *call, const View *matrix, Source indices) {
    if (call->status) return NOTHING;
    View own = *source_view(call, indices);
    view_drop_axis(&own, own.rank - 1);
    Picks picks = picks_along(0, index_into(matrix, 0, &own));
    Indexing indexing;
    if (!pick_slices(call, matrix, &picks, &indexing)) return NOTHING;
    View rows = call_temporary(call, &indexing.table, matrix->dtype);
    add_indexing(call, &indexing, GATHER, &rows);
    return kept(call, rows);
}

bool add_index_check_from(Call *call, const View *indices, int64_t lowest, int64_t bound, const char *reason) {
    Index index = {.view = *indices, .bound = bound, .skips = lowest == -1, .skipped = -1};
    if (call->status || lowest >= -1) return add_index_check(call, &index, reason);
    Source counted = COMPUTE(call, FORMULA(maximum), of(indices), of_integer(-1));
    index.skips = true;
    return !call->status && add_partial_index_check(call, &index, source_view(call, counted), reason);
}

Source elements_at(Call *call, Source rows, Source indices) {
    if (call->status) return NOTHING;
    const View *table = source_view(call, rows), *places = source_view(call, indices);
    Indexing indexing = pick_elements(table, table->rank - 1, index_into(table, table->rank - 1, places));
    Source picked = new_tensor(call, places, table->dtype);
    if (picked.given) add_indexing(call, &indexing, GATHER, picked.tensor);
    return picked;
}
