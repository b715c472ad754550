/* aclnnCast and aclnnInplaceCopy. */
#include "ops/elementwise.generated.h"

static bool add_conversion(Call *call, const Operand *source, const Operand *out) {
    return add_copy(call, &source->view, &out->view) && (dtype_of(source) == dtype_of(out) || saturate_results(call));
}

bool plan_cast(Call *call, const CastArguments *a) {
    offer_dtype(call, a->out, a->dtype);
    if (!check_dtype(call, a->self) || !check_dtype_argument(call, "dtype", a->dtype) || !check_dtype(call, a->out) ||
        !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    if (is_empty(a->self)) return true;
    /* The vendor finds this out only when it plans the last copy, hence the status. */
    REQUIRE(call, a->out->view.dtype == a->dtype, ACLNN_ERR_INNER_NULLPTR,
            "out has dtype %s; it must have the one that dtype names, %s", dtype_name(a->out->view.dtype),
            dtype_name(a->dtype));
    return add_conversion(call, a->self, a->out);
}

static bool check_8_bit_copy(Call *call, aclDataType from, aclDataType to) {
    const EnumSet narrow = FLOAT8_DTYPES | BIT(ACL_FLOAT8_E8M0);
    bool widens = set_has(FLOAT8_DTYPES, from) && set_has(FLOAT_DTYPES, to);
    REQUIRE(
        call, from == to || widens || !(set_has(narrow, from) || set_has(narrow, to)), INVALID,
        "src has dtype %s and selfRef %s; an 8-bit float is copied as it is or, but for FLOAT8_E8M0, widened to FLOAT, FLOAT16 or BF16",
        dtype_name(from), dtype_name(to));
    return true;
}

bool plan_inplace_copy(Call *call, const InplaceCopyArguments *a) {
    call_note_device_staging(call, STAGES_STRIDED_OUTPUTS);
    return check_dtype(call, a->self_ref) && check_dtype(call, a->src) &&
           check_8_bit_copy(call, dtype_of(a->src), dtype_of(a->self_ref)) &&
           check_broadcast_to(call, a->src, &a->self_ref->view, "selfRef") && add_conversion(call, a->src, a->self_ref);
}
