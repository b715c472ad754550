/* The memory of aclrtMallocPhysical, which has no address until it is mapped, and may have several. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { ON_THE_HOST = -1 };

typedef struct {
    uint64_t size, granularity;
    int32_t device; /* or ON_THE_HOST */
    int64_t users;  /* its handle and its mappings */
    bool written;   /* the checker's */

    /* Where the pages are kept. */
    int file;
    off_t offset;
    pid_t creator;
} Physical;

/* It starts with one user. NULL if memory runs out. */
Physical *physical_create(uint64_t size, uint64_t granularity, int32_t device);

/* The last user takes the memory with it. */
void physical_drop_user(Physical *physical);

/* Replaces the pages at this address. */
bool physical_show_at(const Physical *physical, void *address);
