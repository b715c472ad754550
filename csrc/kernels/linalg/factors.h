/*
 * Factorisations, with a whole matrix of matrix.h as the line. Each list names inputs; outputs. A bad matrix gives NaN
 * or Inf, and takes no longer than a good one.
 */
#pragma once

#include "kernels/engine/lines.h"
#include "kernels/linalg/matrix.h"

typedef struct {
    int64_t rows, columns; /* of the first input */
    int parts;
    int64_t vectors; /* the rows of an orthogonal factor; 0 if it is not wanted */
    bool conjugates; /* the input */
    bool is_upper;   /* of a triangular system */
} Factoring;

static inline Matrix matrix_in(Rows lines, int64_t line, int64_t rows, int64_t columns, const Factoring *factoring) {
    return (Matrix){doubles_of(lines, line), rows, columns, factoring->parts};
}

static inline Matrix input_matrix(const LineBlock *block, int64_t line) {
    const Factoring *factoring = block->settings;
    return matrix_in(block->in[0], line, factoring->rows, factoring->columns, factoring);
}

/* Each loop has room for a copy of its input, and this many more values for each of that one's rows. */
enum { SCRATCH_PER_ROW = 4 };

/* A; its inverse. And A; its sign, its logarithm. Both eliminate with partial pivoting. */
LineLoop inverse_loop, determinant_loop;

/* A, of which the lower triangle is read; L. It is real. */
LineLoop cholesky_loop;

/* B, A; X, for which A X = B. */
LineLoop substitution_loop;

/* The transposes of A; R, Q. R has as many rows as Q has columns, or without Q, as the shorter side of A. */
LineLoop qr_loop;

/* The transpose of A, which has no more rows than columns; the singular values, the transposes of U and V. */
LineLoop svd_loop;
