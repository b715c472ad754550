/*
 * Pages keep their contents between mappings only if a file holds them. Pieces share a file in memory, since a program
 * may have more of them than it may open files. A file only grows, so a new one is started before `ulimit -f` is met.
 */
#include "runtime/state/physical.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/checker/findings.h"
#include "runtime/state/lock.h"

typedef struct Store {
    int file;
    off_t end;
    int64_t pieces;
    unsigned epoch;
} Store;

static Store *newest;

uint64_t physical_size_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < INT64_MAX ? limit.rlim_cur : INT64_MAX;
}

static void close_if_unused(Store *store) {
    if (store->pieces > 0) return;
    if (store == newest) newest = NULL;
    close(store->file);
    free(store);
}

/* A forked child starts a file of its own, or its new pieces would be its parent's next ones. */
static Store *store_with_room(uint64_t size) {
    uint64_t limit = physical_size_limit();
    if (size > limit) return NULL;
    if (newest && newest->epoch == runtime_epoch() && (uint64_t)newest->end <= limit - size) return newest;
    Store *store = malloc(sizeof *store);
    int file = store ? memfd_create("aclrtMallocPhysical", MFD_CLOEXEC) : -1;
    if (file < 0) {
        free(store);
        return NULL;
    }
    *store = (Store){.file = file, .epoch = runtime_epoch()};
    return newest = store;
}

static void fill_as_unwritten(const Physical *physical) {
    void *pages = mmap(NULL, physical->size, PROT_WRITE, MAP_SHARED, physical->store->file, physical->offset);
    if (pages == MAP_FAILED) return;
    memset(pages, UNWRITTEN_BYTE, physical->size);
    munmap(pages, physical->size);
}

Physical *physical_create(uint64_t size, uint64_t granularity, int32_t device) {
    Store *store = memory_has_room(device, size) ? store_with_room(size) : NULL;
    if (!store) return NULL;
    Physical *physical = ftruncate(store->file, store->end + (off_t)size) == 0 ? malloc(sizeof *physical) : NULL;
    if (!physical) {
        close_if_unused(store);
        return NULL;
    }
    *physical = (Physical){
        .size = size, .granularity = granularity, .device = device, .users = 1, .store = store, .offset = store->end};
    store->end += (off_t)size;
    store->pieces++;
    if (checking() && !settings()->dry_run && device != ON_THE_HOST) fill_as_unwritten(physical);
    memory_count_use(device, (int64_t)size);
    return physical;
}

void physical_drop_user(Physical *physical) {
    if (--physical->users > 0) return;
    Store *store = physical->store;
    memory_count_use(physical->device, -(int64_t)physical->size);
    if (!physical_is_inherited(physical))
        fallocate(store->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, physical->offset, (off_t)physical->size);
    store->pieces--;
    close_if_unused(store);
    free(physical);
}

bool physical_is_inherited(const Physical *physical) {
    return physical->store->epoch != runtime_epoch();
}

bool physical_show_at(const Physical *physical, void *address) {
    return mmap(address, physical->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->store->file,
                physical->offset) != MAP_FAILED;
}
