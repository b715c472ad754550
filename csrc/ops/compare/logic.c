/* The logical and the bitwise operators. */
#include "ops/compare.generated.h"

enum { PROMOTES_SCALARS_AS_TENSORS = BEFORE_ASCEND950 };

/* Each input is true or false by itself, which is what converting it to BOOL keeps. */
bool logical_rules(Call *call, Elementwise *e) {
    e->dtype = ACL_BOOL;
    for (const ElementwiseInput *input = e->inputs; input < e->inputs + e->input_count; input++)
        if (!check_dtype(call, input->tensor)) return false;
    return check_shapes(call, e) && finish_any(call, e, ACL_BOOL);
}

static bool promote_bits(Call *call, Elementwise *e, const Scalar *other) {
    REQUIRE(call, !dtype_is_floating(other->dtype), INVALID, "other has dtype %s; it must be an integer or BOOL",
            dtype_name(other->dtype));
    if (!has_quirk(call, PROMOTES_SCALARS_AS_TENSORS)) return promote_as_scalar(call, other, NULL, &e->dtype);
    Scalar narrowed = *other;
    bool fits = other->dtype == ACL_INT64 && scalar_as(other, ACL_INT64).i64 == scalar_as(other, ACL_INT32).i64;
    if (fits && e->formula != FORMULA(bit_and)) narrowed.dtype = ACL_INT32;
    return promote_as_tensor(call, &narrowed, &e->dtype);
}

static Formula logical_twin(Formula formula) {
    if (formula == FORMULA(bit_not)) return FORMULA(logical_not);
    return formula == FORMULA(bit_and)  ? FORMULA(logical_and)
           : formula == FORMULA(bit_or) ? FORMULA(logical_or)
                                        : FORMULA(logical_xor);
}

bool bitwise_rules(Call *call, Elementwise *e) {
    const Scalar *other = e->inputs[1].scalar;
    if (!check_tensors(call, e)) return false;
    aclDataType usual = e->dtype;
    if (other && !promote_bits(call, e, other)) return false;
    if (usual == ACL_BOOL) usual = other ? other->dtype : ACL_BOOL;
    if (e->input_count == 1 ? !check_exact_dtype(call, e->out, usual)
                            : !check_result_dtype(call, e->out, usual) || !check_cast(call, e->dtype, e->out))
        return false;
    if (e->dtype == ACL_BOOL) e->formula = logical_twin(e->formula);
    return finish_any(call, e, usual);
}

bool shift_rules(Call *call, Elementwise *e) {
    const Scalar *count = e->inputs[1].scalar;
    if (!check_tensors(call, e)) return false;
    aclDataType usual = e->dtype;
    REQUIRE(call, !count || dtype_is_integer(count->dtype), INVALID, "shiftBits has dtype %s; it must be an integer",
            dtype_name(count->dtype));
    if (count && !promote_as_tensor(call, count, &e->dtype)) return false;
    if (e->dtype == ACL_UINT64 && e->formula == FORMULA(shift_right)) e->formula = FORMULA(unsigned_shift_right);
    return finish_any(call, e, usual);
}

void precheck_bitwise_not(Call *call, const BitwiseNotArguments *a) {
    refuse_null_as_inner_error(call, &a->self, "self");
    refuse_null_as_inner_error(call, &a->out, "out");
}
