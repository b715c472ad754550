/* Solves A X = B by substitution, with a whole matrix as the line: B, A; X. Only A's triangle is read. */
#pragma once

#include "kernels/engine/lines.h"

typedef struct {
    int64_t order, columns;
    bool is_upper, has_unit_diagonal;
} Triangle;

LineLoop EACH_REAL(solve_loop);
