/*
 * Depthwise convolution. With one output channel, multiply() would load a vector for every multiply-add. Here a tile
 * is several lines of one plane instead, and each loaded vector serves them all, through a different tap for each.
 * A line still meets its taps in order, so the bits are those of multiply().
 */
#include "kernels/conv/stencil.h"

#include "kernels/simd/simd.h"

enum { STENCIL_VECTORS = REGISTERS / REGISTERS_PER_STENCIL_VECTOR };

typedef struct {
    Vec sums[STENCIL_LINES][STENCIL_VECTORS];
    const float *band; /* the next input line */
    int vectors;       /* a constant */
} StencilTile;

/* Adds the next input line to the lines [first, end) of the tile. It reaches line 0 through `tap`. */
KERNEL_INLINE void add_line(StencilTile *tile, const Stencil *block, int64_t tap, int first, int end) {
    const float *weights[STENCIL_LINES];
    UNROLL
    for (int r = first; r < end; r++) {
        weights[r] = block->weights + (tap - r) * block->weight_pitch;
        if (!__builtin_constant_p(block->weight_pitch)) weights[r] = opaque_address(weights[r]);
    }
    for (int64_t k = 0; k < block->term_count; k++) {
        Term term = block->terms[k];
        Vec inputs[STENCIL_VECTORS];
        vecs_load_once(inputs, tile->vectors, tile->band + term.right);
        UNROLL
        for (int r = first; r < end; r++) {
            Vec weight = vec_splat(weights[r][term.left]);
            UNROLL
            for (int v = 0; v < tile->vectors; v++) tile->sums[r][v] = vec_fma(weight, inputs[v], tile->sums[r][v]);
        }
    }
    tile->band = opaque_address(tile->band + block->band_pitch);
}

KERNEL_INLINE void stencil_tile(const Stencil *block, int64_t line, int64_t x, int lines, int vectors) {
    StencilTile tile = {.band = block->band + line * block->band_pitch + x, .vectors = vectors};
    prefetch_some(block->lookahead);
    UNROLL
    for (int tap = 0; tap < lines - 1; tap++) add_line(&tile, block, tap, 0, tap + 1);
    for (int64_t tap = lines - 1; tap < block->taps; tap++) add_line(&tile, block, tap, 0, lines);
    UNROLL
    for (int first = 1; first < lines; first++) add_line(&tile, block, block->taps - 1 + first, first, lines);

    int64_t last_count = block->width - x - (vectors - 1) * LANES;
    UNROLL
    for (int r = 0; r < lines; r++) {
        float *sums = block->sums + (line + r) * block->sum_pitch + x;
        UNROLL
        for (int v = 0; v < vectors; v++)
            vec_write(sums, v * LANES, v + 1 < vectors ? LANES : last_count, ACL_FLOAT, tile.sums[r][v] + block->bias);
    }
}

KERNEL_INLINE void stencil_lines(const Stencil *block, int64_t line, int lines) {
    int64_t x = 0;
    for (; block->width - x > (STENCIL_VECTORS - 1) * LANES; x += STENCIL_VECTORS * LANES)
        stencil_tile(block, line, x, lines, STENCIL_VECTORS);
    if (block->width - x > 2 * LANES && STENCIL_VECTORS > 3)
        stencil_tile(block, line, x, lines, 3);
    else if (block->width - x > LANES && STENCIL_VECTORS > 2)
        stencil_tile(block, line, x, lines, 2);
    else if (block->width > x)
        stencil_tile(block, line, x, lines, 1);
}

KERNEL_INLINE void stencil_plane(Stencil block) {
    for (int64_t line = 0; line < block.lines; line += STENCIL_LINES)
        stencil_lines(&block, min64(line, block.lines - STENCIL_LINES), STENCIL_LINES);
}

/* Loops of three cost more than their arithmetic. As constants they unroll, and the weights stay in registers. */
KERNEL_INLINE void stencil_3x3(Stencil block) {
    Term terms[3];
    float weights[9];
    UNROLL
    for (int i = 0; i < 9; i++) {
        terms[i % 3] = (Term){.left = i % 3, .right = block.terms[i % 3].right};
        weights[i] = block.weights[i / 3 * block.weight_pitch + block.terms[i % 3].left];
    }
    block.terms = terms;
    block.weights = weights;
    block.taps = block.term_count = block.weight_pitch = 3;
    stencil_plane(block);
}

void PER_ISA(stencil_loop)(const Stencil *block) {
    if (block->lines < STENCIL_LINES)
        for (int64_t line = 0; line < block->lines; line++) stencil_lines(block, line, 1);
    else if (block->taps == 3 && block->term_count == 3)
        stencil_3x3(*block);
    else
        stencil_plane(*block);
}
