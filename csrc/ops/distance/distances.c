/* Distances between points. Each pair is a row, so the differences between all of them are never in memory. */
#include <math.h>

#include "kernels/index/select.h"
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

/* Gives both sets of points the axes of their pairs, [..., P, R, M]. The table has those but for the last. */
static bool pair_up(Call *call, View *x1, View *x2, const View *table) {
    *x1 = with_batch(call, *x1, table);
    *x2 = with_batch(call, *x2, table);
    view_insert_axis(x1, x1->rank - 1, x2->shape[x2->rank - 2]);
    view_insert_axis(x2, x2->rank - 2, 1);
    return check_element_limit(call, "the pairs have shape", x1);
}

static bool add_distances(Call *call, View x1, View x2, double order, const View *table) {
    if (view_count(table) == 0 || view_count(&x1) == 0) return add_fill(call, of_real(0), table);
    if (!pair_up(call, &x1, &x2, table)) return false;
    int last = x1.rank - 1;
    View shape = view_axes(&x1, 0, last), out = reshaped_output(call, table, &shape);
    for (RowLoop rows = begin_rows(call, &x1, 1); next_rows(&rows);) {
        Source from = rows_of_view(&rows, x1), to = rows_of_view(&rows, x2), distances = rows_of_view(&rows, out);
        if (!call->status) add_distance(call, from.tensor, to, ACL_FLOAT, order, 1U << last, distances.tensor);
    }
    return add_write_back(call, &out, table);
}

bool plan_cdist(Call *call, const CdistArguments *a) {
    REQUIRE(call, a->p >= 0, INVALID, "p is %g; it must be 0 or more", a->p);
    REQUIRE(call, a->p != 2 || a->compute_mode == WITHOUT_MATRIX_PRODUCT, INVALID,
            "compute_mode is %" PRId64 "; with a p of 2 it must be 2", a->compute_mode);
    return add_distances(call, a->x1->view, a->x2->view, a->p, &a->out->view);
}

/* The result is what lies above the diagonal of the whole table. */
bool plan_pdist(Call *call, const PdistArguments *a) {
    const View *points = &a->self->view;
    int64_t count = points->shape[0];
    REQUIRE(call, a->p >= 0, INVALID, "p is %g; it must be 0 or more", a->p);
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 2, 2) ||
        !check_range(call, "the number of rows in self", count, 0, INT32_MAX) ||
        !check_same_dtype(call, a->out, a->self) ||
        !check_shape(call, INVALID, a->out, SHAPE(count * (count - 1) / 2), "for the pairs of rows"))
        return false;
    if (is_empty(a->out)) return true;
    View table = call_temporary(call, SHAPE(count, count), points->dtype),
         numbers = counting_to(call, count, ACL_INT32);
    Source is_above =
        as_dtype(call, COMPUTE(call, FORMULA(lt), kept(call, with_new_axis(numbers, 1, 1)), of(&numbers)), ACL_BOOL);
    if (!add_distances(call, *points, *points, a->p, &table)) return false;
    Selection selection = {.selected = SELECT_VALUES,
                           .mask = *is_above.tensor,
                           .values = table,
                           .out = a->out->view,
                           .room = view_count(&a->out->view)};
    return call_add_job(call, select_job(&call->planner, &selection));
}

/* The slope of a distance by each difference that it is made of. It is 0 where that has none, as in ATen. */
static Source distance_slopes(Call *call, Source difference, Source distance, double order) {
    Source sign = COMPUTE(call, FORMULA(sign), difference), zero = of_real(0);
    if (order == 1) return sign;
    if (order == 2) return where(call, distance, divide(call, difference, distance), zero);
    if (isinf(order))
        return times(call, sign,
                     COMPUTE(call, FORMULA(eq), as_dtype(call, absolute(call, difference), shape_of(distance)->dtype),
                             distance));
    Source share = COMPUTE(call, FORMULA(pow), divide(call, absolute(call, difference), distance), of_real(order - 1));
    return where(call, COMPUTE(call, FORMULA(logical_and), distance, difference), times(call, sign, share), zero);
}

static bool check_pairs(Call *call, const CdistBackwardArguments *a) {
    View table = a->grad->view, from = table, to = table;
    int last = table.rank - 1;
    if (!check_dtype(call, a->grad) || !check_rank(call, INVALID, a->grad, 2, MAX_RANK) ||
        !check_like(call, a->cdist, a->grad) || !check_same_dtype(call, a->x1, a->grad) ||
        !check_same_dtype(call, a->x2, a->grad) || !check_rank(call, INVALID, a->x1, 2, table.rank) ||
        !check_rank(call, INVALID, a->x2, 2, table.rank))
        return false;
    to.shape[last - 1] = table.shape[last];
    from.shape[last] = to.shape[last] = a->x1->view.shape[a->x1->view.rank - 1];
    return check_broadcast_to(call, a->x1, &from, "the first points of grad") &&
           check_broadcast_to(call, a->x2, &to, "the second points of grad") &&
           check_same_dtype(call, a->out, a->grad) &&
           check_shape(call, INVALID, a->out, &from, "that of x1 with the batch of grad");
}

/* An order of -1 stands for infinity. */
bool plan_cdist_backward(Call *call, const CdistBackwardArguments *a) {
    REQUIRE(call, a->p >= 0 || a->p == -1, INVALID, "p is %g; it must be 0 or more, or -1 for infinity", a->p);
    if (!check_pairs(call, a)) return false;
    if (a->p == 0 || is_empty(a->grad) || is_empty(a->out)) return add_fill(call, of_real(0), &a->out->view);
    View x1 = a->x1->view, x2 = a->x2->view, second_points = a->out->view;
    second_points.shape[second_points.rank - 2] = a->grad->view.shape[second_points.rank - 1];
    view_broadcast(&x1, &a->out->view);
    view_broadcast(&x2, &second_points);
    if (!pair_up(call, &x1, &x2, &a->grad->view)) return false;
    unsigned partners = 1U << (x1.rank - 2);
    View table = reduced_shape(&x1, partners << 1, true), points = reduced_shape(&x1, partners, true);
    View grad = reshaped_input(call, &a->grad->view, &table), distances = reshaped_input(call, &a->cdist->view, &table);
    View out = reshaped_output(call, &a->out->view, &points);
    for (RowLoop rows = begin_rows(call, &x1, 2); next_rows(&rows);) {
        Source from = rows_of_view(&rows, x1), difference = minus(call, from, rows_of_view(&rows, x2)),
               own = rows_of_view(&rows, distances);
        if (call->status) continue;
        Source slopes = distance_slopes(call, difference, own, a->p < 0 ? INFINITY : a->p);
        store(call, folded(call, FOLD_SUM, times(call, slopes, rows_of_view(&rows, grad)), partners),
              rows_of_view(&rows, out));
    }
    return add_write_back(call, &out, &a->out->view);
}
