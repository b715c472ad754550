/* The inner loops that move elements between a tensor of any strides and a buffer of floats. */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/simd/isa.h"

/* A step is the distance between neighbours, in elements. */
typedef struct {
    int64_t extent, tensor_step, float_step;
} MoveAxis;

enum { MAX_PATTERN = 64 };

/* Scattered elements, for planes whose axes are all too short to loop over. */
typedef struct {
    int64_t count, tensor_offsets[MAX_PATTERN], float_offsets[MAX_PATTERN];
} Pattern;

typedef struct {
    void *tensor;
    float *floats;
    aclDataType dtype; /* FLOAT or a narrower float; values.h moves every dtype */
    MoveAxis planes, rows, columns;
    const Pattern *pattern; /* if not NULL, it takes the place of the columns */
    Lookahead *lookahead;   /* takes a turn per transposed square; or NULL */
} Move;

typedef struct {
    void (*load)(const Move *move);
    void (*store)(const Move *move);
} MoveLoops;

extern const MoveLoops EACH_ISA(move_loops);

static inline const MoveLoops *move_loops(void) {
    return ISA_CHOICE(move_loops);
}
