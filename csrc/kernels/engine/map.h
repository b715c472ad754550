/*
 * The map engine computes outputs element by element, from inputs of any dtype and layout. It serves arithmetic,
 * comparisons and activations, and most steps of a composed operator. Its usual load is a few large tensors of one
 * dtype, which it reads where they lie. Any other operand is converted into a small buffer first. The engine also
 * broadcasts and shares out the work, so a loop only ever sees rows of consecutive values of one dtype.
 */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

enum { MAX_MAP_INPUTS = 7, MAX_MAP_OUTPUTS = 2 };

/* What a loop gets. An output may lie exactly where an input does, so no element may be computed twice. */
typedef struct {
    aclDataType dtype; /* FLOAT, DOUBLE or INT64; for a loop that takes them, also 16-bit floats or narrow integers */
    bool gives_floats; /* for a loop that TAKES_16_BIT_GROUPS: only its inputs have 16 bits */
    int variant;
    int64_t rows, columns;
    Rows in[MAX_MAP_INPUTS], out[MAX_MAP_OUTPUTS];
    /* For a loop that TAKES_REPEATS: each row of this input is one value, of the working dtype. */
    bool repeats[MAX_MAP_INPUTS];
} Chunk;

typedef void MapLoop(const Chunk *chunk);

/* What a loop can do for itself, which spares its operands a pass through a buffer. */
enum {
    TAKES_16_BITS = 1,
    TAKES_REPEATS = 2,
    TAKES_16_BIT_GROUPS = 4,     /* the ends of its rows come as FLOAT, since partial vectors take long to compile */
    TAKES_WRAPPED_CONSTANTS = 8, /* the low bits of its results depend on the low bits of its inputs alone */
    TAKES_ANY_TRUTHS = 16,       /* it only asks whether an input is 0, and gives 0 or 1 */
};
enum { GROUP_COLUMNS = 32 };

/* A tensor or, if that is NULL, a constant of the working dtype, which is not rounded any further. */
typedef struct {
    const View *tensor;
    Value constant;
} MapInput;

typedef struct {
    MapLoop *loop;
    MapLoop *narrow_loop; /* or NULL; it computes integers or BOOL at their own width, and TAKES_REPEATS */
    /*
     * Or NULL. It serves instead if the results become consecutive INT8 or UINT8 elements, and the first input is
     * consecutive FLOAT, FLOAT16 or BF16. It gets those two as they lie, and the input's dtype as its variant.
     */
    MapLoop *byte_loop;
    int variant; /* handed on to a loop that has several formulas */
    unsigned takes;
    aclDataType dtype; /* tensors are converted to it, and results are rounded to it before they become outputs */
    int input_count, output_count;
    MapInput inputs[MAX_MAP_INPUTS];
    const View *outputs[MAX_MAP_OUTPUTS]; /* of one shape, which is not empty, and which the inputs broadcast to */
} Map;

Job *map_job(const Planner *planner, const Map *map);
