/* Finds the regions of a call that may share memory with one that it writes, without trying every pair. */
#pragma once

#include "core/region.h"

typedef struct {
    const Region *region;
    bool writes;
    void *owner;

    /* The rest is the search's. */
    uintptr_t first, last;
    int64_t next_writer;
} Claim;

/* Returns false to end the search. */
typedef bool ClaimVisitor(void *context, const Claim *writer, const Claim *other);

/*
 * Visits each pair that overlaps and has a writer, once, and a few pairs that only lie close. It reorders the claims,
 * and returns false if a visit did.
 */
bool visit_rival_claims(Claim *claims, int64_t count, ClaimVisitor *visit, void *context);
