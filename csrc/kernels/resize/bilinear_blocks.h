/* How a resizing is cut into passes through a thread's buffers. Nothing here changes a result's bits. */
#pragma once

#include "kernels/resize/bilinear_taps.h"

typedef struct {
    BilinearAxis vertical, horizontal;
    View source, target;
} Bilinear;

typedef struct {
    bool deep;                       /* a pixel is a block of channels; otherwise each channel is a plane */
    bool turns;                      /* a pixel is too small for a vector, so lines take the lanes to blend columns */
    bool reads_source;               /* rows are blended where they lie */
    bool writes_target;              /* and columns into their place */
    int64_t channels, rows, columns; /* a pass's share of the target */
    int64_t source_rows, source_columns; /* the most that are blended at once */
    int64_t passes, task_passes;
} BilinearBlocks;

BilinearBlocks choose_bilinear_blocks(const Bilinear *resizing, int64_t lanes);
