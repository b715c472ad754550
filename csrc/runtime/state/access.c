#include "runtime/state/access.h"

#include <string.h>

#include "runtime/checker/findings.h"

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
    if (first <= block->size && end <= block->size) {
        access->data = block->memory + first;
        return 0;
    }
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

static void check_overlap(const char *function, const Access *output, const Access *other) {
    bool may_coincide = output->may_be_an_input && !other->writes;
    if (may_coincide && regions_equal(&output->region, &other->region)) return;
    if (regions_overlap(&output->region, &other->region))
        report_finding(
            OVERLAP, function,
            "%s at %p shares memory with %s at %p, so the results are unspecified; give it memory of its own%s",
            output->argument, (void *)output->region.start, other->argument, (void *)other->region.start,
            may_coincide ? ", or make it exactly an input" : "");
}

void access_check_overlaps(const char *function, const Access *accesses, int64_t count) {
    for (const Access *output = accesses; output < accesses + count; output++)
        for (const Access *other = accesses; output->writes && other < accesses + count; other++)
            if (other->writes ? other < output : other->reads) check_overlap(function, output, other);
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
    access->block->written |= access->writes;
    if (!timeline) return;
    PendingUse use = {
        .stamp = timeline_stamp(timeline), .writes = access->writes, .function = function, .region = access->region};
    memcpy(use.argument, access->argument, strnlen(access->argument, sizeof use.argument - 1));
    pending_add(&access->block->pending, &use);
}

void access_track_free(const char *function, const char *argument, Block *block) {
    Access whole = {.argument = argument,
                    .region = region_of_rows((void *)block_start(block), (int64_t)block->size, 1, 0),
                    .writes = true,
                    .block = block};
    check_against_pending(function, &whole, "frees", NULL);
}
