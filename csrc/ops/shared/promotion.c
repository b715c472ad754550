#include "ops/shared/promotion.h"

#include "ops/shared/checks.h"

aclDataType common_dtype(aclDataType a, aclDataType b) {
    const EnumSet mixing = FLOAT_DTYPES | BIT(ACL_DOUBLE) | SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL);
    if (a == b) return a;
    if (!set_has(mixing, part_dtype(a)) || !set_has(mixing, part_dtype(b))) return ACL_DT_UNDEFINED;
    if (dtype_is_complex(a) || dtype_is_complex(b))
        return part_dtype(a) == ACL_DOUBLE || part_dtype(b) == ACL_DOUBLE ? ACL_COMPLEX128 : ACL_COMPLEX64;
    if (kind_of(a) != kind_of(b)) return kind_of(a) > kind_of(b) ? a : b;
    if (dtype_size(a) != dtype_size(b)) return dtype_size(a) > dtype_size(b) ? a : b;
    return dtype_is_floating(a) ? ACL_FLOAT : ACL_INT16; /* FLOAT16 with BF16, or INT8 with UINT8 */
}

bool check_promotion(Call *call, const Operand *tensor, aclDataType *promoted) {
    aclDataType own = tensor->view.dtype, common = *promoted == ACL_DT_UNDEFINED ? own : common_dtype(*promoted, own);
    REQUIRE(call, common != ACL_DT_UNDEFINED, INVALID,
            "%s has dtype %s, which cannot be promoted together with the %s before it", tensor->name, dtype_name(own),
            dtype_name(*promoted));
    *promoted = common;
    return true;
}

bool can_cast(aclDataType from, aclDataType to) {
    if (dtype_is_complex(from)) return dtype_is_complex(to);
    return to == ACL_BOOL ? from == ACL_BOOL : !(dtype_is_floating(from) && dtype_is_integer(to));
}

/* Programs match the last words of the message, which are PyTorch's. */
bool check_cast(Call *call, aclDataType result, const Operand *out) {
    REQUIRE(call, can_cast(result, out->view.dtype), INVALID,
            "%s has dtype %s, and result type %s can't be cast to the desired output type", out->name,
            dtype_name(out->view.dtype), dtype_name(result));
    return true;
}
