/* The multiply engine's one tile for DOUBLE, which exact calls use. */
#include "kernels/engine/multiply_doubles.h"

#include "kernels/simd/simd.h"

KERNEL_INLINE void multiply_tile(const DoubleChains *block, int64_t first_row, int rows, int64_t x) {
    Doubles chains[DOUBLE_TILE_ROWS][PAIR] = {0};
    const double *left[DOUBLE_TILE_ROWS], *right = block->right + x;
    UNROLL
    for (int r = 0; r < rows; r++) left[r] = opaque_address(block->left + (first_row + r) * block->left_pitch);
    for (int64_t k = 0; k < block->terms; k++, right += block->pitch) {
        Doubles low = doubles_read(right, 0, WIDE_LANES), high = doubles_read(right, WIDE_LANES, WIDE_LANES);
        UNROLL
        for (int r = 0; r < rows; r++) {
            /* Subtracting 0 fills the lanes, and unlike adding it keeps -0. */
            Doubles factor = left[r][block->left_terms[k]] - (Doubles){0};
            chains[r][0] = doubles_fma(factor, low, chains[r][0]);
            chains[r][1] = doubles_fma(factor, high, chains[r][1]);
        }
    }
    double *sums = block->sums + first_row * block->pitch + x;
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < PAIR; v++) {
            int64_t at = r * block->pitch + v * WIDE_LANES;
            doubles_write(sums, at, WIDE_LANES, doubles_read(sums, at, WIDE_LANES) + chains[r][v]);
        }
    }
}

void PER_ISA(multiply_doubles)(const DoubleChains *given) {
    enum { HALF_TILE = DOUBLE_TILE_ROWS / 2 };
    const DoubleChains block = *given;
    for (int64_t x = 0; x < block.width; x += PAIR * WIDE_LANES) {
        int64_t row = 0;
        for (; row + DOUBLE_TILE_ROWS <= block.rows; row += DOUBLE_TILE_ROWS)
            multiply_tile(&block, row, DOUBLE_TILE_ROWS, x);
        for (; row + HALF_TILE <= block.rows; row += HALF_TILE) multiply_tile(&block, row, HALF_TILE, x);
        for (; row < block.rows; row++) multiply_tile(&block, row, 1, x);
    }
}
