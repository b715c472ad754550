/* What the ways of drawing a case share. */
#pragma once

#include "cases.h"

enum { ENOUGH_FOR_THREADS = 70000 };

int64_t from(Entropy *entropy, int64_t low, int64_t high);

/* Two times in three, the usual value. */
int64_t mostly(Entropy *entropy, int64_t usual, int64_t low, int64_t high);

aclDataType draw_dtype(Entropy *entropy, EnumSet dtypes);

void append(List *list, int64_t value);

/* Of rank 1 to 4. */
List draw_shape(Entropy *entropy, int scale);

Spec dense(List shape, aclDataType dtype, aclFormat format);

/* Now and then with gaps, an offset, and another axis innermost. */
Spec any_layout(Entropy *entropy, List shape, aclDataType dtype, aclFormat format);

typedef void Drawing(Entropy *entropy, Case *c, int scale);

/* NULL for all but the core operators and their companions. */
Drawing *drawing_by_hand(const Signature *op);

bool has_recipe(const Signature *op);

Drawing draw_by_recipe, draw_by_shapes, draw_by_kinds;
