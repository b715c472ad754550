/* Sums, products, interpolation, angles and powers. Each function serves the tensor form and the scalar form. */
#include "ops/elementwise.generated.h"

enum {
    ROUNDS_SCALARS = BEFORE_ASCEND950,        /* to a 16-bit tensor's dtype, where 950 keeps a FLOAT */
    ROUNDS_SCALED_TERM = BEFORE_ASCEND950,    /* in BF16 sums and 16-bit Rsub: alpha, and then its product */
    ROUNDS_EACH_ADDC_STEP = BEFORE_ASCEND950, /* in FLOAT16 */
    SUB_WIDENS_TO_SCALE = BEFORE_ASCEND950,   /* with an alpha other than 1, it takes 16-bit tensors as FLOAT */
    MULS_CASTS_FREELY = BEFORE_ASCEND950,
    MUL_CASTS_FREELY = LIKE_ASCEND950,
    POW_FOLLOWS_FLOAT_OUT = BEFORE_ASCEND950, /* with a DOUBLE exponent, it then computes in FLOAT */
    POW_CHECKS_INTEGER_EXPONENT = LIKE_ASCEND950,
};

enum { SELF, OTHER, ALPHA };

static bool check_sum(Call *call, Elementwise *e, const Operand *shortcut) {
    const Scalar *other = e->inputs[OTHER].scalar, *alpha = e->inputs[ALPHA].scalar;
    if (!check_tensors(call, e) || (other && !promote_as_scalar(call, other, shortcut, &e->dtype))) return false;
    REQUIRE(call, dtype_is_floating(e->dtype) || !dtype_is_floating(alpha->dtype), INVALID,
            "%s has dtype %s, which cannot be cast to the tensors' %s; give an integer", alpha->name,
            dtype_name(alpha->dtype), dtype_name(e->dtype));
    if (other && dtype_is_floating(e->dtype) && !has_quirk(call, ROUNDS_SCALARS) && !scalar_fits(other, e->dtype))
        e->inputs[OTHER].precision = UNROUNDED;
    e->inputs[ALPHA].precision = UNROUNDED;
    return true;
}

static void round_scaled_term(const Call *call, Elementwise *e) {
    if (!has_quirk(call, ROUNDS_SCALED_TERM) || (e->dtype != ACL_BF16 && e->dtype != ACL_FLOAT16)) return;
    e->formula = e->dtype == ACL_BF16 ? FORMULA(add_rounded_bf16) : FORMULA(add_rounded_float16);
    e->inputs[ALPHA].precision = ROUNDED;
}

bool add_rules(Call *call, Elementwise *e) {
    e->reads_in_place = ADD_MUL_DIV_READ_IN_PLACE;
    if (!check_sum(call, e, e->out)) return false;
    if (e->dtype == ACL_BF16) round_scaled_term(call, e);
    return finish_cast(call, e);
}

bool sub_rules(Call *call, Elementwise *e) {
    e->inputs[ALPHA].negated = true;
    if (!check_sum(call, e, e->out) || !check_result_dtype(call, e->out, e->dtype)) return false;
    bool is_scaled = e->inputs[OTHER].tensor && scalar_real(e->inputs[ALPHA].scalar) != 1;
    if (is_scaled && has_quirk(call, SUB_WIDENS_TO_SCALE) && set_has(FLOAT_DTYPES, e->dtype) && !e->out->inferred)
        e->dtype = ACL_FLOAT;
    return finish_cast(call, e);
}

bool rsub_rules(Call *call, Elementwise *e) {
    e->inputs[ALPHA].negated = true;
    if (!check_sum(call, e, e->out->inferred ? e->out : NULL)) return false;
    round_scaled_term(call, e);
    swap_inputs(e, SELF, OTHER);
    return finish_cast(call, e);
}

bool mul_rules(Call *call, Elementwise *e) {
    const Scalar *other = e->inputs[OTHER].scalar;
    e->reads_in_place = ADD_MUL_DIV_READ_IN_PLACE;
    e->casts_freely = other ? MULS_CASTS_FREELY : MUL_CASTS_FREELY;
    if (!check_tensors(call, e)) return false;
    if (other && e->dtype == ACL_BOOL && other->dtype == ACL_DOUBLE) e->dtype = ACL_FLOAT;
    if (other && !promote_as_scalar(call, other, e->out, &e->dtype)) return false;
    if (e->dtype == ACL_BF16 || !has_quirk(call, ROUNDS_SCALARS)) set_precision(e, UNROUNDED);
    return finish_cast(call, e);
}

/* Addcmul and Addcdiv. */
bool addc_rules(Call *call, Elementwise *e) {
    const Scalar *value = e->inputs[3].scalar;
    if (!check_tensors(call, e)) return false;
    REQUIRE(call, set_has(call->dtypes, e->dtype), INVALID, "the tensors promote to %s; that must be %s",
            dtype_name(e->dtype), dtype_set_text(call->dtypes).text);
    if (!has_quirk(call, ROUNDS_SCALARS) && dtype_is_floating(value->dtype)) set_precision(e, UNROUNDED);
    if (has_quirk(call, ROUNDS_EACH_ADDC_STEP) && e->dtype == ACL_FLOAT16)
        e->formula =
            e->formula == FORMULA(addcmul) ? FORMULA(addcmul_rounded_float16) : FORMULA(addcdiv_rounded_float16);
    return finish_cast(call, e);
}

bool lerp_rules(Call *call, Elementwise *e) {
    if (!has_quirk(call, ROUNDS_SCALARS)) set_precision(e, UNROUNDED);
    if (!check_tensors(call, e) || !check_one_dtype(call, e)) return false;
    return e->inputs[2].scalar ? finish_any(call, e, e->dtype) : finish_same(call, e);
}

/* In place, it takes integers too, and truncates the angles. */
bool atan2_rules(Call *call, Elementwise *e) {
    if (e->out == e->inputs[SELF].tensor) call->result_dtypes = call->dtypes;
    return real_function_rules(call, e);
}

static bool check_integer_exponent(Call *call, const Scalar *exponent, aclDataType dtype) {
    if (!has_quirk(call, POW_CHECKS_INTEGER_EXPONENT) || dtype_is_floating(dtype)) return true;
    int64_t value = scalar_as(exponent, ACL_INT64).i64;
    REQUIRE_ON_CHIP(call, value >= 0 && value == scalar_as(exponent, dtype).i64, INVALID,
                    "exponent is %" PRId64 "; for %s it must be in that dtype's range, and not negative,", value,
                    dtype_name(dtype));
    return true;
}

/* As in ATen, the common exponents need no logarithm. */
static void simplify_power(Elementwise *e, double exponent) {
    const struct {
        double exponent;
        Formula formula;
    } simple[] = {
        {3, FORMULA(cube)}, {0.5, FORMULA(sqrt)}, {-0.5, FORMULA(rsqrt)}, {-1, FORMULA(reciprocal)}, {1, NO_FORMULA}};
    for (int i = 0; i < COUNT_OF(simple); i++) {
        if (exponent != simple[i].exponent) continue;
        e->formula = simple[i].formula;
        e->input_count = 1;
    }
    if (exponent != 2) return;
    e->formula = FORMULA(mul);
    e->inputs[OTHER] = e->inputs[SELF];
}

static bool check_scalar_power(Call *call, Elementwise *e, const Scalar *scalar) {
    aclDataType as_tensors = e->dtype;
    if (!promote_as_tensor(call, scalar, &as_tensors) || !promote_as_scalar(call, scalar, e->out, &e->dtype))
        return false;
    return check_result_dtype(call, e->out, e->dtype) && check_cast(call, as_tensors, e->out);
}

bool pow_rules(Call *call, Elementwise *e) {
    const Scalar *base = e->inputs[SELF].scalar, *exponent = e->inputs[OTHER].scalar;
    if (!check_tensors(call, e)) return false;
    if ((base || exponent) && !check_scalar_power(call, e, base ? base : exponent)) return false;
    REQUIRE(call, e->dtype != ACL_BOOL, INVALID, "self and exponent are both BOOL; one must be a number");
    if (!exponent) return finish_cast(call, e);
    if (!check_integer_exponent(call, exponent, e->dtype)) return false;
    if (has_quirk(call, POW_FOLLOWS_FLOAT_OUT) && exponent->dtype == ACL_DOUBLE && out_has(e, ACL_FLOAT))
        e->dtype = ACL_FLOAT;
    if (dtype_is_floating(e->dtype)) simplify_power(e, scalar_real(exponent));
    return finish_cast(call, e);
}
