/* aclnnDynamicQuantV2: each row gets the scale, and perhaps the offset, that spreads it over the integers' range. */
#include "ops/quantise.generated.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"
#include "ops/shared/row_blocks.h"

static Source smoothed(RowLoop *rows, const DynamicQuantV2Arguments *a) {
    Call *call = rows->call;
    Source scales = of_operand(a->smooth_scales_optional);
    if (a->group_index_optional->given) {
        Source groups = group_of(call, row_numbers(rows), of_operand(a->group_index_optional));
        scales = rows_at(call, scales.tensor, groups);
    }
    return times(call, rows_of(rows, a->x), scales);
}

/* A row of zeros has an infinite factor, which makes its integers and its scale 0. */
static void quantise_around_zero(Call *call, Source x, int bits, Source y_out, Source scale_out) {
    Source factor = divide(call, of_real((1 << (bits - 1)) - 1), row_max(call, absolute(call, x)));
    store_quantised(call, x, factor, NOTHING, bits, y_out);
    store(call, divide(call, of_real(1), factor), scale_out);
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
    for (RowLoop rows = begin_rows(call, &a->x->view, 1); next_rows(&rows);) {
        Source x = smoothed(&rows, a);
        Source y = rows_of(&rows, a->y_out), scale = rows_of(&rows, a->scale_out);
        if (a->offset_out->given)
            quantise_with_offset(call, x, bits, y, scale, rows_of(&rows, a->offset_out));
        else
            quantise_around_zero(call, x, bits, y, scale);
    }
    return !call->status;
}
