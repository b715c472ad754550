/* The operators that read at indices along one axis. */
#include "ops/index/rules.h"

bool plan_gather(Call *call, const GatherArguments *a) {
    int axis;
    if (!check_elements_index(call, a->self, a->dim, a->index, &axis) || !check_same_dtype(call, a->out, a->self) ||
        !check_same_shape(call, INVALID, a->out, a->index))
        return false;
    if (is_empty(a->index)) return true;
    Index index = index_into(&a->self->view, axis, &a->index->view);
    index.wraps = true;
    Indexing indexing = pick_elements(&a->self->view, axis, index);
    return add_indexing(call, &indexing, GATHER, &a->out->view);
}

/* Where an axis of extent 1 stands for an index of rank 0, `out` may do without it. */
static bool add_slices(Call *call, const Operand *self, int axis, const View *index, const Operand *out) {
    Indexing indexing;
    if (!check_same_dtype(call, out, self) || !pick_along(call, &self->view, axis, index, &indexing)) return false;
    View shape = indexing.table, shorter = shape, target = out->view;
    if (view_count(index) == 1 && index->rank == 1) view_drop_axis(&shorter, axis);
    if (!out->inferred && view_same_shape(&target, &shorter))
        view_reshape(&target, &shape);
    else if (check_shape(call, INVALID, out, self->view.rank || shorter.rank ? &shape : &shorter,
                         "that of the slices that are picked"))
        target = out->view;
    return add_indexing(call, &indexing, GATHER, &target);
}

bool plan_gather_v2(Call *call, const GatherV2Arguments *a) {
    View index = at_least_1d(&a->index->view);
    int axis;
    return check_index_along(call, a->self, a->dim, a->index, true, &axis) &&
           add_slices(call, a->self, axis, &index, a->out);
}

bool plan_index_select(Call *call, const IndexSelectArguments *a) {
    View index = at_least_1d(&a->index->view);
    int axis;
    return check_rank(call, INVALID, a->index, 0, 1) &&
           check_index_along(call, a->self, a->dim, a->index, false, &axis) &&
           add_slices(call, a->self, axis, &index, a->out);
}

bool plan_embedding(Call *call, const EmbeddingArguments *a) {
    int axis;
    return check_rank(call, INVALID, a->weight, 1, MAX_RANK) &&
           check_index_along(call, a->weight, 0, a->indices, false, &axis) &&
           add_slices(call, a->weight, axis, &a->indices->view, a->out);
}
