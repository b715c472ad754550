/* aclnnScatterNdUpdate and aclnnInplaceScatterUpdate. */
#include "ops/cache.generated.h"
#include "ops/shared/indices.h"

/* A place that is out of range is dropped, as on a device, where callers pad with -1. */
bool plan_scatter_nd_update(Call *call, const ScatterNdUpdateArguments *a) {
    enum { MOST_COORDINATES = 7 };
    const View *table = &a->var_ref->view, *indices = &a->indices->view;
    if (!check_rank(call, INVALID, a->var_ref, 1, MAX_RANK) || !check_rank(call, INVALID, a->indices, 2, MAX_RANK))
        return false;
    int last = indices->rank - 1;
    if (!check_range(call, "the last extent of indices", indices->shape[last], 1, min64(MOST_COORDINATES, table->rank)))
        return false;
    Picks picks = {.count = (int)indices->shape[last], .shape = view_axes(indices, 0, last)};
    for (int axis = 0; axis < picks.count; axis++) {
        View coordinates = slice_at(*indices, last, axis);
        picks.axes[axis] = axis;
        picks.indices[axis] = index_into(table, axis, &coordinates);
    }
    Indexing indexing;
    return pick_slices(call, table, &picks, &indexing) &&
           check_shape(call, INVALID, a->updates, &indexing.table,
                       "the leading axes of indices, and then the other axes of varRef") &&
           (is_empty(a->var_ref) || add_indexing(call, &indexing, SCATTER_REPLACE, &a->updates->view));
}

static bool check_run(Call *call, const InplaceScatterUpdateArguments *a, int *axis) {
    const View *data = &a->data->view, *updates = &a->updates->view;
    REQUIRE(call, a->indices->view.rank == 1, INVALID,
            "indices has shape %s, but this library computes only those of rank 1", shape_text(&a->indices->view).text);
    *axis = (int)(a->axis < 0 ? a->axis + data->rank : a->axis);
    REQUIRE(call, *axis > 0 && a->axis > -data->rank && a->axis < data->rank, MISFIT,
            "axis is %" PRId64 "; it must name an axis of data, %s, and not the first", a->axis, shape_text(data).text);
    View expected = *data;
    expected.shape[0] = a->indices->view.shape[0];
    expected.shape[*axis] = min64(updates->shape[*axis], data->shape[*axis]);
    REQUIRE(call, expected.shape[0] <= data->shape[0], MISFIT, "indices has shape %s, so more batches than data, %s",
            shape_text(&a->indices->view).text, shape_text(data).text);
    return check_shape(call, MISFIT, a->updates, &expected,
                       "that of data with the batch of indices, and no longer along axis");
}

/* The table is the first run of each batch, which an index then moves along the axis. */
bool plan_inplace_scatter_update(Call *call, const InplaceScatterUpdateArguments *a) {
    const View *data = &a->data->view, *updates = &a->updates->view;
    int axis;
    if (!check_rank(call, INVALID, a->data, 2, MAX_RANK) ||
        !check_rank(call, INVALID, a->updates, data->rank, data->rank) || !check_not_empty(call, INVALID, a->data) ||
        !check_not_empty(call, INVALID, a->indices) || !check_not_empty(call, INVALID, a->updates) ||
        !check_run(call, a, &axis))
        return false;
    Index starts = index_into(data, axis, &a->indices->view);
    starts.bound -= updates->shape[axis] - 1;
    if (!add_index_check(call, &starts, "so that the update ends within data")) return false;
    Indexing indexing = {.table = sliced(sliced(*data, 0, 0, updates->shape[0]), axis, 0, updates->shape[axis]),
                         .index_count = 1};
    starts.view = along_axis(&starts.view, 0, data->rank);
    view_broadcast(&starts.view, updates);
    indexing.indices[0] = starts;
    return add_indexing(call, &indexing, SCATTER_REPLACE, updates);
}
