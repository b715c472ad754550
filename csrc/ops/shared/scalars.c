#include "ops/shared/scalars.h"

#include <math.h>
#include <string.h>

#include "ops/shared/checks.h"
#include "ops/shared/promotion.h"
#include "ops/shared/steps.h"

enum { KEEPS_DTYPE_OF_SCALAR = BEFORE_ASCEND950 };

bool check_scalar(Call *call, const Scalar *scalar) {
    REQUIRE(call, !dtype_is_complex(scalar->dtype), INVALID, "%s has dtype %s; here it must be a real number",
            scalar->name, dtype_name(scalar->dtype));
    REQUIRE(call, set_has(CONVERTIBLE_DTYPES, scalar->dtype), INVALID,
            "%s has dtype %s, which this library does not compute", scalar->name, dtype_name(scalar->dtype));
    return true;
}

bool check_scalar_among(Call *call, const Scalar *scalar, EnumSet dtypes) {
    REQUIRE_ON_CHIP(call, !scalar->given || set_has(dtypes, scalar->dtype) || call->chip->follows_pages, INVALID,
                    "%s has dtype %s; it must be %s", scalar->name, dtype_name(scalar->dtype),
                    dtype_set_text(dtypes).text);
    return true;
}

bool scalar_element(Call *call, const Scalar *scalar, aclDataType dtype, View *element) {
    aclDataType own = part_dtype(scalar->dtype), wanted = part_dtype(dtype);
    bool has_two_parts = own != scalar->dtype && wanted != dtype;
    if (!has_two_parts && !check_scalar(call, scalar)) return false;
    Value real = has_two_parts ? value_read(scalar->bytes, own, wanted) : scalar_as(scalar, wanted);
    *element = constant_view(call, of_value(real, wanted), dtype);
    if (!has_two_parts || call->status) return !call->status;
    Value imaginary = value_read(scalar->bytes + dtype_size(own), own, wanted);
    memcpy(element->data + dtype_size(wanted), &imaginary, (size_t)dtype_size(wanted));
    return true;
}

double scalar_real(const Scalar *scalar) {
    return value_read(scalar->bytes, scalar->dtype, ACL_DOUBLE).f64;
}

double scalar_float(const Call *call, const Scalar *scalar) {
    return call->exact ? scalar_real(scalar) : scalar_as(scalar, ACL_FLOAT).f32;
}

/* Scalars reach BF16 through FLOAT, and so may be rounded twice. */
Value scalar_as(const Scalar *scalar, aclDataType dtype) {
    if (dtype == ACL_BOOL && dtype_is_floating(scalar->dtype))
        return (Value){.i64 = fabs(scalar_real(scalar)) >= (scalar->dtype == ACL_DOUBLE ? 0x1p-52 : NEGLIGIBLE)};
    Value value = value_read(scalar->bytes, scalar->dtype, dtype == ACL_BF16 ? ACL_FLOAT : dtype);
    values_narrow(&value, 1, dtype);
    return value;
}

bool scalar_fits(const Scalar *scalar, aclDataType dtype) {
    return dtype == ACL_DOUBLE || fabs(scalar_as(scalar, dtype).f32 - scalar_real(scalar)) <= NEGLIGIBLE;
}

bool promote_as_tensor(Call *call, const Scalar *scalar, aclDataType *dtype) {
    if (!check_scalar(call, scalar)) return false;
    aclDataType common = common_dtype(*dtype, scalar->dtype);
    REQUIRE(call, common != ACL_DT_UNDEFINED, INVALID, "%s has dtype %s, which cannot be promoted together with %s",
            scalar->name, dtype_name(scalar->dtype), dtype_name(*dtype));
    *dtype = common;
    return true;
}

bool promote_as_scalar(Call *call, const Scalar *scalar, const Operand *out, aclDataType *dtype) {
    if (!check_scalar(call, scalar)) return false;
    if (dtype_is_floating(*dtype)) return true;
    if (!dtype_is_floating(scalar->dtype)) return *dtype != ACL_BOOL || promote_as_tensor(call, scalar, dtype);
    bool takes_shortcut = scalar->dtype == ACL_DOUBLE && out && (out->inferred || dtype_of(out) == ACL_FLOAT);
    *dtype = has_quirk(call, KEEPS_DTYPE_OF_SCALAR) && !takes_shortcut ? scalar->dtype : ACL_FLOAT;
    return true;
}
