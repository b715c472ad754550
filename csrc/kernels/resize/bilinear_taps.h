/* One axis of bilinear resizing: which sources each target has, and with what weights. */
#pragma once

#include "kernels/resize/blend.h"

/* Forward, the targets are the resized positions. Backward they are the original ones, so no two threads add to one. */
typedef struct {
    int64_t original, resized;
    double ratio; /* original positions per resized one; a float's value, except for DOUBLE tensors */
    bool align_corners, backward;
} BilinearAxis;

enum { MAX_PLACES = 1024 };

/* Some targets, and sources that have a part in them. */
typedef struct {
    Range targets, sources;
    int64_t resumed; /* targets that the stretch before has begun */
} Stretch;

/* The targets with all their sources. */
Stretch whole_stretch(const BilinearAxis *axis, Range targets);

/* These cut a whole stretch into parts of at most `most` sources, which is 2 or more. */
Stretch first_stretch(const BilinearAxis *axis, const Stretch *whole, int64_t most);
bool next_stretch(const BilinearAxis *axis, const Stretch *whole, int64_t most, Stretch *part);

/* The places of some resized positions. There is room for MAX_PLACES, or for the whole axis. Start it empty. */
typedef struct {
    Range held;
    Place *places;
} PlaceTable;

/* Fills the table, unless it holds the stretch's places already. */
const Place *places_of(PlaceTable *table, const BilinearAxis *axis, const Stretch *stretch);
