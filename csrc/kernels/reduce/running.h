/* Running products and extremes along lines of FLOAT, DOUBLE or INT64. */
#pragma once

#include "kernels/engine/lines.h"

typedef struct {
    aclDataType dtype;
    bool seeks_maxima;
} Running;

/* Each multiplication waits for the one before it, so several lines go together. */
enum { RUNNING_LINES = 4 };

/* x; products */
LineLoop running_product_loop;

/* x; extremes, their indices. The last of equal values wins, and so does the last NaN, as in ATen. */
LineLoop running_extreme_loop;

/* real parts, imaginary parts; the same of each line's product. It needs no settings. */
LineLoop complex_product_loop;
