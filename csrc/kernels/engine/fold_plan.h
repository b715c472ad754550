/* How a fold goes through its terms, and how it is shared out. None of this shows in the bits. */
#pragma once

#include "kernels/engine/fold.h"

/* A block of outputs is folded as rows of terms, or as columns, which have neighbouring outputs in the lanes. */
typedef enum {
    PLAINLY,         /* in whichever form gives the order of fold.h, or suits the memory if the order cannot show */
    SHORT_ROWS,      /* rows that are transposed, so that the lanes run across them */
    ROWS_AS_COLUMNS, /* columns lie along the memory, but are summed in the lanes of a row */
    COLUMNS_AS_ROWS, /* rows lie along the memory, but are transposed, since their terms must come one by one */
} FoldWalk;

/* For ROWS_AS_COLUMNS, whose 64 lanes must stay in L1. */
enum { MAX_LANE_COLUMNS = 128 };

/*
 * The inputs' axes are reordered to [outer][term][column]: some kept axes, the folded ones, and the other kept ones.
 * A block is up to MAX_VALUES consecutive outputs, which are worked on together.
 */
typedef struct {
    Job job;
    FoldKind kind;
    FoldWalk walk;
    MapLoop *loop;
    int input_count, threads;
    aclDataType dtype, totals_dtype;
    double divisor;
    View inputs[MAX_FOLD_INPUTS], output; /* a constant has rank 0 */
    Value constants[MAX_FOLD_INPUTS];
    /* Or 0. An input whose rows lie across the memory is transposed so many terms at a time, into a slab. */
    int64_t slab_terms[MAX_FOLD_INPUTS];
    bool direct;           /* the terms can be read where they lie */
    bool reads_runs;       /* so can those of each chunk that lies within one long run */
    bool drops_signs;      /* of such terms, in place of a loop */
    bool takes_whole_rows; /* the loop gets all the parts of its rows at once */
    int64_t outers, terms, columns;
    int64_t parts, part_terms;
    int64_t block_outers, block_columns, blocks;
    bool shares_parts;         /* blocks are too few for the threads, so each part of each is a unit of work */
    int64_t units, task_units; /* otherwise a unit is a whole block */
    Value *part_totals;        /* [part][output], if parts are shared */
} FoldJob;

/* Sets all but the job's function and its scratch memory. */
FoldJob plan_fold(const Fold *fold, int threads);
