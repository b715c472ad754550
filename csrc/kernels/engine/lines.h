/*
 * The lines engine: operators that need a whole line of elements at once, such as a row to normalise or sort, or a
 * plane to pool. It converts and shares out the lines, so that a loop sees only consecutive values of working dtypes.
 */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

enum { MAX_LINE_INPUTS = 5, MAX_LINE_OUTPUTS = 3 };

/* What a loop gets: a row per line in each operand. An output may lie exactly where an input of its length does. */
typedef struct {
    const void *settings;
    Range lines;
    int64_t length; /* of the first input's lines */
    Rows in[MAX_LINE_INPUTS], out[MAX_LINE_OUTPUTS];
    void *scratch;
} LineBlock;

typedef void LineLoop(const LineBlock *block);

/* A block has exactly this many lines, unless it is the last, if an output is `shared`. */
enum { SHARING_LINES = 32 };

/* In row-major order, the view holds one line after the other. A `shared` input has one for all, and such an output one
 * for each block. */
typedef struct {
    const View *view;  /* an output without one is computed and dropped */
    int64_t length;    /* 0 ends the list */
    aclDataType dtype; /* an input is converted to it, and an output is rounded to it on its way to the view's */
    bool shared;
} LineOperand;

typedef struct {
    LineLoop *loop;
    const void *settings; /* the job keeps a copy */
    size_t settings_size;
    int64_t count;          /* of lines; at least 1 */
    int64_t scratch_values; /* of 8 bytes, that the loop needs for itself */
    LineOperand inputs[MAX_LINE_INPUTS], outputs[MAX_LINE_OUTPUTS];
} Lines;

Job *lines_job(const Planner *planner, const Lines *lines);
