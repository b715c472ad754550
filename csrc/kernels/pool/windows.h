/* The loops that work on the windows of a plane or volume, which is their line. Each list names inputs; outputs. */
#pragma once

#include "kernels/engine/lines.h"

enum { POOL_AXES = 3 };

/* Every number is below 2^31. Without a kernel, the windows are ATen's adaptive ones. */
typedef struct {
    int64_t inputs, outputs;
    int64_t kernel, stride, dilation, padding; /* that is before the inputs */
} PoolAxis;

/* How a maximum's index, which counts the inputs of its line, is kept. */
typedef enum {
    NO_INDICES,
    WHOLE_INDICES,
    INDEX_BYTES, /* as the four bytes of an INT32 */
} IndexForm;

/* A plane has a first axis of one element. */
typedef struct {
    PoolAxis axes[POOL_AXES];
    IndexForm index_form;
    bool counts_padding;    /* among the terms of a mean */
    int64_t divisor;        /* takes the place of their number, unless it is 0 */
    bool rounds_reciprocal; /* the sum is multiplied by 1 / divisor as a FLOAT16 */
} Pooling;

/* x; maxima, indices */
LineLoop EACH_NUMBER(max_pool_loop);

/* grad, indices; grad_x. Without indices, each window must have one element. */
LineLoop EACH_NUMBER(max_pool_gradient_loop);

/* x; means, and grad; grad_x */
LineLoop EACH_REAL(mean_pool_loop), EACH_REAL(mean_pool_gradient_loop);

/* x; [kernel rows][kernel columns][output rows][output columns] */
LineLoop EACH_NUMBER(im2col_loop);

/* The other way round, with sums where the windows overlap. */
LineLoop EACH_NUMBER(col2im_loop);

/* The inputs first, first + dilation, ... below `end`. A mean that counts the padding has `padded` terms. */
typedef struct {
    int64_t first, end, padded;
} PoolWindow;

static inline PoolWindow pool_window(const PoolAxis *axis, int64_t output) {
    if (axis->kernel == 0) {
        int64_t first = output * axis->inputs / axis->outputs,
                end = ceil_div((output + 1) * axis->inputs, axis->outputs);
        return (PoolWindow){first, end, end - first};
    }
    int64_t start = output * axis->stride - axis->padding, end = start + (axis->kernel - 1) * axis->dilation + 1;
    int64_t first = start >= 0 ? start : start + round_up(-start, axis->dilation);
    return (PoolWindow){first, min64(end, axis->inputs), min64(end, axis->inputs + axis->padding) - start};
}

/* The loops keep the windows of the last axis in their scratch memory, and after those a value for each. */
static inline int64_t pool_scratch_values(const Pooling *pooling) {
    return pooling->axes[POOL_AXES - 1].outputs * (int64_t)(sizeof(PoolWindow) / sizeof(Value) + 1);
}

static inline const PoolWindow *pool_columns(const LineBlock *block) {
    const PoolAxis *across = &((const Pooling *)block->settings)->axes[POOL_AXES - 1];
    PoolWindow *columns = block->scratch;
    for (int64_t x = 0; x < across->outputs; x++) columns[x] = pool_window(across, x);
    return columns;
}
