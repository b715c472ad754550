/*
 * Pages keep their contents between mappings only if a file holds them. All pieces lie in one file in memory, since a
 * program may have more of them than it may open files.
 */
#include "runtime/state/physical.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/state/blocks.h"

static struct {
    int file;
    off_t end;
    pid_t creator;
} store;

/* A forked child starts a file of its own, or its new pieces would be its parent's next ones. */
static bool extend_store(uint64_t size) {
    if (store.creator != getpid()) {
        store.file = memfd_create("aclrtMallocPhysical", MFD_CLOEXEC);
        if (store.file < 0) return false;
        store.end = 0;
        store.creator = getpid();
    }
    if (ftruncate(store.file, store.end + (off_t)size) != 0) return false;
    store.end += (off_t)size;
    return true;
}

Physical *physical_create(uint64_t size, uint64_t granularity, int32_t device) {
    bool fits = size <= (device == ON_THE_HOST ? memory_total() : memory_free());
    Physical *physical = fits && extend_store(size) ? malloc(sizeof *physical) : NULL;
    if (!physical) return NULL;
    *physical = (Physical){.size = size,
                           .granularity = granularity,
                           .device = device,
                           .users = 1,
                           .file = store.file,
                           .offset = store.end - (off_t)size,
                           .creator = store.creator};
    if (device != ON_THE_HOST) memory_count_use((int64_t)size);
    return physical;
}

void physical_drop_user(Physical *physical) {
    if (--physical->users > 0) return;
    if (physical->device != ON_THE_HOST) memory_count_use(-(int64_t)physical->size);
    if (physical->creator == getpid())
        fallocate(physical->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, physical->offset, (off_t)physical->size);
    free(physical);
}

bool physical_show_at(const Physical *physical, void *address) {
    return mmap(address, physical->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file,
                physical->offset) != MAP_FAILED;
}
