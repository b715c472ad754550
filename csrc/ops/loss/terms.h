/* What the losses share that have one term for each element. A composition gives the terms, or their gradients. */
#pragma once

#include "ops/loss/reduction.h"
#include "ops/shared/functions.h"

/* A loss takes its inputs from SELF on. Its gradient has two more before them, and then those INPUTS. */
enum { SELF, TARGET, FIRST_SETTING, SECOND_SETTING };
enum { GRADIENT, SHARE, INPUTS };

/* One more reduction, which only the divergence has. */
enum { BATCH_MEAN = 3 };

/* What the sum of the terms is divided by. */
double divisor_of(int64_t reduction, const View *shape);

/* Checks the tensors, and gives the terms or what they are reduced to. */
bool finish_loss(Call *call, Elementwise *e, int64_t reduction);

/* `settings` has two inputs. */
bool plan_loss(Call *call, Composition *terms, const L1LossArguments *a, const ElementwiseInput *settings);
bool plan_gradient(Call *call, Composition *terms, const MseLossBackwardArguments *a, const ElementwiseInput *settings);

/* Multiplies the slope of a term by its gradient and its share of the result. */
Source chained(Call *call, const Source *x, Source slope);
