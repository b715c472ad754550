/* Which parts of a reservation have physical memory behind them. */
#pragma once

#include "runtime/state/blocks.h"
#include "runtime/state/physical.h"

typedef struct {
    Interval addresses;
    Physical *physical; /* NULL once it is unmapped; it is remembered until something is mapped there again */
} Mapping;

/* The lowest mapping that meets [first, last], or NULL. The second leaves out those that were undone. */
Mapping *mapping_find(const Block *reservation, uintptr_t first, uintptr_t last);
Mapping *mapping_find_live(const Block *reservation, uintptr_t first, uintptr_t last);

/* The addresses are in the reservation, and free. Returns false if memory runs out. */
bool mapping_create(Block *reservation, uintptr_t start, Physical *physical);
void mapping_undo(Block *reservation, Mapping *mapping);

/* Drops the records in [first, last], where nothing is mapped. */
void mappings_forget(Block *reservation, uintptr_t first, uintptr_t last);
