#include "runtime/blocks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/checker/findings.h"

enum { ALIGNMENT = 64, PADDING_UNIT = 32, HUGE_PAGE = 2 << 20 };

/* What the checker holds back. A block above LARGE gives its pages back at once and keeps only its addresses. */
enum { HELD_BLOCKS = 4096, HELD_BYTES = 32 << 20, LARGE = 4 << 20 };

/* A treap by address, whose priorities are a hash of the blocks' numbers. */
static Block *root;
static uint64_t block_count, device_bytes;

static struct {
    Block *oldest, *newest;
    uint64_t blocks, bytes;
} held;

/* As on most devices, so that a program that leans on the padding corrupts nothing. */
static uint64_t padded(uint64_t size) {
    return (size + PADDING_UNIT - 1) / PADDING_UNIT * PADDING_UNIT + PADDING_UNIT;
}

static uint64_t priority(const Block *block) {
    uint64_t mixed = block->number * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

static Block **child_toward(Block *parent, uintptr_t address) {
    return address < parent->start ? &parent->left : &parent->right;
}

static void insert(Block *block) {
    Block **link = &root;
    while (*link && priority(*link) > priority(block)) link = child_toward(*link, block->start);
    Block *rest = *link, **below = &block->left, **above = &block->right;
    *link = block;
    while (rest) {
        Block ***side = rest->start < block->start ? &below : &above;
        **side = rest;
        *side = child_toward(rest, block->start);
        rest = **side;
    }
    *below = *above = NULL;
}

static void release(Block *block) {
    Block **link = &root, *below = block->left, *above = block->right;
    while (*link != block) link = child_toward(*link, block->start);
    while (below && above) {
        Block **higher = priority(below) > priority(above) ? &below : &above;
        *link = *higher;
        link = child_toward(*higher, block->start);
        *higher = *link;
    }
    *link = below ? below : above;
    free((void *)block->start);
    free(block);
}

Block *block_containing(uintptr_t address) {
    Block *block = root;
    while (block && address - block->start >= padded(block->size)) block = *child_toward(block, address);
    return block;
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
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), first = (block->start + page - 1) / page * page;
    madvise((void *)first, (block->start + block->size - first) / page * page, advice);
}

Block *block_allocate(uint64_t size, bool pinned, bool huge_pages) {
    void *memory;
    Block *block = size <= (pinned ? memory_total() : memory_free()) ? malloc(sizeof *block) : NULL;
    if (!block || posix_memalign(&memory, ALIGNMENT, padded(size))) {
        free(block);
        return NULL;
    }
    *block = (Block){.start = (uintptr_t)memory, .size = size, .number = ++block_count, .pinned = pinned};
    if (huge_pages && size >= 2 * HUGE_PAGE) advise(block, MADV_HUGEPAGE);
    if (!pinned) device_bytes += size;
    insert(block);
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
    free(block->pending);
    block->pending = NULL;
    checking() ? hold_back(block) : release(block);
}

Phrase block_text(const Block *block) {
    Phrase phrase = {""};
    text_append(phrase.text, sizeof phrase.text, "%sallocation %" PRIu64 " (%" PRIu64 " bytes at %p)",
                block->pinned ? "pinned host " : "", block->number, block->size, (void *)block->start);
    return phrase;
}

const char *block_freer(const Block *block) {
    return block->pinned ? "aclrtFreeHost" : "aclrtFree";
}

typedef struct {
    const Block *first;
    uint64_t blocks, bytes;
} Leaks;

/* NOLINTNEXTLINE(misc-no-recursion): a treap is shallow */
static void count_leaks(const Block *block, Leaks leaks[2]) {
    if (!block) return;
    count_leaks(block->left, leaks);
    count_leaks(block->right, leaks);
    if (block->freed) return;
    Leaks *kind = &leaks[block->pinned];
    kind->blocks++;
    kind->bytes += block->size;
    if (!kind->first || block->number < kind->first->number) kind->first = block;
}

void blocks_report_leaks(void) {
    Leaks leaks[2] = {{0}};
    count_leaks(root, leaks);
    for (const Leaks *kind = leaks; kind < leaks + 2; kind++)
        if (kind->first)
            report_finding(LEAK, kind->first->pinned ? "aclrtMallocHost" : "aclrtMalloc",
                           "%" PRIu64 " bytes in %" PRIu64
                           " allocation%s are still alive at exit, beginning with %s; pass each to %s",
                           kind->bytes, kind->blocks, kind->blocks == 1 ? "" : "s", block_text(kind->first).text,
                           block_freer(kind->first));
}
