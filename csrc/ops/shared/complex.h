/* Complex arithmetic as steps, on the real and the imaginary parts. */
#pragma once

#include "ops/shared/row_blocks.h"

/* A real number lacks its imaginary part. The functions of this file take one, and give one if nothing is complex. */
typedef struct {
    Source re, im;
} Complex;

/* The parts of a tensor, which may be real. The second is for the block of a loop. */
Complex parts_of(Call *call, const View *tensor);
Complex parts_in_block(RowLoop *loop, View tensor);

Complex complex_plus(Call *call, Complex a, Complex b);
Complex complex_minus(Call *call, Complex a, Complex b);
Complex complex_times(Call *call, Complex a, Complex b);
Complex complex_negated(Call *call, Complex a);

/* Both parts are computed before either is stored, so `out` may lie on an input. */
bool store_complex(Call *call, Complex value, Complex out);
