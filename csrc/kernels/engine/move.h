/* The inner loops that move elements between a tensor of any strides and a buffer of floats. */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/simd/isa.h"

/* A stride is the distance between neighbours, in elements. */
typedef struct {
    int64_t extent, tensor_stride, float_stride;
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
    bool streams;           /* the tensor's next elements will be moved soon, so they are asked for meanwhile */
    const Pattern *pattern; /* if not NULL, it takes the place of the columns */
} Move;

typedef enum { BY_ELEMENTS, BY_RUNS, BY_REPEATS, BY_PAIRS, BY_TRANSPOSING } MoveMethod;

static inline MoveMethod move_method(const Move *move, bool storing) {
    MoveAxis rows = move->rows, columns = move->columns;
    if (move->pattern || columns.float_stride != 1) return BY_ELEMENTS;
    if (columns.tensor_stride == 1) return BY_RUNS;
    if (columns.tensor_stride == 0 && !storing) return BY_REPEATS;
    if (columns.tensor_stride == 2 && (storing ? rows.tensor_stride == 1 && rows.extent == 2 : columns.extent >= 4))
        return BY_PAIRS;
    bool fills_quads = (storing ? columns.extent : rows.extent) >= 4 && (storing ? rows.extent : columns.extent) >= 3;
    return rows.tensor_stride == 1 && fills_quads ? BY_TRANSPOSING : BY_ELEMENTS;
}

typedef struct {
    int lanes;
    void (*load)(const Move *move);
    void (*store)(const Move *move);
} MoveLoops;

extern const MoveLoops EACH_ISA(move_loops);

static inline const MoveLoops *move_loops(void) {
    return ISA_CHOICE(move_loops);
}
