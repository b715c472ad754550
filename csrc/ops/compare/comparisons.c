/* Comparisons and tests of values. Their results are 0 or 1, in whichever dtype `out` has. */
#include <math.h>

#include "ops/compare.generated.h"

enum {
    RANK_0_YIELDS = LIKE_ASCEND950, /* in promotion, as in ATen */
    OLDER_SCALAR_COMPARISONS = BEFORE_ASCEND950,
    EXTREMES_CAST_FREELY = LIKE_ASCEND950,
};

enum { SELF, OTHER };

static bool check_two_tensors(Call *call, Elementwise *e) {
    const Operand *self = e->inputs[SELF].tensor, *other = e->inputs[OTHER].tensor;
    const View *single = self->view.rank ? &other->view : &self->view,
               *whole = self->view.rank ? &self->view : &other->view;
    bool yields = single->rank == 0 && whole->rank > 0 && kind_of(single->dtype) <= kind_of(whole->dtype);
    if (!yields || !has_quirk(call, RANK_0_YIELDS)) return check_tensors(call, e);
    e->dtype = whole->dtype;
    return check_dtype(call, self) && check_dtype(call, other) && check_shapes(call, e);
}

/* Each pair of comparisons has a rule of its own there. */
static bool promote_as_older_chips(Call *call, Elementwise *e, const Scalar *other) {
    aclDataType unused = e->dtype;
    Scalar narrowed = *other;
    bool is_floating = dtype_is_floating(e->dtype);
    if (e->formula == FORMULA(eq) && !promote_as_tensor(call, other, &unused)) return false;
    if (e->formula == FORMULA(eq) || e->formula == FORMULA(ne)) return promote_as_scalar(call, other, NULL, &e->dtype);
    if (e->formula == FORMULA(lt) || e->formula == FORMULA(le)) {
        if (other->dtype == ACL_DOUBLE) narrowed.dtype = ACL_FLOAT;
        return is_floating || promote_as_tensor(call, &narrowed, &e->dtype);
    }
    return (is_floating && other->dtype == ACL_DOUBLE && scalar_fits(other, e->dtype)) ||
           promote_as_tensor(call, other, &e->dtype);
}

/* A UINT64 keeps its bits in an INT64, whose order is another. */
static void order_as_unsigned(Elementwise *e) {
    if (e->formula == FORMULA(eq) || e->formula == FORMULA(ne)) return;
    if (e->formula == FORMULA(gt) || e->formula == FORMULA(ge)) swap_inputs(e, SELF, OTHER);
    e->formula = e->formula == FORMULA(lt) || e->formula == FORMULA(gt) ? FORMULA(unsigned_lt) : FORMULA(unsigned_le);
}

bool comparison_rules(Call *call, Elementwise *e) {
    const Scalar *other = e->inputs[OTHER].scalar;
    if (!(other ? check_tensors : check_two_tensors)(call, e)) return false;
    if (other && !(has_quirk(call, OLDER_SCALAR_COMPARISONS) ? promote_as_older_chips(call, e, other)
                                                             : promote_as_scalar(call, other, NULL, &e->dtype)))
        return false;
    if (e->dtype == ACL_UINT64) order_as_unsigned(e);
    return finish_any(call, e, ACL_BOOL);
}

/* NeTensor and LeTensor take an empty input before they check anything. */
bool lenient_comparison_rules(Call *call, Elementwise *e) {
    if (e->out->inferred || !(is_empty(e->inputs[SELF].tensor) || is_empty(e->inputs[OTHER].tensor)))
        return comparison_rules(call, e);
    return true;
}

/* Maximum and Minimum. */
bool extreme_rules(Call *call, Elementwise *e) {
    e->casts_freely = EXTREMES_CAST_FREELY;
    return check_two_tensors(call, e) && finish_cast(call, e);
}

/* IsFinite, IsInf and Signbit. Any integer is a finite FLOAT of the same sign. */
bool finiteness_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    if (!dtype_is_floating(e->dtype)) e->dtype = ACL_FLOAT;
    return finish_any(call, e, ACL_BOOL);
}

void precheck_is_inf(Call *call, const IsInfArguments *a) {
    (void)a;
    call->rank_status = MISFIT;
}

static bool plan_is_infinity(Call *call, const IsNegInfArguments *a, double infinity) {
    aclDataType dtype = dtype_is_floating(dtype_of(a->self)) ? dtype_of(a->self) : ACL_FLOAT;
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, ACL_BOOL) &&
           check_same_shape(call, INVALID, a->out, a->self) &&
           add_map(call, EXPRESSION(FORMULA(eq), dtype, of(&a->self->view), of_real(infinity)), &a->out->view);
}

bool plan_is_neg_inf(Call *call, const IsNegInfArguments *a) {
    return plan_is_infinity(call, a, -INFINITY);
}
bool plan_is_pos_inf(Call *call, const IsPosInfArguments *a) {
    return plan_is_infinity(call, a, INFINITY);
}

Source composed_signbit(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(lt), with_sign(call, of_real(1), *x), of_real(0));
}

static bool check_membership(Call *call, const Operand *tensor, const Scalar *scalar, aclDataType *dtype) {
    *dtype = dtype_of(tensor);
    if (!check_dtype(call, tensor) || !promote_as_scalar(call, scalar, NULL, dtype)) return false;
    if (!dtype_is_floating(*dtype)) *dtype = ACL_INT64; /* so that the scalar does not wrap */
    return true;
}

bool plan_is_in_tensor_scalar(Call *call, const IsInTensorScalarArguments *a) {
    aclDataType dtype;
    return check_membership(call, a->element, &a->test_element, &dtype) && check_result_dtype(call, a->out, ACL_BOOL) &&
           check_same_shape(call, INVALID, a->out, a->element) &&
           add_map(call,
                   EXPRESSION(a->invert ? FORMULA(ne) : FORMULA(eq), dtype, of(&a->element->view),
                              of_value(scalar_as(&a->test_element, dtype), dtype)),
                   &a->out->view);
}

bool plan_is_in_scalar_tensor(Call *call, const IsInScalarTensorArguments *a) {
    aclDataType dtype;
    if (!check_membership(call, a->test_elements, &a->element, &dtype) || !check_result_dtype(call, a->out, ACL_BOOL) ||
        !check_shape(call, INVALID, a->out, NO_AXES, "for the one truth"))
        return false;
    if (is_empty(a->test_elements)) return add_fill(call, of_integer(a->invert), &a->out->view);
    const Expression *tests = EXPRESSION(a->invert ? FORMULA(ne) : FORMULA(eq), dtype, of(&a->test_elements->view),
                                         of_value(scalar_as(&a->element, dtype), dtype));
    return add_fold(call, a->invert ? FOLD_MIN : FOLD_MAX, tests, ~0U, &a->out->view);
}

bool plan_is_close(Call *call, const IsCloseArguments *a) {
    double rtol = call->exact ? a->rtol : (float)a->rtol, atol = call->exact ? a->atol : (float)a->atol;
    Elementwise e = {
        .formula = FORMULA(is_close),
        .input_count = 5,
        .inputs = {{.tensor = a->self}, {.tensor = a->other}, {.real = rtol}, {.real = atol}, {.real = a->equal_nan}},
        .out = a->out};
    if (!check_tensors(call, &e) || !check_one_dtype(call, &e)) return false;
    if (!dtype_is_floating(e.dtype)) e.dtype = ACL_DOUBLE;
    offer_dtype(call, a->out, ACL_BOOL);
    if (view_count(&e.shape) == 0 && !a->out->inferred) return true;
    /* The vendor finds this out only when it plans the last copy, hence the status. */
    REQUIRE(call, dtype_of(a->out) == ACL_BOOL, ACLNN_ERR_INNER_NULLPTR, "out has dtype %s; it must be BOOL",
            dtype_name(dtype_of(a->out)));
    return finish_any(call, &e, ACL_BOOL);
}
