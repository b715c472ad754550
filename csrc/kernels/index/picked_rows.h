/*
 * Loops over lines of places, each of which picks a row of one table, as the experts of a token do. They read the rows
 * where they lie. A place outside the table picks nothing. After a semicolon come the outputs.
 */
#pragma once

#include "kernels/engine/lines.h"

/* The settings of both loops. */
typedef struct {
    View table;
    bool skips_without_weight; /* a row whose weight is 0 adds nothing, even if it holds NaN */
} PickedRows;

/* places, weights; the sum of the rows times their weights, as one fused chain */
LineLoop EACH_REAL(weighted_rows_loop);

/* places, a row; its product with each of theirs, or 0 */
LineLoop EACH_REAL(row_products_loop);
