/* The operators that make a tensor's values from a few numbers. */
#include <math.h>

#include "ops/fill.generated.h"

enum { LINSPACE_OF_INT64_IS_FLOAT = BEFORE_ASCEND950 | ASCEND950 };

bool plan_inplace_zero(Call *call, const InplaceZeroArguments *a) {
    return check_dtype(call, a->self_ref) && add_fill(call, of_integer(0), &a->self_ref->view);
}

bool plan_inplace_one(Call *call, const InplaceOneArguments *a) {
    return check_dtype(call, a->self_ref) && add_fill(call, of_integer(1), &a->self_ref->view);
}

bool plan_inplace_fill_scalar(Call *call, const InplaceFillScalarArguments *a) {
    aclDataType dtype = dtype_of(a->self_ref), unused = dtype;
    View value;
    return check_dtype(call, a->self_ref) && (dtype_is_complex(dtype) || promote_as_tensor(call, &a->value, &unused)) &&
           scalar_element(call, &a->value, dtype, &value) && add_copy(call, &value, &a->self_ref->view);
}

bool plan_inplace_fill_tensor(Call *call, const InplaceFillTensorArguments *a) {
    View value = a->value->view;
    EnumSet dtypes = CONVERTIBLE_DTYPES | (dtype_is_complex(dtype_of(a->self_ref)) ? call->dtypes : 0);
    if (!check_dtype(call, a->self_ref) || !check_dtype_among(call, a->value, dtypes)) return false;
    REQUIRE(call, value.rank <= 1 && view_count(&value) == 1, INVALID, "value has shape %s; it must be [] or [1]",
            shape_text(&value).text);
    value.rank = 0;
    return add_copy(call, &value, &a->self_ref->view);
}

static bool add_range(Call *call, const Ramp *ramp, const View *out) {
    return add_ramp(call, ramp, out) && (ramp->count < view_count(out) || saturate_results(call));
}

/* The three numbers are judged in the working dtype of `out`. */
static bool check_direction(Call *call, const ArangeArguments *a) {
    aclDataType dtype = working_dtype(dtype_of(a->out));
    Value start = scalar_as(&a->start, dtype), end = scalar_as(&a->end, dtype), step = scalar_as(&a->step, dtype);
    double way = dtype == ACL_INT64
                     ? (end.i64 > start.i64) - (end.i64 < start.i64)
                     : value_read(&end, dtype, ACL_DOUBLE).f64 - value_read(&start, dtype, ACL_DOUBLE).f64;
    double pace = value_read(&step, dtype, ACL_DOUBLE).f64;
    REQUIRE(call, (pace > 0 && way >= 0) || (pace < 0 && way <= 0), INVALID,
            "step is %g as %s; it must lead from start, %g, towards end, %g", pace, dtype_name(dtype),
            scalar_real(&a->start), scalar_real(&a->end));
    return true;
}

static int64_t range_length(const ArangeArguments *a, bool has_end) {
    if (dtype_of(a->out) != ACL_INT64) {
        double steps = (scalar_real(&a->end) - scalar_real(&a->start)) / scalar_real(&a->step);
        double length = has_end ? floor(steps) + 1 : ceil(steps);
        return length < (double)MAX_BYTES ? (length > 0 ? (int64_t)length : 0) : MAX_BYTES;
    }
    int64_t start = scalar_as(&a->start, ACL_INT64).i64, end = scalar_as(&a->end, ACL_INT64).i64;
    uint64_t step = (uint64_t)scalar_as(&a->step, ACL_INT64).i64, way = (uint64_t)end - (uint64_t)start;
    if (start == end) return has_end;
    uint64_t last = end > start ? (way - !has_end) / step : (-way - !has_end) / -step;
    return last < MAX_BYTES ? (int64_t)last + 1 : MAX_BYTES;
}

static bool plan_steps(Call *call, const ArangeArguments *a, bool has_end) {
    bool has_reals =
        dtype_is_floating(a->start.dtype) || dtype_is_floating(a->end.dtype) || dtype_is_floating(a->step.dtype);
    if (!check_scalar(call, &a->start) || !check_scalar(call, &a->end) || !check_scalar(call, &a->step) ||
        !check_result_dtype(call, a->out, has_reals ? ACL_FLOAT : ACL_INT64) || !check_direction(call, a))
        return false;
    int64_t length = range_length(a, has_end);
    if (!offer_shape(call, a->out, SHAPE(length))) return false;
    aclDataType dtype = dtype_is_floating(dtype_of(a->out)) ? ACL_DOUBLE : ACL_INT64;
    int64_t room = view_count(&a->out->view);
    if (length < room && !call_note_unwritten(call,
                                              "out has %" PRId64 " elements, but the range has %" PRId64
                                              ", so the rest is not written; give out that length",
                                              room, length))
        return false;
    length = min64(length, room);
    Ramp ramp = {.dtype = dtype,
                 .start = scalar_as(&a->start, dtype),
                 .step = scalar_as(&a->step, dtype),
                 .count = length,
                 .turn = length};
    return add_range(call, &ramp, &a->out->view);
}

bool plan_arange(Call *call, const ArangeArguments *a) {
    return plan_steps(call, a, false);
}
bool plan_range(Call *call, const RangeArguments *a) {
    return plan_steps(call, a, true);
}

void precheck_linspace(Call *call, const LinspaceArguments *a) {
    refuse_null_as_inner_error(call, &a->start, "start");
    refuse_null_as_inner_error(call, &a->end, "end");
    refuse_null_as_inner_error(call, &a->out, "out");
}

static Value end_of_linspace(const Scalar *end, aclDataType dtype) {
    Value value = scalar_as(end, dtype);
    return value_read(&value, working_dtype(dtype), ACL_DOUBLE);
}

bool plan_linspace(Call *call, const LinspaceArguments *a) {
    if (!check_scalar(call, &a->start) || !check_scalar(call, &a->end) ||
        !check_result_dtype(call, a->out, ACL_FLOAT) || !check_range(call, "steps", a->steps, 0, INT64_MAX) ||
        !offer_shape(call, a->out, SHAPE(a->steps)))
        return false;
    REQUIRE(call, view_count(&a->out->view) == a->steps, INVALID,
            "out has shape %s; it must have steps elements, %" PRId64, shape_text(&a->out->view).text, a->steps);
    const View *out = &a->out->view;
    bool passes_float = out->dtype == ACL_INT64 && has_quirk(call, LINSPACE_OF_INT64_IS_FLOAT);
    View values = passes_float ? call_temporary(call, out, ACL_FLOAT) : *out;
    Ramp ramp = {.dtype = ACL_DOUBLE,
                 .start = end_of_linspace(&a->start, values.dtype),
                 .last = end_of_linspace(&a->end, values.dtype),
                 .count = a->steps,
                 .turn = max64(a->steps / 2, 1)};
    ramp.step.f64 = a->steps > 1 ? (ramp.last.f64 - ramp.start.f64) / (double)(a->steps - 1) : 0;
    return add_range(call, &ramp, &values) && (!passes_float || add_copy(call, &values, out));
}

/* The exponents are rounded to the result's dtype, and the base to FLOAT. */
bool plan_log_space(Call *call, const LogSpaceArguments *a) {
    const View *out = &a->result->view;
    Source base = of_real(call->exact ? a->base : (float)a->base);
    return plan_linspace(call, &(LinspaceArguments){a->start, a->end, a->steps, a->result}) &&
           add_map(call, EXPRESSION(FORMULA(pow), out->dtype, base, of(out)), out) && saturate_results(call);
}

static bool check_no_overflow(Call *call, const Scalar *scalar, aclDataType dtype) {
    Value value = scalar_as(scalar, dtype);
    double given = scalar_real(scalar), held = value_read(&value, working_dtype(dtype), ACL_DOUBLE).f64;
    bool fits =
        dtype == ACL_BOOL || (dtype_is_floating(dtype) ? isfinite(held) || !isfinite(given) : held == trunc(given));
    REQUIRE(call, fits, INVALID, "%s is %g, which overflows %s", scalar->name, given, dtype_name(dtype));
    return true;
}

/* With `wrap`, the diagonal of a tall matrix starts again after each gap of one row. */
bool plan_inplace_fill_diagonal(Call *call, const InplaceFillDiagonalArguments *a) {
    const View *self = &a->self_ref->view;
    View value, diagonal = diagonal_of(self);
    if (!check_dtype(call, a->self_ref) || !check_rank(call, INVALID, a->self_ref, 2, MAX_RANK) ||
        !scalar_element(call, &a->fill_value, self->dtype, &value) ||
        !check_no_overflow(call, &a->fill_value, self->dtype))
        return false;
    for (int axis = 1; axis < self->rank && self->rank > 2; axis++)
        REQUIRE(call, self->shape[axis] == self->shape[0], INVALID,
                "selfRef has shape %s; above rank 2 its extents must be equal", shape_text(self).text);
    if (!a->wrap || self->rank > 2 || is_empty(a->self_ref)) return add_copy(call, &value, &diagonal);
    int64_t period = self->shape[1] + 1, whole = self->shape[0] / period;
    View repeated = with_new_axis(diagonal, 0, whole), rest = sliced(*self, 0, whole * period, self->shape[0] % period);
    repeated.stride[0] = whole > 1 ? period * self->stride[0] : 0;
    diagonal = diagonal_of(&rest);
    return add_copy(call, &value, &repeated) && add_copy(call, &value, &diagonal);
}

bool plan_eye(Call *call, const EyeArguments *a) {
    if (!check_result_dtype(call, a->out, ACL_FLOAT) || !check_range(call, "n", a->n, 0, INT64_MAX) ||
        !check_range(call, "m", a->m, 0, INT64_MAX) || !check_shape(call, INVALID, a->out, SHAPE(a->n, a->m), "n by m"))
        return false;
    View diagonal = diagonal_of(&a->out->view);
    add_fill(call, of_integer(0), &a->out->view);
    return add_fill(call, of_integer(1), &diagonal);
}
