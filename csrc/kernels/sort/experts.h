/* The loops over lines that choose experts, and that sort tokens by them. After a semicolon come the outputs. */
#pragma once

#include "kernels/engine/lines.h"

/* The experts form runs of one length, of which the best are kept. Among equals, the lower run or expert wins. */
typedef struct {
    int64_t runs, kept_runs, chosen;
    bool sums_two; /* a run's score is the sum of its best two, and not its best */
} Gate;

static inline int64_t gate_scratch_values(const Gate *gate, int64_t experts) {
    enum { MOST_LANES = 16 };
    return round_up(experts, MOST_LANES) + round_up(gate->runs, MOST_LANES) + gate->runs;
}

/* scores; the chosen experts as INT64, the best first */
LineLoop EACH_REAL(gate_loop);

/*
 * One line of INT64 experts, of which those in the range count. The settings are that Range.
 *
 * experts; those pairs in sorted order and then -1, the place of each pair or -1, the place at which each expert ends
 */
LineLoop route_loop;

/* ends; (expert, count) for each expert that has tokens, and then zeros up to so many rows */
typedef struct {
    Range experts;
    int64_t rows;
} BusyExperts;

LineLoop busy_experts_loop;
