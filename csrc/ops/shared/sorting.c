#include "ops/shared/sorting.h"

#include "kernels/sort/sort.h"

bool add_sort(Call *call, const View *x, int axis, bool descending, const View *values, const View *indices) {
    if (call->status || view_count(x) == 0 || view_count(indices ? indices : values) == 0) return !call->status;
    View input = with_axis_last(x, axis), places = indices ? with_axis_last(indices, axis) : input;
    View ordered = values ? with_axis_last(values, axis) : input;
    return call_add_job(
        call, sort_job(&call->planner, &input, descending, values ? &ordered : NULL, indices ? &places : NULL));
}

Sorted sorted(Call *call, Source x, bool descending, int64_t count) {
    if (call->status) return (Sorted){NOTHING, NOTHING};
    View shape = *shape_of(x);
    assert(shape.rank > 0 && count <= shape.shape[shape.rank - 1]);
    shape.shape[shape.rank - 1] = count;
    View values = call_temporary(call, &shape, shape.dtype), indices = call_temporary(call, &shape, ACL_INT64);
    add_sort(call, source_view(call, x), shape.rank - 1, descending, &values, &indices);
    return (Sorted){kept(call, values), kept(call, indices)};
}
