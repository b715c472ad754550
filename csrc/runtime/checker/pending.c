/*
 * Frameworks cut all their tensors from one allocation, so it may have thousands of pending uses. They are kept in
 * tracks: one for each lane's reads, and one for its writes. A lane's work finishes in order, so one number says which
 * of a track's uses are finished, and a search looks only at those that are later and lie near the right addresses.
 */
#include "runtime/checker/pending.h"

#include <stdlib.h>

#include "core/intervals.h"

enum { MAX_PENDING = 2048 };

typedef struct Entry {
    Interval span; /* its time is the number of the work, and its tag the shape of the region */
    struct Entry *older, *newer;
    PendingUse use;
} Entry;

typedef struct Track {
    int lane;
    bool writes;
    Interval *by_address;
    Entry *oldest, *newest;
    struct Track *next;
} Track;

static void enqueue(Track *track, Entry *entry) {
    entry->older = track->newest;
    entry->newer = NULL;
    *(track->newest ? &track->newest->newer : &track->oldest) = entry;
    track->newest = entry;
}

static void dequeue(Track *track, const Entry *entry) {
    *(entry == track->oldest ? &track->oldest : &entry->older->newer) = entry->newer;
    *(entry == track->newest ? &track->newest : &entry->newer->older) = entry->older;
}

static void forget(PendingUses *uses, Track *track, Entry *entry) {
    track->by_address = intervals_remove(track->by_address, &entry->span);
    dequeue(track, entry);
    uses->count--;
    free(entry);
}

/* Forgets the uses that the host has waited for, or all of them, and the tracks that this leaves empty. */
static void forget_finished(PendingUses *uses, bool all) {
    for (Track **link = &uses->tracks, *track; (track = *link);) {
        uint64_t finished = all ? UINT64_MAX : finished_work(NULL, track->lane);
        while (track->oldest && track->oldest->span.time <= finished) forget(uses, track, track->oldest);
        if (track->oldest) {
            link = &track->next;
        } else {
            *link = track->next;
            free(track);
        }
    }
}

void pending_clear(PendingUses *uses) {
    forget_finished(uses, true);
}

static bool shares_a_byte(const Interval *span, void *region) {
    return regions_overlap(&((const Entry *)span)->use.region, region);
}

const PendingUse *pending_find_conflict(PendingUses *uses, const Region *region, bool writes,
                                        const Timeline *timeline) {
    forget_finished(uses, false);
    IntervalQuery query = {
        .first = region->start, .last = region_last(region), .accepts = shares_a_byte, .context = (void *)region};
    const Interval *latest = NULL;
    for (const Track *track = uses->tracks; track; track = track->next) {
        if (!writes && !track->writes) continue;
        query.after = finished_work(timeline, track->lane);
        const Interval *found = intervals_search(track->by_address, &query);
        if (found && (!latest || found->time > latest->time)) latest = found;
    }
    return latest ? &((const Entry *)latest)->use : NULL;
}

/* NULL if a new one is needed, and memory runs out. */
static Track *track_for(PendingUses *uses, const PendingUse *use) {
    Track *track = uses->tracks;
    while (track && (track->lane != use->stamp.lane || track->writes != use->writes)) track = track->next;
    if (track || !(track = malloc(sizeof *track))) return track;
    *track = (Track){.lane = use->stamp.lane, .writes = use->writes, .next = uses->tracks};
    return uses->tracks = track;
}

static void forget_oldest(PendingUses *uses) {
    Track *first = NULL;
    for (Track *track = uses->tracks; track; track = track->next)
        if (track->oldest && (!first || track->oldest->span.time < first->oldest->span.time)) first = track;
    if (first) forget(uses, first, first->oldest);
}

void pending_add(PendingUses *uses, const PendingUse *use) {
    Track *track = track_for(uses, use);
    if (!track) return;
    const Region *region = &use->region;
    Interval span = {
        .first = region->start, .last = region_last(region), .tag = region_shape_hash(region), .time = use->stamp.work};
    /* Whatever conflicts with an earlier use of the same bytes in this track also conflicts with the new one. */
    Entry *entry = (Entry *)intervals_renew(track->by_address, &span);
    if (entry) {
        dequeue(track, entry);
    } else {
        if (uses->count == MAX_PENDING) forget_oldest(uses);
        if (!(entry = malloc(sizeof *entry))) return;
        entry->span = span;
        track->by_address = intervals_insert(track->by_address, &entry->span);
        uses->count++;
    }
    entry->use = *use;
    enqueue(track, entry);
}
