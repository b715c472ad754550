/* aclnnDequantSwigluQuant: what lies between the two INT8 products of a feed-forward layer, or of each expert. */
#include "ops/quantise.generated.h"
#include "ops/shared/groups.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"

typedef DequantSwigluQuantArguments Arguments;

enum { LIMITS_GROUPED_WIDTHS = ATLAS_A2, IS_ONLY_DYNAMIC = ASCEND950 };

static bool has_groups(const Arguments *a) {
    return has_elements(a->group_index_optional);
}

static bool check_limits(Call *call, const Arguments *a, bool is_dynamic, int64_t half) {
    enum { UNIT = 32, WIDEST_WITH_GROUPS = 10496, WIDEST_ON_950 = 5120 };
    if (has_quirk(call, LIMITS_GROUPED_WIDTHS) && has_groups(a))
        REQUIRE_ON_CHIP(call, half % UNIT == 0 && half <= WIDEST_WITH_GROUPS, MISFIT,
                        "x has shape %s; with groups its last extent must be a multiple of %d, up to %d,",
                        shape_text(&a->x->view).text, 2 * UNIT, 2 * WIDEST_WITH_GROUPS);
    if (has_quirk(call, IS_ONLY_DYNAMIC)) {
        REQUIRE_ON_CHIP(call, is_dynamic, MISFIT, "quantModeOptional must be \"dynamic\"");
        REQUIRE_ON_CHIP(call, half <= WIDEST_ON_950, MISFIT, "x has shape %s; its last extent must be at most %d",
                        shape_text(&a->x->view).text, 2 * WIDEST_ON_950);
        REQUIRE_ON_CHIP(call, a->weight_scale_optional->given == (dtype_of(a->x) == ACL_INT32), MISFIT,
                        "x has dtype %s; weightScaleOptional must be given exactly if that is INT32",
                        dtype_name(dtype_of(a->x)));
    }
    REQUIRE(call, is_dynamic || !has_groups(a), INVALID,
            "groupIndexOptional is given, but this library does not compute static scales for groups");
    return true;
}

/* Gives a tensor with a row for each group, or with one for all. A single value stands for a row where it may. */
static bool take_rows(Call *call, const Arguments *a, const Operand *tensor, int64_t width, bool may_be_single,
                      View *rows) {
    *rows = (View){0};
    if (!has_elements(tensor)) return true;
    int64_t groups = has_groups(a) ? a->group_index_optional->view.shape[0] : 1;
    if (may_be_single && view_count(&tensor->view) == 1) width = 1;
    if (!check_shape(call, MISFIT, tensor, tensor->view.rank == 1 && groups == 1 ? SHAPE(width) : SHAPE(groups, width),
                     "a row for each group"))
        return false;
    *rows = reshaped_input(call, &tensor->view, SHAPE(groups, width));
    return !call->status;
}

typedef struct {
    View weight_scales, biases, scales, offsets; /* rank 0 for none */
    View row_scales;                             /* shaped like x, with a last extent of 1 */
} Factors;

/* 16-bit input has been scaled already. */
static bool take_factors(Call *call, const Arguments *a, bool is_dynamic, int64_t half, Factors *factors) {
    const Operand *by_row = a->activation_scale_optional;
    View per_row = reduced_shape(&a->x->view, 1U << (a->x->view.rank - 1), true);
    *factors = (Factors){0};
    if (!take_rows(call, a, a->quant_scale_optional, half, !has_groups(a), &factors->scales) ||
        !(is_dynamic || take_rows(call, a, a->quant_offset_optional, half, true, &factors->offsets)))
        return false;
    if (dtype_of(a->x) != ACL_INT32) return true;
    if (!take_rows(call, a, a->weight_scale_optional, 2 * half, false, &factors->weight_scales) ||
        !take_rows(call, a, a->bias_optional, 2 * half, false, &factors->biases))
        return false;
    if (!has_elements(by_row)) return true;
    if (view_count(&by_row->view) != view_count(&per_row))
        return check_shape(call, MISFIT, by_row, &per_row, "with a value for each row of x");
    factors->row_scales = reshaped_input(call, &by_row->view, &per_row);
    return !call->status;
}

static Source of_groups(Call *call, const View *rows, Source groups) {
    return !rows->rank ? NOTHING : groups.given ? rows_at(call, rows, groups) : kept(call, slice_at(*rows, 0, 0));
}

static Source dequantised(RowLoop *rows, const Arguments *a, const Factors *factors, Source groups) {
    Call *call = rows->call;
    Source x = rows_of(rows, a->x), bias = of_groups(call, &factors->biases, groups);
    bool adds_first = factors->biases.dtype == ACL_INT32;
    if (adds_first) x = plus(call, x, bias);
    x = times(call, x, of_groups(call, &factors->weight_scales, groups));
    x = times(call, x, factors->row_scales.rank ? rows_of_view(rows, factors->row_scales) : NOTHING);
    return adds_first ? x : plus(call, x, bias);
}

bool plan_dequant_swiglu_quant(Call *call, const Arguments *a) {
    const View *x = &a->x->view;
    View per_row = view_axes(x, 0, x->rank - 1), ends = {0}, live;
    int64_t half = x->shape[x->rank - 1] / 2;
    Factors factors;
    int is_dynamic;
    if (!check_choice(call, MISFIT, "quantModeOptional", a->quant_mode_optional, CHOICES("static", "dynamic"),
                      &is_dynamic) ||
        !check_limits(call, a, is_dynamic, half) || !take_factors(call, a, is_dynamic, half, &factors) ||
        !(is_dynamic ? check_shape(call, MISFIT, a->scale_out, &per_row, "that of x without its last axis")
                     : leave_unused(call, a->scale_out, ACL_FLOAT)))
        return false;
    if (is_empty(a->x)) return !is_dynamic || add_fill_if_given(call, 0, a->scale_out);
    if (has_groups(a)) {
        ends = group_ends(call, a->group_index_optional, true, view_count(&per_row), NULL);
        live = rows_in_groups(&ends);
        clear_if_inferred(call, a->y_out);
        clear_if_inferred(call, a->scale_out);
    }
    for (RowLoop rows = begin_live_rows(call, x, ends.rank ? &live : NULL); next_rows(&rows);) {
        Source groups = ends.rank ? count_up_to(call, &ends, row_numbers(&rows)) : NOTHING;
        Source v = computed(call, dequantised(&rows, a, &factors, groups)), y = rows_of(&rows, a->y_out);
        Source gated = COMPUTE(call, FORMULA(swiglu), part_of(call, v, !a->activate_left, 2),
                               part_of(call, v, a->activate_left, 2));
        Source scales = of_groups(call, &factors.scales, groups);
        if (is_dynamic)
            store_with_own_scales(call, times(call, gated, scales), 8, y, rows_of(&rows, a->scale_out));
        else
            store_quantised(call, divide(call, gated, scales), NOTHING, of_groups(call, &factors.offsets, groups), 8,
                            y);
    }
    return !call->status;
}
