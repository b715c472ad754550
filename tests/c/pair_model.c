/*
 * Convolution's loops of pairs.h, in plain C, for the CPUs that lack AVX512-BF16. Like the instruction, it takes
 * subnormal inputs and sums for zero.
 */
#include "pair_model.h"

#include <math.h>
#include <string.h>

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool make_pair(float first, float second, float *pair) {
    *pair = float_of(bits_of(first) | bits_of(second) >> 16);
    return !(first != 0 && fabsf(first) < 0x1p-55F) && !(second != 0 && fabsf(second) < 0x1p-55F);
}

static bool pair_floats(const float *first, const float *second, int64_t count, float *pairs) {
    bool is_safe = true;
    for (int64_t x = 0; x < count; x++) is_safe &= make_pair(first[x], second[x], pairs + x);
    return is_safe;
}

static bool pair_terms(const Multiply *block, float *pairs) {
    bool is_safe = true;
    for (int64_t k = 0; k + 1 < block->term_count; k += 2, pairs += block->width)
        is_safe &= pair_floats(block->right + block->terms[k].right, block->right + block->terms[k + 1].right,
                               block->width, pairs);
    return is_safe;
}

static float flushed(float value) {
    return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

static float add_product(float sum, uint32_t left, uint32_t right) {
    return flushed(fmaf(flushed(float_of(left & 0xFFFF0000U)), flushed(float_of(right & 0xFFFF0000U)), flushed(sum)));
}

static void multiply(const Multiply *block) {
    for (const SumRow *row = block->rows; row < block->rows + block->row_count; row++) {
        for (int64_t x = 0; x < block->width; x++) {
            float sum = block->resume ? block->sums[row->sums + x] : 0;
            for (const Term *term = block->terms; term < block->terms + block->term_count; term++) {
                uint32_t left = bits_of(block->left[row->left + term->left]),
                         right = bits_of(block->right[term->right + x]);
                sum = add_product(add_product(sum, left, right), left << 16, right << 16);
            }
            block->sums[row->sums + x] = block->bias ? sum + block->bias[row->bias + x] : sum;
        }
    }
}

const PairLoops pair_model = {.pair_floats = pair_floats, .pair_terms = pair_terms, .multiply = multiply};
