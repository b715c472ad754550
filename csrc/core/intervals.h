/*
 * A search tree of address intervals, which may overlap. A change takes logarithmic time, and so does a search, for
 * each interval that it meets. The tree allocates nothing: an Interval is the first member of whatever it stands for,
 * and an empty tree is NULL.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Interval {
    uintptr_t first, last;
    uint64_t tag;  /* tells apart the intervals of one tree that start at the same address */
    uint64_t time; /* above 0; a search can leave out the intervals that are older than some time */

    /* The rest is the tree's. The two maxima cover this interval and all below it. */
    struct Interval *children[2];
    uintptr_t highest_last;
    uint64_t latest_time;
} Interval;

/* Asks for an interval that meets [first, last], is later than `after`, and satisfies `accepts` unless that is NULL. */
typedef struct {
    uintptr_t first, last;
    uint64_t after;
    bool (*accepts)(const Interval *interval, void *context);
    void *context;
} IntervalQuery;

/* Both return the changed tree. */
Interval *intervals_insert(Interval *tree, Interval *interval);
Interval *intervals_remove(Interval *tree, const Interval *interval);

/* Finds the interval with the start and the tag of `like`, and gives it that one's time, which is the latest of all. */
Interval *intervals_renew(Interval *tree, const Interval *like);

/* The lowest interval that answers the query, or NULL. */
Interval *intervals_search(Interval *tree, const IntervalQuery *query);
