/*
 * The fold engine reduces some axes to their sum, product, maximum or minimum. Its terms may be the
 * values of a formula, which are computed a chunk at a time and never stored. The order of the terms
 * depends on shape and axes alone:
 *
 * An output's terms are taken in row-major order, and cut into at most 64 parts of whole chunks of 1,024. Each part is
 * added up in double, and so are the parts; integers wrap in 64 bits. If the last axis longer than 1 is among those
 * summed, each chunk is first added up in its working dtype, in 64 lanes as fold.simd.h describes. If it is not, the
 * lanes hold neighbouring outputs, and each term goes straight to its part. A product is formed likewise, but in double
 * throughout. An extreme needs no order: a NaN beats all, and +0 is above -0.
 */
#pragma once

#include "kernels/engine/map.h"

enum { FOLD_CHUNK = 1024, FOLD_LANES = 64, MAX_FOLD_INPUTS = 4 };

typedef enum { FOLD_SUM, FOLD_PRODUCT, FOLD_MAX, FOLD_MIN } FoldKind;

/*
 * values[outer][term][column], in a working dtype; the terms of a sum may be FLOAT16 or BF16 too, and those of an
 * extreme INT32. The totals of an extreme have the working dtype. Any others are doubles or, for INT64, integers.
 */
typedef struct {
    FoldKind kind;
    aclDataType dtype;
    const void *values;
    int64_t outers, terms, columns, term_pitch;
    int64_t part_terms; /* or 0 if a row is one chunk, however long */
    void *totals;
} FoldBlock;

/* All fold into totals[outer][column]. */
typedef struct {
    void (*rows)(const FoldBlock *block); /* for one column; it works on each chunk in lanes */
    void (*columns)(const FoldBlock *block);
    /* Only sums have these. Each column is a short row of FLOAT that was transposed, and is summed as `rows` would. */
    void (*turned_rows)(const FoldBlock *block);
    /* Adds each term to a row of its own, in FLOAT: the totals are [term][column]. */
    void (*lanes)(const FoldBlock *block);
} FoldLoops;

/* The maximum of magnitudes has only the first, and reads FLOAT16 and BF16 too. */
extern const FoldLoops EACH_ISA(largest_magnitude_loops), EACH_ISA(sum_loops), EACH_NUMBER(product_loops),
    EACH_NUMBER(extreme_loops), EACH_ISA(int32_extreme_loops);

typedef struct {
    FoldKind kind;
    const Map *terms;    /* its outputs play no part; without a loop, the terms are its one input */
    bool are_magnitudes; /* the loop only drops the signs, which a maximum can do for itself */
    const View *shape;   /* not empty; the inputs broadcast to it */
    unsigned axes;       /* one bit for each that is folded */
    double divisor;      /* 0 for none; integers are divided with truncation */
    /*
     * It holds the results in row-major order. Each is first rounded to the terms' dtype, except that a sum of FLOAT
     * terms goes straight into a narrower float, so that it is rounded only once.
     */
    const View *output;
} Fold;

Job *fold_job(const Planner *planner, const Fold *fold);
