#include "runtime/state/blocks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/arith.h"
#include "runtime/checker/findings.h"

/* The vendor documents an alignment of 64, but its devices give 512, and clients lean on that. */
enum { ALIGNMENT = 512, PADDING_UNIT = 32, HUGE_PAGE = 2 << 20 };

/* What is held back once freed. A block above LARGE gives its pages back at once and keeps only its addresses. */
enum { HELD_BLOCKS = 4096, HELD_BYTES = 32 << 20, LARGE = 4 << 20 };

static Interval *blocks;
static uint64_t block_count, device_bytes;

static struct {
    Block *oldest, *newest;
    uint64_t blocks, bytes;
} held;

/* As on most devices, so that a program that leans on the padding corrupts nothing. */
static uint64_t padded(uint64_t size) {
    return (size + PADDING_UNIT - 1) / PADDING_UNIT * PADDING_UNIT + PADDING_UNIT;
}

static void release(Block *block) {
    blocks = intervals_remove(blocks, &block->addresses);
    if (block_is_protected(block)) munmap((void *)block_start(block), block->addresses.last + 1 - block_start(block));
    free(block->memory);
    free(block);
}

Block *block_containing(uintptr_t address) {
    return (Block *)intervals_search(blocks, &(IntervalQuery){.first = address, .last = address});
}

uint64_t memory_total(void) {
    static uint64_t total;
    if (!total) total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return total;
}

uint64_t memory_free(void) {
    return memory_total() - device_bytes;
}

/* Only advice, for the whole pages inside a block: a refusal changes nothing that matters. */
static void advise(const Block *block, int advice) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = (uintptr_t)block->memory;
    uintptr_t first = (start + page - 1) / page * page;
    madvise((void *)first, (start + block->size - first) / page * page, advice);
}

/*
 * A protected block's addresses are pages that nothing may touch. Its bytes stay in ordinary private memory, rather
 * than in a shared mapping of those pages, so that a forked child gets a copy of its own.
 */
static bool assign_addresses(Block *block) {
    void *start = block->memory;
    uint64_t length = padded(block->size);
    if (settings()->protect && !block->pinned) {
        length = (uint64_t)round_up((int64_t)length, sysconf(_SC_PAGESIZE));
        start = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) return false;
    }
    block->number = ++block_count;
    block->addresses =
        (Interval){.first = (uintptr_t)start, .last = (uintptr_t)start + length - 1, .time = block->number};
    return true;
}

Block *block_allocate(uint64_t size, bool pinned, bool huge_pages) {
    Block *block = size <= (pinned ? memory_total() : memory_free()) ? malloc(sizeof *block) : NULL;
    if (!block) return NULL;
    void *memory = NULL;
    bool allocated = posix_memalign(&memory, ALIGNMENT, padded(size)) == 0;
    *block = (Block){.memory = memory, .size = size, .pinned = pinned};
    if (!allocated || !assign_addresses(block)) {
        free(memory);
        free(block);
        return NULL;
    }
    if (huge_pages && size >= 2 * HUGE_PAGE) advise(block, MADV_HUGEPAGE);
    if (!pinned) device_bytes += size;
    blocks = intervals_insert(blocks, &block->addresses);
    return block;
}

static uint64_t held_cost(const Block *block) {
    return block->size > LARGE ? LARGE / 8 : block->size;
}

static void hold_back(Block *block) {
    if (block->size > LARGE) advise(block, MADV_DONTNEED);
    block->freed = true;
    *(held.oldest ? &held.newest->next_freed : &held.oldest) = block;
    held.newest = block;
    held.blocks++;
    held.bytes += held_cost(block);
    while (held.oldest != block && (held.blocks > HELD_BLOCKS || held.bytes > HELD_BYTES)) {
        Block *oldest = held.oldest;
        held.oldest = oldest->next_freed;
        held.blocks--;
        held.bytes -= held_cost(oldest);
        release(oldest);
    }
}

void block_free(Block *block) {
    if (!block->pinned) device_bytes -= block->size;
    pending_clear(&block->pending);
    checking() || block_is_protected(block) ? hold_back(block) : release(block);
}

Phrase block_text(const Block *block) {
    Phrase phrase = {""};
    text_append(phrase.text, sizeof phrase.text, "%sallocation %" PRIu64 " (%" PRIu64 " bytes at %p)",
                block->pinned ? "pinned host " : "", block->number, block->size, (void *)block_start(block));
    return phrase;
}

const char *block_freer(const Block *block) {
    return block->pinned ? "aclrtFreeHost" : "aclrtFree";
}

typedef struct {
    const Block *first;
    uint64_t blocks, bytes;
} Leaks;

/* Accepts no block, so that the search visits them all. */
static bool count_leak(const Interval *addresses, void *leaks) {
    const Block *block = (const Block *)addresses;
    if (block->freed) return false;
    Leaks *kind = (Leaks *)leaks + block->pinned;
    kind->blocks++;
    kind->bytes += block->size;
    if (!kind->first || block->number < kind->first->number) kind->first = block;
    return false;
}

void blocks_report_leaks(void) {
    Leaks leaks[2] = {{0}};
    intervals_search(blocks, &(IntervalQuery){.last = UINTPTR_MAX, .accepts = count_leak, .context = leaks});
    for (const Leaks *kind = leaks; kind < leaks + 2; kind++)
        if (kind->first)
            report_finding(LEAK, kind->first->pinned ? "aclrtMallocHost" : "aclrtMalloc",
                           "%" PRIu64 " bytes in %" PRIu64
                           " allocation%s are still alive at exit, beginning with %s; pass each to %s",
                           kind->bytes, kind->blocks, kind->blocks == 1 ? "" : "s", block_text(kind->first).text,
                           block_freer(kind->first));
}
