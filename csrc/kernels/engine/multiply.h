/*
 * The multiply engine: a matrix product whose factors may lie anywhere, even overlapping, which makes it a convolution
 * too. Each sum is one fused chain over its terms, in their order, whatever the tile that computes it.
 *
 * The lanes run along the right factor, and the left one is broadcast. So a caller has the choice of two forms: with
 * its inputs on the right the lanes are positions, and with its weights there they are output channels.
 */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/simd/isa.h"

/* A sum of more terms than one chain may have is cut into shorter chains, which are added in double. */
enum { LONGEST_CHAIN = 8192, LONGEST_CUT_CHAIN = 2048 };

enum { TERMS_AT_ONCE = 4 };

/* Where one term of a sum finds its two factors. */
typedef struct {
    int32_t left, right;
} Term;

/* Where one row of sums has its left factors, its place and its bias. */
typedef struct {
    int32_t left, sums, bias;
} SumRow;

/* sums[row.sums + x] = the sum of left[row.left + term.left] * right[term.right + x], and then + bias[row.bias]. */
typedef struct {
    const float *left, *right; /* whatever the lanes run along is readable to one vector past its last */
    const float *bias;         /* or NULL */
    float *sums;
    const SumRow *rows;
    const Term *terms;
    Lookahead *lookahead; /* takes a turn every `terms_per_turn` terms of each tile, a multiple of TERMS_AT_ONCE */
    int64_t row_count, term_count, width, terms_per_turn;
    bool left_has_lanes, bias_has_lanes; /* then x is added to its index too */
    bool resume;                         /* the chains go on from what `sums` holds */
    bool sums_are_cold;
} Multiply;

typedef struct {
    int lanes, registers;
    void (*multiply)(const Multiply *block);
    /*
     * Whether no value is Inf, NaN or -0. Leaving out terms with a zero factor changes no sum that ends up plain, as
     * long as their other factors are finite: all that such a term can do is turn -0 into +0.
     */
    bool (*are_plain)(const float *values, int64_t count);
} MultiplyLoops;

extern const MultiplyLoops EACH_ISA(multiply_loops);

static inline const MultiplyLoops *multiply_loops(void) {
    return ISA_CHOICE(multiply_loops);
}

/* Spreads a lookahead over the multiplying of so many sums, each of so many terms. Returns the terms per turn. */
int64_t pace_multiplying(Lookahead *lookahead, int64_t sums, int64_t terms);

/*
 * For one row of sums, which has too little use for each right factor to copy it first. `right` takes the place of the
 * block's, and lies transposed: x chooses its row, and term k its element k. The bias and the sums are whole vectors.
 */
typedef void MultiplyRow(const Multiply *block, Rows right, aclDataType dtype);
MultiplyRow EACH_ISA(multiply_row);

/* The same for a right matrix that is not transposed: term k chooses its row. It has no bias. */
MultiplyRow EACH_ISA(multiply_row_along);

/*
 * The same for a few rows and a 16-bit matrix in lines of 16 terms: row t of `right` has the t-th line of every x in
 * turn, up to a multiple of 16. The terms are whole lines, and the chains always resume.
 */
MultiplyRow EACH_ISA(multiply_rows_by_lines);

/* A tile is the sums that are held in registers together. Each row takes a general register too. */
enum { WIDE_TILE_ROWS = 6, MAX_TILE_ROWS = 10, MAX_TILE_VECTORS = 8 };

static inline __attribute__((always_inline)) int widest_tile(int registers, int64_t rows, bool left_has_lanes) {
    return (int)min64((registers - 1) / (rows + 1), left_has_lanes || rows > WIDE_TILE_ROWS ? 2 : MAX_TILE_VECTORS);
}

static inline int tallest_tile(int registers, int vectors) {
    return vectors <= 2 && (MAX_TILE_ROWS + 1) * vectors < registers ? MAX_TILE_ROWS : WIDE_TILE_ROWS;
}

/* The vectors in each full column of tiles. */
static inline int column_vectors(int registers, int64_t rows, bool left_has_lanes) {
    int widest = widest_tile(registers, even_block(rows, WIDE_TILE_ROWS), left_has_lanes);
    return rows > WIDE_TILE_ROWS && widest > 4 ? 4 : widest;
}
