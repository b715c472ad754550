/* The rules of the probes. For aclnnProbe, the mode "negated" negates the scales, and "plain" does not. */
#include <string.h>

#include "kernels/engine/copy.h"
#include "kernels/index/select.h"
#include "ops/shared/indices.h"
#include "ops/shared/matmul.h"
#include "ops/shared/norms.h"
#include "ops/shared/row_blocks.h"
#include "ops/shared/sorting.h"
#include "probe.generated.h"

static float float_of(const Scalar *scalar) {
    return scalar->given ? value_read(scalar->bytes, scalar->dtype, ACL_FLOAT).f32 : 0;
}

static bool plan_member(Call *call, const ProbeArguments *a, int64_t i) {
    const Operand *x = a->x.at[i], *out = a->out.at[i];
    if (!check_dtype(call, x) || !check_same_dtype(call, out, x) || !check_same_shape(call, INVALID, out, x))
        return false;
    Map map = {.loop = formula_loop(FORMULA(add), x->view.dtype),
               .dtype = x->view.dtype,
               .input_count = 3,
               .inputs = {{.constant.f32 = a->offsets.at[i] + float_of(&a->bonus)},
                          {.tensor = &x->view},
                          {.constant.f32 = float_of(&a->scales.at[i]) * (strcmp(a->mode, "plain") ? -1.0F : 1.0F)}},
               .output_count = 1,
               .outputs = {&out->view}};
    return call_add_job(call, map_job(&call->planner, &map));
}

bool plan_probe(Call *call, const ProbeArguments *a) {
    int64_t count = a->x.length;
    REQUIRE(call, !strcmp(a->mode, "plain") || !strcmp(a->mode, "negated"), INVALID, "mode is \"%s\"", a->mode);
    REQUIRE(call, count > 0 && a->scales.length == count && a->offsets.length == count && a->out.length == count,
            INVALID, "the lists must have one length");
    if (a->first->given &&
        !(check_same_dtype(call, a->first, a->x.at[0]) && check_same_shape(call, INVALID, a->first, a->x.at[0]) &&
          call_add_job(call, copy_job(&call->planner, &a->x.at[0]->view, &a->first->view))))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!plan_member(call, a, i)) return false;
    return true;
}

bool plan_probe_steps(Call *call, const ProbeStepsArguments *a) {
    Source gamma = of_operand(a->gamma);
    for (RowLoop rows = begin_rows(call, &a->values_out->view, 1); next_rows(&rows);) {
        Source product = matrix_product(call, rows_of(&rows, a->x), of_operand(a->weight));
        Source picks = computed(call, plus(call, rows_of(&rows, a->picks), of_integer(a->shift)));
        if (call->status) continue;
        Index index = index_into(&a->table->view, 0, picks.tensor);
        add_index_check(call, &index, "once it is shifted");
        Source shares = softmax(call, layer_norm(call, product, gamma, gamma, 0.5));
        Sorted result =
            sorted(call, plus(call, shares, rows_at(call, &a->table->view, picks)), true, a->gamma->view.shape[0]);
        store(call, result.values, rows_of(&rows, a->values_out));
        store(call, result.indices, rows_of(&rows, a->places_out));
    }
    return !call->status;
}

static bool add_selected(Call *call, const Operand *x, Selected selected, const Operand *out, const View *shape) {
    Selection selection = {.selected = selected,
                           .mask = x->view,
                           .values = x->view,
                           .out = out->view,
                           .room = view_count(&x->view),
                           .mask_name = x->name,
                           .room_name = out->name};
    call_resize_at_launch(call, out, shape);
    return call_add_job(call, select_job(&call->planner, &selection));
}

bool plan_probe_select(Call *call, const ProbeSelectArguments *a) {
    return add_selected(call, a->x, SELECT_VALUES, a->values_out, SHAPE(-1)) &&
           add_selected(call, a->x, SELECT_PLACES, a->places_out, SHAPE(-1, 1));
}
