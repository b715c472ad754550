/* The operators that fill a tensor from one distribution. */
#include "ops/random/rules.h"
#include "ops/shared/compose.h"

enum { ROUNDS_UNIFORM_BOUNDS = BEFORE_ASCEND950, TRUNCATES_A_FLOAT = BEFORE_ASCEND950 };

static bool plan_normal(Call *call, const Operand *self, double mean, double std, Draw draw) {
    REQUIRE(call, std >= 0, INVALID, "std is %g; it must not be negative", std);
    draw.distribution = DRAW_NORMAL;
    draw.a = mean;
    draw.b = std;
    return check_dtype(call, self) && add_draw(call, &draw, &self->view);
}

bool plan_inplace_normal(Call *call, const InplaceNormalArguments *a) {
    return plan_normal(call, a->self_ref, a->mean, a->std, draw_from(a->seed, a->offset));
}

bool plan_inplace_normal_tensor(Call *call, const InplaceNormalTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_normal(call, a->self_ref, a->mean, a->std, draw);
}

bool plan_normal_float_float(Call *call, const NormalFloatFloatArguments *a) {
    return plan_normal(call, a->out, a->mean, a->std, draw_from(a->seed, a->offset));
}

/* The mean and the deviation are each a tensor or a number, and broadcast to `out`. */
static bool plan_normal_around(Call *call, ElementwiseInput mean, ElementwiseInput std, Draw draw, const Operand *out) {
    Elementwise e = {.input_count = 2, .inputs = {mean, std}};
    REQUIRE(call, std.real >= 0, INVALID, "std is %g; it must not be negative", std.real);
    if (!check_tensors(call, &e) || !check_result_dtype(call, out, e.dtype) || !offer_shape(call, out, &e.shape) ||
        !check_broadcast_to(call, &(Operand){.name = "mean with std", .view = e.shape}, &out->view, "out"))
        return false;
    Expression given = expression_of(call, &e);
    View standard = unrounded_output(call, &out->view);
    draw.distribution = DRAW_NORMAL;
    draw.b = 1;
    return add_draw(call, &draw, &standard) &&
           store(call, COMPUTE(call, FORMULA(add), given.sources[0], of(&standard), given.sources[1]), of_operand(out));
}

bool plan_normal_float_tensor(Call *call, const NormalFloatTensorArguments *a) {
    return plan_normal_around(call, (ElementwiseInput){.real = a->mean}, (ElementwiseInput){.tensor = a->std},
                              draw_from(a->seed, a->offset), a->out);
}

bool plan_normal_tensor_float(Call *call, const NormalTensorFloatArguments *a) {
    return plan_normal_around(call, (ElementwiseInput){.tensor = a->mean}, (ElementwiseInput){.real = a->std},
                              draw_from(a->seed, a->offset), a->out);
}

bool plan_normal_tensor_tensor(Call *call, const NormalTensorTensorArguments *a) {
    return plan_normal_around(call, (ElementwiseInput){.tensor = a->mean}, (ElementwiseInput){.tensor = a->std},
                              draw_from(a->seed, a->offset), a->out);
}

static bool plan_exponential(Call *call, const Operand *self, double rate, Draw draw) {
    REQUIRE(call, rate > 0, INVALID, "lambda is %g; it must be above 0", rate);
    draw.distribution = DRAW_EXPONENTIAL;
    draw.b = 1 / rate;
    return check_dtype(call, self) && check_whole_blocks(call, (int64_t)draw.stream.offset) &&
           add_draw(call, &draw, &self->view);
}

bool plan_sim_thread_exponential(Call *call, const SimThreadExponentialArguments *a) {
    int64_t count = view_count(&a->self_ref->view);
    REQUIRE(call, a->count == count, INVALID,
            "count is %" PRId64 "; it must be the number of elements in selfRef, %" PRId64, a->count, count);
    return plan_exponential(call, a->self_ref, a->lambda_, draw_from(a->seed, a->offset));
}

bool plan_stateless_exponential_tensor(Call *call, const StatelessExponentialTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_exponential(call, a->self_ref, a->lambda_, draw);
}

static bool plan_uniform(Call *call, const Operand *self, double from, double to, Draw draw) {
    REQUIRE(call, from <= to, INVALID, "from is %g; it must not be above to, %g", from, to);
    aclDataType own = set_has(FLOAT_DTYPES, dtype_of(self)) ? dtype_of(self) : ACL_FLOAT;
    aclDataType of_bounds = has_quirk(call, ROUNDS_UNIFORM_BOUNDS) ? call_dtype(call, own) : ACL_DOUBLE;
    draw.distribution = DRAW_UNIFORM;
    draw.a = rounded_to(from, of_bounds);
    draw.b = rounded_to(to, of_bounds);
    return check_dtype(call, self) && add_draw(call, &draw, &self->view);
}

bool plan_inplace_uniform(Call *call, const InplaceUniformArguments *a) {
    return plan_uniform(call, a->self_ref, a->from_, a->to, draw_from(a->seed, a->offset));
}

bool plan_inplace_uniform_tensor(Call *call, const InplaceUniformTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_uniform(call, a->self_ref, a->from_, a->to, draw);
}

/* The bits of the whole numbers that a dtype counts without a gap. DOUBLE, in an exact call, stands for FLOAT. */
static int digits_of(aclDataType dtype) {
    if (dtype_is_integer(dtype)) return 8 * (int)dtype_size(dtype) - set_has(SIGNED_DTYPES, dtype);
    return dtype == ACL_BOOL ? 1 : dtype == ACL_BF16 ? 8 : dtype == ACL_FLOAT16 ? 11 : 24;
}

/* The distance between a floating dtype's numbers at this size, or 1 if that is less. */
static int64_t spacing_at(int64_t whole, aclDataType dtype) {
    uint64_t size = whole < 0 ? -(uint64_t)whole : (uint64_t)whole;
    return INT64_C(1) << max64(64 - __builtin_clzll(size | 1) - digits_of(dtype), 0);
}

/* A whole number after a stay in a floating dtype. An __int128 holds it even if it has become 2^63. */
__extension__ typedef __int128 Wide;
static Wide whole_rounded_to(int64_t whole, aclDataType dtype) {
    Value rounded = value_read(&whole, ACL_INT64, dtype);
    return (Wide)(dtype == ACL_DOUBLE ? rounded.f64 : rounded.f32);
}

/* As in ATen, a bound moves inwards by one spacing if a number drawn next to it would be rounded across it. */
static bool narrow_to_dtype(Call *call, aclDataType dtype, int64_t *from, int64_t *to) {
    enum { LARGEST_FLOAT16 = 65504 };
    int64_t limit = dtype == ACL_FLOAT16 ? LARGEST_FLOAT16 : INT64_MAX;
    int64_t first = dtype == ACL_FLOAT16 ? clamp64(*from, -limit, limit) : *from;
    int64_t last = dtype == ACL_FLOAT16 ? clamp64(*to - 1, -limit, limit) : *to - 1;
    Wide low = whole_rounded_to(first, dtype), high = whole_rounded_to(last, dtype);
    Wide least = low < *from ? low + spacing_at(first, dtype) : low; /* of the dtype's numbers in the range */
    low = low < *from ? least : first;
    high = high >= *to ? high - spacing_at(last, dtype) : (Wide)last + 1;
    REQUIRE(call, least < *to && least <= limit, INVALID,
            "from is %" PRId64 " and to is %" PRId64 "; %s has no number in that range", *from, *to, dtype_name(dtype));
    *from = (int64_t)low;
    *to = (int64_t)(high > low ? high : low + 1);
    return true;
}

/* A device rounds a BOOL to nearest, so [0, 1) is a fair coin too. */
static bool plan_integers(Call *call, const Operand *self, int64_t from, int64_t to, Draw draw) {
    REQUIRE(call, from < to, INVALID, "from is %" PRId64 "; it must be below to, %" PRId64, from, to);
    if (!check_dtype(call, self) ||
        (dtype_is_floating(dtype_of(self)) && !narrow_to_dtype(call, dtype_of(self), &from, &to)))
        return false;
    draw.distribution = has_quirk(call, TRUNCATES_A_FLOAT) ? DRAW_COARSE_INTEGER : DRAW_INTEGER;
    draw.from = from;
    draw.to = dtype_of(self) == ACL_BOOL && from == 0 && to == 1 ? 2 : to;
    return add_draw(call, &draw, &self->view);
}

bool plan_inplace_random(Call *call, const InplaceRandomArguments *a) {
    return plan_integers(call, a->self_ref, a->from_, a->to, draw_from(a->seed, a->offset));
}

bool plan_inplace_random_tensor(Call *call, const InplaceRandomTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_integers(call, a->self_ref, a->from_, a->to, draw);
}

/* The end of INT64's range wraps, which leaves its length right. */
static bool plan_any_integers(Call *call, const Operand *self, Draw draw) {
    if (!check_dtype(call, self) || !check_whole_blocks(call, (int64_t)draw.stream.offset)) return false;
    draw.distribution = DRAW_INTEGER;
    draw.to = (int64_t)((UINT64_C(1) << digits_of(dtype_of(self))) + dtype_is_floating(dtype_of(self)));
    return add_draw(call, &draw, &self->view);
}

bool plan_inplace_random_without_from_to(Call *call, const InplaceRandomWithoutFromToArguments *a) {
    return plan_any_integers(call, a->self_ref, draw_from(a->seed, a->offset));
}

bool plan_inplace_random_without_from_to_tensor(Call *call, const InplaceRandomWithoutFromToTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_any_integers(call, a->self_ref, draw);
}

static bool plan_coins(Call *call, const Operand *self, const Operand *out, Draw *draw) {
    draw->distribution = DRAW_BERNOULLI;
    return check_dtype(call, self) && check_result_dtype(call, out, dtype_of(self)) &&
           check_same_shape(call, INVALID, out, self) && check_whole_blocks(call, (int64_t)draw->stream.offset) &&
           add_draw(call, draw, &out->view);
}

bool plan_bernoulli(Call *call, const BernoulliArguments *a) {
    Draw draw = draw_from(a->seed, a->offset);
    return check_scalar(call, &a->prob) && check_probability(call, "prob", draw.a = scalar_real(&a->prob)) &&
           plan_coins(call, a->self, a->out, &draw);
}

bool plan_bernoulli_tensor(Call *call, const BernoulliTensorArguments *a) {
    Draw draw = draw_from(a->seed, a->offset);
    bool pairs_up = view_count(&a->prob->view) == view_count(&a->self->view);
    if (!check_dtype_among(call, a->prob, call->dtypes & FLOATING_DTYPES) ||
        !(pairs_up || check_broadcast_to(call, a->prob, &a->self->view, "self")))
        return false;
    draw.chances = a->prob->view;
    if (!pairs_up) view_broadcast(&draw.chances, &a->self->view);
    if (!is_empty(a->self)) views_merge_axes(&draw.chances, 1);
    return plan_coins(call, a->self, a->out, &draw);
}
