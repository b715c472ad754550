/* The operators whose indices are row-major positions. A negative one counts from the end. */
#include "ops/index/rules.h"

static bool check_positions(Call *call, const Operand *self, const Operand *index) {
    if (!check_dtype(call, self) || !check_index_dtype(call, index)) return false;
    REQUIRE(call, !is_empty(self) || is_empty(index), INVALID,
            "%s has shape %s, so it has no element for index to name", self->name, shape_text(&self->view).text);
    return add_index_check(call, &(Index){.view = index->view, .bound = view_count(&self->view), .wraps = true},
                           "among the elements of the tensor");
}

static bool add_at_positions(Call *call, const View *table, const View *positions, IndexMode mode, const View *dense) {
    Indexing indexing;
    return pick_along(call, table, 0, positions, &indexing) && add_indexing(call, &indexing, mode, dense);
}

bool plan_take(Call *call, const TakeArguments *a) {
    if (!check_positions(call, a->self, a->index) || !check_same_dtype(call, a->out, a->self) ||
        !check_same_shape(call, INVALID, a->out, a->index))
        return false;
    View table = flattened(call, &a->self->view), positions = at_least_1d(&a->index->view),
         out = at_least_1d(&a->out->view);
    return add_at_positions(call, &table, &positions, GATHER, &out);
}

bool plan_inplace_put(Call *call, const InplacePutArguments *a) {
    if (!check_positions(call, a->self_ref, a->index) || !check_same_dtype(call, a->source, a->self_ref) ||
        !check_count(call, a->source, &a->index->view, "those of index"))
        return false;
    View table = flattened(call, &a->self_ref->view), positions = at_least_1d(&a->index->view);
    View values = reshaped_input(call, &a->source->view, &positions);
    return add_at_positions(call, &table, &positions, a->accumulate ? SCATTER_ADD : SCATTER_REPLACE, &values) &&
           add_write_back(call, &table, &a->self_ref->view);
}
