#include "core/region.h"

#include <string.h>

#include "core/arith.h"

typedef struct RegionAxis Axis;

enum { MAX_TERMS = 2 * (MAX_RANK + 1), SEARCH_BUDGET = 1 << 16 };

static void add_axis(Region *region, int64_t stride, int64_t extent) {
    if (stride == 0 || extent <= 1) return;
    region->axes[region->rank++] = (Axis){stride, extent - 1};
    region->span += stride * (extent - 1);
}

Region region_of_rows(const void *start, int64_t width, int64_t height, int64_t pitch) {
    Region region = {.start = (uintptr_t)start, .span = 1};
    add_axis(&region, 1, width);
    add_axis(&region, pitch, height);
    return region;
}

void region_cover_view(Region *region, const View *view) {
    int64_t size = dtype_size(view->dtype);
    region->start = (uintptr_t)view->data;
    region->span = 1;
    region->rank = 0;
    add_axis(region, 1, size);
    for (int axis = 0; axis < view->rank; axis++) add_axis(region, view->stride[axis] * size, view->shape[axis]);
}

uint64_t region_shape_hash(const Region *region) {
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = 0;
    for (const Axis *axis = region->axes; axis < region->axes + region->rank; axis++)
        hash = ((hash + (uint64_t)axis->stride) * odd + (uint64_t)axis->last) * odd;
    return hash;
}

bool regions_equal(const Region *a, const Region *b) {
    return a->start == b->start && a->rank == b->rank && !memcmp(a->axes, b->axes, (size_t)a->rank * sizeof(Axis));
}

/*
 * sum(x[i] * stride[i]) with 0 <= x[i] <= last[i], by rising stride. reach[i] and
 * divisor[i] describe the terms below i.
 */
typedef struct {
    Axis terms[MAX_TERMS];
    int64_t reach[MAX_TERMS + 1], divisor[MAX_TERMS + 1];
    int count, budget;
} Sum;

static void insert_terms(Sum *sum, const Region *region) {
    for (int axis = 0; axis < region->rank; axis++) {
        int place = sum->count++;
        for (; place > 0 && sum->terms[place - 1].stride > region->axes[axis].stride; place--)
            sum->terms[place] = sum->terms[place - 1];
        sum->terms[place] = region->axes[axis];
    }
}

/* A term whose stride the previous term can bridge only lengthens that one. This leaves few terms for real layouts. */
static void join_terms(Sum *sum) {
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        Axis term = sum->terms[i], *previous = &sum->terms[kept ? kept - 1 : 0];
        if (kept && term.stride % previous->stride == 0 && term.stride / previous->stride <= previous->last + 1)
            previous->last += term.stride / previous->stride * term.last;
        else
            sum->terms[kept++] = term;
    }
    sum->count = kept;
    for (int i = 0; i < kept; i++) {
        sum->reach[i + 1] = sum->reach[i] + sum->terms[i].stride * sum->terms[i].last;
        sum->divisor[i + 1] = gcd64(sum->divisor[i], sum->terms[i].stride);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): one level per term */
static bool can_reach(Sum *sum, int count, int64_t target) {
    if (sum->divisor[count] == 0) return target == 0; /* no terms are left */
    if (target % sum->divisor[count] != 0) return false;
    Axis term = sum->terms[count - 1];
    int64_t lowest = max64(0, ceil_div(target - sum->reach[count - 1], term.stride));
    for (int64_t x = min64(term.last, target / term.stride); x >= lowest && sum->budget-- > 0; x--)
        if (can_reach(sum, count - 1, target - x * term.stride)) return true;
    return false;
}

static bool decide_overlap(const Region *a, const Region *b, bool if_in_doubt) {
    if (region_last(a) < b->start || region_last(b) < a->start) return false;
    /* Counting b's indices down from its end turns "a byte of a is a byte of b" into one sum of positive terms. */
    Sum sum = {.budget = SEARCH_BUDGET};
    insert_terms(&sum, a);
    insert_terms(&sum, b);
    join_terms(&sum);
    return can_reach(&sum, sum.count, (int64_t)(region_last(b) - a->start)) || (sum.budget < 0 && if_in_doubt);
}

bool regions_overlap(const Region *a, const Region *b) {
    return decide_overlap(a, b, false);
}

bool regions_may_overlap(const Region *a, const Region *b) {
    return decide_overlap(a, b, true);
}

/* Two such positions differ on some last axis. So each axis in turn asks whether its later slices meet its first. */
bool view_overlaps_itself(const View *view) {
    Region first_slice = {.span = 1};
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] == 1) continue;
        Region later_slices = first_slice;
        later_slices.start = (uintptr_t)view->stride[axis];
        add_axis(&later_slices, view->stride[axis], view->shape[axis] - 1);
        if (regions_overlap(&first_slice, &later_slices)) return true;
        add_axis(&first_slice, view->stride[axis], view->shape[axis]);
    }
    return false;
}
