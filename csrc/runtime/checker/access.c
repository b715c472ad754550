#include "runtime/checker/access.h"

#include <stdlib.h>

#include "runtime/checker/findings.h"

/* Per allocation. Past it the oldest use is forgotten, which can hide a race but never invents one. */
enum { MAX_PENDING = 2048 };

/* A queued access that the host has not yet waited for. */
struct Pending {
    Stamp stamp;
    bool writes;
    const char *function, *argument;
    Region region;
};

int access_locate(const char *function, Access *access, int status) {
    Block *block = block_containing((uintptr_t)access->base);
    access->block = block = block ? block : block_containing(access->region.start);
    if (!block) return 0;
    if (block->freed)
        return fail_with_finding(status, USE_AFTER_FREE, function,
                                 "%s lies in %s, which %s has freed; free it only after its last use", access->argument,
                                 block_text(block).text, block_freer(block));
    uint64_t first = access->region.start - block->start, end = first + (uint64_t)access->region.span;
    if (end <= block->size) return 0;
    return fail_with_finding(status, OUT_OF_BOUNDS, function,
                             "%s covers bytes %" PRIu64 " to %" PRIu64
                             " of %s; allocate more, or correct its size, strides or offset",
                             access->argument, first, end, block_text(block).text);
}

void access_check_operand(const char *function, const Access *access, bool needs_device_memory) {
    const Block *block = access->block;
    if (block && !block->pinned) {
        if (access->reads && !block->written)
            report_finding(
                UNINITIALIZED, function,
                "%s is read from %s, which nothing has written; fill it with aclrtMemcpy or aclrtMemset first",
                access->argument, block_text(block).text);
    } else if (needs_device_memory) {
        report_finding(HOST_POINTER, function,
                       "%s is at %p, in %s, which a device cannot reach; allocate it with aclrtMalloc",
                       access->argument, access->base, block ? block_text(block).text : "host memory");
    }
}

static void report_conflict(const char *function, const Access *access, const char *verb, const Timeline *timeline,
                            const struct Pending *earlier) {
    const char *earlier_verb = earlier->writes ? "writing" : "reading";
    if (timeline)
        report_finding(
            STREAM_RACE, function,
            "stream %" PRIu64 " %s %s in %s while %s on stream %" PRIu64
            " may still be %s it as %s; order the two with aclrtRecordEvent and aclrtStreamWaitEvent, or synchronise between them",
            timeline->number, verb, access->argument, block_text(access->block).text, earlier->function,
            earlier->stamp.stream_number, earlier_verb, earlier->argument);
    else
        report_finding(MISSING_SYNC, function,
                       "the host %s %s in %s while %s on stream %" PRIu64
                       " may still be %s it as %s; call aclrtSynchronizeStream on that stream first",
                       verb, access->argument, block_text(access->block).text, earlier->function,
                       earlier->stamp.stream_number, earlier_verb, earlier->argument);
}

/* Also drops what can no longer conflict, or what any later conflict would share with this access. */
static void compare_with_pending(const char *function, const Access *access, const char *verb,
                                 const Timeline *timeline) {
    Block *block = access->block;
    const struct Pending *conflict = NULL;
    for (int i = 0; i < block->pending_count;) {
        struct Pending *earlier = &block->pending[i];
        bool finished = is_finished_for(timeline, earlier->stamp);
        if (is_finished_for(NULL, earlier->stamp) ||
            (finished && (access->writes || !earlier->writes) && regions_equal(&earlier->region, &access->region))) {
            *earlier = block->pending[--block->pending_count];
            continue;
        }
        if (!conflict && !finished && (access->writes || earlier->writes) &&
            regions_overlap(&earlier->region, &access->region))
            conflict = earlier;
        i++;
    }
    if (conflict) report_conflict(function, access, verb, timeline, conflict);
}

/* NULL if there is no memory even for one. */
static struct Pending *free_entry(Block *block) {
    if (block->pending_count == block->pending_capacity && block->pending_capacity < MAX_PENDING) {
        int larger = block->pending_capacity ? 2 * block->pending_capacity : 2;
        struct Pending *moved = realloc(block->pending, (size_t)larger * sizeof *moved);
        if (moved) {
            block->pending = moved;
            block->pending_capacity = larger;
        }
    }
    if (block->pending_count < block->pending_capacity) return &block->pending[block->pending_count++];
    struct Pending *oldest = block->pending;
    for (int i = 1; i < block->pending_count; i++)
        if (block->pending[i].stamp.work < oldest->stamp.work) oldest = &block->pending[i];
    return oldest;
}

void access_track(const char *function, const Access *access, const Timeline *timeline) {
    if (!access->block) return;
    compare_with_pending(function, access, access->writes ? "writes" : "reads", timeline);
    access->block->written |= access->writes;
    struct Pending *entry = timeline ? free_entry(access->block) : NULL;
    if (entry)
        *entry = (struct Pending){timeline_stamp(timeline), access->writes, function, access->argument, access->region};
}

void access_track_free(const char *function, const char *argument, Block *block) {
    Access whole = {.argument = argument,
                    .region = region_of_rows((void *)block->start, (int64_t)block->size, 1, 0),
                    .writes = true,
                    .block = block};
    compare_with_pending(function, &whole, "frees", NULL);
}
