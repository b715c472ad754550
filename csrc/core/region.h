/* Sets of bytes, as strided views touch them. */
#pragma once

#include "core/view.h"

/* The bytes start + sum(index[i] * stride[i]) with 0 <= index[i] <= last[i]; all lie in [start, start + span). */
typedef struct {
    uintptr_t start;
    int64_t span;
    int rank;
    struct RegionAxis {
        int64_t stride, last;
    } axes[MAX_RANK + 1];
} Region;

/* Every launch does this for each tensor, so it fills in only the axes that count. */
void region_cover_view(Region *region, const View *view);

Region region_of_rows(const void *start, int64_t width, int64_t height, int64_t pitch);

static inline uintptr_t region_last(const Region *region) {
    return region->start + (uintptr_t)region->span - 1;
}

/* A hash of all but the start. */
uint64_t region_shape_hash(const Region *region);

bool regions_equal(const Region *a, const Region *b);

/* Whether a byte lies in both. Exact, except that it answers false if a contrived pair takes too long to decide. */
bool regions_overlap(const Region *a, const Region *b);

/* The same, but it answers true for such a pair. */
bool regions_may_overlap(const Region *a, const Region *b);

/* Whether two positions of a view, which is not empty and has no stride 0 on a longer axis, share an element. */
bool view_overlaps_itself(const View *view);
