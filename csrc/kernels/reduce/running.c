#include "kernels/reduce/running.h"

#include <math.h>

static inline __attribute__((always_inline)) double real_at(const void *values, int64_t at, bool is_double) {
    return is_double ? ((const double *)values)[at] : ((const float *)values)[at];
}

static inline __attribute__((always_inline)) void set_real(void *values, int64_t at, double value, bool is_double) {
    if (is_double)
        ((double *)values)[at] = value;
    else
        ((float *)values)[at] = (float)value;
}

/* As in ATen, the running product is a DOUBLE whatever the values are. */
static inline __attribute__((always_inline)) void multiply_lines(const LineBlock *block, int64_t first, int lines,
                                                                 bool is_double) {
    double products[RUNNING_LINES] = {1, 1, 1, 1};
    Rows x = block->in[0], out = block->out[0];
    for (int64_t i = 0, length = block->length; i < length; i++) {
#pragma GCC unroll 4
        for (int r = 0; r < lines; r++) {
            products[r] *= real_at(x.data, (first + r) * x.pitch + i, is_double);
            set_real(out.data, (first + r) * out.pitch + i, products[r], is_double);
        }
    }
}

static inline __attribute__((always_inline)) void multiply_reals(const LineBlock *block, bool is_double) {
    int64_t r = 0;
    for (; r + RUNNING_LINES <= block->lines.count; r += RUNNING_LINES)
        multiply_lines(block, r, RUNNING_LINES, is_double);
    for (; r < block->lines.count; r++) multiply_lines(block, r, 1, is_double);
}

static void multiply_integers(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        const int64_t *x = integers_of(block->in[0], r);
        int64_t *out = integers_of(block->out[0], r);
        uint64_t product = 1;
        for (int64_t i = 0; i < block->length; i++) out[i] = (int64_t)(product *= (uint64_t)x[i]);
    }
}

void running_product_loop(const LineBlock *block) {
    switch (((const Running *)block->settings)->dtype) {
    case ACL_FLOAT: multiply_reals(block, false); break;
    case ACL_DOUBLE: multiply_reals(block, true); break;
    default: multiply_integers(block);
    }
}

/* New extremes are rare in most data, so the inner loop only passes over the values that are none. */
static inline __attribute__((always_inline)) void find_real_extremes(const LineBlock *block, int64_t r, double sign,
                                                                     bool is_double) {
    const void *x = block->in->data;
    void *extremes = block->out->data;
    int64_t from = r * block->in->pitch, to = r * block->out->pitch, *places = integers_of(block->out[1], r);
    for (int64_t i = 0, length = block->length; i < length;) {
        double best = real_at(x, from + i, is_double), bound = sign * best, next;
        int64_t place = i;
        do {
            set_real(extremes, to + i, best, is_double);
            places[i++] = place;
            next = i < length ? real_at(x, from + i, is_double) : NAN;
        } while (sign * next < bound || (isnan(best) && !isnan(next)));
    }
}

/* Inverting the bits of integers reverses their order. */
static void find_integer_extremes(const int64_t *x, int64_t length, int64_t flip, int64_t *extremes, int64_t *places) {
    int64_t best = x[0];
    for (int64_t i = 0, place = 0; i < length; i++) {
        if ((x[i] ^ flip) >= (best ^ flip)) best = x[place = i];
        extremes[i] = best;
        places[i] = place;
    }
}

void running_extreme_loop(const LineBlock *block) {
    const Running *running = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++) {
        int64_t *places = integers_of(block->out[1], r);
        double sign = running->seeks_maxima ? 1 : -1;
        if (running->dtype == ACL_FLOAT)
            find_real_extremes(block, r, sign, false);
        else if (running->dtype == ACL_DOUBLE)
            find_real_extremes(block, r, sign, true);
        else
            find_integer_extremes(integers_of(block->in[0], r), block->length, running->seeks_maxima ? 0 : -1,
                                  integers_of(block->out[0], r), places);
    }
}

void complex_product_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        const double *reals = doubles_of(block->in[0], r), *imaginaries = doubles_of(block->in[1], r);
        double re = reals[0], im = imaginaries[0];
        for (int64_t i = 1; i < block->length; i++) {
            double next = re * reals[i] - im * imaginaries[i];
            im = re * imaginaries[i] + im * reals[i];
            re = next;
        }
        *doubles_of(block->out[0], r) = re;
        *doubles_of(block->out[1], r) = im;
    }
}
