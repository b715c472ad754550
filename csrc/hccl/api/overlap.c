#include "hccl/api/overlap.h"

#include <stdlib.h>

#include "core/require.h"
#include "hccl/net/wire.h"

static int compare_starts(const void *a, const void *b) {
    return (buffer_start(a) > buffer_start(b)) - (buffer_start(a) < buffer_start(b));
}

/* 0 if the two overlap, so that a search of buffers that lie apart finds any that the key touches. */
static int compare_places(const void *key, const void *member) {
    const aclrefBuffer *a = key, *b = member;
    return buffer_start(a) + a->bytes <= buffer_start(b) ? -1 : buffer_start(b) + b->bytes <= buffer_start(a);
}

static HcclResult check_apart(const char *function, const aclrefBuffer *sorted, size_t count) {
    for (size_t i = 1; i < count; i++)
        FAIL_UNLESS(compare_places(&sorted[i - 1], &sorted[i]) != 0, HCCL_E_PARA, function,
                    "two parts of %s that it receives overlap at %p, so the result would depend on timing",
                    sorted[i].argument, (void *)buffer_start(&sorted[i]));
    return HCCL_SUCCESS;
}

HcclResult find_overlaps(const char *function, const aclrefBuffer *buffers, int64_t count, bool *is_overwritten) {
    aclrefBuffer *written = malloc((size_t)count * sizeof *written);
    if (!written) return refuse_for_memory(function);
    size_t written_count = 0;
    for (int64_t i = 0; i < count; i++)
        if (buffers[i].writes && buffers[i].bytes) written[written_count++] = buffers[i];
    qsort(written, written_count, sizeof *written, compare_starts);
    HcclResult status = check_apart(function, written, written_count);
    for (int64_t i = 0; i < count; i++)
        is_overwritten[i] = buffers[i].reads && buffers[i].bytes &&
                            bsearch(&buffers[i], written, written_count, sizeof *written, compare_places);
    free(written);
    return status;
}
