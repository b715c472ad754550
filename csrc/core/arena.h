/* Memory that is allocated piece by piece, and freed all at once. */
#pragma once

#include <stddef.h>

/* Start from {0}. */
typedef struct {
    struct Allocation *latest;
} Arena;

/* Uninitialised bytes, or NULL if memory runs out. */
void *arena_allocate(Arena *arena, size_t size);

/* A copy of `size` bytes, or NULL if memory runs out. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);

void arena_clear(Arena *arena);
