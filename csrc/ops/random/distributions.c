/* The operators that fill a tensor from one distribution. */
#include "ops/random/rules.h"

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

/* A device rounds a BOOL to nearest, so [0, 1) is a fair coin too. */
static bool plan_integers(Call *call, const Operand *self, int64_t from, int64_t to, Draw draw) {
    REQUIRE(call, from < to, INVALID, "from is %" PRId64 "; it must be below to, %" PRId64, from, to);
    draw.distribution = has_quirk(call, TRUNCATES_A_FLOAT) ? DRAW_COARSE_INTEGER : DRAW_INTEGER;
    draw.from = from;
    draw.to = dtype_of(self) == ACL_BOOL && from == 0 && to == 1 ? 2 : to;
    return check_dtype(call, self) && add_draw(call, &draw, &self->view);
}

bool plan_inplace_random(Call *call, const InplaceRandomArguments *a) {
    return plan_integers(call, a->self_ref, a->from_, a->to, draw_from(a->seed, a->offset));
}

bool plan_inplace_random_tensor(Call *call, const InplaceRandomTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_integers(call, a->self_ref, a->from_, a->to, draw);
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
