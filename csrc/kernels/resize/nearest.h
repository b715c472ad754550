/* Resizing by the nearest input, with a plane as the line. The loops need a scratch value per resized column. */
#pragma once

#include "kernels/engine/lines.h"

/* Resized position i comes from min(floor(i * ratio), original - 1), with the product in FLOAT. */
typedef struct {
    int64_t original, resized;
    float ratio;
} NearestAxis;

typedef struct {
    NearestAxis down, across;
} Nearest;

LineLoop EACH_REAL(nearest_loop), EACH_REAL(nearest_gradient_loop);
