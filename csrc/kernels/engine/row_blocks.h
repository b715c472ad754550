/*
 * The row-blocks engine runs a whole chain of jobs on one block of rows after the other. A block and its temporaries
 * stay in the cache from the chain's first job to its last, so an operator that is composed of many strides still reads
 * its inputs from memory about once. The temporaries have the size of a block, whatever the number of rows.
 *
 * The leading axes of a shape number its rows. A block takes one position on each axis before the split axis, a
 * stretch of that one, and all of those after it. With 8 rows to a block:
 *
 *     leading axes  [ 5 ][ 7 ][ 4 ]      blocks  [ 1 ][ 2 ][ 4 ]  and, at the end of the split axis,  [ 1 ][ 1 ][ 4 ]
 *                         split
 *
 * A job holds the addresses of the run that it is in, so each thread has a plan of its own, and a second one for the
 * short blocks. A row never spans blocks, so neither their size nor the threads can show in the results.
 */
#pragma once

#include "kernels/engine/chain.h"

/* Where a plan's views of one tensor find it. Before each block, `data` is moved to where that block starts. */
typedef struct BlockAddress {
    View starts; /* the tensor's axes up to and with the split one */
    char *data;
    struct BlockAddress *next;
} BlockAddress;

typedef struct {
    Chain chain;
    BlockAddress *addresses;
    int64_t extent;    /* of its blocks on the split axis */
    int64_t first_row; /* of the block that it is running, in row-major order */
    Launch launch;
    int64_t failed_block; /* the first one in which it has failed its launch */
} BlockPlan;

typedef struct {
    Job job;
    View rows; /* the leading axes */
    View live; /* if it has an origin, one INT64 that says at the launch how many rows to run */
    int split, threads;
    int64_t blocks;
    int plan_count;
    BlockPlan plans[]; /* one for each thread, and then as many for the short blocks, if there are any */
} RowBlocks;

/* Whether so many rows of this length are more than one block. */
bool needs_row_blocks(int64_t rows, int64_t row_elements);

/* Chooses the blocks. The caller fills in each plan's chain, and then finishes the job. NULL if memory runs out. */
RowBlocks *row_blocks_begin(const Planner *planner, const View *rows, int64_t row_elements);
Job *row_blocks_finish(RowBlocks *blocks);

/* The same where only the first rows are to run. There is at least one row and one leading axis. */
RowBlocks *row_blocks_of_live_rows(const Planner *planner, const View *rows, int64_t row_elements, const View *live);

/* The same for blocks of one row each, which run in their order. The threads share out the jobs within each. */
RowBlocks *row_blocks_in_turn(const Planner *planner, int64_t count);

/* Narrows a view to a plan's block. Each of its leading axes has the rows' extent or 1. False if memory runs out. */
bool row_blocks_narrow(const RowBlocks *blocks, BlockPlan *plan, Arena *arena, View *view);
