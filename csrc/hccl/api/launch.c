#include "hccl/api/launch.h"

#include <stdlib.h>

#include "core/require.h"
#include "hccl/api/turn.h"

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

/* Refuses written buffers that overlap each other, and marks each one that is read and overlaps a written one. */
static HcclResult find_overlaps(const char *function, const aclrefBuffer *buffers, int64_t count,
                                bool *is_overwritten) {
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

/* The buffer that holds this rank's own part of a side, and where in it that part lies. */
static int64_t find_own_part(const Call *call, Layout layout, int64_t first, Span *part) {
    const Communicator *comm = call->items->comm;
    int64_t index = first + (layout == IN_PARTS ? comm->rank : 0);
    const aclrefBuffer *buffer = &call->buffers[index];
    Span whole = {(char *)buffer_start(buffer), buffer->bytes};
    *part = layout == IN_PARTS ? whole : side_part((Side){layout, &whole}, comm->rank, comm->size);
    return index;
}

/*
 * A collective is safe in place, where its own part of both sides is the same memory: that is written only after it
 * has been read, and the rest only where it is not read. HcclAlltoAll alone has more than that part in both buffers.
 */
static void spare_staging_in_place(Call *call) {
    Function function = call->items->signature.function;
    if (is_point_to_point(function) || function == ALL_TO_ALL) return;
    Span given, taken;
    int64_t index = find_own_part(call, call->send_layout, 0, &given);
    find_own_part(call, call->recv_layout, first_of_receiving_side(call), &taken);
    if (given.data == taken.data && given.bytes == taken.bytes) call->is_staged[index] = false;
}

static HcclResult submit(Call *call, aclrtStream stream) {
    TRY(find_overlaps(call->function, call->buffers, call->buffer_count, call->is_staged));
    spare_staging_in_place(call);
    aclError status =
        aclrefLaunchCollective(call->function, &CALL_ON_STREAM, call, call->buffers, call->buffer_count, stream);
    if (status == ACL_ERROR_RT_MEMORY_ALLOCATION) return HCCL_E_MEMORY;
    if (status == ACL_ERROR_RT_PARAM_INVALID || status == ACL_ERROR_RT_INVALID_HANDLE) return HCCL_E_PARA;
    return status ? HCCL_E_RUNTIME : HCCL_SUCCESS;
}

HcclResult call_launch(Call *call, aclrtStream stream) {
    HcclResult status = submit(call, stream);
    call_release(call);
    return status;
}
