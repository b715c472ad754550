/* The memory of aclrtMallocPhysical, which has no address until it is mapped, and may have several. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "runtime/state/budget.h"

typedef struct {
    uint64_t size, granularity;
    int32_t device; /* or ON_THE_HOST */
    int64_t users;  /* its handle and its mappings */
    bool written;   /* the checker's */

    /* Where the pages are kept. */
    struct Store *store;
    off_t offset;
} Physical;

/* It starts with one user. NULL if memory runs out. */
Physical *physical_create(uint64_t size, uint64_t granularity, int32_t device);

/* The last user takes the memory with it. */
void physical_drop_user(Physical *physical);

/* Whether it was made before a fork, in this process's parent. Its pages are then the parent's alone. */
bool physical_is_inherited(const Physical *physical);

/* The largest piece that the process's limit on the size of files allows. */
uint64_t physical_size_limit(void);

/* Replaces the pages at this address. */
bool physical_show_at(const Physical *physical, void *address);
