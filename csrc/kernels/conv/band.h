/* Fills a task's band, laid out as tiling.h describes. */
#pragma once

#include "kernels/conv/block.h"

/* Positions from the first output to the last, junk included. */
int64_t band_width(const Block *block);

/* Whether the terms and the padding that were laid out for an earlier block serve this one too. */
bool band_fits(const Block *earlier, const Block *block);

/* Padding is zeroed only if `fresh`. */
void band_fill(const Block *block, bool fresh, float *band);

/* The part of the input that band_fill reads. */
View band_source(const Block *block);

/* Writes a term per channel and tap. `weight_steps` has the step between channels, and then one for each axis. */
void band_terms(const Block *block, const int64_t weight_steps[1 + AXES], Term *terms);
