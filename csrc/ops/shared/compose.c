#include "ops/shared/compose.h"

static void *keep(Call *call, const void *value, size_t size) {
    void *copy = call->status ? NULL : arena_copy(call->planner.arena, value, size);
    if (!copy) refuse_for_lack_of_memory(call);
    return copy;
}

Source kept(Call *call, View view) {
    const View *copy = keep(call, &view, sizeof view);
    return copy ? of(copy) : NOTHING;
}

Source new_tensor(Call *call, const View *shape, aclDataType dtype) {
    return kept(call, call_temporary(call, shape, dtype));
}

Source apply(Call *call, const Expression *expression) {
    if (call->status) return NOTHING;
    Deferred deferred = {.expression = *expression, .result = expression_shape(expression), .chain = call->chain};
    deferred.result.dtype = call_dtype(call, expression->dtype);
    Deferred *copy = keep(call, &deferred, sizeof deferred);
    return copy ? (Source){.given = true, .deferred = copy} : NOTHING;
}

Source apply_promoted(Call *call, Expression expression) {
    bool is_real = !formula_loop(expression.formula, ACL_INT64), is_double = false;
    for (const Source *source = expression.sources; source < expression.sources + MAX_MAP_INPUTS; source++) {
        const View *tensor = shape_of(*source);
        is_real |= source->given && dtype_is_floating(tensor ? tensor->dtype : source->dtype);
        is_double |= tensor && tensor->dtype == ACL_DOUBLE;
    }
    expression.dtype = is_double ? ACL_DOUBLE : is_real ? ACL_FLOAT : ACL_INT64;
    return apply(call, &expression);
}

Source plus(Call *call, Source a, Source b) {
    return b.given ? COMPUTE(call, FORMULA(add), a, b, of_integer(1)) : a;
}

Source minus(Call *call, Source a, Source b) {
    return b.given ? COMPUTE(call, FORMULA(add), a, b, of_integer(-1)) : a;
}

Source times(Call *call, Source a, Source b) {
    return b.given ? COMPUTE(call, FORMULA(mul), a, b) : a;
}

Source divide(Call *call, Source a, Source b) {
    return b.given ? COMPUTE(call, FORMULA(div), a, b) : a;
}

Source negated(Call *call, Source x) {
    return COMPUTE(call, FORMULA(neg), x);
}

Source with_sign(Call *call, Source x, Source model) {
    return COMPUTE(call, FORMULA(copy_sign), x, model);
}

Source absolute(Call *call, Source x) {
    return COMPUTE(call, FORMULA(abs), x);
}

Source where(Call *call, Source condition, Source chosen, Source otherwise) {
    return COMPUTE(call, FORMULA(where), condition, chosen, otherwise);
}

Source computed(Call *call, Source x) {
    return x.deferred && !call->status ? of(source_view(call, x)) : x;
}

static bool is_uncomputed(Source x) {
    return x.deferred && !x.deferred->result.origin;
}

Source as_dtype(Call *call, Source x, aclDataType dtype) {
    if (call->status || !x.given || shape_of(x)->dtype == call_dtype(call, dtype)) return x;
    Source result = new_tensor(call, shape_of(x), dtype);
    store(call, x, result);
    return result;
}

Source folded(Call *call, FoldKind kind, Source x, unsigned axes) {
    if (call->status) return NOTHING;
    View shape = reduced_shape(shape_of(x), axes, true);
    aclDataType dtype = working_dtype(shape.dtype = shape_of(x)->dtype);
    bool fuses = is_uncomputed(x) && shape.dtype == dtype && !x.deferred->expression.sources[MAX_FOLD_INPUTS].given;
    const Expression *terms = fuses ? &x.deferred->expression : EXPRESSION(NO_FORMULA, dtype, x);
    View result = call_temporary(call, &shape, dtype);
    add_fold(call, kind, terms, axes, &result);
    return kept(call, result);
}

static Source folded_rows(Call *call, FoldKind kind, Source x) {
    if (call->status) return NOTHING;
    assert(shape_of(x)->rank > 0);
    return folded(call, kind, x, 1U << (shape_of(x)->rank - 1));
}

Source row_sum(Call *call, Source x) {
    return folded_rows(call, FOLD_SUM, x);
}
Source row_max(Call *call, Source x) {
    return folded_rows(call, FOLD_MAX, x);
}
Source row_min(Call *call, Source x) {
    return folded_rows(call, FOLD_MIN, x);
}

Source sum_of_all(Call *call, Source x) {
    Source sum = folded(call, FOLD_SUM, x, ~0U);
    return sum.given ? kept(call, view_axes(sum.tensor, 0, 0)) : NOTHING;
}

View counting_to(Call *call, int64_t count, aclDataType dtype) {
    View numbers = call_temporary(call, &(View){.rank = 1, .shape = {count}}, dtype);
    add_ramp(call, &(Ramp){.dtype = ACL_INT64, .step.i64 = 1, .count = count}, &numbers);
    return numbers;
}

Source part_of(Call *call, Source x, int64_t part, int64_t parts) {
    if (call->status || !x.given) return NOTHING;
    View view = *source_view(call, x);
    int64_t length = view.shape[view.rank - 1] / parts;
    assert(length * parts == view.shape[view.rank - 1]);
    view_slice(&view, view.rank - 1, part * length, length);
    return kept(call, view);
}

bool store(Call *call, Source x, Source out) {
    if (call->status || !out.given) return !call->status;
    View target = *out.tensor;
    if (!shape_of(x)) return add_fill(call, x, &target);
    while (target.rank < shape_of(x)->rank) view_insert_axis(&target, target.rank, 1);
    return is_uncomputed(x) ? add_map(call, &x.deferred->expression, &target) : add_copy(call, shape_of(x), &target);
}
