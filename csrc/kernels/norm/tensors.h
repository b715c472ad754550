/* The tensors of a normalisation as its jobs keep them: in one array, with merged axes. */
#pragma once

#include "kernels/norm/views.h"

enum { X, OTHER, OUT, SUM, GAMMA, RSTD, DGAMMA, TENSOR_COUNT };

/* Those that are absent or empty stay as they are. */
static inline void merge_norm_views(NormViews views, View *merged) {
    const View *given[TENSOR_COUNT] = {
        [X] = views.x,         [OTHER] = views.other, [OUT] = views.out,      [SUM] = views.sum,
        [GAMMA] = views.gamma, [RSTD] = views.rstd,   [DGAMMA] = views.dgamma};
    for (int i = 0; i < TENSOR_COUNT; i++) {
        if (!given[i] || view_count(given[i]) == 0) continue;
        merged[i] = *given[i];
        views_merge_axes(&merged[i], 1);
    }
}
