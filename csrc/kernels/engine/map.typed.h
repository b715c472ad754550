/*
 * Turns a formula into a map's loop: map1 takes a function of one Numbers, map2 one of two, and so on. The loop
 * TAKES_REPEATS. If the file defines MAPS_16_BITS first, it also TAKES_16_BIT_GROUPS, for three times the code.
 */
#pragma once

#include "kernels/engine/map.h"
#include "kernels/simd/numbers.h"

#ifndef MAPS_16_BITS
#define MAPS_16_BITS false
#endif

typedef Numbers Function1(Numbers);
typedef Numbers Function2(Numbers, Numbers);
typedef Numbers Function3(Numbers, Numbers, Numbers);
typedef Numbers Function4(Numbers, Numbers, Numbers, Numbers);
typedef Numbers Function5(Numbers, Numbers, Numbers, Numbers, Numbers);
typedef Numbers Function7(Numbers, Numbers, Numbers, Numbers, Numbers, Numbers, Numbers);

/* All the signatures share one loop. These are constants, so the casts fold away and the formula is inlined. */
typedef struct {
    void (*function)(void);
    int inputs;
    aclDataType stored; /* NUMBER_DTYPE, or a narrower float that is widened as it is read */
} Mapping;

KERNEL_INLINE Numbers apply(Mapping mapping, const Numbers *x) {
    switch (mapping.inputs) {
    case 1: return ((Function1 *)mapping.function)(x[0]);
    case 2: return ((Function2 *)mapping.function)(x[0], x[1]);
    case 3: return ((Function3 *)mapping.function)(x[0], x[1], x[2]);
    case 4: return ((Function4 *)mapping.function)(x[0], x[1], x[2], x[3]);
    case 5: return ((Function5 *)mapping.function)(x[0], x[1], x[2], x[3], x[4]);
    default: return ((Function7 *)mapping.function)(x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
    }
}

typedef float NarrowNumbers __attribute__((vector_size(NUMBER_LANES * sizeof(float))));

KERNEL_INLINE Numbers read_stored(const void *row, int64_t x, int64_t count, aclDataType stored) {
    if (stored == NUMBER_DTYPE) return numbers_read(row, x, count);
    NarrowNumbers narrow = {0};
    const float *source = (const float *)row + x;
    count == NUMBER_LANES ? (void)memcpy(&narrow, source, sizeof narrow) : copy_short(&narrow, source, count * 4);
    return __builtin_convertvector(narrow, Numbers);
}

KERNEL_INLINE void write_stored(void *row, int64_t x, int64_t count, aclDataType stored, Numbers values) {
    if (stored == NUMBER_DTYPE) {
        numbers_write(row, x, count, values);
        return;
    }
    NarrowNumbers narrow = __builtin_convertvector(values, NarrowNumbers);
    float *target = (float *)row + x;
    count == NUMBER_LANES ? (void)memcpy(target, &narrow, sizeof narrow) : copy_short(target, &narrow, count * 4);
}

typedef struct {
    const void *values;
    int64_t mask; /* 0 for an input that repeats, which makes every position read the one vector at `values` */
} InputRow;

KERNEL_INLINE InputRow input_row(const Chunk *chunk, int input, int64_t r, aclDataType stored, Vec *repeated) {
    const void *values = row_at(chunk->in[input], r, stored);
    if (!chunk->repeats[input]) return (InputRow){values, -1};
    uint64_t wide = 0;
    memcpy(&wide, values, (size_t)element_size(stored));
    *repeated = stored == ACL_FLOAT ? (Vec)((Bits){0} + (uint32_t)wide) : (Vec)((Longs){0} + wide);
    return (InputRow){repeated, 0};
}

/* The first inputs are asked for early, since the hardware's own prefetching stops at the end of each page. */
enum { STREAMS = 2, AHEAD = 512 };

KERNEL_INLINE void map_vector(Mapping mapping, const InputRow *rows, void *out, int64_t x, int64_t count) {
    Numbers inputs[MAX_MAP_INPUTS];
    UNROLL
    for (int i = 0; i < mapping.inputs; i++) {
        if (i < STREAMS) prefetch(rows[i].values, (x + AHEAD) & rows[i].mask, mapping.stored);
        inputs[i] = read_stored(rows[i].values, x & rows[i].mask, count, mapping.stored);
    }
    write_stored(out, x, count, mapping.stored, apply(mapping, inputs));
}

KERNEL_INLINE void map_rows(const Chunk *chunk, Mapping mapping) {
    for (int64_t r = 0, width = chunk->columns; r < chunk->rows; r++) {
        Vec repeated[MAX_MAP_INPUTS];
        InputRow rows[MAX_MAP_INPUTS];
        UNROLL
        for (int i = 0; i < mapping.inputs; i++) rows[i] = input_row(chunk, i, r, mapping.stored, &repeated[i]);
        void *out = row_at(chunk->out[0], r, mapping.stored);
        int64_t x = 0;
        for (; x + NUMBER_LANES <= width; x += NUMBER_LANES) map_vector(mapping, rows, out, x, NUMBER_LANES);
        if (x < width) map_vector(mapping, rows, out, x, width - x);
    }
}

_Static_assert(GROUP_COLUMNS % (PAIR * LANES) == 0, "a group must be whole pairs of vectors");

/* An input that repeats is a FLOAT here too. */
KERNEL_INLINE void map_narrow_pair(Mapping mapping, const InputRow *rows, void *out, int64_t x) {
    Numbers inputs[PAIR][MAX_MAP_INPUTS];
    Vec values[PAIR];
    UNROLL
    for (int i = 0; i < mapping.inputs; i++) {
        if (rows[i].mask) {
            prefetch(rows[i].values, x + 2 * AHEAD, mapping.stored);
            vecs_read(values, PAIR, rows[i].values, x, LANES, mapping.stored);
        }
        UNROLL
        for (int v = 0; v < PAIR; v++) inputs[v][i] = (Numbers)(rows[i].mask ? values[v] : vec_load(rows[i].values));
    }
    UNROLL
    for (int v = 0; v < PAIR; v++) values[v] = (Vec)apply(mapping, inputs[v]);
    vecs_write(out, x, LANES, mapping.stored, values, PAIR);
}

KERNEL_INLINE void map_narrow_rows(const Chunk *chunk, Mapping mapping) {
    for (int64_t r = 0, width = chunk->columns; r < chunk->rows; r++) {
        Vec repeated[MAX_MAP_INPUTS];
        InputRow rows[MAX_MAP_INPUTS];
        UNROLL
        for (int i = 0; i < mapping.inputs; i++)
            rows[i] = input_row(chunk, i, r, chunk->repeats[i] ? ACL_FLOAT : mapping.stored, &repeated[i]);
        void *out = row_at(chunk->out[0], r, mapping.stored);
        for (int64_t x = 0; x < width; x += PAIR * LANES) map_narrow_pair(mapping, rows, out, x);
    }
}

KERNEL_INLINE void map_chunk(const Chunk *chunk, void (*function)(void), int inputs) {
    if (MAPS_16_BITS && IS_FLOAT && chunk->dtype == ACL_BF16)
        map_narrow_rows(chunk, (Mapping){function, inputs, ACL_BF16});
    else if (MAPS_16_BITS && IS_FLOAT && chunk->dtype == ACL_FLOAT16)
        map_narrow_rows(chunk, (Mapping){function, inputs, ACL_FLOAT16});
    else
        map_rows(chunk, (Mapping){function, inputs, NUMBER_DTYPE});
}

KERNEL_INLINE void map1(const Chunk *chunk, Function1 *function) {
    map_chunk(chunk, (void (*)(void))function, 1);
}
KERNEL_INLINE void map2(const Chunk *chunk, Function2 *function) {
    map_chunk(chunk, (void (*)(void))function, 2);
}
KERNEL_INLINE void map3(const Chunk *chunk, Function3 *function) {
    map_chunk(chunk, (void (*)(void))function, 3);
}
KERNEL_INLINE void map4(const Chunk *chunk, Function4 *function) {
    map_chunk(chunk, (void (*)(void))function, 4);
}
KERNEL_INLINE void map5(const Chunk *chunk, Function5 *function) {
    map_chunk(chunk, (void (*)(void))function, 5);
}
KERNEL_INLINE void map7(const Chunk *chunk, Function7 *function) {
    map_chunk(chunk, (void (*)(void))function, 7);
}
