#include "runtime/state/blocks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/arith.h"
#include "core/require.h"
#include "runtime/checker/findings.h"

/* The vendor documents an alignment of 64, but its devices give 512, and clients lean on that. */
enum { ALIGNMENT = 512, PADDING_UNIT = 32 };

/* What is held back once freed. A block above LARGE gives its pages back at once and keeps only its addresses. */
enum { HELD_BLOCKS = 4096, HELD_BYTES = 32 << 20, LARGE = 4 << 20, ADDRESSES_PER_HELD_BYTE = 1 << 15 };

enum { ONLY_ADDRESSES = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static Interval *blocks;
static uint64_t block_count, ended_count;

static struct {
    Block *oldest, *newest;
    uint64_t blocks, bytes;
} held;

enum { ON_DEVICE, PINNED, RESERVED, BLOCK_KINDS };

static const struct {
    const char *name, *maker, *freer;
} kinds[BLOCK_KINDS] = {{"allocation", "aclrtMalloc", "aclrtFree"},
                        {"pinned host allocation", "aclrtMallocHost", "aclrtFreeHost"},
                        {"reservation", "aclrtReserveMemAddress", "aclrtReleaseMemAddress"}};

static int kind_of(const Block *block) {
    return block->reserved ? RESERVED : block->pinned ? PINNED : ON_DEVICE;
}

/* As on most devices, so that a program that leans on the padding corrupts nothing. */
static uint64_t padded(uint64_t size) {
    return (size + PADDING_UNIT - 1) / PADDING_UNIT * PADDING_UNIT + PADDING_UNIT;
}

/* A dry run's devices may be larger than the host, which must not set pages aside for them. */
static bool is_sparse(const Block *block) {
    return settings()->dry_run && !block->pinned && block->size >= HUGE_PAGE / 16;
}

/* NULL if memory runs out. */
static char *take_bytes(const Block *block) {
    void *memory = NULL;
    if (!is_sparse(block)) return posix_memalign(&memory, ALIGNMENT, padded(block->size)) == 0 ? memory : NULL;
    memory = mmap(NULL, padded(block->size), PROT_READ | PROT_WRITE, ONLY_ADDRESSES, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, padded(block->size), MADV_NOHUGEPAGE);
    return memory;
}

static void give_back_bytes(const Block *block) {
    if (block->reserved)
        munmap(block->memory, block->size);
    else if (!is_sparse(block))
        free(block->memory);
    else if (block->memory)
        munmap(block->memory, padded(block->size));
}

static void release(Block *block) {
    blocks = intervals_remove(blocks, &block->addresses);
    if (block_is_protected(block)) munmap((void *)block_start(block), block->addresses.last + 1 - block_start(block));
    give_back_bytes(block);
    free(block);
}

Block *block_containing(uintptr_t address) {
    return (Block *)intervals_search(blocks, &(IntervalQuery){.first = address, .last = address});
}

/* Only advice, for the whole pages inside a block: a refusal changes nothing that matters. */
static void advise(const Block *block, int advice) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = (uintptr_t)block->memory;
    uintptr_t first = (start + page - 1) / page * page;
    madvise((void *)first, (start + block->size - first) / page * page, advice);
}

/* NULL if the host has no such range. The alignment is a multiple of the page. */
static char *take_addresses(uint64_t length, int64_t alignment, void *wish) {
    uint64_t spare = (uint64_t)(alignment - sysconf(_SC_PAGESIZE));
    char *taken = mmap(wish, length + spare, PROT_NONE, ONLY_ADDRESSES, -1, 0);
    if (taken == MAP_FAILED) return NULL;
    uint64_t before = -(uintptr_t)taken % (uint64_t)alignment;
    if (before > 0) munmap(taken, before);
    if (before < spare) munmap(taken + before + length, spare - before);
    return taken + before;
}

/* If the process has too many mappings for this, the old pages stay, and only a stray access can tell. */
void close_pages(void *start, uint64_t size) {
    (void)mmap(start, size, PROT_NONE, ONLY_ADDRESSES | MAP_FIXED, -1, 0);
}

static Block *enter(Block *block, const char *start, uint64_t length) {
    block->number = ++block_count;
    block->addresses =
        (Interval){.first = (uintptr_t)start, .last = (uintptr_t)start + length - 1, .time = block->number};
    blocks = intervals_insert(blocks, &block->addresses);
    return block;
}

/* The padding is zeros, so that a view which reaches it gives the same bits each time. */
static void fill_new_block(const Block *block, bool in_huge_pages) {
    if (is_sparse(block)) return;
    if (in_huge_pages && block->size >= 2 * HUGE_PAGE) advise(block, MADV_HUGEPAGE);
    memset(block->memory + block->size, 0, block->usable - block->size);
    if (block->pinned) return;
    if (settings()->dry_run)
        memset(block->memory, 0, block->size);
    else if (checking())
        memset(block->memory, UNWRITTEN_BYTE, block->size);
}

/*
 * A protected block's addresses are pages that nothing may touch. Its bytes stay in ordinary private memory, rather
 * than in a shared mapping of those pages, so that a forked child gets a copy of its own.
 */
Block *block_allocate(BlockRequest request) {
    uint64_t size = request.size, length = padded(size);
    Block *block = memory_has_room(request.device, size) ? malloc(sizeof *block) : NULL;
    if (!block) return NULL;
    *block = (Block){.size = size, .usable = size, .device = request.device, .pinned = request.device == ON_THE_HOST};
    char *start = block->memory = take_bytes(block);
    if (start && settings()->protect && !block->pinned) {
        length = (uint64_t)round_up((int64_t)length, sysconf(_SC_PAGESIZE));
        start = take_addresses(length, sysconf(_SC_PAGESIZE), NULL);
    }
    if (!start) {
        give_back_bytes(block);
        free(block);
        return NULL;
    }
    if (!block->pinned && settings_target()->chip->pads_allocations)
        block->usable = padded(size) - (request.has_extra_padding ? 0 : PADDING_UNIT);
    fill_new_block(block, request.in_huge_pages);
    memory_count_use(request.device, (int64_t)size);
    return enter(block, start, length);
}

Block *block_reserve(uint64_t size, int64_t alignment, void *wish) {
    Block *block = malloc(sizeof *block);
    char *start = block ? take_addresses(size, alignment, wish) : NULL;
    char *memory = start && settings()->protect ? take_addresses(size, HUGE_PAGE, NULL) : start;
    if (!memory) {
        if (start) munmap(start, size);
        free(block);
        return NULL;
    }
    *block = (Block){.memory = memory, .size = size, .usable = size, .device = ON_THE_HOST, .reserved = true};
    return enter(block, start, size);
}

int block_to_free(const char *function, const char *argument, const void *address, Block **found) {
    const int wrong = ACL_ERROR_RT_PARAM_INVALID;
    FAIL_UNLESS(address, ACL_ERROR_INVALID_PARAM, function, "%s is NULL", argument);
    Block *block = *found = block_containing((uintptr_t)address);
    FAIL_UNLESS(block, wrong, function, "%s %p is not a live allocation: it was freed already, or never allocated here",
                argument, address);
    if (block->freed)
        return fail_with_finding(wrong, DOUBLE_FREE, function, "%s is %s, which %s has freed already; free it once",
                                 argument, block_text(block).text, block_freer(block));
    FAIL_UNLESS(block_start(block) == (uintptr_t)address, wrong, function, "%s %p points into %s, not at its start",
                argument, address, block_text(block).text);
    FAIL_UNLESS(!strcmp(function, block_freer(block)), wrong, function, "%s is %s, which needs %s", argument,
                block_text(block).text, block_freer(block));
    return ACL_SUCCESS;
}

static uint64_t held_cost(const Block *block) {
    return block->size > LARGE ? LARGE / 8 + block->size / ADDRESSES_PER_HELD_BYTE : block->size;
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

uint64_t blocks_ended(void) {
    return ended_count;
}

void blocks_note_end(void) {
    ended_count++;
}

void block_free(Block *block) {
    blocks_note_end();
    memory_count_use(block->device, -(int64_t)block->size);
    pending_clear(&block->pending);
    checking() || block_is_protected(block) || block->is_in_a_graph ? hold_back(block) : release(block);
}

Phrase block_text(const Block *block) {
    Phrase phrase = {""};
    text_append(phrase.text, sizeof phrase.text, "%s %" PRIu64 " (%" PRIu64 " bytes at %p)", kinds[kind_of(block)].name,
                block->number, block->size, (void *)block_start(block));
    return phrase;
}

const char *block_freer(const Block *block) {
    return kinds[kind_of(block)].freer;
}

typedef struct {
    void (*visit)(const Block *block, void *context);
    void *context;
} Visitor;

/* Accepts no block, so that the search visits them all. */
static bool visit_block(const Interval *addresses, void *context) {
    const Visitor *visitor = context;
    visitor->visit((const Block *)addresses, visitor->context);
    return false;
}

void blocks_visit(void (*visit)(const Block *block, void *context), void *context) {
    Visitor visitor = {visit, context};
    intervals_search(blocks, &(IntervalQuery){.last = UINTPTR_MAX, .accepts = visit_block, .context = &visitor});
}

typedef struct {
    const Block *first;
    uint64_t blocks, bytes;
} Leaks;

static void count_leak(const Block *block, void *leaks) {
    if (block->freed) return;
    Leaks *kind = (Leaks *)leaks + kind_of(block);
    kind->blocks++;
    kind->bytes += block->size;
    if (!kind->first || block->number < kind->first->number) kind->first = block;
}

void blocks_report_leaks(void) {
    Leaks leaks[BLOCK_KINDS] = {{0}};
    blocks_visit(count_leak, leaks);
    for (const Leaks *kind = leaks; kind < leaks + BLOCK_KINDS; kind++)
        if (kind->first)
            report_finding(LEAK, kinds[kind - leaks].maker,
                           "%" PRIu64 " bytes in %" PRIu64
                           " %s%s are still alive at exit, beginning with %s; pass each to %s",
                           kind->bytes, kind->blocks, kind->first->reserved ? "reservation" : "allocation",
                           kind->blocks == 1 ? "" : "s", block_text(kind->first).text, block_freer(kind->first));
}
