#include "runtime/state/mappings.h"

#include <pthread.h>
#include <stdlib.h>

/* A mapping's time in the tree, by which a search passes over those that were undone without visiting them. */
enum { UNDONE = 1, LIVE };

Mapping *mapping_find(const Block *reservation, uintptr_t first, uintptr_t last) {
    return (Mapping *)intervals_search(reservation->mappings, &(IntervalQuery){.first = first, .last = last});
}

Mapping *mapping_find_live(const Block *reservation, uintptr_t first, uintptr_t last) {
    return (Mapping *)intervals_search(reservation->mappings,
                                       &(IntervalQuery){.first = first, .last = last, .after = UNDONE});
}

static char *reachable(const Block *reservation, uintptr_t address) {
    return reservation->memory + (address - block_start(reservation));
}

static void hide(const Block *reservation, uintptr_t start, uint64_t size) {
    blocks_note_end();
    close_pages(reachable(reservation, start), size);
    if (block_is_protected(reservation)) close_pages((void *)start, size);
}

bool mapping_create(Block *reservation, uintptr_t start, Physical *physical) {
    bool on_host = physical->device == ON_THE_HOST;
    Mapping *mapping = malloc(sizeof *mapping);
    if (!mapping || !physical_show_at(physical, reachable(reservation, start)) ||
        (on_host && block_is_protected(reservation) && !physical_show_at(physical, (void *)start))) {
        hide(reservation, start, physical->size);
        free(mapping);
        return false;
    }
    *mapping = (Mapping){{.first = start, .last = start + physical->size - 1, .time = LIVE}, physical};
    mappings_forget(reservation, start, mapping->addresses.last);
    reservation->mappings = intervals_insert(reservation->mappings, &mapping->addresses);
    reservation->pinned = on_host;
    physical->users++;
    return true;
}

void mapping_undo(Block *reservation, Mapping *mapping) {
    hide(reservation, mapping->addresses.first, mapping->physical->size);
    physical_drop_user(mapping->physical);
    mapping->physical = NULL;
    reservation->mappings = intervals_remove(reservation->mappings, &mapping->addresses);
    mapping->addresses.time = UNDONE;
    reservation->mappings = intervals_insert(reservation->mappings, &mapping->addresses);
}

void mappings_forget(Block *reservation, uintptr_t first, uintptr_t last) {
    for (Mapping *mapping; (mapping = mapping_find(reservation, first, last));) {
        reservation->mappings = intervals_remove(reservation->mappings, &mapping->addresses);
        free(mapping);
    }
}

static void hide_if_mapped(const Block *block, void *unused) {
    (void)unused;
    if (block->mappings) hide(block, block_start(block), block->size);
}

/* Mapped pages are shared, so a child that kept them could change its parent's data. */
static void hide_from_child(void) {
    blocks_visit(hide_if_mapped, NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, hide_from_child);
}
