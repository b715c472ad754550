/* Functions of reals that are composed from steps, and that several families use. FLOAT results are within 8 ULP. */
#pragma once

#include "ops/shared/composition.h"

Composition composed_asin, composed_acos, composed_sinh, composed_cosh, composed_asinh, composed_frac;

/* x[0] * log(x[1]), which is 0 where the first is 0, unless the second is NaN. */
Composition composed_xlogy;

/* The logarithm of the sigmoid, and the sigmoid of -x times a gradient, which is the gradient of that. */
Source log_sigmoid(Call *call, Source x);
Source log_sigmoid_gradient(Call *call, Source grad, Source x);
