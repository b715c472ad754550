/*
 * Cuts one axis of a convolution into pieces that are plain, dense correlations. The cuts depend on shapes alone.
 *
 * A transposed axis has a piece per phase: the outputs that are a stride apart and so meet the same taps. Where
 * padding or dilation is so large that most taps would read zeros, an axis is cut further into runs of outputs, each
 * with just the taps that reach the input. Outputs that no tap reaches belong to no piece.
 */
#pragma once

#include "kernels/conv/correlation.h"

typedef struct {
    ConvAxis axis;
    Fan fan;
    int64_t output_offset, weight_offset;
    int64_t covered; /* elements of the output's axis */
} Piece;

/*
 * The state of a walk through one axis's pieces. If `transposed`, the axis is read the other way round: tap t sends
 * input q to output origin + q * stride + t * dilation.
 */
typedef struct {
    ConvAxis whole;
    bool transposed, may_fan;
    int idle_percent;           /* the share of taps over padding from which borders are cut off; 0 for never */
    int64_t phase, next_output; /* how far the walk has come; start them at 0 */
} Cutter;

bool next_piece(Cutter *cutter, Piece *piece);
