/* Rotary embedding as a step. */
#pragma once

#include "kernels/attention/rotary.h"
#include "ops/shared/steps.h"

/* The angles broadcast to the shape of x. */
static inline bool add_rotation(Call *call, Rotary rotary) {
    if (call->status || view_count(&rotary.x) == 0) return !call->status;
    view_broadcast(&rotary.cos, &rotary.x);
    view_broadcast(&rotary.sin, &rotary.x);
    return call_add_job(call, rotary_job(&call->planner, &rotary));
}

/* The first or the second member of each pair. The last axis becomes two: the runs, and the pairs in each. */
static inline View pair_members(View view, Pairing pairing, bool second) {
    int64_t spans = pairing == PAIRS_OF_QUARTERS ? 2 : 1, pairs = view.shape[view.rank - 1] / spans / 2;
    View shape = view;
    shape.shape[shape.rank - 1] = spans;
    shape.shape[shape.rank++] = pairing == PAIRS_OF_NEIGHBOURS ? pairs : 2;
    shape.shape[shape.rank++] = pairing == PAIRS_OF_NEIGHBOURS ? 2 : pairs;
    view_reshape(&view, &shape);
    return slice_at(view, shape.rank - (pairing == PAIRS_OF_NEIGHBOURS ? 1 : 2), second);
}
