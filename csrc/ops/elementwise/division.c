/* Quotients and remainders. Each function serves the tensor form and the scalar forms. */
#include "ops/elementwise.generated.h"
#include "ops/shared/complex_functions.h"

enum {
    OLDER_DIVISION = BEFORE_ASCEND950, /* the family's page lists how it promotes, checks and rounds */
    MULTIPLIES_BY_RECIPROCAL = LIKE_ASCEND950,
    REMAINDER_BY_ZERO_IS_SELF = BEFORE_ASCEND950,
};

enum { SELF, OTHER };
enum { TRUE_DIVISION, TRUNCATING, FLOORING };

static bool is_older(const Call *call) {
    return has_quirk(call, OLDER_DIVISION);
}

/* The older chips check the cast from the dtype before it becomes floating, so integers may be truncated. */
static bool check_cast_of_quotient(Call *call, Elementwise *e, aclDataType usual) {
    e->casts_freely |= OLDER_DIVISION;
    return check_result_dtype(call, e->out, usual) && (!is_older(call) || check_cast(call, e->dtype, e->out));
}

static void take_scalar_divisor(const Call *call, Elementwise *e) {
    ElementwiseInput *other = &e->inputs[OTHER];
    bool is_floating = dtype_is_floating(other->scalar->dtype);
    bool rounds = is_older(call) && (!is_floating || (other->scalar->dtype == ACL_DOUBLE && e->dtype == ACL_FLOAT16));
    other->precision = rounds ? ROUNDED : UNROUNDED;
    bool divides_floats = set_has(FLOAT_DTYPES, dtype_of(e->inputs[SELF].tensor));
    if (!has_quirk(call, MULTIPLIES_BY_RECIPROCAL) || !is_floating || !divides_floats) return;
    e->formula = FORMULA(mul);
    *other = (ElementwiseInput){.real = 1 / scalar_real(other->scalar)};
}

bool div_rules(Call *call, Elementwise *e) {
    e->reads_in_place = ADD_MUL_DIV_READ_IN_PLACE;
    if (!check_tensors(call, e)) return false;
    aclDataType floating = dtype_is_floating(e->dtype) ? e->dtype : ACL_FLOAT;
    if (!check_cast_of_quotient(call, e, floating)) return false;
    e->dtype = floating;
    if (e->inputs[OTHER].scalar) take_scalar_divisor(call, e);
    return finish_cast(call, e);
}

static bool promote_divisor(Call *call, Elementwise *e) {
    const Scalar *other = e->inputs[OTHER].scalar;
    if (!other) return true;
    return is_older(call) ? promote_as_tensor(call, other, &e->dtype) : promote_as_scalar(call, other, NULL, &e->dtype);
}

/* Where a scalar widens the dtype that is computed in, an inferred output still gets ATen's. */
static aclDataType usual_dtype(const Elementwise *e) {
    const Scalar *scalar = e->inputs[SELF].scalar ? e->inputs[SELF].scalar : e->inputs[OTHER].scalar;
    if (!scalar) return e->dtype;
    aclDataType own = dtype_of(e->inputs[SELF].tensor ? e->inputs[SELF].tensor : e->inputs[OTHER].tensor);
    if (dtype_is_floating(own)) return own;
    return dtype_is_floating(scalar->dtype) ? ACL_FLOAT : own == ACL_BOOL ? e->dtype : own;
}

static bool finish_floor_division(Call *call, Elementwise *e, bool checks_cast) {
    if (!promote_divisor(call, e)) return false;
    aclDataType usual = e->dtype == ACL_BOOL ? ACL_FLOAT : usual_dtype(e);
    if (!check_result_dtype(call, e->out, usual) || (checks_cast && !check_cast(call, e->dtype, e->out))) return false;
    if (e->dtype == ACL_BOOL) e->dtype = ACL_FLOAT;
    if (!is_older(call)) set_precision(e, UNROUNDED);
    e->formula = FORMULA(floor_div);
    return finish_any(call, e, usual);
}

bool floor_divide_rules(Call *call, Elementwise *e) {
    return check_tensors(call, e) && finish_floor_division(call, e, !is_older(call));
}

/* They divide all but two INT32 in a floating dtype of at most 32 bits, and truncate the rounded quotient. */
static bool finish_older_division(Call *call, Elementwise *e, int64_t mode) {
    aclDataType usual = usual_dtype(e);
    if (!check_cast_of_quotient(call, e, mode == TRUNCATING || dtype_is_floating(usual) ? usual : ACL_FLOAT))
        return false;
    bool keeps_integers = mode == TRUNCATING && usual == ACL_INT32;
    if (!keeps_integers && !set_has(FLOAT_DTYPES, e->dtype)) e->dtype = ACL_FLOAT;
    bool rounds_first = mode == TRUNCATING && dtype_size(e->dtype) == 2;
    e->formula = mode == TRUNCATING && !rounds_first ? FORMULA(trunc_div) : FORMULA(div);
    const View *out = &e->out->view;
    return finish_any(call, e, dtype_of(e->out)) &&
           (!rounds_first || add_map(call, EXPRESSION(FORMULA(trunc), out->dtype, of(out)), out));
}

static bool plan_division_mode(Call *call, Elementwise *e, int64_t mode) {
    REQUIRE(call, mode >= TRUE_DIVISION && mode <= FLOORING, INVALID,
            "mode is %" PRId64 "; it must be 0 (true), 1 (trunc) or 2 (floor)", mode);
    REQUIRE(call, mode == TRUE_DIVISION || !has_complex_input(e), INVALID,
            "mode is %" PRId64 "; complex numbers cannot be rounded, so it must be 0", mode);
    if (has_complex_input(e)) return complex_rules(call, e, &complex_div);
    if (mode == TRUE_DIVISION && !is_older(call)) return div_rules(call, e);
    if (!check_tensors(call, e)) return false;
    if (mode == FLOORING) return finish_floor_division(call, e, true);
    if (is_older(call)) return finish_older_division(call, e, mode);
    if (!promote_divisor(call, e)) return false;
    if (e->dtype == ACL_BOOL) e->dtype = ACL_FLOAT;
    e->formula = FORMULA(trunc_div);
    set_precision(e, UNROUNDED);
    return finish_any(call, e, e->dtype);
}

bool plan_div_mod(Call *call, const DivModArguments *a) {
    Elementwise e = {.formula = FORMULA(div),
                     .input_count = 2,
                     .inputs = {{.tensor = a->self}, {.tensor = a->other}},
                     .out = a->out};
    return plan_division_mode(call, &e, a->mode);
}

bool plan_div_mods(Call *call, const DivModsArguments *a) {
    Elementwise e = {.formula = FORMULA(div),
                     .input_count = 2,
                     .inputs = {{.tensor = a->self}, {.scalar = &a->other}},
                     .out = a->out};
    return plan_division_mode(call, &e, a->mode);
}

bool fmod_rules(Call *call, Elementwise *e) {
    return check_tensors(call, e) && promote_divisor(call, e) && finish_any(call, e, usual_dtype(e));
}

/* The older chips compute a scalar's remainder in the dtype of `out`. */
static bool promote_for_remainder(Call *call, Elementwise *e) {
    const Scalar *self = e->inputs[SELF].scalar, *other = e->inputs[OTHER].scalar;
    if (!self) return !other || promote_as_scalar(call, other, e->out, &e->dtype);
    if (!is_older(call) || e->out->inferred) return promote_as_scalar(call, self, e->out, &e->dtype);
    if (!check_cast(call, e->dtype, e->out)) return false;
    e->dtype = dtype_of(e->out);
    return true;
}

bool remainder_rules(Call *call, Elementwise *e) {
    const EnumSet computed = call->dtypes & (FLOATING_DTYPES | BIT(ACL_INT32) | BIT(ACL_INT64));
    if (!check_tensors(call, e) || !promote_for_remainder(call, e)) return false;
    REQUIRE(call, set_has(computed, call_dtype(call, e->dtype)), INVALID, "self and other meet in %s; that must be %s",
            dtype_name(e->dtype), dtype_set_text(computed).text);
    if (!dtype_is_floating(e->dtype) && has_quirk(call, REMAINDER_BY_ZERO_IS_SELF))
        e->formula = FORMULA(remainder_or_self);
    bool is_single = view_count(&e->shape) == 1 && e->shape.rank <= 1;
    if (is_older(call) && is_single && !e->out->inferred && e->out->view.rank <= 1 && view_count(&e->out->view) == 1)
        e->shape = e->out->view;
    return finish_cast(call, e);
}
