/*
 * The allocations of aclrtMalloc and aclrtMallocHost, and the reservations of addresses,
 * searchable by any address inside them.
 */
#pragma once

#include "core/intervals.h"
#include "core/text.h"
#include "runtime/checker/pending.h"
#include "runtime/state/budget.h"

enum { HUGE_PAGE = 2 << 20 };

typedef struct Block {
    Interval addresses; /* as the program sees them, with the padding behind the block */
    char *memory;       /* the same place, unless ACLNN_REF_PROTECT keeps the bytes apart from their addresses */
    uint64_t size;      /* as asked for */
    uint64_t usable;    /* with the padding that a device would have added */
    uint64_t number;
    int32_t device;     /* of an allocation, or ON_THE_HOST */
    bool pinned;        /* host memory */
    bool reserved;      /* only addresses, */
    Interval *mappings; /* but for these; see mappings.h */

    /* The checker, ACLNN_REF_PROTECT and graphs hold freed blocks back for a while, to recognise their addresses. */
    bool freed, is_in_a_graph;
    struct Block *next_freed;

    /* The checker's. */
    bool written;
    PendingUses pending;
} Block;

static inline uintptr_t block_start(const Block *block) {
    return block->addresses.first;
}

/* Whether the host faults on the block's addresses. */
static inline bool block_is_protected(const Block *block) {
    return block_start(block) != (uintptr_t)block->memory;
}

typedef struct {
    uint64_t size;
    int32_t device; /* or ON_THE_HOST */
    bool in_huge_pages;
    bool has_extra_padding; /* 32 bytes beyond the rounding, on the chips that pad */
} BlockRequest;

/* Both give NULL if memory runs out. A reservation is whole huge pages, and starts at `wish` if it can. */
Block *block_allocate(BlockRequest request);
Block *block_reserve(uint64_t size, int64_t alignment, void *wish);

/* Finds the live block that starts at the address, and that `function` is the one to free. */
int block_to_free(const char *function, const char *argument, const void *address, Block **found);
void block_free(Block *block);

/* Counts the frees and unmappings. While it stays the same, what access_locate found is still valid. */
uint64_t blocks_ended(void);
void blocks_note_end(void);

/* Puts pages that nothing may touch in the place of these. */
void close_pages(void *start, uint64_t size);

/* Also for an address in the padding behind a block. */
Block *block_containing(uintptr_t address);

/* Calls `visit` for each block, freed ones too. */
void blocks_visit(void (*visit)(const Block *block, void *context), void *context);

/* "allocation 3 (2048 bytes at 0x...)" */
Phrase block_text(const Block *block);
const char *block_freer(const Block *block);

void blocks_report_leaks(void);
