/*
 * Turns a formula into a map's loop. map1, map2 and map3 take one function for each working dtype, with as many
 * arguments as the map has inputs. The loop TAKES_REPEATS. NULL stands for a working dtype that none of the operator's
 * dtypes has.
 */
#pragma once

#include "kernels/engine/map.h"
#include "kernels/simd/simd.h"

/* The nine signatures share one loop. Its arguments are constants, so the casts fold away and the formula is inlined.
 */
typedef void (*Formula)(void);

KERNEL_INLINE Vec apply_to_floats(Formula formula, int inputs, Vec a, Vec b, Vec c) {
    if (inputs == 1) return ((Vec(*)(Vec))formula)(a);
    return inputs == 2 ? ((Vec(*)(Vec, Vec))formula)(a, b) : ((Vec(*)(Vec, Vec, Vec))formula)(a, b, c);
}

KERNEL_INLINE Doubles apply_to_doubles(Formula formula, int inputs, Doubles a, Doubles b, Doubles c) {
    if (inputs == 1) return ((Doubles(*)(Doubles))formula)(a);
    return inputs == 2 ? ((Doubles(*)(Doubles, Doubles))formula)(a, b)
                       : ((Doubles(*)(Doubles, Doubles, Doubles))formula)(a, b, c);
}

KERNEL_INLINE Longs apply_to_longs(Formula formula, int inputs, Longs a, Longs b, Longs c) {
    if (inputs == 1) return ((Longs(*)(Longs))formula)(a);
    return inputs == 2 ? ((Longs(*)(Longs, Longs))formula)(a, b) : ((Longs(*)(Longs, Longs, Longs))formula)(a, b, c);
}

/* Whatever their dtype, values are moved as floats, of which a wide value is two. */
typedef struct {
    const float *floats;
    int64_t mask; /* 0 for an input that repeats, which makes every position read the one vector at `floats` */
} InputRow;

typedef struct {
    float *out;
    InputRow a, b, c;
} MapRow;

KERNEL_INLINE InputRow input_row(const Chunk *chunk, int input, int64_t r, aclDataType dtype, Vec *repeated) {
    const float *floats = row_at(chunk->in[input], r, dtype);
    if (!chunk->repeats[input]) return (InputRow){floats, -1};
    uint64_t wide = 0;
    memcpy(&wide, floats, (size_t)element_size(dtype));
    *repeated = dtype == ACL_FLOAT ? vec_splat(*floats) : (Vec)((Longs){0} + wide);
    return (InputRow){(const float *)repeated, 0};
}

KERNEL_INLINE void map_vector(MapRow row, int64_t x, int64_t count, Formula formula, int inputs, aclDataType dtype) {
    Vec a = vec_read(row.a.floats, x & row.a.mask, count, ACL_FLOAT);
    Vec b = inputs > 1 ? vec_read(row.b.floats, x & row.b.mask, count, ACL_FLOAT) : a;
    Vec c = inputs > 2 ? vec_read(row.c.floats, x & row.c.mask, count, ACL_FLOAT) : a;
    Vec result = dtype == ACL_FLOAT    ? apply_to_floats(formula, inputs, a, b, c)
                 : dtype == ACL_DOUBLE ? (Vec)apply_to_doubles(formula, inputs, (Doubles)a, (Doubles)b, (Doubles)c)
                                       : (Vec)apply_to_longs(formula, inputs, (Longs)a, (Longs)b, (Longs)c);
    vec_write(row.out, x, count, ACL_FLOAT, result);
}

KERNEL_INLINE void map_rows(const Chunk *chunk, Formula formula, int inputs, aclDataType dtype) {
    int64_t width = chunk->columns * element_size(dtype) / element_size(ACL_FLOAT);
    for (int64_t r = 0; r < chunk->rows; r++) {
        Vec a, b, c;
        MapRow row = {.out = row_at(chunk->out[0], r, dtype), .a = input_row(chunk, 0, r, dtype, &a)};
        if (inputs > 1) row.b = input_row(chunk, 1, r, dtype, &b);
        if (inputs > 2) row.c = input_row(chunk, 2, r, dtype, &c);
        int64_t x = 0;
        for (; x + LANES <= width; x += LANES) map_vector(row, x, LANES, formula, inputs, dtype);
        if (x < width) map_vector(row, x, width - x, formula, inputs, dtype);
    }
}

KERNEL_INLINE void map_chunk(const Chunk *chunk, int inputs, Formula f32, Formula f64, Formula i64) {
    if (f32 && chunk->dtype == ACL_FLOAT)
        map_rows(chunk, f32, inputs, ACL_FLOAT);
    else if (f64 && chunk->dtype == ACL_DOUBLE)
        map_rows(chunk, f64, inputs, ACL_DOUBLE);
    else if (i64 && chunk->dtype == ACL_INT64)
        map_rows(chunk, i64, inputs, ACL_INT64);
    else
        __builtin_trap(); /* the declaration has a dtype that the loop lacks, which the operator's tests will meet */
}

KERNEL_INLINE void map1(const Chunk *chunk, Vec (*f32)(Vec), Doubles (*f64)(Doubles), Longs (*i64)(Longs)) {
    map_chunk(chunk, 1, (Formula)f32, (Formula)f64, (Formula)i64);
}

KERNEL_INLINE void map2(const Chunk *chunk, Vec (*f32)(Vec, Vec), Doubles (*f64)(Doubles, Doubles),
                        Longs (*i64)(Longs, Longs)) {
    map_chunk(chunk, 2, (Formula)f32, (Formula)f64, (Formula)i64);
}

KERNEL_INLINE void map3(const Chunk *chunk, Vec (*f32)(Vec, Vec, Vec), Doubles (*f64)(Doubles, Doubles, Doubles),
                        Longs (*i64)(Longs, Longs, Longs)) {
    map_chunk(chunk, 3, (Formula)f32, (Formula)f64, (Formula)i64);
}
