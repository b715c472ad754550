/* The operators that make a tensor's values from a few numbers. */
#include <math.h>

#include "kernels/engine/generate.h"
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
    return check_dtype(call, a->self_ref) && promote_as_tensor(call, &a->value, &unused) &&
           add_fill(call, of_value(scalar_as(&a->value, dtype), dtype), &a->self_ref->view);
}

bool plan_inplace_fill_tensor(Call *call, const InplaceFillTensorArguments *a) {
    View value = a->value->view;
    if (!check_dtype(call, a->self_ref) || !check_dtype_among(call, a->value, CONVERTIBLE_DTYPES)) return false;
    REQUIRE(call, value.rank <= 1 && view_count(&value) == 1, INVALID, "value has shape %s; it must be [] or [1]",
            shape_text(&value).text);
    value.rank = 0;
    return add_copy(call, &value, &a->self_ref->view);
}

static bool add_ramp(Call *call, const Ramp *ramp, const View *out) {
    if (call->status || ramp->count == 0) return !call->status;
    return call_add_job(call, ramp_job(&call->planner, ramp, out)) &&
           (ramp->count < view_count(out) || saturate_results(call));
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

static int64_t arange_length(const ArangeArguments *a) {
    if (dtype_of(a->out) != ACL_INT64) {
        double length = ceil((scalar_real(&a->end) - scalar_real(&a->start)) / scalar_real(&a->step));
        return length < (double)MAX_BYTES ? (length > 0 ? (int64_t)length : 0) : MAX_BYTES;
    }
    int64_t start = scalar_as(&a->start, ACL_INT64).i64, end = scalar_as(&a->end, ACL_INT64).i64;
    uint64_t step = (uint64_t)scalar_as(&a->step, ACL_INT64).i64, way = (uint64_t)end - (uint64_t)start;
    uint64_t length = start == end ? 0 : end > start ? (way - 1) / step + 1 : (-way - 1) / -step + 1;
    return length < MAX_BYTES ? (int64_t)length : MAX_BYTES;
}

bool plan_arange(Call *call, const ArangeArguments *a) {
    bool has_reals =
        dtype_is_floating(a->start.dtype) || dtype_is_floating(a->end.dtype) || dtype_is_floating(a->step.dtype);
    if (!check_scalar(call, &a->start) || !check_scalar(call, &a->end) || !check_scalar(call, &a->step) ||
        !check_result_dtype(call, a->out, has_reals ? ACL_FLOAT : ACL_INT64) || !check_direction(call, a))
        return false;
    int64_t length = arange_length(a);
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
    return add_ramp(call, &ramp, &a->out->view);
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
    return add_ramp(call, &ramp, &values) && (!passes_float || add_copy(call, &values, out));
}

bool plan_eye(Call *call, const EyeArguments *a) {
    if (!check_result_dtype(call, a->out, ACL_FLOAT) || !check_range(call, "n", a->n, 0, INT64_MAX) ||
        !check_range(call, "m", a->m, 0, INT64_MAX) || !check_shape(call, INVALID, a->out, SHAPE(a->n, a->m), "n by m"))
        return false;
    View diagonal = view_axes(&a->out->view, 0, 1);
    diagonal.shape[0] = min64(a->n, a->m);
    diagonal.stride[0] += a->out->view.stride[1];
    add_fill(call, of_integer(0), &a->out->view);
    return add_fill(call, of_integer(1), &diagonal);
}
