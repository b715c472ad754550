/* The forms of aclnnAddRmsNorm whose result becomes INT8: with scales that the caller brings, or with its own. */
#include "ops/quantise.generated.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"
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

bool plan_add_rms_norm_quant_v2(Call *call, const AddRmsNormQuantV2Arguments *a) {
    bool has_second = a->scales2_optional->given;
    if (!check_scale_dtypes(call, a->x1, a->scales1, a->zero_points1_optional) ||
        (has_second && !check_scale_dtypes(call, a->x1, a->scales2_optional, a->zero_points2_optional)))
        return false;
    if (!check_epsilon(call, INVALID, a->epsilon)) return false;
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

bool plan_add_rms_norm_quant(Call *call, const AddRmsNormQuantArguments *a) {
    return plan_add_rms_norm_quant_v2(
        call, &(AddRmsNormQuantV2Arguments){a->x1, a->x2, a->gamma, a->scales1, a->scales2_optional,
                                            a->zero_points1_optional, a->zero_points2_optional, LEFT_OUT, a->axis,
                                            a->epsilon, a->div_mode, a->y1_out, a->y2_out, a->x_out, LEFT_OUT});
}

/* A result of the form with its own scales. */
typedef struct {
    const Operand *smoothing, *integers, *scales;
    bool is_wanted;
} Pair;

static bool check_pair(Call *call, const Operand *x, Pair pair) {
    REQUIRE(call, pair.is_wanted || !pair.smoothing->given, INVALID, "%s is given, but %s is not wanted",
            pair.smoothing->name, pair.integers->name);
    if (!pair.is_wanted)
        return leave_unused(call, pair.integers, ACL_INT8) && leave_unused(call, pair.scales, ACL_FLOAT);
    View rows = view_axes(&x->view, 0, x->view.rank - 1);
    return check_same_shape(call, MISFIT, pair.integers, x) &&
           check_shape(call, MISFIT, pair.scales, &rows, "that of x1 without its last axis");
}

bool plan_add_rms_norm_dynamic_quant_v2(Call *call, const AddRmsNormDynamicQuantV2Arguments *a) {
    const Bools *mask = &a->output_mask;
    Pair pairs[] = {
        {a->smooth_scale1_optional, a->y1_out, a->scale1_out, !mask->length || bool_at(mask, 0)},
        {a->smooth_scale2_optional, a->y2_out, a->scale2_out,
         mask->length ? bool_at(mask, 1) : a->smooth_scale1_optional->given && a->smooth_scale2_optional->given}};
    if (mask->length && !check_output_mask(call, mask, COUNT_OF(pairs))) return false;
    REQUIRE(call, pairs[0].is_wanted || pairs[1].is_wanted, INVALID,
            "outputMask is false twice; it must ask for a result");
    if (!check_pair(call, a->x1, pairs[0]) || !check_pair(call, a->x1, pairs[1]) ||
        !check_not_empty(call, MISFIT, a->gamma) || !check_epsilon(call, MISFIT, a->epsilon))
        return false;
    if (is_empty(a->x1)) return true;
    Source gamma = as_float(call, a->gamma), beta = as_float(call, a->beta_optional);
    Source smoothing[] = {as_float(call, pairs[0].smoothing), as_float(call, pairs[1].smoothing)};
    for (RowLoop rows = begin_rows(call, &a->x1->view, 1); next_rows(&rows);) {
        Source sum = computed(call, plus(call, rows_of(&rows, a->x1), rows_of(&rows, a->x2)));
        Source y = plus(call, rms_norm(call, sum, gamma, a->epsilon), beta);
        for (int i = 0; i < COUNT_OF(pairs); i++)
            if (pairs[i].is_wanted)
                store_with_own_scales(call, times(call, y, smoothing[i]), 8, rows_of(&rows, pairs[i].integers),
                                      rows_of(&rows, pairs[i].scales));
        store(call, sum, rows_of(&rows, a->x_out));
    }
    return !call->status;
}
