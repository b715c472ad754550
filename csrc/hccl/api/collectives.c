/* Each collective describes its two sides, and one function checks and launches them all. */
#include "core/require.h"
#include "hccl/api/launch.h"
#include "hccl/api/registry.h"
#include "hccl/api/rules.h"
#include "hccl/hccl.h"

typedef enum { ON_ALL, ON_ROOT, ON_OTHERS } Users;

/* One side of a call, as its arguments give it. */
typedef struct {
    const char *name;
    const void *base;
    HcclDataType dtype;
    Users users;
    bool may_be_null; /* on the ranks that do not use it */
    Layout layout;

    const char *count_name;
    uint64_t count; /* of the whole, or of each block */

    /* For IN_PARTS. Without displacements the parts adjoin. */
    const char *displacements_name;
    const void *counts, *displacements;
    uint32_t first_count, between_counts;
} Argument;

typedef struct {
    Function function;
    HcclReduceOp op;
    uint32_t root;
    Argument send, recv;
} Request;

#define WHOLE_OF(buffer, number, type)                                                                                 \
    (Argument) {                                                                                                       \
        .name = #buffer, .base = (buffer), .dtype = (type), .count_name = #number, .count = (number)                   \
    }

#define PARTS_OF(buffer, numbers, places, type)                                                                        \
    (Argument) {                                                                                                       \
        .name = #buffer, .base = (buffer), .dtype = (type), .layout = IN_PARTS, .count_name = #numbers,                \
        .counts = (numbers), .between_counts = 1, .displacements_name = #places, .displacements = (places)             \
    }

static Argument in_blocks(Argument argument) {
    argument.layout = IN_BLOCKS;
    return argument;
}

static Argument used_by(Users users, Argument argument) {
    argument.users = users;
    return argument;
}

static uint64_t item_of(const void *array, uint64_t index) {
    uint64_t item;
    memcpy(&item, (const char *)array + index * sizeof item, sizeof item);
    return item;
}

static uint64_t count_for(const Argument *argument, uint32_t rank) {
    if (argument->layout != IN_PARTS) return argument->count;
    return item_of(argument->counts, argument->first_count + (uint64_t)rank * argument->between_counts);
}

static bool is_used(const Argument *argument, const Request *request, const Communicator *comm) {
    return argument->users == ON_ALL || (comm->rank == request->root) == (argument->users == ON_ROOT);
}

/* A buffer of no elements may be NULL, as that of an empty tensor is. */
static HcclResult check_pointers(const char *function, const Argument *argument, const Request *request,
                                 const Communicator *comm) {
    if (argument->layout == IN_PARTS) {
        FAIL_UNLESS(argument->counts, HCCL_E_PTR, function, "%s is NULL", argument->count_name);
        FAIL_UNLESS(argument->displacements || !argument->displacements_name, HCCL_E_PTR, function, "%s is NULL",
                    argument->displacements_name);
    }
    if (argument->base || (argument->may_be_null && !is_used(argument, request, comm))) return HCCL_SUCCESS;
    for (uint32_t rank = 0; rank < comm->size; rank++)
        FAIL_UNLESS(count_for(argument, rank) == 0, HCCL_E_PTR, function, "%s is NULL", argument->name);
    return HCCL_SUCCESS;
}

static HcclResult check_counts(const char *function, const Argument *argument, uint32_t size) {
    if (argument->layout != IN_PARTS) return check_count(function, argument->count_name, argument->count);
    for (uint32_t rank = 0; rank < size; rank++) {
        TRY(check_count(function, argument->count_name, count_for(argument, rank)));
        uint64_t place = argument->displacements ? item_of(argument->displacements, rank) : 0;
        FAIL_UNLESS(place >> 48 == 0 || count_for(argument, rank) == 0, HCCL_E_PARA, function,
                    "%s[%" PRIu32 "] is %" PRIu64 "; it must be below 2^48", argument->displacements_name, rank, place);
    }
    return HCCL_SUCCESS;
}

static HcclResult check_request(const char *function, const Request *request, const Communicator *comm) {
    const Argument *send = &request->send, *recv = &request->recv;
    TRY(check_pointers(function, send, request, comm));
    TRY(check_pointers(function, recv, request, comm));
    TRY(check_rank(function, "root", request->root, comm));
    TRY(check_counts(function, send, comm->size));
    TRY(check_counts(function, recv, comm->size));
    TRY(check_dtype(function, request->function, send->dtype, request->op, comm->target));
    TRY(check_dtype(function, request->function, recv->dtype, request->op, comm->target));
    uint64_t given = count_for(send, comm->rank), taken = count_for(recv, comm->rank);
    FAIL_UNLESS(given * element_size(send->dtype) == taken * element_size(recv->dtype) &&
                    (!function_has_count(request->function) || send->dtype == recv->dtype),
                HCCL_E_PARA, function,
                "rank %" PRIu32 " sends itself %" PRIu64 " of %s by %s, but receives %" PRIu64 " of %s by %s; the two "
                "must agree",
                comm->rank, given, element_name(send->dtype), send->count_name, taken, element_name(recv->dtype),
                recv->count_name);
    return HCCL_SUCCESS;
}

static void add_buffers(Call *call, const Argument *argument, bool is_used_here, bool writes, uint32_t size) {
    uint64_t element = element_size(argument->dtype);
    aclrefBuffer buffer = {.argument = argument->name, .base = argument->base, .reads = !writes, .writes = writes};
    if (argument->layout != IN_PARTS) {
        buffer.bytes = is_used_here ? argument->count * element * (argument->layout == IN_BLOCKS ? size : 1) : 0;
        call->buffers[call->buffer_count++] = buffer;
        return;
    }
    for (uint32_t rank = 0; rank < size; rank++) {
        buffer.offset =
            argument->displacements ? item_of(argument->displacements, rank) * element : buffer.offset + buffer.bytes;
        buffer.bytes = count_for(argument, rank) * element;
        call->buffers[call->buffer_count++] = buffer;
    }
}

static HcclResult launch(Request request, HcclComm handle, aclrtStream stream) {
    const char *function = function_name(request.function);
    const Argument *send = &request.send, *recv = &request.recv;
    bool has_count = function_has_count(request.function);
    if (has_count && send->count == 0 && recv->count == 0) return HCCL_SUCCESS;
    FAIL_IF_NULL(stream, HCCL_E_PTR, function);
    FIND_COMMUNICATOR(comm, function, handle);
    TRY(check_request(function, &request, comm));
    Call *call = call_create(function, 1, has_count ? 2 : 2 * (int64_t)comm->size);
    if (!call) return HCCL_E_MEMORY;
    call_add_item(call, comm,
                  (Signature){.count = has_count ? send->count : 0,
                              .rank = request.root,
                              .function = (uint8_t)request.function,
                              .dtype = (uint8_t)send->dtype,
                              .op = (uint8_t)request.op});
    add_buffers(call, send, is_used(send, &request, comm), false, comm->size);
    add_buffers(call, recv, is_used(recv, &request, comm), true, comm->size);
    call->send_layout = send->layout;
    call->recv_layout = recv->layout;
    return call_launch(call, stream);
}

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op,
                         HcclComm comm, aclrtStream stream) {
    Argument send = WHOLE_OF(sendBuf, count, dataType), recv = WHOLE_OF(recvBuf, count, dataType);
    return launch((Request){.function = ALL_REDUCE, .op = op, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op,
                      uint32_t root, HcclComm comm, aclrtStream stream) {
    Argument send = WHOLE_OF(sendBuf, count, dataType), recv = used_by(ON_ROOT, WHOLE_OF(recvBuf, count, dataType));
    return launch((Request){.function = REDUCE, .op = op, .root = root, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType, HcclReduceOp op,
                             HcclComm comm, aclrtStream stream) {
    Argument send = in_blocks(WHOLE_OF(sendBuf, recvCount, dataType)), recv = WHOLE_OF(recvBuf, recvCount, dataType);
    return launch((Request){.function = REDUCE_SCATTER, .op = op, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls, void *recvBuf,
                              uint64_t recvCount, HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                              aclrtStream stream) {
    Argument send = PARTS_OF(sendBuf, sendCounts, sendDispls, dataType), recv = WHOLE_OF(recvBuf, recvCount, dataType);
    return launch((Request){.function = REDUCE_SCATTER_V, .op = op, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root, HcclComm comm,
                         aclrtStream stream) {
    Argument send = used_by(ON_ROOT, WHOLE_OF(buf, count, dataType)), recv = used_by(ON_OTHERS, send);
    return launch((Request){.function = BROADCAST, .root = root, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType, uint32_t root,
                       HcclComm comm, aclrtStream stream) {
    Argument send = used_by(ON_ROOT, in_blocks(WHOLE_OF(sendBuf, recvCount, dataType)));
    Argument recv = WHOLE_OF(recvBuf, recvCount, dataType);
    send.may_be_null = true;
    return launch((Request){.function = SCATTER, .root = root, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType, HcclComm comm,
                         aclrtStream stream) {
    Argument send = WHOLE_OF(sendBuf, sendCount, dataType), recv = in_blocks(WHOLE_OF(recvBuf, sendCount, dataType));
    return launch((Request){.function = ALL_GATHER, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm, aclrtStream stream) {
    Argument send = WHOLE_OF(sendBuf, sendCount, dataType), recv = PARTS_OF(recvBuf, recvCounts, recvDispls, dataType);
    return launch((Request){.function = ALL_GATHER_V, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType, const void *recvBuf,
                        uint64_t recvCount, HcclDataType recvType, HcclComm comm, aclrtStream stream) {
    Argument send = in_blocks(WHOLE_OF(sendBuf, sendCount, sendType));
    Argument recv = in_blocks(WHOLE_OF(recvBuf, recvCount, recvType));
    return launch((Request){.function = ALL_TO_ALL, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls, HcclDataType sendType,
                         const void *recvBuf, const void *recvCounts, const void *rdispls, HcclDataType recvType,
                         HcclComm comm, aclrtStream stream) {
    Argument send = PARTS_OF(sendBuf, sendCounts, sdispls, sendType);
    Argument recv = PARTS_OF(recvBuf, recvCounts, rdispls, recvType);
    return launch((Request){.function = ALL_TO_ALL_V, .send = send, .recv = recv}, comm, stream);
}

HcclResult HcclAlltoAllVC(const void *sendBuf, const void *sendCountMatrix, HcclDataType sendType, const void *recvBuf,
                          HcclDataType recvType, HcclComm comm, aclrtStream stream) {
    FIND_COMMUNICATOR(found, __func__, comm);
    Argument row = PARTS_OF(sendBuf, sendCountMatrix, NULL, sendType);
    Argument column = PARTS_OF(recvBuf, sendCountMatrix, NULL, recvType);
    row.displacements_name = column.displacements_name = NULL;
    row.first_count = found->rank * found->size;
    column.first_count = found->rank;
    column.between_counts = found->size;
    return launch((Request){.function = ALL_TO_ALL_VC, .send = row, .recv = column}, comm, stream);
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream) {
    return launch((Request){.function = BARRIER}, comm, stream);
}
