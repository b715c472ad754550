#include "kernels/engine/move.h"

#include "core/minifloat.h"
#include "kernels/simd/simd.h"

KERNEL_INLINE float element_read(const void *array, int64_t index, aclDataType dtype) {
    switch (dtype) {
    case ACL_FLOAT: return ((const float *)array)[index];
    case ACL_FLOAT16:
    case ACL_BF16: return vec_widen((Halves){((const uint16_t *)array)[index]}, dtype)[0];
    case ACL_HIFLOAT8: return hifloat8_to_float(((const uint8_t *)array)[index]);
    case ACL_FLOAT8_E4M3FN: return e4m3_to_float(((const uint8_t *)array)[index]);
    case ACL_FLOAT8_E5M2: return e5m2_to_float(((const uint8_t *)array)[index]);
    default: __builtin_trap(); /* no float can hold the others, which values.h moves */
    }
}

KERNEL_INLINE void element_write(void *array, int64_t index, aclDataType dtype, float value) {
    switch (dtype) {
    case ACL_FLOAT: ((float *)array)[index] = value; break;
    case ACL_FLOAT16:
    case ACL_BF16: ((uint16_t *)array)[index] = vec_narrow((Vec){value}, dtype)[0]; break;
    case ACL_HIFLOAT8: ((uint8_t *)array)[index] = hifloat8_from_float(value); break;
    case ACL_FLOAT8_E4M3FN: ((uint8_t *)array)[index] = e4m3_from_float(value); break;
    case ACL_FLOAT8_E5M2: ((uint8_t *)array)[index] = e5m2_from_float(value); break;
    default: __builtin_trap();
    }
}

/* One plane of a Move, with its direction and dtype as constants. */
typedef struct {
    void *tensor;
    float *floats;
    MoveAxis rows, columns;
    const Pattern *pattern;
    Lookahead *lookahead;
    aclDataType dtype;
    bool storing;
} Plane;

KERNEL_INLINE void move_vector(Plane p, int64_t tensor_index, int64_t float_index, int64_t count) {
    if (p.storing)
        vec_write(p.tensor, tensor_index, count, p.dtype, vec_read(p.floats, float_index, count, ACL_FLOAT));
    else
        vec_write(p.floats, float_index, count, ACL_FLOAT, vec_read(p.tensor, tensor_index, count, p.dtype));
}

/* Both sides are consecutive. A row's last vector overlaps the one before it, which is cheaper than a partial move. */
KERNEL_INLINE void move_runs(Plane p) {
    int64_t last = p.columns.extent - LANES;
    for (int64_t row = 0; row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_step, f = row * p.rows.float_step;
        if (last < 0) {
            move_vector(p, t, f, p.columns.extent);
            continue;
        }
        for (int64_t x = 0; x < last; x += LANES) move_vector(p, t + x, f + x, LANES);
        move_vector(p, t + last, f + last, LANES);
    }
}

/* Each row repeats one element, as a broadcast tensor or a scalar does. */
KERNEL_INLINE void load_repeats(Plane p) {
    for (int64_t row = 0; row < p.rows.extent; row++) {
        Vec value = vec_splat(element_read(p.tensor, row * p.rows.tensor_step, p.dtype));
        float *floats = p.floats + row * p.rows.float_step;
        int64_t x = 0;
        for (; x + LANES <= p.columns.extent; x += LANES) vec_store(floats + x, value);
        if (x < p.columns.extent) vec_store_part(floats + x, value, p.columns.extent - x);
    }
}

/* The input of a convolution with stride 2. */
KERNEL_INLINE void load_every_other(Plane p) {
    for (int64_t row = 0; row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_step, f = row * p.rows.float_step, left = p.columns.extent;
        for (; left > LANES; left -= LANES, t += 2 * LANES, f += LANES)
            vec_store(p.floats + f,
                      vec_even(vec_read(p.tensor, t, LANES, p.dtype), vec_read(p.tensor, t + LANES, LANES, p.dtype)));
        int64_t span = 2 * left - 1;
        Vec high = span > LANES ? vec_read(p.tensor, t + LANES, span - LANES, p.dtype) : vec_splat(0);
        vec_write(p.floats, f, left, ACL_FLOAT, vec_even(vec_read(p.tensor, t, span, p.dtype), high));
    }
}

/* The two phases of a transposed convolution with stride 2. */
KERNEL_INLINE void store_interleaved(Plane p) {
    for (int64_t x = 0; x < p.columns.extent; x += LANES) {
        int64_t left = p.columns.extent - x;
        Vec even = vec_read(p.floats, x, left, ACL_FLOAT),
            odd = vec_read(p.floats, p.rows.float_step + x, left, ACL_FLOAT);
        vec_write(p.tensor, 2 * x, 2 * left, p.dtype, vec_zip_low(even, odd));
        if (2 * left > LANES) vec_write(p.tensor, 2 * x + LANES, 2 * left - LANES, p.dtype, vec_zip_high(even, odd));
    }
}

KERNEL_INLINE void move_square(Plane p, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    int64_t t = row + column * p.columns.tensor_step, f = row * p.rows.float_step + column;
    Vec square[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        if (i >= (p.storing ? rows : columns))
            square[i] = vec_splat(0);
        else if (p.storing)
            square[i] = vec_read(p.floats, f + i * p.rows.float_step, columns, ACL_FLOAT);
        else
            square[i] = vec_read(p.tensor, t + i * p.columns.tensor_step, rows, p.dtype);
    }
    vec_transpose(square);
    UNROLL
    for (int i = 0; i < LANES; i++) {
        if (i >= (p.storing ? columns : rows)) break;
        if (p.storing)
            vec_write(p.tensor, t + i * p.columns.tensor_step, rows, p.dtype, square[i]);
        else
            vec_write(p.floats, f + i * p.rows.float_step, columns, ACL_FLOAT, square[i]);
    }
}

/*
 * The tensor is consecutive along the rows and the floats along the columns, as with a channels-last view. The last
 * squares overlap their neighbours, as a run's last vector does.
 */
KERNEL_INLINE void move_transposed(Plane p) {
    int64_t rows = min64(p.rows.extent, LANES), columns = min64(p.columns.extent, LANES);
    for (int64_t x = 0; x < p.columns.extent; x += LANES) {
        for (int64_t y = 0; y < p.rows.extent; y += LANES) {
            int64_t row = min64(y, p.rows.extent - rows), column = min64(x, p.columns.extent - columns);
            if (p.lookahead) prefetch_some(p.lookahead);
            if (rows == LANES && columns == LANES)
                move_square(p, row, column, LANES, LANES);
            else
                move_square(p, row, column, rows, columns);
        }
    }
}

KERNEL_INLINE void move_element(Plane p, int64_t tensor_index, int64_t float_index) {
    if (p.storing)
        element_write(p.tensor, tensor_index, p.dtype, p.floats[float_index]);
    else
        p.floats[float_index] = element_read(p.tensor, tensor_index, p.dtype);
}

KERNEL_INLINE void move_elements(Plane p) {
    enum { ROWS_AHEAD = 12 };
    for (int64_t row = 0; row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_step, f = row * p.rows.float_step;
        if (p.pattern) {
            if (row + ROWS_AHEAD < p.rows.extent) prefetch(p.tensor, t + ROWS_AHEAD * p.rows.tensor_step, p.dtype);
            for (int64_t i = 0; i < p.pattern->count; i++)
                move_element(p, t + p.pattern->tensor_offsets[i], f + p.pattern->float_offsets[i]);
        } else {
            for (int64_t x = 0; x < p.columns.extent; x++)
                move_element(p, t + x * p.columns.tensor_step, f + x * p.columns.float_step);
        }
    }
}

typedef enum { BY_ELEMENTS, BY_RUNS, BY_REPEATS, BY_PAIRS, BY_SQUARES } Method;

KERNEL_INLINE Method choose_method(const Move *move, bool storing) {
    MoveAxis rows = move->rows, columns = move->columns;
    if (move->pattern || columns.float_step != 1) return BY_ELEMENTS;
    if (columns.tensor_step == 1) return BY_RUNS;
    if (columns.tensor_step == 0 && !storing) return BY_REPEATS;
    if (columns.tensor_step == 2 && (storing ? rows.tensor_step == 1 && rows.extent == 2 : columns.extent >= 4))
        return BY_PAIRS;
    bool worth_a_square = min64(rows.extent, LANES) * min64(columns.extent, LANES) >= 3 * LANES;
    return rows.tensor_step == 1 && worth_a_square ? BY_SQUARES : BY_ELEMENTS;
}

KERNEL_INLINE void move_planes(const Move *move, aclDataType dtype, bool storing, Method method) {
    Plane p = {.rows = move->rows,
               .columns = move->columns,
               .pattern = move->pattern,
               .lookahead = move->lookahead,
               .dtype = dtype,
               .storing = storing};
    MoveAxis planes = move->planes;
    int64_t size = dtype_size(dtype);
    for (int64_t plane = 0; plane < planes.extent; plane++) {
        p.tensor = (char *)move->tensor + plane * planes.tensor_step * size;
        p.floats = move->floats + plane * planes.float_step;
        switch (method) {
        case BY_RUNS: move_runs(p); break;
        case BY_REPEATS: load_repeats(p); break;
        case BY_PAIRS: storing ? store_interleaved(p) : load_every_other(p); break;
        case BY_SQUARES: move_transposed(p); break;
        default: move_elements(p);
        }
    }
}

KERNEL_INLINE void move_any_dtype(const Move *move, bool storing) {
    Method method = choose_method(move, storing);
    switch (move->dtype) {
    case ACL_FLOAT: move_planes(move, ACL_FLOAT, storing, method); break;
    case ACL_FLOAT16: move_planes(move, ACL_FLOAT16, storing, method); break;
    case ACL_BF16: move_planes(move, ACL_BF16, storing, method); break;
    default: move_planes(move, move->dtype, storing, BY_ELEMENTS);
    }
}

static void load(const Move *move) {
    move_any_dtype(move, false);
}
static void store(const Move *move) {
    move_any_dtype(move, true);
}

const MoveLoops PER_ISA(move_loops) = {.load = load, .store = store};
