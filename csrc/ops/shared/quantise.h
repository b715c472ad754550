/* The store that quantised operators end with. */
#pragma once

#include "ops/shared/compose.h"

/*
 * Stores x * scale + offset as an integer of so many bits, at most 16. It is rounded to the nearest, with ties to even,
 * and saturates; NaN gives 0. `scale`, `offset` and `out` may each be left out. If `out` has wider elements, each packs
 * several neighbours of the last axis, with the first in its lowest bits.
 */
bool store_quantised(Call *call, Source x, Source scale, Source offset, int bits, Source out);
