/*
 * A composition is an elementwise function that is put together from steps. It stands wherever a formula can, and costs
 * the build next to nothing:
 *
 *     Source composed_frac(Call *call, const Source *x) {
 *         return minus(call, x[0], COMPUTE(call, FORMULA(trunc), x[0]));
 *     }
 *
 * It runs on blocks that fit the cache. Its inputs are all tensors, of the working dtype unless they are integers that
 * are computed as such. One that was left out is NOTHING.
 */
#pragma once

#include "ops/shared/row_blocks.h"

typedef Source Composition(Call *call, const Source *x);

/* As add_map, with the composition in the place of the expression's formula, unless it is NULL. */
bool add_composed(Call *call, Composition *composition, const Expression *inputs, const View *out);

/* As add_sum. The divisor is 1 for a plain sum. */
bool add_composed_sum(Call *call, Composition *composition, const Expression *inputs, unsigned axes, double divisor,
                      const View *out);

/* For a plan with several results: a loop over blocks of a shape's elements, and the block's part of a source. */
static inline RowLoop begin_elements(Call *call, const View *shape) {
    return begin_rows(call, shape, 0);
}
Source elements_of(RowLoop *loop, Source whole);
