/* The formulas between the sums of the reductions, the normalisations and the losses. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

KERNEL_INLINE Numbers formula_squared_distance(Numbers x, Numbers centre) {
    return (x - centre) * (x - centre);
}

KERNEL_INLINE Numbers formula_distance(Numbers x, Numbers centre) {
    return magnitude(x - centre);
}

KERNEL_INLINE Numbers formula_scaled_distance(Numbers x, Numbers centre, Numbers a, Numbers b) {
    return (x - centre) * a * b;
}

KERNEL_INLINE Numbers formula_inverse_deviation(Numbers variance, Numbers epsilon) {
    return 1 / numbers_sqrt(variance + epsilon);
}

KERNEL_INLINE Numbers formula_normalise(Numbers x, Numbers mean, Numbers rstd, Numbers weight, Numbers bias) {
    return numbers_fma((x - mean) * rstd, weight, bias);
}

/* `shift` is the mean of grad * weight, and `slope` that of grad * weight * (x - mean). */
KERNEL_INLINE Numbers formula_norm_gradient(Numbers grad, Numbers x, Numbers mean, Numbers rstd, Numbers weight,
                                            Numbers shift, Numbers slope) {
    return (grad * weight - shift - (x - mean) * (rstd * rstd * slope)) * rstd;
}

KERNEL_INLINE Numbers formula_blend(Numbers a, Numbers a_weight, Numbers b, Numbers b_weight) {
    return a * a_weight + b * b_weight;
}

/* These two take the largest x out of a sum of exponentials, and put it back, unless it is infinite. */
KERNEL_INLINE Numbers formula_exp_below(Numbers x, Numbers top) {
    return real_exp(x - only_where(is_finite(top), top));
}

KERNEL_INLINE Numbers formula_log_above(Numbers sum, Numbers top) {
    return real_log(sum) + only_where(is_finite(top), top);
}
