/* A treap: ordered by start and tag, and kept shallow by being a heap of their hashes. */
#include "core/intervals.h"

#include <stddef.h>

enum { LOWER, HIGHER };

static uint64_t priority(const Interval *interval) {
    uint64_t mixed = (interval->first + interval->tag) * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

static int side_for(const Interval *parent, const Interval *interval) {
    return interval->first != parent->first ? interval->first > parent->first : interval->tag > parent->tag;
}

static Interval *with_child(Interval *parent, int side, Interval *child) {
    parent->children[side] = child;
    parent->highest_last = parent->last;
    parent->latest_time = parent->time;
    for (int i = LOWER; i <= HIGHER; i++) {
        const Interval *below = parent->children[i];
        if (below && below->highest_last > parent->highest_last) parent->highest_last = below->highest_last;
        if (below && below->latest_time > parent->latest_time) parent->latest_time = below->latest_time;
    }
    return parent;
}

/* NOLINTBEGIN(misc-no-recursion): a treap is shallow */

Interval *intervals_insert(Interval *tree, Interval *interval) {
    if (!tree) {
        interval->children[LOWER] = NULL;
        return with_child(interval, HIGHER, NULL);
    }
    int side = side_for(tree, interval);
    Interval *child = intervals_insert(tree->children[side], interval);
    if (child != interval || priority(child) <= priority(tree)) return with_child(tree, side, child);
    return with_child(child, !side, with_child(tree, side, child->children[!side]));
}

static Interval *join(Interval *lower, Interval *higher) {
    if (!lower || !higher) return lower ? lower : higher;
    if (priority(lower) > priority(higher)) return with_child(lower, HIGHER, join(lower->children[HIGHER], higher));
    return with_child(higher, LOWER, join(lower, higher->children[LOWER]));
}

Interval *intervals_remove(Interval *tree, const Interval *interval) {
    if (tree == interval) return join(tree->children[LOWER], tree->children[HIGHER]);
    int side = side_for(tree, interval);
    return with_child(tree, side, intervals_remove(tree->children[side], interval));
}

static bool may_answer(const Interval *tree, const IntervalQuery *query) {
    return tree && tree->highest_last >= query->first && tree->latest_time > query->after;
}

Interval *intervals_search(Interval *tree, const IntervalQuery *query) {
    while (may_answer(tree, query)) {
        Interval *lower = tree->children[LOWER], *found;
        if (tree->first > query->last) {
            tree = lower;
            continue;
        }
        if (may_answer(lower, query) && (found = intervals_search(lower, query))) return found;
        bool meets = tree->last >= query->first && tree->time > query->after;
        if (meets && (!query->accepts || query->accepts(tree, query->context))) return tree;
        tree = tree->children[HIGHER];
    }
    return NULL;
}

/* NOLINTEND(misc-no-recursion) */

Interval *intervals_renew(Interval *tree, const Interval *like) {
    Interval *twin = tree;
    while (twin && (twin->first != like->first || twin->tag != like->tag)) twin = twin->children[side_for(twin, like)];
    if (!twin) return NULL;
    for (; tree != twin; tree = tree->children[side_for(tree, like)]) tree->latest_time = like->time;
    twin->latest_time = twin->time = like->time;
    return twin;
}
