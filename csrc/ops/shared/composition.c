#include "ops/shared/composition.h"

Source elements_of(RowLoop *loop, Source whole) {
    if (!whole.tensor || whole.tensor->rank == 0) return whole;
    View view = *whole.tensor;
    while (view.rank < loop->rows.rank) view_insert_axis(&view, 0, 1);
    return rows_of_view(loop, view);
}

/* Gives each tensor among the inputs this shape. The place of any other source gets a view without strides. */
static void repeat_inputs(Call *call, const Expression *inputs, const View *shape, View *views) {
    for (int i = 0; i < MAX_MAP_INPUTS; i++) {
        const View *tensor = source_view(call, inputs->sources[i]);
        views[i] = tensor ? *tensor : (View){.rank = 0};
        view_broadcast(&views[i], shape);
    }
}

static Source compose_block(RowLoop *loop, Composition *composition, const Expression *inputs, const View *views) {
    Call *call = loop->call;
    aclDataType dtype = call_dtype(call, inputs->dtype), working = working_dtype(dtype);
    Source x[MAX_MAP_INPUTS];
    for (int i = 0; i < MAX_MAP_INPUTS; i++) {
        x[i] = inputs->sources[i];
        if (!x[i].given) continue;
        if (!shape_of(x[i])) {
            x[i] = kept(call, constant_view(call, x[i], working));
            continue;
        }
        x[i] = as_dtype(call, rows_of_view(loop, views[i]), dtype);
        if (dtype_is_floating(dtype)) x[i] = as_dtype(call, x[i], working);
    }
    return call->status ? NOTHING : composition(call, x);
}

/* The blocks follow the memory of `out`, whatever the order of its axes. */
bool add_composed(Call *call, Composition *composition, const Expression *inputs, const View *out) {
    if (!composition) return add_map(call, inputs, out);
    if (call->status || view_count(out) == 0) return !call->status;
    View views[1 + MAX_MAP_INPUTS] = {*out};
    repeat_inputs(call, inputs, out, views + 1);
    views_sort_axes(views, COUNT_OF(views));
    views_merge_axes(views, COUNT_OF(views));
    for (RowLoop loop = begin_elements(call, views); next_rows(&loop);) {
        Source result = compose_block(&loop, composition, inputs, views + 1);
        if (out->dtype != inputs->dtype) result = as_dtype(call, result, inputs->dtype);
        store(call, result, rows_of_view(&loop, *views));
    }
    return !call->status;
}

/* The last axes are summed within each block, as far as they are among `axes` and make rows of a modest length. */
bool add_composed_sum(Call *call, Composition *composition, const Expression *inputs, unsigned axes, double divisor,
                      const View *out) {
    enum { LONGEST_ROW = 1 << 15 };
    View shape = expression_shape(inputs), views[MAX_MAP_INPUTS];
    double count = reduced_count(&shape, ~0U);
    if (!check_element_limit(call, "the inputs broadcast to", &shape)) return false;
    int first = shape.rank;
    while (first > 0 && (axes >> (first - 1) & 1) && reduced_count(&shape, ~0U << (first - 1)) <= LONGEST_ROW) first--;
    aclDataType dtype = working_dtype(inputs->dtype);
    View rows = count == 0 ? shape : reduced_shape(&shape, ~0U << first, true),
         sums = call_temporary(call, &rows, dtype);
    repeat_inputs(call, inputs, &shape, views);
    for (RowLoop loop = begin_rows(call, &shape, shape.rank - first); next_rows(&loop);) {
        Source terms = count == 0 ? NOTHING : compose_block(&loop, composition, inputs, views);
        if (terms.given && first < shape.rank) terms = folded(call, FOLD_SUM, terms, ~0U << first);
        if (terms.given) store(call, terms, rows_of_view(&loop, sums));
    }
    return add_sum(call, EXPRESSION(NO_FORMULA, dtype, of(&sums)), axes, divisor, out);
}
