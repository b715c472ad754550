/* Scalar conversions of the narrow floats. They use integers or exact arithmetic, so no rounding mode affects them. */
#pragma once

#include <stdint.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_LARGEST = 0x7BFF };

float half_to_float(uint16_t code);
uint16_t half_from_float(float value); /* ties to even; overflow gives Inf */

/* As half_to_float, with exponent 31 read as an ordinary one. */
float half_to_finite_float(uint16_t code);

float e4m3_to_float(uint8_t code);
uint8_t e4m3_from_float(float value); /* ties to even; overflow gives NaN */

float e5m2_to_float(uint8_t code);
uint8_t e5m2_from_float(float value); /* ties to even; overflow gives Inf */

float hifloat8_to_float(uint8_t code);
uint8_t hifloat8_from_float(float value); /* ties away from zero; overflow gives Inf */
