/* The activation functions, and then their gradients. `y` is the result of the function. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/erf.h"
#include "kernels/simd/math/log.h"

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_silu(Numbers x) {
    return x * real_sigmoid(x);
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_swiglu(Numbers a, Numbers b) {
    return formula_silu(a) * b;
}

KERNEL_INLINE Numbers formula_swish(Numbers x, Numbers slope, Numbers factor) {
    return x * real_sigmoid(slope * x) * factor;
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_gelu(Numbers x) {
    return x * normal_distribution(x);
}

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel. 2 u is x times this polynomial in x^2. */
static const double GELU_LINEAR = M_2_SQRTPI * M_SQRT2, GELU_CUBIC = 0.044715 * M_2_SQRTPI * M_SQRT2;

KERNEL_INLINE Numbers gelu_tanh_gate(Numbers x) {
    return real_sigmoid(x * numbers_fma(x * x, real(GELU_CUBIC), real(GELU_LINEAR)));
}

KERNEL_INLINE Numbers formula_gelu_tanh(Numbers x) {
    return x * gelu_tanh_gate(x);
}

KERNEL_INLINE Numbers formula_softplus(Numbers x, Numbers beta, Numbers threshold) {
    Numbers scaled = x * beta, soft = larger(scaled, real(0)) + real_log1p(real_exp(-magnitude(scaled)));
    return choose((Mask)(scaled > threshold), x, soft / beta);
}

KERNEL_INLINE Numbers formula_elu(Numbers x, Numbers alpha, Numbers scale, Numbers input_scale) {
    return choose((Mask)(x > 0), x * scale, real_expm1(x * input_scale) * (alpha * scale));
}

KERNEL_INLINE Numbers formula_leaky_relu(Numbers x, Numbers slope) {
    return choose((Mask)(x > 0), x, x * slope);
}

KERNEL_INLINE Numbers formula_hardsigmoid(Numbers x) {
    return numbers_limit(x + 3, 0, 6) / 6;
}

KERNEL_INLINE Numbers formula_hardswish(Numbers x) {
    return x * numbers_limit(x + 3, 0, 6) / 6;
}

KERNEL_INLINE Numbers formula_sigmoid_gradient(Numbers grad, Numbers y) {
    return grad * (1 - y) * y;
}

KERNEL_INLINE Numbers formula_tanh_gradient(Numbers grad, Numbers y) {
    return grad * (1 - y * y);
}

KERNEL_INLINE Numbers formula_silu_gradient(Numbers grad, Numbers x) {
    Numbers gate = real_sigmoid(x);
    return grad * gate * (1 + x * (1 - gate));
}

KERNEL_INLINE Numbers formula_gelu_gradient(Numbers grad, Numbers x) {
    Numbers density = real_exp(real(-0.5) * x * x) * real(M_2_SQRTPI * M_SQRT1_2 / 2);
    return grad * (normal_distribution(x) + x * density);
}

KERNEL_INLINE Numbers formula_gelu_tanh_gradient(Numbers grad, Numbers x) {
    Numbers gate = gelu_tanh_gate(x), slope = numbers_fma(x * x, real(3 * GELU_CUBIC), real(GELU_LINEAR));
    return grad * (gate + x * gate * (1 - gate) * slope);
}

KERNEL_INLINE Numbers formula_softplus_gradient(Numbers grad, Numbers x, Numbers beta, Numbers threshold) {
    return choose((Mask)(x * beta > threshold), grad, grad * real_sigmoid(x * beta));
}

KERNEL_INLINE Numbers formula_elu_gradient(Numbers grad, Numbers x, Numbers alpha, Numbers scale, Numbers input_scale) {
    return grad * choose((Mask)(x <= 0), input_scale * (alpha * scale) * real_exp(x * input_scale), scale);
}

KERNEL_INLINE Numbers formula_elu_result_gradient(Numbers grad, Numbers y, Numbers alpha, Numbers scale,
                                                  Numbers input_scale) {
    return grad * choose((Mask)(y <= 0), input_scale * (y + alpha * scale), scale);
}

KERNEL_INLINE Numbers formula_leaky_relu_gradient(Numbers grad, Numbers x, Numbers slope) {
    return choose((Mask)(x > 0), grad, grad * slope);
}

KERNEL_INLINE Numbers formula_hardsigmoid_gradient(Numbers grad, Numbers x) {
    return only_where((Mask)(magnitude(x) < 3), grad / 6);
}

/* At -3 and 3 it takes the slope between them, as a device does. */
KERNEL_INLINE Numbers formula_hardswish_gradient(Numbers grad, Numbers x) {
    return only_where(~(Mask)(x < -3), choose((Mask)(x <= 3), grad * (x / 3 + real(0.5)), grad));
}

KERNEL_INLINE Numbers formula_hardtanh_gradient(Numbers grad, Numbers x, Numbers low, Numbers high) {
    return only_where(~((Mask)(x <= low) | (Mask)(x >= high)), grad);
}
