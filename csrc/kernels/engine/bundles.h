/*
 * A bundle is as many lines of FLOAT as a vector has lanes, interleaved: element i of its line l is at i * lanes + l.
 * A loop then has a line in each lane. That suits short lines, which would leave lanes empty and need a sum across
 * them, and lines that lie across the memory, which are bundled without being transposed.
 */
#pragma once

#include "core/view.h"

/* The view has merged axes, and holds one line after the other in row-major order. */
bool can_bundle(const View *view, int64_t length);

/* A load clears the lanes that it does not fill. */
void bundles_load(const View *view, int64_t length, Range lines, float *bundles);
void bundles_store(const View *view, int64_t length, Range lines, const float *bundles);

/* Asks early for as many of these lines as are evenly spaced. */
void bundles_prefetch(const View *view, int64_t length, Range lines);
