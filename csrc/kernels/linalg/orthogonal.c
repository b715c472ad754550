/* The factorisations with orthogonal factors. They work on columns, which are the rows of their transposed matrices. */
#include <math.h>

#include "kernels/linalg/factors.h"

/* In a normalised matrix, a column whose square is below this counts as 0. */
static const double VANISHING_SQUARE = 0x1p-960;

/* I - tau v v*, which turns the end of a column into beta and zeros. v takes the place of that end. */
typedef struct {
    Entry tau;
    double beta;
} Reflection;

/* The signs are LAPACK's. */
static Reflection find_reflection(Matrix a, int64_t j) {
    Entry alpha = entry_at(a, j, j);
    Row tail = row_from(a, j, j + 1);
    double square = row_dot(tail, tail).re + alpha.im * alpha.im,
           beta = -copysign(sqrt(alpha.re * alpha.re + square), alpha.re);
    set_entry(a, j, j, (Entry){1, 0});
    if (square < VANISHING_SQUARE) return (Reflection){{0, 0}, alpha.re};
    row_scale(tail, entry_reciprocal((Entry){alpha.re - beta, alpha.im}));
    return (Reflection){{(beta - alpha.re) / beta, -alpha.im / beta}, beta};
}

/* Applies reflection j, which `a` holds, to the columns from `first` on. */
static void reflect(Matrix a, int64_t j, Entry tau, Matrix columns, int64_t first) {
    Row v = row_from(a, j, j);
    for (int64_t i = first; i < columns.rows; i++) {
        Row column = row_from(columns, i, j);
        row_add(column, v, entry_negated(entry_times(tau, row_dot(v, column))));
    }
}

/* Leaves R above the diagonal of `a`, and gives the first columns of Q, if `q` has any. */
static void triangulate(Matrix a, Reflection *reflections, Matrix q) {
    int64_t count = min64(a.rows, a.columns);
    for (int64_t j = 0; j < count; j++) {
        reflections[j] = find_reflection(a, j);
        reflect(a, j, entry_conjugate(reflections[j].tau), a, j + 1);
    }
    if (q.rows == 0) return;
    set_identity(q);
    for (int64_t j = count - 1; j >= 0; j--) reflect(a, j, reflections[j].tau, q, j);
}

static void fill_with_nan(Matrix matrix) {
    for (int64_t i = 0; i < matrix_values(matrix); i++) matrix.data[i] = NAN;
}

void qr_loop(const LineBlock *block) {
    const Factoring *factoring = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++) {
        Matrix a = matrix_copy(input_matrix(block, r), block->scratch);
        Matrix triangle =
            matrix_in(block->out[0], r, a.rows, max64(factoring->vectors, min64(a.rows, a.columns)), factoring);
        Matrix q = factoring->vectors ? matrix_in(block->out[1], r, factoring->vectors, a.columns, factoring)
                                      : (Matrix){.rows = 0};
        Reflection *reflections = (Reflection *)(a.data + matrix_values(a));
        double scale = normalise_matrix(a);
        triangulate(a, reflections, q);
        if (isnan(scale)) fill_with_nan(q);
        for (int64_t j = 0; j < triangle.rows; j++) {
            for (int64_t i = 0; i < triangle.columns; i++) {
                Entry entry = i < j ? entry_at(a, j, i) : (Entry){i == j ? reflections[j].beta : 0, 0};
                set_entry(triangle, j, i, i <= j ? (Entry){entry.re * scale, entry.im * scale} : entry);
            }
        }
    }
}

static void rotate(Matrix matrix, int64_t p, int64_t q, Entry phase, double cosine, double sine) {
    if (matrix.rows == 0) return;
    if (matrix.parts > 1) row_scale(row_from(matrix, q, 0), phase);
    double *restrict first = row_from(matrix, p, 0).re, *restrict second = row_from(matrix, q, 0).re;
    for (int64_t i = 0; i < matrix.parts * matrix.columns; i++) {
        double kept = first[i];
        first[i] = cosine * kept - sine * second[i];
        second[i] = sine * kept + cosine * second[i];
    }
}

/* Rotates two columns of `a` until they are orthogonal, and those of `v` alike. Returns false if they were already. */
static bool orthogonalise(Matrix a, Matrix v, int64_t p, int64_t q, double *squares) {
    const double negligible_square = 0x1p-120, tolerance = 0x1p-52 * sqrt((double)a.columns);
    if (!(squares[p] > negligible_square && squares[q] > negligible_square)) return false;
    Entry product = row_dot(row_from(a, p, 0), row_from(a, q, 0));
    double overlap = a.parts > 1 ? entry_size(product) : product.re;
    if (!(fabs(overlap) > tolerance * sqrt(squares[p] * squares[q]))) return false;
    double cotangent = (squares[q] - squares[p]) / (2 * overlap);
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent)),
           cosine = 1 / sqrt(1 + tangent * tangent);
    Entry phase = entry_over_real(entry_conjugate(product), overlap);
    rotate(a, p, q, phase, cosine, cosine * tangent);
    rotate(v, p, q, phase, cosine, cosine * tangent);
    squares[p] -= tangent * overlap;
    squares[q] += tangent * overlap;
    return true;
}

/* Measures the columns, and puts the longest first. */
static void order_columns(Matrix a, Matrix v, double *squares) {
    for (int64_t j = 0; j < a.rows; j++) squares[j] = row_dot(row_from(a, j, 0), row_from(a, j, 0)).re;
    for (int64_t j = 0; j < a.rows; j++) {
        int64_t longest = j;
        for (int64_t i = j + 1; i < a.rows; i++) longest = squares[i] > squares[longest] ? i : longest;
        swap_rows(a, j, longest);
        if (v.rows) swap_rows(v, j, longest);
        swap_rows((Matrix){squares, a.rows, 1, 1}, j, longest);
    }
}

/* Jacobi's one-sided method, which needs about ten sweeps. It leaves A V in `a`. */
static void orthogonalise_all(Matrix a, Matrix v, double *squares) {
    enum { MOST_SWEEPS = 40 };
    bool has_rotated = true;
    order_columns(a, v, squares);
    for (int sweep = 0; sweep < MOST_SWEEPS && has_rotated; sweep++) {
        has_rotated = false;
        for (int64_t p = 0; p < a.rows; p++)
            for (int64_t q = p + 1; q < a.rows; q++) has_rotated |= orthogonalise(a, v, p, q, squares);
        order_columns(a, v, squares);
    }
}

/* U comes from a QR factorisation of A V, so that it is orthogonal even where singular values are 0. */
static void find_vectors(Matrix a, Matrix u, Matrix v, double *squares) {
    Reflection *reflections = (Reflection *)(a.data + matrix_values(a));
    set_identity(v);
    orthogonalise_all(a, v, squares);
    triangulate(a, reflections, u);
    for (int64_t j = 0; j < a.rows; j++) row_scale(row_from(u, j, 0), (Entry){copysign(1, reflections[j].beta), 0});
}

void svd_loop(const LineBlock *block) {
    const Factoring *factoring = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++) {
        Matrix a = matrix_copy(input_matrix(block, r), block->scratch), u = {.rows = 0}, v = u;
        double scale = normalise_matrix(a), *values = doubles_of(block->out[0], r);
        for (int64_t j = 0; j < a.rows && factoring->conjugates && a.parts > 1; j++)
            row_scale((Row){row_from(a, j, 0).im, NULL, a.columns}, (Entry){-1, 0});
        if (factoring->vectors) {
            u = matrix_in(block->out[1], r, factoring->vectors, a.columns, factoring);
            v = matrix_in(block->out[2], r, a.rows, a.rows, factoring);
        }
        if (isnan(scale))
            fill_with_nan(u), fill_with_nan(v);
        else
            factoring->vectors ? find_vectors(a, u, v, values) : orthogonalise_all(a, v, values);
        for (int64_t j = 0; j < a.rows; j++) values[j] = isnan(scale) ? NAN : sqrt(values[j]) * scale;
    }
}
