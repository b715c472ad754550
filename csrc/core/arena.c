#include "core/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct Allocation {
    struct Allocation *earlier;
    max_align_t bytes[];
} Allocation;

void *arena_allocate(Arena *arena, size_t size) {
    Allocation *allocation = malloc(sizeof *allocation + size);
    if (!allocation) return NULL;
    allocation->earlier = arena->latest;
    arena->latest = allocation;
    return allocation->bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void arena_clear(Arena *arena) {
    while (arena->latest) {
        Allocation *allocation = arena->latest;
        arena->latest = allocation->earlier;
        free(allocation);
    }
}
