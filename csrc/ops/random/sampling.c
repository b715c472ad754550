/* Permutations and weighted choices. Both sort random keys, where they must not repeat. */
#include "ops/random/rules.h"
#include "ops/shared/sorting.h"

bool plan_randperm(Call *call, const RandpermArguments *a) {
    if (!check_range(call, "n", a->n, 0, INT64_MAX) || !check_result_dtype(call, a->out, ACL_INT64) ||
        !check_shape(call, INVALID, a->out, SHAPE(a->n), "for n"))
        return false;
    if (a->n == 0) return true;
    View keys = call_temporary(call, &a->out->view, ACL_INT64);
    Draw draw = draw_from(a->seed, a->offset);
    draw.distribution = DRAW_INTEGER;
    draw.to = INT64_C(1) << 62;
    return add_draw(call, &draw, &keys) && add_sort(call, &keys, 0, false, NULL, &a->out->view);
}

/* Dividing the largest weight by itself gives NaN if it is 0, NaN or infinite, and otherwise 1. */
static bool add_weight_check(Call *call, Source weights, Source most) {
    Source least = times(call, row_min(call, weights), divide(call, most, most));
    Source is_sound = as_dtype(call, COMPUTE(call, FORMULA(ge), least, of_real(0)), ACL_BOOL);
    return !call->status &&
           call_add_job(call, require_job(&call->planner, is_sound.tensor,
                                          "of self must be finite, with no value below 0 and one above"));
}

/* Without replacement, the classes are taken in the order of weight / e, for exponential e, which is as likely. */
static bool plan_classes(Call *call, const MultinomialArguments *a, Draw draw) {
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
    draw.distribution = a->replacement ? DRAW_UNIFORM : DRAW_EXPONENTIAL;
    draw.b = 1;
    View drawn = call_temporary(call, a->replacement ? out : self, ACL_DOUBLE);
    Source weights = of(self), most = row_max(call, weights);
    add_weight_check(call, weights, most);
    /* Sums and quotients of DOUBLE weights could overflow or vanish, so each row of those is divided by its largest. */
    if (self->dtype == ACL_DOUBLE) weights = computed(call, divide(call, weights, most));
    if (call->status || !add_draw(call, &draw, &drawn)) return false;
    if (a->replacement) return call_add_job(call, choose_classes_job(&call->planner, weights.tensor, &drawn, out));
    return store(call, divide(call, weights, of(&drawn)), of(&drawn)) &&
           add_sort(call, &drawn, self->rank - 1, true, NULL, out);
}

bool plan_multinomial(Call *call, const MultinomialArguments *a) {
    return plan_classes(call, a, draw_from(a->seed, a->offset));
}

bool plan_multinomial_tensor(Call *call, const MultinomialTensorArguments *a) {
    Draw draw;
    return draw_from_tensors(call, a->seed_tensor, a->offset_tensor, a->offset, &draw) &&
           plan_classes(call,
                        &(MultinomialArguments){
                            .self = a->self, .numsamples = a->numsamples, .replacement = a->replacement, .out = a->out},
                        draw);
}
