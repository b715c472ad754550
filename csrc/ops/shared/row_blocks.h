/*
 * Runs a plan's steps on blocks of rows that fit the cache, on all threads:
 *
 *     for (RowLoop rows = begin_rows(call, &a->x->view, 1); next_rows(&rows);) {
 *         Source x = rows_of(&rows, a->x);
 *         store(call, minus(call, x, row_max(call, x)), rows_of(&rows, a->out));
 *     }
 *
 * The body only plans, and does so once for each thread and size of block; kernels/engine/row_blocks.h says why. It
 * must run to its end, and nothing that it makes may be used after it. A tensor that all the rows share, such as a
 * weight, is used whole.
 */
#pragma once

#include "kernels/engine/row_blocks.h"
#include "ops/shared/compose.h"

typedef struct {
    Call *call;
    View rows;         /* the leading axes */
    RowBlocks *blocks; /* NULL if all the rows are one block */
    int plans_begun;

    /* What the call gets back at the end. */
    Chain *outer_chain;
    int outer_threads;
    int64_t mark;
} RowLoop;

/* A row is the last `row_axes` axes of `shape`. The axes before them are the leading ones. */
RowLoop begin_rows(Call *call, const View *shape, int row_axes);
bool next_rows(RowLoop *loop);

/*
 * A loop over the rows of the last axis that stops after so many as `live` holds at the launch. That is one INT64, or
 * NULL for all the rows. The others cost nothing, and are not touched.
 */
RowLoop begin_live_rows(Call *call, const View *shape, const View *live);

/* The block's part of a tensor, whose first axes are the leading ones or have extent 1. NOTHING if it was left out. */
Source rows_of(RowLoop *loop, const Operand *tensor);
Source rows_of_view(RowLoop *loop, View view);

/*
 * A loop whose body runs `count` times, one turn after the other, so that it can hand values on through tensors that
 * were made before it. Each turn takes the next position on a view's first axis, and gets the view without that axis.
 */
RowLoop begin_turns(Call *call, int64_t count);
Source turn_of(RowLoop *loop, View view);

/* The row-major number of each of the block's rows, as INT64, with a last axis of extent 1. */
Source row_numbers(RowLoop *loop);
