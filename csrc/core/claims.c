#include "core/claims.h"

#include <stdlib.h>

#include "core/arith.h"

/* So few are quicker to pair up than to sort. */
enum { FEW_CLAIMS = 12 };

typedef struct {
    ClaimVisitor *visit;
    void *context;
} ClaimSearch;

static bool visit_if_rivals(ClaimSearch search, const Claim *a, const Claim *b) {
    if (a->last < b->first || b->last < a->first || !(a->writes || b->writes)) return true;
    return a->writes ? search.visit(search.context, a, b) : search.visit(search.context, b, a);
}

static bool visit_every_pair(ClaimSearch search, const Claim *claims, int64_t count) {
    for (int64_t later = 1; later < count; later++)
        for (int64_t earlier = 0; earlier < later; earlier++)
            if (!visit_if_rivals(search, &claims[later], &claims[earlier])) return false;
    return true;
}

static int by_first(const void *a, const void *b) {
    uintptr_t left = ((const Claim *)a)->first, right = ((const Claim *)b)->first;
    return (left > right) - (left < right);
}

/*
 * The greatest distance that divides each region's longest stride, such as the pitch of the
 * matrix that they are cut from.
 */
static int64_t common_period(const Claim *claims, int64_t count) {
    int64_t period = 0;
    for (const Claim *claim = claims; claim < claims + count; claim++) {
        int64_t longest = 1;
        for (int axis = 0; axis < claim->region->rank; axis++)
            longest = max64(longest, claim->region->axes[axis].stride);
        period = gcd64(period, longest);
    }
    return period;
}

/* Narrows a claim to the remainders that its addresses leave, counted from `origin`. Columns differ in just those. */
static void fold_into_period(Claim *claim, uintptr_t origin, int64_t period) {
    const Region *region = claim->region;
    claim->first = claim->last = (region->start - origin) % (uintptr_t)period;
    for (const struct RegionAxis *axis = region->axes; axis < region->axes + region->rank; axis++)
        if (axis->stride % period != 0) claim->last += (uintptr_t)(axis->stride * axis->last);
    if (claim->last >= (uintptr_t)period) claim->first = 0; /* it wraps round, so it may meet any other */
}

/* A cluster is a chain of claims whose spans overlap, in the order of their addresses. */
static bool visit_cluster(ClaimSearch search, Claim *claims, int64_t count) {
    if (count <= FEW_CLAIMS) return visit_every_pair(search, claims, count);
    int64_t period = common_period(claims, count);
    uintptr_t origin = claims->first;
    for (int64_t i = 0; i < count; i++) fold_into_period(&claims[i], origin, period);
    qsort(claims, (size_t)count, sizeof *claims, by_first);
    for (int64_t i = count - 1, writer = count; i >= 0; i--) {
        claims[i].next_writer = writer;
        if (claims[i].writes) writer = i;
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = i; (j = claims[i].writes ? j + 1 : claims[j].next_writer) < count;) {
            if (claims[j].first > claims[i].last) break;
            if (!visit_if_rivals(search, &claims[j], &claims[i])) return false;
        }
    }
    return true;
}

bool visit_rival_claims(Claim *claims, int64_t count, ClaimVisitor *visit, void *context) {
    ClaimSearch search = {visit, context};
    for (Claim *claim = claims; claim < claims + count; claim++) {
        claim->first = claim->region->start;
        claim->last = region_last(claim->region);
    }
    if (count <= FEW_CLAIMS) return visit_every_pair(search, claims, count);
    qsort(claims, (size_t)count, sizeof *claims, by_first);
    for (int64_t start = 0, end; start < count; start = end) {
        uintptr_t reach = claims[start].last;
        for (end = start + 1; end < count && claims[end].first <= reach; end++)
            if (claims[end].last > reach) reach = claims[end].last;
        if (!visit_cluster(search, claims + start, end - start)) return false;
    }
    return true;
}
