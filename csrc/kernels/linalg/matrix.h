/*
 * Dense matrices of real or complex doubles, so that each algorithm is written once. A complex row has all its real
 * parts, and then all its imaginary ones. The work is in the operations on rows, where real ones cost nothing extra.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double re, im;
} Entry;

static inline Entry entry_times(Entry a, Entry b) {
    return (Entry){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
static inline Entry entry_conjugate(Entry a) {
    return (Entry){a.re, -a.im};
}
static inline Entry entry_negated(Entry a) {
    return (Entry){-a.re, -a.im};
}
static inline Entry entry_over_real(Entry a, double divisor) {
    return (Entry){a.re / divisor, a.im / divisor};
}
double entry_size(Entry a);
Entry entry_reciprocal(Entry a);

typedef struct {
    double *data;
    int64_t rows, columns;
    int parts; /* 1 or 2 */
} Matrix;

/* The end of a row, from some column on. A real one has no `im`. */
typedef struct {
    double *re, *im;
    int64_t count;
} Row;

static inline Row row_from(Matrix matrix, int64_t row, int64_t column) {
    double *re = matrix.data + row * matrix.parts * matrix.columns + column;
    return (Row){re, matrix.parts > 1 ? re + matrix.columns : 0, matrix.columns - column};
}

static inline int64_t matrix_values(Matrix matrix) {
    return matrix.rows * matrix.columns * matrix.parts;
}

Entry entry_at(Matrix matrix, int64_t row, int64_t column);
void set_entry(Matrix matrix, int64_t row, int64_t column, Entry value);

/* The rows of these are different ones. The second conjugates `a`. */
void row_add(Row sums, Row terms, Entry factor);
Entry row_dot(Row a, Row b);

void row_scale(Row row, Entry factor);
void swap_rows(Matrix matrix, int64_t first, int64_t second);

/* A matrix of the same shape in other memory, with the same values. */
Matrix matrix_copy(Matrix matrix, void *memory);
void set_identity(Matrix matrix);

/* Divides by a power of two, so that the largest part is near 1, and returns it. That is NaN if one is not finite. */
double normalise_matrix(Matrix matrix);
