/* Sends and receives. Each joins its thread's group, and a call outside any group is a group of its own. */
#include <stdlib.h>

#include "core/arith.h"
#include "core/require.h"
#include "hccl/api/launch.h"
#include "hccl/api/registry.h"
#include "hccl/api/rules.h"
#include "hccl/hccl.h"

typedef struct {
    aclrtStream stream;
    Item item; /* with a share in its communicator */
    aclrefBuffer buffer;
    int64_t number;
} Pending;

static _Thread_local struct {
    int64_t depth;
    Pending *pending;
    int64_t count, capacity;
} group;

static void forget_from(int64_t first) {
    while (group.count > first) communicator_release(group.pending[--group.count].item.comm);
    if (group.count > 0) return;
    free(group.pending);
    group.pending = NULL;
    group.capacity = 0;
}

static bool append(Pending pending) {
    if (group.count == group.capacity) {
        int64_t capacity = max64(2 * group.capacity, 4);
        Pending *grown = realloc(group.pending, (size_t)capacity * sizeof *grown);
        if (!grown) return false;
        group.pending = grown;
        group.capacity = capacity;
    }
    pending.item.comm->users++;
    pending.number = group.count;
    group.pending[group.count++] = pending;
    return true;
}

/* What the function calls an item's buffer and its other end. */
typedef struct {
    const char *function, *buffer, *peer;
} Names;

static HcclResult add_item(Names names, const HcclSendRecvItem *item, Communicator *comm, aclrtStream stream) {
    const char *function = names.function;
    FAIL_UNLESS((unsigned)item->sendRecvType <= HCCL_RECV, HCCL_E_PARA, function,
                "sendRecvType is %d; it must be HCCL_SEND or HCCL_RECV", (int)item->sendRecvType);
    if (item->count == 0) return HCCL_SUCCESS;
    Function kind = item->sendRecvType == HCCL_SEND ? SEND : RECV;
    FAIL_UNLESS(item->buf, HCCL_E_PTR, function, "%s is NULL", names.buffer);
    TRY(check_rank(function, names.peer, item->remoteRank, comm));
    TRY(check_count(function, "count", item->count));
    TRY(check_dtype(function, kind, item->dataType, HCCL_REDUCE_SUM, comm->target));
    Signature signature = {
        .count = item->count, .rank = item->remoteRank, .function = (uint8_t)kind, .dtype = (uint8_t)item->dataType};
    aclrefBuffer buffer = {.argument = names.buffer,
                           .base = item->buf,
                           .bytes = item->count * element_size(item->dataType),
                           .reads = kind == SEND,
                           .writes = kind == RECV};
    return append((Pending){stream, {comm, signature}, buffer, 0}) ? HCCL_SUCCESS : refuse_for_memory(function);
}

static int compare_numbers(uintptr_t a, uintptr_t b) {
    return (a > b) - (a < b);
}

static int by_stream_and_communicator(const void *left, const void *right) {
    const Pending *a = left, *b = right;
    if (a->stream != b->stream) return compare_numbers((uintptr_t)a->stream, (uintptr_t)b->stream);
    if (a->item.comm != b->item.comm)
        return compare_numbers((uintptr_t)a->item.comm->handle, (uintptr_t)b->item.comm->handle);
    return compare_numbers((uintptr_t)a->number, (uintptr_t)b->number);
}

static HcclResult launch_batches(const char *function) {
    if (group.count > 1) qsort(group.pending, (size_t)group.count, sizeof *group.pending, by_stream_and_communicator);
    for (int64_t first = 0, end = 0; first < group.count; first = end) {
        aclrtStream stream = group.pending[first].stream;
        while (end < group.count && group.pending[end].stream == stream) end++;
        Call *call = call_create(function, end - first, end - first);
        if (!call) return HCCL_E_MEMORY;
        for (const Pending *each = group.pending + first; each < group.pending + end; each++) {
            call_add_item(call, each->item.comm, each->item.signature);
            call->buffers[call->buffer_count++] = each->buffer;
        }
        TRY(call_launch(call, stream));
    }
    return HCCL_SUCCESS;
}

static HcclResult launch_unless_in_group(const char *function) {
    if (group.depth > 0) return HCCL_SUCCESS;
    HcclResult status = launch_batches(function);
    forget_from(0);
    return status;
}

/* It takes all of the items, or none. */
static HcclResult submit(Names names, const HcclSendRecvItem *items, uint32_t count, HcclComm handle,
                         aclrtStream stream) {
    FAIL_IF_NULL(stream, HCCL_E_PTR, names.function);
    FIND_COMMUNICATOR(comm, names.function, handle);
    int64_t before = group.count;
    HcclResult status = HCCL_SUCCESS;
    for (uint32_t i = 0; i < count && !status; i++) status = add_item(names, &items[i], comm, stream);
    if (!status) return launch_unless_in_group(names.function);
    forget_from(before);
    return status;
}

HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank, HcclComm comm,
                    aclrtStream stream) {
    HcclSendRecvItem item = {HCCL_SEND, sendBuf, count, dataType, destRank};
    return count ? submit((Names){__func__, "sendBuf", "destRank"}, &item, 1, comm, stream) : HCCL_SUCCESS;
}

HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank, HcclComm comm,
                    aclrtStream stream) {
    HcclSendRecvItem item = {HCCL_RECV, recvBuf, count, dataType, srcRank};
    return count ? submit((Names){__func__, "recvBuf", "srcRank"}, &item, 1, comm, stream) : HCCL_SUCCESS;
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm, aclrtStream stream) {
    if (itemNum == 0) return HCCL_SUCCESS;
    FAIL_IF_NULL(sendRecvInfo, HCCL_E_PTR, __func__);
    return submit((Names){__func__, "buf", "remoteRank"}, sendRecvInfo, itemNum, comm, stream);
}

HcclResult HcclGroupStart(void) {
    group.depth++;
    return HCCL_SUCCESS;
}

HcclResult HcclGroupEnd(void) {
    FAIL_UNLESS(group.depth > 0, HCCL_E_PARA, __func__, "this thread has no group open; call HcclGroupStart first");
    group.depth--;
    return launch_unless_in_group(__func__);
}
