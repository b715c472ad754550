/* Random values. Each depends on its stream and its row-major position alone. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/random/philox.h"

typedef enum {
    DRAW_UNIFORM,        /* in [a, b) */
    DRAW_NORMAL,         /* of mean a and standard deviation b */
    DRAW_EXPONENTIAL,    /* of mean b */
    DRAW_INTEGER,        /* in [from, to) */
    DRAW_COARSE_INTEGER, /* the same, by truncating a uniform FLOAT */
    DRAW_BERNOULLI,      /* 1 with chance a, or with that of `chances` if it has a rank */
    DRAW_MASK,           /* bytes of eight bits, each set with chance a */
} Distribution;

typedef struct {
    Distribution distribution;
    Philox stream;
    View seed_tensor, offset_tensor; /* if they have an origin, their first elements are added to the stream's */
    double a, b;
    int64_t from, to;
    View chances; /* of the output's shape, with merged axes */
} Draw;

/* `out` is not empty. */
Job *draw_job(const Planner *planner, const Draw *draw, const View *out);

/* Gives `input` times `scale` where its bit in the mask is set, and 0 elsewhere. `out` is not empty. */
Job *dropout_job(const Planner *planner, const View *input, const View *mask, double scale, const View *out);

/*
 * Gives, for each of the uniform values in [0, 1), the first class of its row whose running sum of weights passes it.
 */
Job *choose_classes_job(const Planner *planner, const View *weights, const View *uniform, const View *classes);

/*
 * `truths` has a BOOL for each row of a tensor. The first false one fails the launch,
 * with the message after its number.
 */
Job *require_job(const Planner *planner, const View *truths, const char *message);
