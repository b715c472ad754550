/* The activation functions, and then their gradients. `y` is the result of the function. */
#define MAPS_16_BITS true
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/erf.h"
#include "kernels/simd/math/log.h"

KERNEL_INLINE Numbers silu(Numbers x) {
    return x * real_sigmoid(x);
}

KERNEL_INLINE Numbers swiglu(Numbers a, Numbers b) {
    return silu(a) * b;
}

KERNEL_INLINE Numbers gelu(Numbers x) {
    return x * normal_distribution(x);
}

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel. 2 u is x times this polynomial in x^2. */
static const double GELU_LINEAR = M_2_SQRTPI * M_SQRT2, GELU_CUBIC = 0.044715 * M_2_SQRTPI * M_SQRT2;

KERNEL_INLINE Numbers gelu_tanh_gate(Numbers x) {
    return real_sigmoid(x * numbers_fma(x * x, real(GELU_CUBIC), real(GELU_LINEAR)));
}

KERNEL_INLINE Numbers gelu_tanh(Numbers x) {
    return x * gelu_tanh_gate(x);
}

KERNEL_INLINE Numbers softplus(Numbers x, Numbers beta, Numbers threshold) {
    Numbers scaled = x * beta, soft = larger(scaled, real(0)) + real_log1p(real_exp(-magnitude(scaled)));
    return choose((Mask)(scaled > threshold), x, soft / beta);
}

KERNEL_INLINE Numbers elu(Numbers x, Numbers alpha, Numbers scale, Numbers input_scale) {
    return choose((Mask)(x > 0), x * scale, real_expm1(x * input_scale) * (alpha * scale));
}

KERNEL_INLINE Numbers leaky_relu(Numbers x, Numbers slope) {
    return choose((Mask)(x > 0), x, x * slope);
}

KERNEL_INLINE Numbers hardsigmoid(Numbers x) {
    return numbers_limit(x + 3, 0, 6) / 6;
}

KERNEL_INLINE Numbers hardswish(Numbers x) {
    return x * numbers_limit(x + 3, 0, 6) / 6;
}

KERNEL_INLINE Numbers sigmoid_gradient(Numbers grad, Numbers y) {
    return grad * (1 - y) * y;
}

KERNEL_INLINE Numbers tanh_gradient(Numbers grad, Numbers y) {
    return grad * (1 - y * y);
}

KERNEL_INLINE Numbers silu_gradient(Numbers grad, Numbers x) {
    Numbers gate = real_sigmoid(x);
    return grad * gate * (1 + x * (1 - gate));
}

KERNEL_INLINE Numbers gelu_gradient(Numbers grad, Numbers x) {
    Numbers density = real_exp(real(-0.5) * x * x) * real(M_2_SQRTPI * M_SQRT1_2 / 2);
    return grad * (normal_distribution(x) + x * density);
}

KERNEL_INLINE Numbers gelu_tanh_gradient(Numbers grad, Numbers x) {
    Numbers gate = gelu_tanh_gate(x), slope = numbers_fma(x * x, real(3 * GELU_CUBIC), real(GELU_LINEAR));
    return grad * (gate + x * gate * (1 - gate) * slope);
}

KERNEL_INLINE Numbers softplus_gradient(Numbers grad, Numbers x, Numbers beta, Numbers threshold) {
    return choose((Mask)(x * beta > threshold), grad, grad * real_sigmoid(x * beta));
}

KERNEL_INLINE Numbers elu_gradient(Numbers grad, Numbers x, Numbers alpha, Numbers scale, Numbers input_scale) {
    return grad * choose((Mask)(x <= 0), input_scale * (alpha * scale) * real_exp(x * input_scale), scale);
}

KERNEL_INLINE Numbers elu_result_gradient(Numbers grad, Numbers y, Numbers alpha, Numbers scale, Numbers input_scale) {
    return grad * choose((Mask)(y <= 0), input_scale * (y + alpha * scale), scale);
}

KERNEL_INLINE Numbers leaky_relu_gradient(Numbers grad, Numbers x, Numbers slope) {
    return choose((Mask)(x > 0), grad, grad * slope);
}

KERNEL_INLINE Numbers hardsigmoid_gradient(Numbers grad, Numbers x) {
    return only_where((Mask)(magnitude(x) < 3), grad / 6);
}

/* At -3 and 3 it takes the slope between them, as a device does. */
KERNEL_INLINE Numbers hardswish_gradient(Numbers grad, Numbers x) {
    return only_where(~(Mask)(x < -3), choose((Mask)(x <= 3), grad * (x / 3 + real(0.5)), grad));
}

KERNEL_INLINE Numbers hardtanh_gradient(Numbers grad, Numbers x, Numbers low, Numbers high) {
    return only_where(~((Mask)(x <= low) | (Mask)(x >= high)), grad);
}

void PER_NUMBER(activations_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_SILU: map1(chunk, silu); break;
    case FORMULA_SWIGLU: map2(chunk, swiglu); break;
    case FORMULA_GELU: map1(chunk, gelu); break;
    case FORMULA_GELU_TANH: map1(chunk, gelu_tanh); break;
    case FORMULA_SOFTPLUS: map3(chunk, softplus); break;
    case FORMULA_ELU: map4(chunk, elu); break;
    case FORMULA_LEAKY_RELU: map2(chunk, leaky_relu); break;
    case FORMULA_HARDSIGMOID: map1(chunk, hardsigmoid); break;
    case FORMULA_HARDSWISH: map1(chunk, hardswish); break;
    case FORMULA_SIGMOID_GRADIENT: map2(chunk, sigmoid_gradient); break;
    case FORMULA_TANH_GRADIENT: map2(chunk, tanh_gradient); break;
    case FORMULA_SILU_GRADIENT: map2(chunk, silu_gradient); break;
    case FORMULA_GELU_GRADIENT: map2(chunk, gelu_gradient); break;
    case FORMULA_GELU_TANH_GRADIENT: map2(chunk, gelu_tanh_gradient); break;
    case FORMULA_SOFTPLUS_GRADIENT: map4(chunk, softplus_gradient); break;
    case FORMULA_ELU_GRADIENT: map5(chunk, elu_gradient); break;
    case FORMULA_ELU_RESULT_GRADIENT: map5(chunk, elu_result_gradient); break;
    case FORMULA_LEAKY_RELU_GRADIENT: map3(chunk, leaky_relu_gradient); break;
    case FORMULA_HARDSIGMOID_GRADIENT: map2(chunk, hardsigmoid_gradient); break;
    case FORMULA_HARDSWISH_GRADIENT: map2(chunk, hardswish_gradient); break;
    case FORMULA_HARDTANH_GRADIENT: map4(chunk, hardtanh_gradient); break;
    default: __builtin_trap();
    }
}
