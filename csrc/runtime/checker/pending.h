/* The queued uses of one allocation that the host has not yet waited for. */
#pragma once

#include "core/region.h"
#include "runtime/checker/order.h"

typedef struct {
    Stamp stamp;
    bool writes;
    const char *function;
    char argument[32]; /* a copy, since the name of a list's member ends with its executor */
    Region region;
} PendingUse;

/* Start from {0}. */
typedef struct {
    struct Track *tracks;
    int count;
} PendingUses;

/*
 * A use that shares a byte with `region` and may not have finished when the timeline's current work runs, where one of
 * the two writes; else NULL. A NULL timeline is the host's. The answer lasts until the next call here.
 */
const PendingUse *pending_find_conflict(PendingUses *uses, const Region *region, bool writes, const Timeline *timeline);

/* Past a limit, or without memory, a use is forgotten. That can hide a race, but never invents one. */
void pending_add(PendingUses *uses, const PendingUse *use);

void pending_clear(PendingUses *uses);
