/*
 * Cuts a convolution into pieces that are plain, dense correlations. The cuts depend on shapes alone.
 *
 * A transposed axis becomes a fan, or else has a piece per residue: the outputs that are a stride apart and so meet the
 * same taps. Where padding or dilation is so large that most taps would read zeros, an axis is cut further into runs of
 * outputs, each with just the taps that reach the input. Outputs that no tap reaches belong to no piece.
 */
#pragma once

#include "kernels/conv/correlation.h"

/* If `transposed`, each axis is read the other way round: tap t sends input q to origin + q * stride + t * dilation. */
typedef struct {
    Correlation whole;
    bool transposed;
} WholeProblem;

typedef struct {
    bool is_complete; /* false if it gave up, since the pieces are too many or would take too long to count */
    bool covers_output;
    bool leaves_out_padding;
    bool may_leave_out_weights; /* otherwise each that meets padding is in some output's sum as well */
} Survey;

Survey survey_pieces(const WholeProblem *convolution, int64_t most_pieces);

/* Returns false to end the walk, which then returns false too. */
typedef bool VisitPiece(void *context, const Correlation *piece);

/* Neither the input nor the weights may be empty. */
bool visit_pieces(const WholeProblem *convolution, VisitPiece *visit, void *context);

/* The residues alone: they have no fans, and keep all their padding. */
bool visit_residues(const WholeProblem *convolution, VisitPiece *visit, void *context);
