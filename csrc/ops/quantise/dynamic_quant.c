/* aclnnDynamicQuantV2: each row gets the scale, and perhaps the offset, that spreads it over the integers' range. */
#include "ops/quantise.generated.h"
#include "ops/shared/groups.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"
#include "ops/shared/row_blocks.h"

static Source smoothed(RowLoop *rows, const DynamicQuantV2Arguments *a, Source ends) {
    Call *call = rows->call;
    Source scales = of_operand(a->smooth_scales_optional);
    if (ends.given) scales = rows_at(call, scales.tensor, count_up_to(call, ends.tensor, row_numbers(rows)));
    return times(call, rows_of(rows, a->x), scales);
}

static void quantise_with_offset(Call *call, Source x, int bits, Source y_out, Source scale_out, Source offset_out) {
    x = as_dtype(call, computed(call, x), ACL_FLOAT); /* once, for its three uses */
    Source top = row_max(call, x), range = minus(call, top, row_min(call, x));
    Source scale = COMPUTE(call, FORMULA(maximum), divide(call, range, of_real((1 << bits) - 1)), of_real(1e-12));
    Source offset = minus(call, of_real((1 << (bits - 1)) - 1), divide(call, top, scale));
    store_quantised(call, x, divide(call, of_real(1), scale), offset, bits, y_out);
    store(call, scale, scale_out);
    store(call, offset, offset_out);
}

bool plan_dynamic_quant_v2(Call *call, const DynamicQuantV2Arguments *a) {
    if (is_empty(a->x)) return add_fill_if_given(call, 0, a->scale_out) && add_fill_if_given(call, 0, a->offset_out);
    int bits = dtype_of(a->y_out) == ACL_INT8 ? 8 : 4;
    Source ends = as_dtype(call, of_operand(a->group_index_optional), ACL_INT64);
    for (RowLoop rows = begin_rows(call, &a->x->view, 1); next_rows(&rows);) {
        Source x = smoothed(&rows, a, ends);
        Source y = rows_of(&rows, a->y_out), scale = rows_of(&rows, a->scale_out);
        if (a->offset_out->given)
            quantise_with_offset(call, x, bits, y, scale, rows_of(&rows, a->offset_out));
        else
            store_with_own_scales(call, x, bits, y, scale);
    }
    return !call->status;
}
