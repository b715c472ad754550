#include "core/minifloat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTION_BITS = 23, BIAS = 127, FLOAT_INFINITY = 0x7F800000, MAGNITUDE = 0x7FFFFFFF };
enum { E4M3_NAN = 0x7F, E5M2_INFINITY = 0x7C, E5M2_NAN = 0x7E, HIFLOAT8_NAN = 0x80, HIFLOAT8_INFINITY = 0x6F };

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float power_of_two(int exponent) {
    uint32_t bits = (uint32_t)(exponent + BIAS) << FRACTION_BITS;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The magnitude of an IEEE-like code, without special values. */
static float decode(uint32_t code, int fraction_bits, int bias) {
    int exponent = (int)(code >> fraction_bits);
    uint32_t fraction = code & ((1U << fraction_bits) - 1);
    if (exponent == 0) return (float)fraction * power_of_two(1 - bias - fraction_bits);
    return (float)(fraction | 1U << fraction_bits) * power_of_two(exponent - bias - fraction_bits);
}

/* The nearest IEEE-like code, ties to even. Too large a magnitude gives a code past the format's last. */
static uint32_t encode(uint32_t magnitude, int fraction_bits, int bias) {
    int exponent = (int)(magnitude >> FRACTION_BITS) - BIAS + bias;
    int shift = FRACTION_BITS - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (shift > FRACTION_BITS + 1) return 0;
    uint32_t significand = (magnitude & ((1U << FRACTION_BITS) - 1)) | 1U << FRACTION_BITS;
    uint32_t rounded = (significand + (1U << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    /* The hidden bit, and any carry of the rounding, adds to the exponent. */
    return exponent < 1 ? rounded : ((uint32_t)(exponent - 1) << fraction_bits) + rounded;
}

float half_to_finite_float(uint16_t code) {
    float magnitude = decode(code & (HALF_SIGN - 1), 10, 15);
    return code & HALF_SIGN ? -magnitude : magnitude;
}

float half_to_float(uint16_t code) {
    if ((code & HALF_INFINITY) != HALF_INFINITY) return half_to_finite_float(code);
    return copysignf(code & 0x3FF ? NAN : INFINITY, code & HALF_SIGN ? -1.0F : 1.0F);
}

uint16_t half_from_float(float value) {
    uint32_t sign = bits_of(value) >> 16 & HALF_SIGN, magnitude = bits_of(value) & MAGNITUDE;
    if (magnitude > FLOAT_INFINITY) return (uint16_t)(sign | HALF_INFINITY | 0x200);
    uint32_t code = encode(magnitude, 10, 15);
    return (uint16_t)(sign | (code < HALF_INFINITY ? code : HALF_INFINITY));
}

float e4m3_to_float(uint8_t code) {
    float magnitude = (code & 0x7F) == E4M3_NAN ? NAN : decode(code & 0x7F, 3, 7);
    return code & 0x80 ? -magnitude : magnitude;
}

uint8_t e4m3_from_float(float value) {
    uint32_t code = encode(bits_of(value) & MAGNITUDE, 3, 7);
    return (uint8_t)((bits_of(value) >> 24 & 0x80) | (code < E4M3_NAN ? code : E4M3_NAN));
}

/* E5M2 is the upper byte of a FLOAT16. */
float e5m2_to_float(uint8_t code) {
    return half_to_float((uint16_t)(code << 8));
}

uint8_t e5m2_from_float(float value) {
    uint32_t sign = bits_of(value) >> 24 & 0x80, magnitude = bits_of(value) & MAGNITUDE;
    if (magnitude > FLOAT_INFINITY) return (uint8_t)(sign | E5M2_NAN);
    uint32_t code = encode(magnitude, 2, 15);
    return (uint8_t)(sign | (code < E5M2_INFINITY ? code : E5M2_INFINITY));
}

/* HIFLOAT8 is tapered: a prefix says how many bits the exponent takes, and the fraction gets the rest. */
static const struct {
    int first_code, fraction_bits;
} tapers[5] = {{0x08, 3}, {0x10, 3}, {0x20, 3}, {0x40, 2}, {0x60, 1}};

static int hifloat8_exponent_bits(int exponent) {
    int size = abs(exponent);
    return size >= 8 ? 4 : size >= 4 ? 3 : size >= 2 ? 2 : size;
}

static float hifloat8_magnitude(int code) {
    if (code == HIFLOAT8_INFINITY) return INFINITY;
    if (code < tapers[0].first_code) return code ? power_of_two(code - 23) : 0;
    int exponent_bits = 4;
    while (code < tapers[exponent_bits].first_code) exponent_bits--;
    int fraction_bits = tapers[exponent_bits].fraction_bits, one = 1 << fraction_bits;
    int field = (code - tapers[exponent_bits].first_code) >> fraction_bits, half = (1 << exponent_bits) / 2;
    int exponent = field < half ? half + field : -field;
    return (float)(one + code % one) * power_of_two(exponent - fraction_bits);
}

float hifloat8_to_float(uint8_t code) {
    if (code == HIFLOAT8_NAN) return NAN;
    return code & 0x80 ? -hifloat8_magnitude(code & 0x7F) : hifloat8_magnitude(code);
}

static int hifloat8_code(uint32_t magnitude) {
    int exponent = (int)(magnitude >> FRACTION_BITS) - BIAS;
    if (exponent < -22) return exponent == -23;
    int kept = exponent < -15 ? 0 : tapers[hifloat8_exponent_bits(exponent)].fraction_bits;
    magnitude += 1U << (FRACTION_BITS - 1 - kept);
    magnitude &= ~0U << (FRACTION_BITS - kept);
    exponent = (int)(magnitude >> FRACTION_BITS) - BIAS;
    if (exponent > 15) return HIFLOAT8_INFINITY;
    if (exponent < -15) return exponent + 23;
    int exponent_bits = hifloat8_exponent_bits(exponent), fraction_bits = tapers[exponent_bits].fraction_bits;
    int field = exponent > 0 ? exponent - (1 << exponent_bits) / 2 : -exponent;
    int fraction = (int)(magnitude >> (FRACTION_BITS - fraction_bits)) & ((1 << fraction_bits) - 1);
    return tapers[exponent_bits].first_code + (field << fraction_bits) + fraction;
}

uint8_t hifloat8_from_float(float value) {
    uint32_t magnitude = bits_of(value) & MAGNITUDE;
    if (magnitude > FLOAT_INFINITY) return HIFLOAT8_NAN;
    int code = hifloat8_code(magnitude);
    return (uint8_t)(code && bits_of(value) >> 31 ? code | 0x80 : code); /* there is no -0 */
}
