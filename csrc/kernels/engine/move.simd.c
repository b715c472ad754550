/* The loops that move.h declares. They widen or narrow floats on the way, and transpose in registers if they must. */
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
    aclDataType dtype;
    bool storing, streams;
} Plane;

KERNEL_INLINE void move_vector(Plane p, int64_t tensor_index, int64_t float_index, int64_t count) {
    if (p.storing)
        vec_write(p.tensor, tensor_index, count, p.dtype, vec_read(p.floats, float_index, count, ACL_FLOAT));
    else
        vec_write(p.floats, float_index, count, ACL_FLOAT, vec_read(p.tensor, tensor_index, count, p.dtype));
}

/* Both sides are consecutive. A row's last vector overlaps the one before it, which is cheaper than a partial move. */
KERNEL_INLINE void move_runs(Plane p) {
    enum { STREAM_AHEAD = 1024 };
    int64_t last = p.columns.extent - LANES;
    for (int64_t row = 0; last == 0 && row < p.rows.extent; row++)
        move_vector(p, row * p.rows.tensor_stride, row * p.rows.float_stride, LANES);
    for (int64_t row = 0; last != 0 && row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_stride, f = row * p.rows.float_stride;
        if (last < 0) {
            move_vector(p, t, f, p.columns.extent);
            continue;
        }
        for (int64_t x = 0; x < last && !p.streams; x += LANES) move_vector(p, t + x, f + x, LANES);
        for (int64_t x = 0; x < last && p.streams; x += LANES) {
            prefetch(p.tensor, t + x + STREAM_AHEAD, p.dtype);
            move_vector(p, t + x, f + x, LANES);
        }
        move_vector(p, t + last, f + last, LANES);
    }
}

/* Each row repeats one element, as a broadcast tensor or a scalar does. */
KERNEL_INLINE void load_repeats(Plane p) {
    for (int64_t row = 0; row < p.rows.extent; row++) {
        Vec value = vec_splat(element_read(p.tensor, row * p.rows.tensor_stride, p.dtype));
        float *floats = p.floats + row * p.rows.float_stride;
        int64_t x = 0;
        for (; x + LANES <= p.columns.extent; x += LANES) vec_store(floats + x, value);
        if (x < p.columns.extent) vec_store_part(floats + x, value, p.columns.extent - x);
    }
}

/* The input of a convolution with stride 2. */
KERNEL_INLINE void load_every_other(Plane p) {
    for (int64_t row = 0; row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_stride, f = row * p.rows.float_stride, left = p.columns.extent;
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
            odd = vec_read(p.floats, p.rows.float_stride + x, left, ACL_FLOAT);
        vec_write(p.tensor, 2 * x, 2 * left, p.dtype, vec_zip_low(even, odd));
        if (2 * left > LANES) vec_write(p.tensor, 2 * x + LANES, 2 * left - LANES, p.dtype, vec_zip_high(even, odd));
    }
}

/* One side of a transposition: lines of consecutive elements, `pitch` apart. */
typedef struct {
    void *data;
    int64_t pitch, length;
    aclDataType dtype;
} MovedLines;

/* Where a vector is a whole cache line, a square spares each line of the source three visits. */
KERNEL_INLINE void transpose_square(MovedLines from, MovedLines to, int64_t x, int64_t y) {
    Vec square[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) square[i] = vec_read(from.data, (y + i) * from.pitch + x, LANES, from.dtype);
    vec_transpose(square);
    UNROLL
    for (int i = 0; i < LANES; i++) vec_write(to.data, (x + i) * to.pitch + y, LANES, to.dtype, square[i]);
}

/* Four elements from each of `count` lines. The loads do the part of the shuffling that is dearest. */
KERNEL_INLINE void transpose_quads(MovedLines from, MovedLines to, int64_t x, int64_t y, int64_t count) {
    const void *source = opaque_address(row_at((Rows){from.data, 1}, y * from.pitch + x, from.dtype));
    void *target = (void *)opaque_address(row_at((Rows){to.data, 1}, x * to.pitch + y, to.dtype));
    int64_t starts[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) starts[i] = min64(i, count - 1) * from.pitch;
    Vec quads[4];
    UNROLL
    for (int i = 0; i < 4; i++) quads[i] = quads_read(source, starts + i, from.dtype);
    quads_transpose(quads);
    UNROLL
    for (int i = 0; i < 4; i++) vec_write(target, i * to.pitch, count, to.dtype, quads[i]);
}

/* The inner loop follows the tensor's memory. The last blocks overlap their neighbours, as a run's last vector does. */
KERNEL_INLINE void transpose_blocks(Plane p, int64_t width, int64_t count) {
    MovedLines tensor = {p.tensor, p.columns.tensor_stride, p.rows.extent, p.dtype};
    MovedLines floats = {p.floats, p.rows.float_stride, p.columns.extent, ACL_FLOAT};
    MovedLines from = p.storing ? floats : tensor, to = p.storing ? tensor : floats;
    int64_t outer_stride = p.storing ? width : count, inner_stride = p.storing ? count : width;
    for (int64_t next = 0; next < floats.length; next += outer_stride) {
        int64_t outer = min64(next, floats.length - outer_stride), last = tensor.length - inner_stride;
        for (int64_t inner = 0;; inner = min64(inner + inner_stride, last)) {
            int64_t x = p.storing ? outer : inner, y = p.storing ? inner : outer;
            width == 4 ? transpose_quads(from, to, x, y, count) : transpose_square(from, to, x, y);
            if (inner == last) break;
        }
    }
}

KERNEL_INLINE void transpose_span(Plane p) {
    int64_t target_length = p.storing ? p.rows.extent : p.columns.extent;
    if (target_length < LANES)
        transpose_blocks(p, 4, target_length);
    else if (sizeof(Vec) == CACHE_LINE && min64(p.rows.extent, p.columns.extent) >= LANES)
        transpose_blocks(p, LANES, LANES);
    else
        transpose_blocks(p, 4, LANES);
}

/*
 * The tensor is consecutive along the rows and the floats along the columns, as with a channels-last view. Each cache
 * line of the floats is visited several times, so they go in spans that stay in L1.
 */
KERNEL_INLINE void move_transposed(Plane p) {
    enum { SPAN = 128 };
    for (int64_t left = p.rows.extent; left > 0; left -= p.rows.extent) {
        p.rows.extent = left < (p.storing ? 3 * SPAN / 2 : 3 * SPAN) ? left : SPAN;
        transpose_span(p);
        p.tensor = row_at((Rows){p.tensor, 1}, p.rows.extent, p.dtype);
        p.floats += p.rows.extent * p.rows.float_stride;
    }
}

KERNEL_INLINE void move_element(Plane p, int64_t tensor_index, int64_t float_index) {
    if (p.storing)
        element_write(p.tensor, tensor_index, p.dtype, p.floats[float_index]);
    else
        p.floats[float_index] = element_read(p.tensor, tensor_index, p.dtype);
}

KERNEL_INLINE void move_elements(Plane p) {
    enum { PATTERNS_AHEAD = 12 };
    for (int64_t row = 0; row < p.rows.extent; row++) {
        int64_t t = row * p.rows.tensor_stride, f = row * p.rows.float_stride;
        if (p.pattern) {
            if (row + PATTERNS_AHEAD < p.rows.extent)
                prefetch(p.tensor, t + PATTERNS_AHEAD * p.rows.tensor_stride, p.dtype);
            for (int64_t i = 0; i < p.pattern->count; i++)
                move_element(p, t + p.pattern->tensor_offsets[i], f + p.pattern->float_offsets[i]);
        } else {
            for (int64_t x = 0; x < p.columns.extent; x++)
                move_element(p, t + x * p.columns.tensor_stride, f + x * p.columns.float_stride);
        }
    }
}

KERNEL_INLINE void move_planes(const Move *move, aclDataType dtype, bool storing, MoveMethod method) {
    Plane p = {.rows = move->rows,
               .columns = move->columns,
               .pattern = move->pattern,
               .dtype = dtype,
               .storing = storing,
               .streams = move->streams};
    MoveAxis planes = move->planes;
    int64_t size = dtype_size(dtype);
    for (int64_t plane = 0; plane < planes.extent; plane++) {
        p.tensor = (char *)move->tensor + plane * planes.tensor_stride * size;
        p.floats = move->floats + plane * planes.float_stride;
        switch (method) {
        case BY_RUNS: move_runs(p); break;
        case BY_REPEATS: load_repeats(p); break;
        case BY_PAIRS: storing ? store_interleaved(p) : load_every_other(p); break;
        case BY_TRANSPOSING: move_transposed(p); break;
        default: move_elements(p);
        }
    }
}

KERNEL_INLINE void move_any_dtype(const Move *move, bool storing) {
    MoveMethod method = move_method(move, storing);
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

const MoveLoops PER_ISA(move_loops) = {.lanes = LANES, .load = load, .store = store};
