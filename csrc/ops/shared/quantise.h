/* The store that quantised operators end with. */
#pragma once

#include "ops/shared/compose.h"

/*
 * Stores x * scale + offset as an integer of so many bits, at most 16. It is rounded to the nearest, with ties to even,
 * and saturates; NaN gives 0. `scale`, `offset` and `out` may each be left out. If `out` has wider elements, each packs
 * several neighbours of the last axis, with the first in its lowest bits.
 */
bool store_quantised(Call *call, Source x, Source scale, Source offset, int bits, Source out);

/* Stores each row with the scale that takes its largest size to the highest integer. Zeros get the scale 0. */
bool store_with_own_scales(Call *call, Source x, int bits, Source out, Source scales_out);

/* The fields of the words that aclnnTransQuantParamV2 packs. The scale is a FLOAT without its low bits. */
enum { WORD_SCALE_MASK = -(1 << 13), WORD_OFFSET_SHIFT = 37, WORD_OFFSET_BITS = 9, WORD_MARK_SHIFT = 46 };

/* The same bits as another dtype of four bytes. */
static inline View reinterpreted(View view, aclDataType dtype) {
    view.dtype = dtype;
    return view;
}
