/* Compiled once per instruction set; the build names the table in KERNEL_TABLE. */
#include "kernels/vector/blend.h"
#include "kernels/vector/glu.h"
#include "kernels/vector/move.h"
#include "kernels/vector/multiply.h"
#include "kernels/vector/norm.h"
#include "kernels/vector/round.h"
#include "kernels/vector/stencil.h"

const Kernels KERNEL_TABLE = {
    .lanes = LANES,
    .tile_rows = TILE_ROWS,
    .tile_vectors = TILE_VECTORS,
    .load = load,
    .store = store,
    .round = round_values,
    .multiply = multiply,
    .stencil = stencil,
    .glu = glu,
    .glu_double = glu_double,
    .row_sums = row_sums,
    .normalize = normalize,
    .normalize_backward = normalize_backward,
    .blend = blend,
};
