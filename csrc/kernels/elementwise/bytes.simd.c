/* formula_quantise, straight from FLOAT, FLOAT16 or BF16 into bytes. Its bounds must be constants. */
#include "kernels/elementwise/formulas.h"
#include "kernels/simd/simd.h"

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

enum { X, SCALE, OFFSET, LOW, HIGH };

typedef struct {
    const void *x;
    const float *scale, *offset;
    int64_t scale_mask, offset_mask; /* 0 for one that repeats, which makes every position read the same vector */
    int64_t ahead;                   /* elements from here to the same place in the next chunk */
    float low, high;
    uint8_t *out;
} QuantisedRow;

/* Adding 1.5 * 2^23 rounds a small value to a whole number, which then stands in the lowest bits. */
KERNEL_INLINE Bytes lowest_bytes(Vec value) {
    Bits bits = (Bits)(value + 0x1.8p23F) & ~vec_is_nan(value);
    return LANES == 16 ? __builtin_convertvector(bits, Bytes)
                       : __builtin_convertvector(bits_narrow(bits & 0xFF), Bytes);
}

KERNEL_INLINE void quantise_vector(const QuantisedRow *row, int64_t x, int64_t count, aclDataType dtype) {
    /* A FLOAT input is mostly a temporary, which the cache holds already. */
    if (dtype != ACL_FLOAT) prefetch(row->x, x + row->ahead, dtype);
    Vec scale = vec_read(row->scale, x & row->scale_mask, count, ACL_FLOAT);
    Vec offset = vec_read(row->offset, x & row->offset_mask, count, ACL_FLOAT);
    Bytes bytes = lowest_bytes(vec_clamp(vec_read(row->x, x, count, dtype) * scale + offset, row->low, row->high));
    memcpy(row->out + x, &bytes, (size_t)count);
}

KERNEL_INLINE const float *factors_of(const Chunk *chunk, int input, int64_t r, Vec *repeated) {
    const float *factors = row_at(chunk->in[input], r, ACL_FLOAT);
    *repeated = vec_splat(*factors);
    return chunk->repeats[input] ? (const float *)repeated : factors;
}

KERNEL_INLINE void quantise_rows(const Chunk *chunk, aclDataType dtype) {
    for (int64_t r = 0, width = chunk->columns, x; r < chunk->rows; r++) {
        Vec scale, offset;
        const QuantisedRow row = {.x = row_at(chunk->in[X], r, dtype),
                                  .scale = factors_of(chunk, SCALE, r, &scale),
                                  .offset = factors_of(chunk, OFFSET, r, &offset),
                                  .scale_mask = chunk->repeats[SCALE] ? 0 : -1,
                                  .offset_mask = chunk->repeats[OFFSET] ? 0 : -1,
                                  .ahead = chunk->rows * width,
                                  .low = *(const float *)chunk->in[LOW].data,
                                  .high = *(const float *)chunk->in[HIGH].data,
                                  .out = (uint8_t *)chunk->out->data + r * chunk->out->pitch};
        for (x = 0; x + LANES <= width; x += LANES) quantise_vector(&row, x, LANES, dtype);
        if (x < width) quantise_vector(&row, x, width - x, dtype);
    }
}

void PER_ISA(quantise_to_bytes)(const Chunk *chunk) {
    switch (chunk->variant) {
    case ACL_FLOAT16: quantise_rows(chunk, ACL_FLOAT16); break;
    case ACL_BF16: quantise_rows(chunk, ACL_BF16); break;
    default: quantise_rows(chunk, ACL_FLOAT);
    }
}
