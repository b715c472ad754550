/* The allocations of aclrtMalloc and aclrtMallocHost, searchable by any address inside them. */
#pragma once

#include <stdbool.h>

#include "core/text.h"

typedef struct Block {
    uintptr_t start;
    uint64_t size; /* as asked for */
    uint64_t number;
    bool pinned; /* host memory */
    struct Block *left, *right;

    /* The checker's. It holds freed blocks back for a while, to recognise their addresses. */
    bool written, freed;
    struct Block *next_freed;
    struct Pending *pending;
    int pending_count, pending_capacity;
} Block;

/* NULL if memory runs out. */
Block *block_allocate(uint64_t size, bool pinned, bool huge_pages);
void block_free(Block *block);

/* Also for an address in the padding behind a block. */
Block *block_containing(uintptr_t address);

/* The host's physical memory, and what device allocations leave of it. */
uint64_t memory_total(void);
uint64_t memory_free(void);

/* "allocation 3 (2048 bytes at 0x...)" */
Phrase block_text(const Block *block);
const char *block_freer(const Block *block);

void blocks_report_leaks(void);
