#include "runtime/state/dry_run.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/settings.h"

void dry_run_erase_bytes(char *start, uint64_t size) {
    static const char zeros[4096];
    for (char *end = start + size; start < end;) {
        size_t count = (size_t)min64(end - start, (int64_t)(sizeof zeros - (uintptr_t)start % sizeof zeros));
        if (memcmp(start, zeros, count) != 0) memset(start, 0, count);
        start += count;
    }
}

static bool has_gaps(const Region *region) {
    int64_t bytes = 1;
    for (int axis = 0; axis < region->rank; axis++) bytes *= region->axes[axis].last + 1;
    return bytes < region->span;
}

void dry_run_erase(const Access *access) {
    char *start = access->data, *end = start + access->region.span;
    bool on_device = access->block && !access->block->pinned;
    if (!on_device && has_gaps(&access->region)) return;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *first_page = start + -(uintptr_t)start % page, *last_page = end - (uintptr_t)end % page;
    /* Pages that are given back read as zeros. Those of physical memory lie in a file. */
    if (on_device && first_page < last_page &&
        madvise(first_page, (size_t)(last_page - first_page), access->block->reserved ? MADV_REMOVE : MADV_DONTNEED) ==
            0) {
        dry_run_erase_bytes(last_page, (uint64_t)(end - last_page));
        end = first_page;
    }
    dry_run_erase_bytes(start, (uint64_t)(end - start));
}

static bool is_announced;

void dry_run_announce(void) {
    if (!is_announced)
        fprintf(stderr,
                "aclnn_ref: this is a dry run%s: calls are checked, nothing is computed, and results are zeros\n",
                rank_text().text);
    is_announced = true;
}

void dry_run_conclude(void) {
    if (is_announced)
        fprintf(stderr, "aclnn_ref: the dry run%s computed nothing; its device memory peaked at %s of %s\n",
                rank_text().text, size_text(memory_peak()).text, size_text(memory_total(0)).text);
}
