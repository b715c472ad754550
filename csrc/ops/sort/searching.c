/* The operators that find where values belong in sorted sequences. */
#include "kernels/sort/search.h"
#include "ops/shared/indices.h"
#include "ops/sort.generated.h"

/* The sequences as the kernel takes them, in the order that `sorter` gives, if that is there. */
static Source prepared(Call *call, const View *sequences, const Operand *sorter, aclDataType dtype) {
    Source ordered = of(sequences);
    if (view_if_given(sorter)) {
        Index index = index_into(sequences, sequences->rank - 1, &sorter->view);
        Indexing indexing = pick_elements(sequences, sequences->rank - 1, index);
        ordered = new_tensor(call, sequences, sequences->dtype);
        if (add_index_check(call, &index, "within the last axis of sortedSequence"))
            add_indexing(call, &indexing, GATHER, ordered.tensor);
    }
    Source dense = new_tensor(call, sequences, dtype_is_floating(dtype) ? ACL_DOUBLE : ACL_INT64);
    if (!call->status) add_map(call, EXPRESSION(NO_FORMULA, dtype, ordered), dense.tensor);
    return dense;
}

/* `a->self` need not be one of the call's tensors. */
static bool plan_search(Call *call, const SearchSortedArguments *a, aclDataType dtype) {
    const View *sequences = &a->sorted_sequence->view, *values = &a->self->view;
    if (!check_rank(call, INVALID, a->sorted_sequence, 1, MAX_RANK) ||
        !check_exact_dtype(call, a->out, a->out_int32 ? ACL_INT32 : ACL_INT64) ||
        !check_same_shape(call, INVALID, a->out, a->self) ||
        (view_if_given(a->sorter) && !(check_exact_dtype(call, a->sorter, ACL_INT64) &&
                                       check_same_shape(call, INVALID, a->sorter, a->sorted_sequence))))
        return false;
    View batch = view_axes(sequences, 0, sequences->rank - 1),
         own_batch = view_axes(values, 0, (int)max64(values->rank - 1, 0));
    REQUIRE(call, batch.rank == 0 || view_same_shape(&batch, &own_batch), INVALID,
            "sortedSequence has shape %s; it must have rank 1, or but for its last axis the shape of self, %s",
            shape_text(sequences).text, shape_text(values).text);
    if (is_empty(a->out) || is_empty(a->sorted_sequence)) return add_fill(call, of_integer(0), &a->out->view);
    Source dense = prepared(call, sequences, a->sorter, dtype);
    if (call->status) return false;
    Search search = {.values = *values,
                     .dtype = dtype,
                     .sequences = *dense.tensor,
                     .length = sequences->shape[batch.rank],
                     .values_each = view_count(values) / view_count(&batch),
                     .goes_right = a->right};
    return call_add_job(call, search_job(&call->planner, &search, &a->out->view));
}

bool plan_search_sorted(Call *call, const SearchSortedArguments *a) {
    aclDataType dtype = dtype_of(a->sorted_sequence);
    return check_dtype(call, a->sorted_sequence) && check_dtype(call, a->self) &&
           check_promotion(call, a->self, &dtype) && plan_search(call, a, dtype);
}

bool plan_search_sorteds(Call *call, const SearchSortedsArguments *a) {
    aclDataType dtype = dtype_of(a->sorted_sequence);
    Operand value = {.name = "self", .given = true};
    if (!check_dtype(call, a->sorted_sequence) || !promote_as_scalar(call, &a->self, NULL, &dtype)) return false;
    if (!dtype_is_floating(dtype)) dtype = ACL_INT64; /* so that the scalar does not wrap */
    return scalar_element(call, &a->self, dtype, &value.view) &&
           plan_search(call,
                       &(SearchSortedArguments){a->sorted_sequence, &value, a->out_int32, a->right, a->sorter, a->out},
                       dtype);
}

bool plan_bucketize(Call *call, const BucketizeArguments *a) {
    return check_rank(call, INVALID, a->boundaries, 1, 1) &&
           plan_search_sorted(call,
                              &(SearchSortedArguments){a->boundaries, a->self, a->out_int32, a->right, NULL, a->out});
}
