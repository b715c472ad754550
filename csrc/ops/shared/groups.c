#include "ops/shared/groups.h"

#include "kernels/sort/search.h"
#include "ops/shared/checks.h"

bool add_group_ends_check(Call *call, const Operand *ends, int64_t rows) {
    if (call->status || is_empty(ends)) return !call->status;
    GroupList groups = {
        .list = ends->view,
        .rows = rows,
        .must_fill = true,
        .name = ends->name,
        .rule = "each value is the row at which a group ends, so they must rise from 0 or more to the number of rows,"};
    return call_add_job(call, group_list_job(&call->planner, &groups));
}

View group_ends(Call *call, const Operand *list, bool are_counts, int64_t rows, const int64_t *expected) {
    GroupList groups = {
        .list = list->view,
        .are_counts = are_counts,
        .rows = rows,
        .expected = expected,
        .name = list->name,
        .rule = expected ? "each group must have the rows of its own tensor, which in all are"
                : are_counts
                    ? "each value counts the rows of a group, so none may be negative, and they may add up to at most"
                    : "each value is the row at which a group ends, so they must rise from 0 or more to at most",
        .ends = call_temporary(call, &list->view, ACL_INT64)};
    if (!call->status) call_add_job(call, group_list_job(&call->planner, &groups));
    return groups.ends;
}

Source count_up_to(Call *call, const View *sorted, Source values) {
    if (call->status) return NOTHING;
    Search search = {.values = *source_view(call, values),
                     .dtype = ACL_INT64,
                     .sequences = *sorted,
                     .length = sorted->shape[0],
                     .values_each = view_count(shape_of(values)),
                     .goes_right = true};
    Source counts = new_tensor(call, &search.values, ACL_INT64);
    if (counts.given) call_add_job(call, search_job(&call->planner, &search, counts.tensor));
    return counts;
}
