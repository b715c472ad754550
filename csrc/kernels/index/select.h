/* Packs what stands where a mask is not zero, in row-major order. The launch's `found` then says how many those are. */
#pragma once

#include "kernels/engine/job.h"

typedef enum {
    SELECT_VALUES,
    SPREAD_VALUES,  /* the other way round: `out` is read, and need not be contiguous */
    SELECT_PLACES,  /* [found, rank] coordinates */
    SELECT_AXES,    /* [rank, found] */
    SELECT_INDICES, /* [rank, room]; what is not found is left alone */
} Selected;

typedef struct {
    Selected selected;
    View mask, values;                 /* of one shape, which is not empty */
    View out;                          /* contiguous; INT64 for coordinates */
    int64_t room;                      /* the launch fails if more are found, */
    bool must_fill;                    /* and with this, if fewer are */
    const char *mask_name, *room_name; /* for that message */
} Selection;

Job *select_job(const Planner *planner, const Selection *selection);
