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

/* The first byte of the access that this process has not mapped, and the mapping that is or was there, or NULL. */
typedef struct {
    uintptr_t address;
    const Mapping *mapping;
} Gap;

static bool find_gap(const Access *access, Gap *gap) {
    uintptr_t next = access->region.start;
    const Mapping *mapping = NULL;
    while ((mapping = next_mapping(access, mapping)) && mapping->addresses.first <= next && mapping->physical &&
           !physical_is_inherited(mapping->physical))
        next = mapping->addresses.last + 1;
    *gap = (Gap){next, mapping && mapping->addresses.first <= next ? mapping : NULL};
    return next <= region_last(&access->region);
}

static int check_mapped(const char *function, const Access *access, int status) {
    Gap gap;
    if (!find_gap(access, &gap)) return 0;
    FAIL_UNLESS(
        !gap.mapping || !gap.mapping->physical, status, function,
        "%s lies in memory that was mapped before a fork, which a child does not get; use aclrtMalloc for what it needs",
        access->argument);
    return fail_with_finding(
        status, gap.mapping ? USE_AFTER_FREE : OUT_OF_BOUNDS, function, "%s reaches byte %" PRIuPTR " of %s, %s",
        access->argument, gap.address - block_start(access->block), block_text(access->block).text,
        gap.mapping ? "which aclrtUnmapMem has unmapped; unmap it only after its last use"
                    : "where nothing is mapped; call aclrtMapMem, or correct its size, strides or offset");
}

int access_locate(const char *function, Access *access, int status) {
    Block *block = block_containing((uintptr_t)access->base);
    access->block = block = block ? block : block_containing(access->region.start);
    access->data = (char *)access->region.start;
    if (!block) return 0;
    access->block_number = block->number;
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

/* The access's own pointer to its block may dangle, so the block is looked for anew. */
bool access_is_still_valid(const Access *access, Phrase *loss) {
    if (!access->block) return true;
    const Block *block = block_containing(access->region.start);
    bool is_known = block && block->number == access->block_number, is_freed = !is_known || block->freed;
    if (!is_freed && !(block->reserved && find_gap(access, &(Gap){0}))) return true;
    *loss = (Phrase){""};
    text_append(loss->text, sizeof loss->text, "%s at %p lies in ", access->argument, (void *)access->region.start);
    if (is_known)
        text_append(loss->text, sizeof loss->text, "%s", block_text(block).text);
    else
        text_append(loss->text, sizeof loss->text, "allocation %" PRIu64, access->block_number);
    text_append(loss->text, sizeof loss->text, ", which was %s", is_freed ? "freed" : "unmapped");
    return false;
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

void access_mark_as_written(const Access *access) {
    access->block->written = true;
    for (const Mapping *mapping = NULL; (mapping = next_mapping(access, mapping));) mapping->physical->written = true;
}

void access_check_is_on_device(const char *function, const Access *access) {
    const Block *block = access->block;
    if (!block || block->pinned)
        report_finding(HOST_POINTER, function,
                       "%s is at %p, in %s, which a device cannot reach; allocate it with aclrtMalloc",
                       access->argument, access->base, block ? block_text(block).text : "host memory");
}

void access_check_is_written(const char *function, const Access *access) {
    const Block *block = access->block;
    if (block && !block->pinned && access->reads && reads_unwritten_memory(access))
        report_finding(UNINITIALIZED, function,
                       "%s is read from %s%s, which nothing has written; fill it with aclrtMemcpy or aclrtMemset first",
                       access->argument, block->reserved ? "a mapping in " : "", block_text(block).text);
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
    if (!timeline && order_is_in_callback()) return;
    const PendingUse *earlier =
        pending_find_conflict(&access->block->pending, &access->region, access->writes, timeline);
    if (earlier) report_conflict(function, access, verb, timeline, earlier);
}

void access_track(const char *function, const Access *access, const Timeline *timeline) {
    if (!access->block) return;
    check_against_pending(function, access, access->writes ? "writes" : "reads", timeline);
    if (access->writes) access_mark_as_written(access);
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
