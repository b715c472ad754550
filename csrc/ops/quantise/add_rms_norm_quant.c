/* aclnnAddRmsNormQuantV2: aclnnAddRmsNorm, whose result then becomes INT8 with scales that the caller brings. */
#include "ops/quantise.generated.h"
#include "ops/shared/norms.h"
#include "ops/shared/quantise.h"
#include "ops/shared/row_blocks.h"

enum { HAS_TWO_SETS_OF_DTYPES = BEFORE_ASCEND950 }; /* FLOAT16 with FLOAT scales and INT32 zero points, or all BF16 */

static bool check_scale_dtypes(Call *call, const Operand *x, const Operand *scales, const Operand *zero_points) {
    bool is_strict = has_quirk(call, HAS_TWO_SETS_OF_DTYPES) && !call->exact;
    EnumSet own = BIT(dtype_of(x)), wide = BIT(ACL_FLOAT);
    if (!check_dtype_among(call, scales, !is_strict ? own | wide : dtype_of(x) == ACL_BF16 ? own : wide)) return false;
    bool has_wide_scales = dtype_of(scales) == call_dtype(call, ACL_FLOAT);
    EnumSet beside_wide = is_strict ? BIT(ACL_INT32) : BIT(ACL_INT32) | wide;
    return !zero_points->given || check_dtype_among(call, zero_points, has_wide_scales ? beside_wide : own);
}

/* The chips that round on the way do all of it in FLOAT16. In BF16 they round only the sum, and only beside a beta. */
static Source normalised(Call *call, const AddRmsNormQuantV2Arguments *a, Source sum, Source gamma) {
    aclDataType dtype = dtype_of(a->x1);
    bool rounds = has_quirk(call, RMS_NORM_ROUNDS_INTERMEDIATES);
    if (rounds && dtype == ACL_FLOAT16)
        return rms_norm(call, as_dtype(call, sum, dtype), of_operand(a->gamma), a->epsilon);
    if (rounds && a->beta_optional->given) sum = as_dtype(call, sum, dtype);
    return rms_norm(call, as_dtype(call, sum, ACL_FLOAT), gamma, a->epsilon);
}

static void store_scaled(Call *call, Source y, bool divides, Source scales, Source zero_points, Source out) {
    store_quantised(call, divides ? divide(call, y, scales) : y, divides ? NOTHING : scales, zero_points, 8, out);
}

/* What every row uses is converted once, before the first of them. */
static Source as_float(Call *call, const Operand *tensor) {
    return as_dtype(call, of_operand(tensor), ACL_FLOAT);
}

bool plan_add_rms_norm_quant_v2(Call *call, const AddRmsNormQuantV2Arguments *a) {
    bool has_second = a->scales2_optional->given;
    if (!check_scale_dtypes(call, a->x1, a->scales1, a->zero_points1_optional) ||
        (has_second && !check_scale_dtypes(call, a->x1, a->scales2_optional, a->zero_points2_optional)))
        return false;
    REQUIRE(call, !((float)a->epsilon < 0), INVALID, "epsilon is %g; it may not be negative", a->epsilon);
    if (is_empty(a->x1)) return true;
    Source gamma = as_float(call, a->gamma), beta = as_float(call, a->beta_optional);
    Source scales1 = as_float(call, a->scales1), zero_points1 = as_float(call, a->zero_points1_optional);
    Source scales2 = as_float(call, a->scales2_optional);
    Source zero_points2 = has_second ? as_float(call, a->zero_points2_optional) : NOTHING;
    for (RowLoop rows = begin_rows(call, &a->x1->view, a->gamma->view.rank); next_rows(&rows);) {
        Source sum = computed(call, plus(call, rows_of(&rows, a->x1), rows_of(&rows, a->x2)));
        Source norm = normalised(call, a, sum, gamma), y = plus(call, norm, beta);
        store_scaled(call, y, a->div_mode, scales1, zero_points1, rows_of(&rows, a->y1_out));
        if (has_second) store_scaled(call, y, a->div_mode, scales2, zero_points2, rows_of(&rows, a->y2_out));
        store(call, norm, rows_of(&rows, a->rms_norm_out));
        store(call, sum, rows_of(&rows, a->x_out));
    }
    return !call->status;
}
