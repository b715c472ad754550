/* What a tiling would cost, in cycles of a core that does two vector multiply-adds in each. */
#pragma once

#include "kernels/conv/tiling.h"

/* What the candidates are for. `axes` are the problem's, with the batch in the candidate's place. */
typedef struct {
    const Correlation *problem;
    ConvAxis axes[AXES];
    int64_t lanes, tile_rows, tile_width;
    int threads;
} Search;

/* Also decides whether threads pay, and sets tiling->threads. */
double estimate_cycles(const Search *search, Tiling *tiling);
