/* aclnnCdist. Each pair of points is a row, so the differences between all of them are never in memory. */
#include "ops/distance.generated.h"
#include "ops/shared/row_blocks.h"
#include "ops/shared/statistics.h"

enum { WITHOUT_MATRIX_PRODUCT = 2 }; /* the compute_mode that subtracts the points */

/* Gives a set of points the batch of `out`. Their pairs need one more axis, so at rank 8 the batch is flattened. */
static View with_batch(Call *call, View points, const View *out) {
    View shape = *out;
    for (int i = 1; i <= 2; i++) shape.shape[shape.rank - i] = points.shape[points.rank - i];
    view_broadcast(&points, &shape);
    if (shape.rank < MAX_RANK) return points;
    int64_t batch = view_count_axes(out, 0, MAX_RANK - 2);
    return reshaped_input(call, &points, SHAPE(batch, shape.shape[MAX_RANK - 2], shape.shape[MAX_RANK - 1]));
}

bool plan_cdist(Call *call, const CdistArguments *a) {
    REQUIRE(call, a->p >= 0, INVALID, "p is %g; it must be 0 or more", a->p);
    REQUIRE(call, a->p != 2 || a->compute_mode == WITHOUT_MATRIX_PRODUCT, INVALID,
            "compute_mode is %" PRId64 "; with a p of 2 it must be 2", a->compute_mode);
    if (is_empty(a->out) || is_empty(a->x1)) return add_fill(call, of_real(0), &a->out->view);
    View x1 = with_batch(call, a->x1->view, &a->out->view), x2 = with_batch(call, a->x2->view, &a->out->view);
    int last = x1.rank; /* of the pairs, which are [..., P, R, M] */
    view_insert_axis(&x1, last - 1, x2.shape[last - 2]);
    view_insert_axis(&x2, last - 2, 1);
    View table = view_axes(&x1, 0, last), out = reshaped_output(call, &a->out->view, &table);
    REQUIRE(call, reduced_count(&x1, ~0U) <= 0x1p57, INVALID,
            "the pairs have shape %s, which is past the limit of 2^57 elements", shape_text(&x1).text);
    for (RowLoop rows = begin_rows(call, &x1, 1); next_rows(&rows);) {
        Source from = rows_of_view(&rows, x1), to = rows_of_view(&rows, x2), distances = rows_of_view(&rows, out);
        if (!call->status) add_distance(call, from.tensor, to, ACL_FLOAT, a->p, 1U << last, distances.tensor);
    }
    return add_write_back(call, &out, &a->out->view);
}
