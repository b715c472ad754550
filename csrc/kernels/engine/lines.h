/*
 * The lines engine serves operators that need a whole line of elements at once, such as a row to normalise or sort, or
 * a plane to pool. It converts the lines and shares them out among the threads, so a loop only ever sees consecutive
 * values of a working dtype. A line never spans threads, so the loop alone decides the bits.
 */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

enum { MAX_LINE_INPUTS = 5, MAX_LINE_OUTPUTS = 4 };

/* What a loop gets: a row per line in each operand. An output may lie exactly where an input of its length does. */
typedef struct {
    const void *settings;
    Range lines;
    int64_t length;  /* of the first input's lines */
    bool in_bundles; /* then each row is a bundle, and `lines.count` and `length` count bundles and their elements */
    Rows in[MAX_LINE_INPUTS], out[MAX_LINE_OUTPUTS];
    void *scratch;
    bool is_first; /* or else the scratch memory is as the block before has left it */
} LineBlock;

typedef void LineLoop(const LineBlock *block);

/* For a loop that is compiled just once: the row of a block's line, in an operand of DOUBLE or of INT64. */
static inline double *doubles_of(Rows rows, int64_t line) {
    return (double *)rows.data + line * rows.pitch;
}
static inline int64_t *integers_of(Rows rows, int64_t line) {
    return (int64_t *)rows.data + line * rows.pitch;
}

/* A block has exactly this many lines, unless it is the last, if an output is `shared`. */
enum { SHARING_LINES = 32 };

/*
 * In row-major order, the view holds one line after the other. A `shared` input has one for all, and
 * such an output one for each block.
 */
typedef struct {
    const View *view;  /* an output without one is computed and dropped */
    int64_t length;    /* 0 ends the list */
    aclDataType dtype; /* an input is converted to it, and an output is rounded to it on its way to the view's */
    bool shared;
    bool as_it_lies; /* the loop takes this contiguous view itself, even if its dtype is no working one */
} LineOperand;

static inline LineOperand each_line(const View *view, int64_t length, aclDataType dtype) {
    return (LineOperand){.view = view, .length = length, .dtype = dtype};
}
static inline LineOperand lines_in_place(const View *view, int64_t length) {
    return (LineOperand){.view = view, .length = length, .dtype = view->dtype, .as_it_lies = true};
}
static inline LineOperand shared_line(const View *view, int64_t length, aclDataType dtype) {
    return (LineOperand){.view = view, .length = length, .dtype = dtype, .shared = true};
}

typedef struct {
    LineLoop *loop;
    const void *settings; /* the job keeps a copy */
    size_t settings_size;
    int64_t count;          /* of lines; at least 1 */
    int64_t scratch_values; /* of 8 bytes, that the loop needs for itself */
    int64_t lines_at_once;  /* or 0; the loop is quicker if a block has so many */
    bool takes_bundles;     /* see bundles.h; shared inputs come as they always do */
    LineOperand inputs[MAX_LINE_INPUTS], outputs[MAX_LINE_OUTPUTS];
} Lines;

Job *lines_job(const Planner *planner, const Lines *lines);
