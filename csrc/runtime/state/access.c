#include "runtime/state/access.h"

#include <string.h>

#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/mappings.h"

/* The mapping after this one that the access reaches, or its first. */
static Mapping *next_mapping(const Access *access, const Mapping *previous) {
    uintptr_t first = previous ? previous->addresses.last + 1 : access->region.start,
              last = region_last(&access->region);
    return first <= last ? mapping_find(access->block, first, last) : NULL;
}

static int check_mapped(const char *function, const Access *access, int status) {
    uintptr_t next = access->region.start;
    const Mapping *mapping = NULL;
    while ((mapping = next_mapping(access, mapping)) && mapping->addresses.first <= next && mapping->physical) {
        FAIL_UNLESS(
            !physical_is_inherited(mapping->physical), status, function,
            "%s lies in memory that was mapped before a fork, which a child does not get; use aclrtMalloc for what it needs",
            access->argument);
        next = mapping->addresses.last + 1;
    }
    if (next > region_last(&access->region)) return 0;
    bool was_mapped = mapping && mapping->addresses.first <= next;
    return fail_with_finding(
        status, was_mapped ? USE_AFTER_FREE : OUT_OF_BOUNDS, function, "%s reaches byte %" PRIuPTR " of %s, %s",
        access->argument, next - block_start(access->block), block_text(access->block).text,
        was_mapped ? "which aclrtUnmapMem has unmapped; unmap it only after its last use"
                   : "where nothing is mapped; call aclrtMapMem, or correct its size, strides or offset");
}

int access_locate(const char *function, Access *access, int status) {
    Block *block = block_containing((uintptr_t)access->base);
    access->block = block = block ? block : block_containing(access->region.start);
    access->data = (char *)access->region.start;
    if (!block) return 0;
    if (block->freed)
        return fail_with_finding(status, USE_AFTER_FREE, function,
                                 "%s lies in %s, which %s has freed; free it only after its last use", access->argument,
                                 block_text(block).text, block_freer(block));
    uint64_t first = access->region.start - block_start(block), end = first + (uint64_t)access->region.span;
    uint64_t size = end > block->size && access->may_reach_padding && !checking() ? block->usable : block->size;
    if (first <= size && end <= size) {
        access->data = block->memory + first;
        return block->reserved ? check_mapped(function, access, status) : 0;
    }
    return fail_with_finding(status, OUT_OF_BOUNDS, function,
                             "%s covers bytes %" PRIu64 " to %" PRIu64
                             " of %s; allocate more, or correct its size, strides or offset",
                             access->argument, first, end, block_text(block).text);
}

/* In a reservation, each piece of physical memory counts as an allocation, and keeps its state when it moves. */
static bool reads_unwritten_memory(const Access *access) {
    if (!access->block->reserved) return !access->block->written;
    for (const Mapping *mapping = NULL; (mapping = next_mapping(access, mapping));) {
        Region piece = region_of_rows((void *)mapping->addresses.first, (int64_t)mapping->physical->size, 1, 0);
        if (!mapping->physical->written && regions_overlap(&piece, &access->region)) return true;
    }
    return false;
}

static void mark_as_written(const Access *access) {
    access->block->written = true;
    for (const Mapping *mapping = NULL; (mapping = next_mapping(access, mapping));) mapping->physical->written = true;
}

void access_check_operand(const char *function, const Access *access, bool needs_device_memory) {
    const Block *block = access->block;
    if (block && !block->pinned) {
        if (access->reads && reads_unwritten_memory(access))
            report_finding(
                UNINITIALIZED, function,
                "%s is read from %s%s, which nothing has written; fill it with aclrtMemcpy or aclrtMemset first",
                access->argument, block->reserved ? "a mapping in " : "", block_text(block).text);
    } else if (needs_device_memory) {
        report_finding(HOST_POINTER, function,
                       "%s is at %p, in %s, which a device cannot reach; allocate it with aclrtMalloc",
                       access->argument, access->base, block ? block_text(block).text : "host memory");
    }
}

static void report_conflict(const char *function, const Access *access, const char *verb, const Timeline *timeline,
                            const PendingUse *earlier) {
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

static void check_against_pending(const char *function, const Access *access, const char *verb,
                                  const Timeline *timeline) {
    const PendingUse *earlier =
        pending_find_conflict(&access->block->pending, &access->region, access->writes, timeline);
    if (earlier) report_conflict(function, access, verb, timeline, earlier);
}

void access_track(const char *function, const Access *access, const Timeline *timeline) {
    if (!access->block) return;
    check_against_pending(function, access, access->writes ? "writes" : "reads", timeline);
    if (access->writes) mark_as_written(access);
    if (!timeline) return;
    PendingUse use = {
        .stamp = timeline_stamp(timeline), .writes = access->writes, .function = function, .region = access->region};
    memcpy(use.argument, access->argument, strnlen(access->argument, sizeof use.argument - 1));
    pending_add(&access->block->pending, &use);
}

void access_track_end(const char *function, const char *argument, const char *verb, Block *block, uintptr_t start,
                      uint64_t size) {
    Access whole = {.argument = argument,
                    .region = region_of_rows((void *)start, (int64_t)size, 1, 0),
                    .writes = true,
                    .block = block};
    check_against_pending(function, &whole, verb, NULL);
}
