/*
 * Steps that return values, so that a plan reads like its formula:
 *
 *     Source factor = divide(call, of_real(127), row_max(call, absolute(call, x)));
 *     store(call, times(call, x, factor), of_operand(a->out));
 *
 * Operands broadcast, and each step works out its result's shape. A formula is computed only where it is needed. If
 * that is in a store or a fold, it goes straight there, and takes no temporary; if it is never needed, it costs
 * nothing. So where an output may lie on an input, store it after the last use of whatever depends on that input.
 *
 * Wrap the steps in a loop of row_blocks.h, and they run on blocks that fit the cache. Once the call is refused, every
 * step does nothing, so a plan ends with `return !call->status`.
 */
#pragma once

#include "ops/shared/steps.h"

/* Any formula, in a dtype of the caller's choice. */
Source apply(Call *call, const Expression *expression);

/*
 * The same in the widest working dtype of its tensors. Integers are computed as FLOAT beside a real constant, and in a
 * formula that only reals have.
 */
#define COMPUTE(call, formula, ...) apply_promoted(call, (Expression){formula, ACL_DT_UNDEFINED, {__VA_ARGS__}})
Source apply_promoted(Call *call, Expression expression);

/* Each gives `a` as it is if `b` was left out, as an optional bias or scale may be. */
Source plus(Call *call, Source a, Source b);
Source minus(Call *call, Source a, Source b);
Source times(Call *call, Source a, Source b);
Source divide(Call *call, Source a, Source b);

Source negated(Call *call, Source x);
Source absolute(Call *call, Source x);
Source with_sign(Call *call, Source x, Source model);
Source where(Call *call, Source condition, Source chosen, Source otherwise);

/* The values after a stay in memory of this dtype. */
Source as_dtype(Call *call, Source x, aclDataType dtype);

/* Computes the values now, and once for all their uses. */
Source computed(Call *call, Source x);

/* Folds the axes whose bits are set, and leaves them with extent 1. */
Source folded(Call *call, FoldKind kind, Source x, unsigned axes);

/* The same for the last axis. */
Source row_sum(Call *call, Source x);
Source row_max(Call *call, Source x);
Source row_min(Call *call, Source x);

/* The sum of all the values, with rank 0. */
Source sum_of_all(Call *call, Source x);

/* A vector of 0, 1, 2 and so on, in the workspace. */
View counting_to(Call *call, int64_t count, aclDataType dtype);

/* One of so many equal parts of the last axis. It can be stored into as well. */
Source part_of(Call *call, Source x, int64_t part, int64_t parts);

/* Does nothing if `out` was left out. `out` may lack last axes on which the values have extent 1. */
bool store(Call *call, Source x, Source out);

/* For writing further steps. The first keeps a copy of a view, and the second is a temporary to write into. */
Source kept(Call *call, View view);
Source new_tensor(Call *call, const View *shape, aclDataType dtype);

/* The shape and dtype of a source that is no constant, without computing it. */
static inline const View *shape_of(Source x) {
    return x.deferred ? &x.deferred->result : x.tensor;
}
