/* Permutations and weighted choices. Both sort random keys, where they must not repeat. */
#include "kernels/sort/sort.h"
#include "ops/random/rules.h"
#include "ops/shared/statistics.h"

bool plan_randperm(Call *call, const RandpermArguments *a) {
    if (!check_range(call, "n", a->n, 0, INT64_MAX) || !check_result_dtype(call, a->out, ACL_INT64) ||
        !check_shape(call, INVALID, a->out, SHAPE(a->n), "for n"))
        return false;
    if (a->n == 0) return true;
    View keys = call_temporary(call, &a->out->view, ACL_INT64);
    Draw draw = draw_from(a->seed, a->offset);
    draw.distribution = DRAW_INTEGER;
    draw.to = INT64_C(1) << 62;
    return add_draw(call, &draw, &keys) &&
           call_add_job(call, sort_job(&call->planner, &keys, false, NULL, &a->out->view));
}

static bool add_weight_check(Call *call, const View *weights) {
    unsigned classes = 1U << (weights->rank - 1);
    View least = folded_temporary(call, weights, classes, ACL_DOUBLE),
         most = folded_temporary(call, weights, classes, ACL_DOUBLE);
    View sound = folded_temporary(call, weights, classes, ACL_BOOL);
    add_fold(call, FOLD_MIN, EXPRESSION(NO_FORMULA, weights->dtype, of(weights)), classes, &least);
    add_fold(call, FOLD_MAX, EXPRESSION(NO_FORMULA, weights->dtype, of(weights)), classes, &most);
    /* Dividing by the largest weight gives NaN if that is 0, NaN or infinite, and otherwise 1. */
    add_map(call, EXPRESSION(FORMULA_DIV, ACL_DOUBLE, of(&most), of(&most)), &most);
    add_map(call, EXPRESSION(FORMULA_MUL, ACL_DOUBLE, of(&least), of(&most)), &least);
    return add_map(call, EXPRESSION(FORMULA_GE, ACL_DOUBLE, of(&least), of_real(0)), &sound) &&
           call_add_job(call, require_job(&call->planner, &sound,
                                          "of self must be finite, with no value below 0 and one above"));
}

/* Sums and quotients of DOUBLE weights could overflow or vanish, so each row of those is divided by its largest. */
static View tamed_weights(Call *call, const View *weights) {
    if (weights->dtype != ACL_DOUBLE) return *weights;
    unsigned classes = 1U << (weights->rank - 1);
    View most = folded_temporary(call, weights, classes, ACL_DOUBLE),
         shares = call_temporary(call, weights, ACL_DOUBLE);
    add_fold(call, FOLD_MAX, EXPRESSION(NO_FORMULA, ACL_DOUBLE, of(weights)), classes, &most);
    add_map(call, EXPRESSION(FORMULA_DIV, ACL_DOUBLE, of(weights), of(&most)), &shares);
    return shares;
}

/* Without replacement, the classes are taken in the order of weight / e, for exponential e, which is as likely. */
bool plan_multinomial(Call *call, const MultinomialArguments *a) {
    const View *self = &a->self->view, *out = &a->out->view;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 1, 2)) return false;
    View shape = *self;
    int64_t classes = self->shape[self->rank - 1];
    shape.shape[shape.rank - 1] = a->numsamples;
    if (!check_range(call, "the number of classes in self", classes, 1, INT64_MAX) ||
        !check_range(call, "numsamples", a->numsamples, 1, a->replacement ? INT64_MAX : classes) ||
        !check_exact_dtype(call, a->out, ACL_INT64) ||
        !check_shape(call, INVALID, a->out, &shape, "that of self with numsamples classes"))
        return false;
    if (is_empty(a->out)) return true;
    Draw draw = draw_from(a->seed, a->offset);
    draw.distribution = a->replacement ? DRAW_UNIFORM : DRAW_EXPONENTIAL;
    draw.b = 1;
    View drawn = call_temporary(call, a->replacement ? out : self, ACL_DOUBLE);
    if (!add_weight_check(call, self)) return false;
    View weights = tamed_weights(call, self);
    if (!add_draw(call, &draw, &drawn)) return false;
    if (a->replacement) return call_add_job(call, choose_classes_job(&call->planner, &weights, &drawn, out));
    return add_map(call, EXPRESSION(FORMULA_DIV, ACL_DOUBLE, of(&weights), of(&drawn)), &drawn) &&
           call_add_job(call, sort_job(&call->planner, &drawn, true, NULL, out));
}
