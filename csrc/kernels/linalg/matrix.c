#include "kernels/linalg/matrix.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/doubles.h"

double entry_size(Entry a) {
    if (a.im == 0) return fabs(a.re);
    double scale = fabs(a.re) > fabs(a.im) ? fabs(a.re) : fabs(a.im);
    a = entry_over_real(a, scale);
    return sqrt(a.re * a.re + a.im * a.im) * scale;
}

Entry entry_reciprocal(Entry a) {
    if (a.im == 0) return (Entry){1 / a.re, 0};
    double size = entry_size(a);
    return entry_over_real(entry_over_real(entry_conjugate(a), size), size);
}

Entry entry_at(Matrix matrix, int64_t row, int64_t column) {
    Row rest = row_from(matrix, row, column);
    return (Entry){*rest.re, rest.im ? *rest.im : 0};
}

void set_entry(Matrix matrix, int64_t row, int64_t column, Entry value) {
    Row rest = row_from(matrix, row, column);
    *rest.re = value.re;
    if (rest.im) *rest.im = value.im;
}

void row_add(Row sums, Row terms, Entry factor) {
    add_scaled(sums.re, terms.re, factor.re, sums.count);
    if (!sums.im || !terms.im) return;
    add_scaled(sums.re, terms.im, -factor.im, sums.count);
    add_scaled(sums.im, terms.im, factor.re, sums.count);
    add_scaled(sums.im, terms.re, factor.im, sums.count);
}

Entry row_dot(Row a, Row b) {
    double reals = dot_product(a.re, b.re, a.count);
    if (!a.im || !b.im) return (Entry){reals, 0};
    return (Entry){reals + dot_product(a.im, b.im, a.count),
                   dot_product(a.re, b.im, a.count) - dot_product(a.im, b.re, a.count)};
}

void row_scale(Row row, Entry factor) {
    for (int64_t i = 0; i < row.count && !row.im; i++) row.re[i] *= factor.re;
    for (int64_t i = 0; i < row.count && row.im; i++) {
        Entry product = entry_times((Entry){row.re[i], row.im[i]}, factor);
        row.re[i] = product.re;
        row.im[i] = product.im;
    }
}

void swap_rows(Matrix matrix, int64_t first, int64_t second) {
    double *a = row_from(matrix, first, 0).re, *b = row_from(matrix, second, 0).re;
    for (int64_t i = 0; i < matrix.parts * matrix.columns; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

Matrix matrix_copy(Matrix matrix, void *memory) {
    matrix.data = memmove(memory, matrix.data, (size_t)matrix_values(matrix) * sizeof(double));
    return matrix;
}

void set_identity(Matrix matrix) {
    memset(matrix.data, 0, (size_t)matrix_values(matrix) * sizeof(double));
    for (int64_t i = 0; i < matrix.rows && i < matrix.columns; i++) set_entry(matrix, i, i, (Entry){1, 0});
}

double normalise_matrix(Matrix matrix) {
    double largest = 0;
    for (int64_t i = 0; i < matrix_values(matrix); i++) {
        if (!isfinite(matrix.data[i])) return NAN;
        largest = fabs(matrix.data[i]) > largest ? fabs(matrix.data[i]) : largest;
    }
    double scale = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
    for (int64_t i = 0; i < matrix_values(matrix); i++) matrix.data[i] /= scale;
    return scale;
}
