/* The logical formulas on BOOL tensors as they lie, which hold four times as many truths in a vector as floats do. */
#include <string.h>

#include "kernels/elementwise/formulas.h"

typedef int8_t Truths __attribute__((vector_size(16)));

typedef enum { NOT, AND, OR, XOR } Logic;

static inline __attribute__((always_inline)) void combine(Logic logic, const char *a, const char *b, char *out,
                                                          size_t count) {
    Truths x = {0}, y = {0};
    memcpy(&x, a, count);
    memcpy(&y, b, count);
    x = x == 0;
    y = y == 0;
    Truths result = logic == NOT ? x : logic == AND ? ~(x | y) : logic == OR ? ~(x & y) : x ^ y;
    result &= 1;
    memcpy(out, &result, count);
}

static void combine_rows(const Chunk *chunk, Logic logic) {
    Rows first = chunk->in[0], second = chunk->in[logic != NOT];
    for (int64_t r = 0; r < chunk->rows; r++) {
        const char *a = (const char *)first.data + r * first.pitch, *b = (const char *)second.data + r * second.pitch;
        char *out = (char *)chunk->out->data + r * chunk->out->pitch;
        size_t x = 0, width = (size_t)chunk->columns;
        for (; x + sizeof(Truths) <= width; x += sizeof(Truths)) combine(logic, a + x, b + x, out + x, sizeof(Truths));
        if (x < width) combine(logic, a + x, b + x, out + x, width - x);
    }
}

static void not_loop(const Chunk *chunk) {
    combine_rows(chunk, NOT);
}
static void and_loop(const Chunk *chunk) {
    combine_rows(chunk, AND);
}
static void or_loop(const Chunk *chunk) {
    combine_rows(chunk, OR);
}
static void xor_loop(const Chunk *chunk) {
    combine_rows(chunk, XOR);
}

MapLoop *formula_bool_loop(Formula formula) {
    if (formula == FORMULA(logical_not)) return not_loop;
    if (formula == FORMULA(logical_and)) return and_loop;
    if (formula == FORMULA(logical_or)) return or_loop;
    return formula == FORMULA(logical_xor) ? xor_loop : NULL;
}
