/* The formulas between the sums of the reductions, the normalisations and the losses. */
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

KERNEL_INLINE Numbers squared_distance(Numbers x, Numbers centre) {
    return (x - centre) * (x - centre);
}

KERNEL_INLINE Numbers scaled_distance(Numbers x, Numbers centre, Numbers a, Numbers b) {
    return (x - centre) * a * b;
}

KERNEL_INLINE Numbers inverse_deviation(Numbers variance, Numbers epsilon) {
    return 1 / numbers_sqrt(variance + epsilon);
}

KERNEL_INLINE Numbers normalise(Numbers x, Numbers mean, Numbers rstd, Numbers weight, Numbers bias) {
    return numbers_fma((x - mean) * rstd, weight, bias);
}

/* `shift` is the mean of grad * weight, and `slope` that of grad * weight * (x - mean). */
KERNEL_INLINE Numbers norm_gradient(Numbers grad, Numbers x, Numbers mean, Numbers rstd, Numbers weight, Numbers shift,
                                    Numbers slope) {
    return (grad * weight - shift - (x - mean) * (rstd * rstd * slope)) * rstd;
}

KERNEL_INLINE Numbers blend(Numbers a, Numbers a_weight, Numbers b, Numbers b_weight) {
    return a * a_weight + b * b_weight;
}

/* These two take the largest x out of a sum of exponentials, and put it back, unless it is infinite. */
KERNEL_INLINE Numbers exp_below(Numbers x, Numbers top) {
    return real_exp(x - only_where(is_finite(top), top));
}

KERNEL_INLINE Numbers log_above(Numbers sum, Numbers top) {
    return real_log(sum) + only_where(is_finite(top), top);
}

void PER_NUMBER(statistics_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_SQUARED_DISTANCE: map2(chunk, squared_distance); break;
    case FORMULA_SCALED_DISTANCE: map4(chunk, scaled_distance); break;
    case FORMULA_INVERSE_DEVIATION: map2(chunk, inverse_deviation); break;
    case FORMULA_NORMALISE: map5(chunk, normalise); break;
    case FORMULA_NORM_GRADIENT: map7(chunk, norm_gradient); break;
    case FORMULA_BLEND: map4(chunk, blend); break;
    case FORMULA_EXP_BELOW: map2(chunk, exp_below); break;
    case FORMULA_LOG_ABOVE: map2(chunk, log_above); break;
    default: __builtin_trap();
    }
}
