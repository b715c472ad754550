/*
 * The fold engine: sums whose order depends on shape and axes alone.
 *
 * An output's terms are taken in row-major order, and cut into at most 64 parts of whole chunks of 1,024. Each part is
 * added up in double, and so are the parts; integers wrap in 64 bits. If the last axis longer than 1 is among those
 * summed, each chunk is first added up in its working dtype, in 64 lanes as fold.simd.h describes. If it is not, the
 * lanes hold neighbouring outputs, and each term goes straight to its part.
 */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

enum { FOLD_CHUNK = 1024 };

/* values[outer][term][column], in a working dtype. `totals` are doubles or, for INT64, integers. */
typedef struct {
    aclDataType dtype;
    const void *values;
    int64_t outers, terms, columns, term_pitch;
    Value *totals;
} FoldBlock;

/* Both add to totals[outer][column]. The first is for one column and one chunk, and sums that in lanes. */
typedef struct {
    void (*sum_rows)(const FoldBlock *block);
    void (*sum_columns)(const FoldBlock *block);
} FoldLoops;

extern const FoldLoops EACH_ISA(fold_loops);

static inline const FoldLoops *fold_loops(void) {
    return ISA_CHOICE(fold_loops);
}

/*
 * Sums `input`, which is not empty, over the axes whose bits are set. The terms are first converted to the dtype of
 * `output`, which holds the results in row-major order.
 */
Job *sum_job(const Planner *planner, const View *input, unsigned axes, const View *output);
