/*
 * Turns a formula into a loop of the map engine. codegen/formulas.py writes the calls of these functions for each
 * formula. Every such loop TAKES_REPEATS.
 */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/engine/map.h"
#include "kernels/simd/numbers.h"

/*
 * A formula that is marked with this also gets loops that read and write FLOAT16 and BF16 where they lie, instead of
 * through a buffer. It then takes four times as long to compile, so mark only what real models spend their time in.
 */
#define ALSO_IN_16_BITS

/* These marks let more calls use a formula's loops for narrow integers; map.h has the flags that they stand for. */
#define WRAPPING
#define LOGICAL

/* A formula, with its inputs in an array. */
typedef Numbers Function(const Numbers *inputs);

/* These are constants, so the formula is inlined and the loops over its inputs are unrolled. */
typedef struct {
    Function *function;
    int inputs;
    aclDataType stored; /* NUMBER_DTYPE, or a narrower float that is widened as it is read */
} Application;

/* Floats that are computed as doubles come in whole vectors only. */
KERNEL_INLINE Numbers read_stored(const void *row, int64_t x, int64_t count, aclDataType stored) {
    if (stored == NUMBER_DTYPE) return numbers_read(row, x, count);
    HalfVec floats;
    memcpy(&floats, (const float *)row + x, sizeof floats);
    return (Numbers)doubles_widen(floats);
}

KERNEL_INLINE void write_stored(void *row, int64_t x, int64_t count, aclDataType stored, Numbers values) {
    if (stored == NUMBER_DTYPE) {
        numbers_write(row, x, count, values);
        return;
    }
    HalfVec floats = doubles_narrow((Doubles)values);
    memcpy((float *)row + x, &floats, sizeof floats);
}

typedef struct {
    const void *values;
    int64_t mask;      /* 0 for an input that repeats, which makes every position read the one vector at `values` */
    const void *later; /* what is asked for while `values` is read */
} InputRow;

KERNEL_INLINE NumberBits splat_bits(const void *element) {
    NumberBits lanes = {0};
    __typeof__(lanes[0]) bits;
    memcpy(&bits, element, sizeof bits);
    return lanes + bits;
}

/* So many inputs are asked for early. The loops of the narrowest integers are too short to have room for that. */
enum { STREAMS = 2 };

KERNEL_INLINE InputRow input_row(const Chunk *chunk, int input, int64_t r, aclDataType stored, Vec *repeated) {
    const void *values = row_at(chunk->in[input], r, stored);
    int64_t ahead = bytes_ahead_of_rows(chunk->columns, chunk->in[input].pitch, element_size(stored));
    if (!chunk->repeats[input]) return (InputRow){values, -1, (const void *)((uintptr_t)values + (uintptr_t)ahead)};
    *repeated = stored == ACL_FLOAT ? vec_splat(*(const float *)values) : (Vec)splat_bits(values);
    return (InputRow){repeated, 0, repeated};
}

KERNEL_INLINE void map_vector(Application formula, const InputRow *rows, void *out, int64_t x, int64_t count) {
    Numbers inputs[MAX_MAP_INPUTS];
    UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        if (i < STREAMS && sizeof(Number) >= sizeof(float)) prefetch(rows[i].later, x & rows[i].mask, formula.stored);
        inputs[i] = read_stored(rows[i].values, x & rows[i].mask, count, formula.stored);
    }
    write_stored(out, x, count, formula.stored, formula.function(inputs));
}

KERNEL_INLINE void map_rows(const Chunk *chunk, Application formula) {
    for (int64_t r = 0, width = chunk->columns; r < chunk->rows; r++) {
        Vec repeated[MAX_MAP_INPUTS];
        InputRow rows[MAX_MAP_INPUTS];
        UNROLL
        for (int i = 0; i < formula.inputs; i++) rows[i] = input_row(chunk, i, r, formula.stored, &repeated[i]);
        void *out = row_at(chunk->out[0], r, formula.stored);
        int64_t x = 0;
        for (; x + NUMBER_LANES <= width; x += NUMBER_LANES) map_vector(formula, rows, out, x, NUMBER_LANES);
        if (x < width) map_vector(formula, rows, out, x, width - x);
    }
}

_Static_assert(GROUP_COLUMNS % (PAIR * LANES) == 0, "a group must be whole pairs of vectors");

/* An input that repeats is a FLOAT here too. */
KERNEL_INLINE void map_narrow_pair(Application formula, const InputRow *rows, void *out, int64_t x, bool gives_floats) {
    Numbers inputs[PAIR][MAX_MAP_INPUTS];
    Vec values[PAIR];
    UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        if (rows[i].mask) {
            prefetch(rows[i].later, x, formula.stored);
            vecs_read(values, PAIR, rows[i].values, x, LANES, formula.stored);
        }
        UNROLL
        for (int v = 0; v < PAIR; v++) inputs[v][i] = (Numbers)(rows[i].mask ? values[v] : vec_load(rows[i].values));
    }
    UNROLL
    for (int v = 0; v < PAIR; v++) values[v] = (Vec)formula.function(inputs[v]);
    if (gives_floats)
        write_widened_pair((float *)out + x, values, formula.stored);
    else
        vecs_write(out, x, LANES, formula.stored, values, PAIR);
}

KERNEL_INLINE void map_narrow_rows(const Chunk *chunk, Application formula) {
    for (int64_t r = 0, width = chunk->columns; r < chunk->rows; r++) {
        Vec repeated[MAX_MAP_INPUTS];
        InputRow rows[MAX_MAP_INPUTS];
        UNROLL
        for (int i = 0; i < formula.inputs; i++)
            rows[i] = input_row(chunk, i, r, chunk->repeats[i] ? ACL_FLOAT : formula.stored, &repeated[i]);
        bool gives_floats = chunk->gives_floats;
        void *out = row_at(chunk->out[0], r, gives_floats ? ACL_FLOAT : formula.stored);
        for (int64_t x = 0; x < width; x += PAIR * LANES) map_narrow_pair(formula, rows, out, x, gives_floats);
    }
}

/* Applies a formula to the whole vectors of one row. */
typedef void VectorLoop(const InputRow *inputs, void *out, int64_t width);

KERNEL_INLINE void map_whole_vectors(const InputRow *inputs, void *out, int64_t width, Application formula) {
    InputRow rows[MAX_MAP_INPUTS];
    UNROLL
    for (int i = 0; i < formula.inputs; i++) rows[i] = inputs[i];
    for (int64_t x = 0; x < width; x += NUMBER_LANES) map_vector(formula, rows, out, x, NUMBER_LANES);
}

KERNEL_INLINE Vec read_end(const char *row, int64_t bytes) {
    if (sizeof(Number) >= sizeof(float)) return vec_read(row, 0, bytes / (int64_t)sizeof(float), ACL_FLOAT);
    Vec end = {0};
    memcpy(&end, row, (size_t)bytes);
    return end;
}

KERNEL_INLINE void write_end(char *row, int64_t bytes, Vec end) {
    if (sizeof(Number) >= sizeof(float))
        vec_write(row, 0, bytes / (int64_t)sizeof(float), ACL_FLOAT, end);
    else
        memcpy(row, &end, (size_t)bytes);
}

/*
 * Does what map_rows does, but once for all the formulas of a file: the end of a row goes through whole vectors on the
 * stack. That costs a little for each row, and takes half the time to compile.
 */
static __attribute__((noinline, unused)) void map_rows_through(const Chunk *chunk, VectorLoop *loop, int inputs) {
    const aclDataType stored = IS_DOUBLE && chunk->dtype == ACL_FLOAT ? ACL_FLOAT : NUMBER_DTYPE;
    int64_t size = element_size(stored), rest = chunk->columns % NUMBER_LANES, whole = chunk->columns - rest;
    for (int64_t r = 0; r < chunk->rows; r++) {
        Vec vectors[MAX_MAP_INPUTS], results;
        InputRow rows[MAX_MAP_INPUTS];
        char *out = row_at(chunk->out[0], r, stored);
        for (int i = 0; i < inputs; i++) rows[i] = input_row(chunk, i, r, stored, &vectors[i]);
        loop(rows, out, whole);
        if (rest == 0) continue;
        for (int i = 0; i < inputs; i++) {
            if (rows[i].mask) vectors[i] = read_end((const char *)rows[i].values + whole * size, rest * size);
            rows[i] = (InputRow){&vectors[i], 0, &vectors[i]};
        }
        loop(rows, &results, NUMBER_LANES);
        write_end(out + whole * size, rest * size, results);
    }
}

/* Returns false unless the chunk has 16-bit rows. */
KERNEL_INLINE bool map_16_bits(const Chunk *chunk, Function *function, int inputs) {
    if (chunk->dtype == ACL_BF16)
        map_narrow_rows(chunk, (Application){function, inputs, ACL_BF16});
    else if (chunk->dtype == ACL_FLOAT16)
        map_narrow_rows(chunk, (Application){function, inputs, ACL_FLOAT16});
    return chunk->dtype != ACL_FLOAT;
}
