/*
 * The geometry of FRACTAL_NZ, the format in which the cube unit keeps a weight. A matrix is cut into
 * strips of a few columns. The strips lie one after the other, each with all its rows, and both sides are
 * padded with zeros to whole blocks.
 */
#pragma once

#include "core/arith.h"
#include "core/view.h"

enum { NZ_BLOCK = 16, MAX_NZ_RANK = 6 };

#define NZ_DTYPES                                                                                                      \
    (BIT(ACL_FLOAT16) | BIT(ACL_BF16) | BIT(ACL_INT8) | BIT(ACL_UINT8) | BIT(ACL_HIFLOAT8) | BIT(ACL_FLOAT8_E4M3FN))

/* The columns of a strip. */
static inline int64_t nz_strip_width(aclDataType dtype) {
    return dtype_size(dtype) == 1 ? 2 * NZ_BLOCK : NZ_BLOCK;
}

/* The shape in which a matrix, or a batch of them, is stored: [..., strips, padded rows, strip width]. */
static inline View nz_blocks_of(const View *stored) {
    View blocks = *stored;
    int rows = stored->rank - 2;
    blocks.shape[rows] = ceil_div(stored->shape[rows + 1], nz_strip_width(stored->dtype));
    blocks.shape[rows + 1] = round_up(stored->shape[rows], NZ_BLOCK);
    blocks.shape[blocks.rank++] = nz_strip_width(stored->dtype);
    return blocks;
}

/* A descriptor's storage shape splits the padded rows into blocks, so it has one more axis. Returns that rank. */
static inline int nz_storage_shape(const View *blocks, int64_t *storage) {
    int rows = blocks->rank - 2;
    for (int axis = 0; axis < rows; axis++) storage[axis] = blocks->shape[axis];
    storage[rows] = blocks->shape[rows] / NZ_BLOCK;
    storage[rows + 1] = NZ_BLOCK;
    storage[rows + 2] = blocks->shape[rows + 1];
    return blocks->rank + 1;
}
