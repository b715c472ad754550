/* The rules by which a candidate tiling gets its blocks, and the kernels that those allow. */
#pragma once

#include "kernels/conv/tiling.h"

/*
 * Chooses a block of about `wanted` outputs. It takes the inner axes whole, part of one axis, and a single position on
 * the outer ones, so that it is consecutive in a dense tensor.
 */
void block_outputs(const Correlation *problem, Tiling *tiling, int64_t wanted);

/* Chooses the parts of the sums, and lays out their factors. Returns false if not even one term fits. */
bool block_terms(const Correlation *problem, Tiling *tiling, int unrolled_from);

/* The stencil is for one weight row on one channel. Its lines run along the outermost axis that has taps. */
int find_line_axis(const Correlation *problem, const Tiling *tiling);

bool sums_can_be_output(const Correlation *problem, const Tiling *tiling);
