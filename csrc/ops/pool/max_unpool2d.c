/* aclnnMaxUnpool2d, as a scatter along each flattened plane. */
#include "ops/pool.generated.h"
#include "ops/shared/indices.h"

/* The shape with its last two axes joined. */
static View with_flat_planes(View shape) {
    shape.shape[shape.rank - 2] = view_count_axes(&shape, shape.rank - 2, shape.rank);
    shape.rank--;
    return shape;
}

bool plan_max_unpool2d(Call *call, const MaxUnpool2dArguments *a) {
    View shape = a->self->view;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 3, 4) ||
        !check_index_dtype(call, a->indices) || !check_same_shape(call, INVALID, a->indices, a->self) ||
        !check_length(call, &a->output_size, 2) || !check_at_least(call, INVALID, &a->output_size, 1))
        return false;
    unsigned plane = ~0U << (shape.rank - 2);
    for (int i = 0; i < 2; i++) shape.shape[shape.rank - 2 + i] = a->output_size.at[i];
    REQUIRE(call, reduced_count(&shape, plane) >= reduced_count(&a->self->view, plane), INVALID,
            "outputSize %s holds fewer elements than the last two axes of self, %s", ints_text(&a->output_size).text,
            shape_text(&a->self->view).text);
    if (!check_same_dtype(call, a->out, a->self) ||
        !check_shape(call, INVALID, a->out, &shape, "the leading axes of self followed by outputSize"))
        return false;
    if (is_empty(a->out)) return true;
    View pooled = with_flat_planes(a->self->view), flat = with_flat_planes(shape),
         planes = reshaped_output(call, &a->out->view, &flat);
    View values = reshaped_input(call, &a->self->view, &pooled),
         places = reshaped_input(call, &a->indices->view, &pooled);
    Indexing indexing = pick_elements(&planes, flat.rank - 1, index_into(&planes, flat.rank - 1, &places));
    return add_index_check(call, &(Index){.view = a->indices->view, .bound = flat.shape[flat.rank - 1]},
                           "within a plane of outputSize") &&
           add_fill(call, of_integer(0), &planes) && add_indexing(call, &indexing, SCATTER_REPLACE, &values) &&
           add_write_back(call, &planes, &a->out->view);
}
