/* The logical formulas on BOOL tensors as they lie, which hold four times as many truths in a vector as floats do. */
#include <string.h>

#include "kernels/elementwise/formulas.h"

typedef int8_t Truths __attribute__((vector_size(16)));

static inline __attribute__((always_inline)) void combine(int formula, const char *a, const char *b, char *out,
                                                          size_t count) {
    Truths x = {0}, y = {0};
    memcpy(&x, a, count);
    memcpy(&y, b, count);
    x = x == 0;
    y = y == 0;
    Truths result = formula == FORMULA_NOT   ? x
                    : formula == FORMULA_AND ? ~(x | y)
                    : formula == FORMULA_OR  ? ~(x & y)
                                             : x ^ y;
    result &= 1;
    memcpy(out, &result, count);
}

static void truths_loop(const Chunk *chunk) {
    int formula = chunk->variant;
    Rows first = chunk->in[0], second = chunk->in[formula != FORMULA_NOT];
    for (int64_t r = 0; r < chunk->rows; r++) {
        const char *a = (const char *)first.data + r * first.pitch, *b = (const char *)second.data + r * second.pitch;
        char *out = (char *)chunk->out->data + r * chunk->out->pitch;
        size_t x = 0, width = (size_t)chunk->columns;
        for (; x + sizeof(Truths) <= width; x += sizeof(Truths))
            combine(formula, a + x, b + x, out + x, sizeof(Truths));
        if (x < width) combine(formula, a + x, b + x, out + x, width - x);
    }
}

MapLoop *formula_bool_loop(Formula formula) {
    return formula >= FORMULA_NOT && formula <= FORMULA_XOR ? truths_loop : NULL;
}
