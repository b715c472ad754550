#include "hccl/api/call.h"

#include <stdlib.h>
#include <string.h>

#include "core/require.h"
#include "hccl/api/overlap.h"

Call *call_create(const char *function, int64_t items, int64_t buffers) {
    size_t item_bytes = (size_t)items * sizeof(Item), buffer_bytes = (size_t)buffers * sizeof(aclrefBuffer);
    Call *call = calloc(1, sizeof *call + item_bytes + buffer_bytes + (size_t)buffers * sizeof(bool));
    if (!call) {
        refuse_for_memory(function);
        return NULL;
    }
    *call = (Call){.function = function, .users = 1, .items = (Item *)(call + 1)};
    call->buffers = (aclrefBuffer *)(call->items + items);
    call->is_staged = (bool *)(call->buffers + buffers);
    return call;
}

void call_add_item(Call *call, Communicator *comm, Signature signature) {
    comm->users++;
    call->items[call->item_count++] = (Item){comm, signature};
}

void call_release(Call *call) {
    if (--call->users > 0) return;
    for (int64_t i = 0; i < call->item_count; i++) communicator_release(call->items[i].comm);
    free(call);
}

static void hold(void *call) {
    ((Call *)call)->users++;
}

static void release(void *call) {
    call_release(call);
}

/* One launch or replay of a call. */
typedef struct {
    const Call *call;
    bool has_run;
    struct {
        uint64_t ticket;
        Exchange *exchange; /* that of the communicator's items, at the first of them */
    } items[];
} Turn;

/* The peers would wait for it in vain, or match it with this rank's next call. */
static void drop(const Call *call, const char *reason) {
    for (const Item *item = call->items; item < call->items + call->item_count; item++)
        communicator_drop_call(item->comm, &item->signature, reason);
}

static uint64_t take_ticket(const Item *item) {
    const Signature *signature = &item->signature;
    if (!is_point_to_point(signature->function)) return item->comm->collective_ticket++;
    return item->comm->transfer_tickets[signature->rank][signature->function == SEND]++;
}

static void *begin_turn(void *argument) {
    const Call *call = argument;
    Turn *turn = calloc(1, sizeof *turn + (size_t)call->item_count * sizeof *turn->items);
    if (!turn) {
        drop(call, "it has run out of host memory");
        return NULL;
    }
    turn->call = call;
    for (int64_t i = 0; i < call->item_count; i++) {
        turn->items[i].ticket = take_ticket(&call->items[i]);
        call->items[i].comm->turns++;
    }
    return turn;
}

static void end_turn(void *argument) {
    Turn *turn = argument;
    const Call *call = turn->call;
    if (!turn->has_run) drop(call, "its stream has failed or ended, or its memory was freed");
    for (int64_t i = 0; i < call->item_count; i++) call->items[i].comm->turns--;
    free(turn);
}

static bool plan_collective(Turn *turn, const Span *spans) {
    const Call *call = turn->call;
    const Communicator *comm = call->items->comm;
    Collective collective = {.signature = &call->items->signature,
                             .ticket = turn->items->ticket,
                             .send = {call->send_layout, spans},
                             .recv = {call->recv_layout, spans + (call->send_layout == IN_PARTS ? comm->size : 1)},
                             .saturates = comm->target->chip->saturates};
    turn->items->exchange = exchange_create(comm->rank, comm->size, flows_of_collective(comm->size));
    return turn->items->exchange && route_collective(turn->items->exchange, &collective);
}

static bool plan_transfers(Turn *turn, const Span *spans) {
    const Call *call = turn->call;
    for (int64_t first = 0, end = 0; first < call->item_count; first = end) {
        const Communicator *comm = call->items[first].comm;
        while (end < call->item_count && call->items[end].comm == comm) end++;
        Exchange *exchange = exchange_create(comm->rank, comm->size, (end - first) * FLOWS_OF_TRANSFER);
        turn->items[first].exchange = exchange;
        LatestFlows *latest = exchange ? calloc(comm->size, sizeof *latest) : NULL;
        if (!latest) return false;
        for (int64_t i = first; i < end; i++)
            route_transfer(exchange, (Transfer){&call->items[i].signature, turn->items[i].ticket, spans[i]}, latest);
        free(latest);
    }
    return true;
}

static bool plan(Turn *turn, char *const *places, Span *spans) {
    const Call *call = turn->call;
    for (int64_t i = 0; i < call->buffer_count; i++) {
        uint64_t bytes = call->buffers[i].bytes;
        spans[i] = (Span){call->is_staged[i] ? malloc(bytes) : places[i], bytes};
        if (!call->is_staged[i]) continue;
        if (!spans[i].data) return false;
        memcpy(spans[i].data, places[i], bytes);
    }
    return is_point_to_point(call->items->signature.function) ? plan_transfers(turn, spans)
                                                              : plan_collective(turn, spans);
}

static bool exchange_all(Turn *turn, const atomic_bool *is_withdrawn) {
    const Call *call = turn->call;
    for (int64_t i = 0; i < call->item_count; i++) {
        if (!turn->items[i].exchange) continue;
        turn->items[i].exchange->is_withdrawn = is_withdrawn;
        communicator_post(call->items[i].comm, turn->items[i].exchange);
    }
    bool has_succeeded = true;
    for (int64_t i = 0; i < call->item_count; i++) {
        Exchange *exchange = turn->items[i].exchange;
        if (!exchange || exchange_await(exchange) || !has_succeeded) continue;
        has_succeeded = false;
        /* In a batch, the flows that are still open tell which item has failed. */
        const Signature *failed = exchange->open ? exchange->open->signature : &call->items[i].signature;
        communicator_fault(call->function, call->items[i].comm, failed);
    }
    return has_succeeded;
}

static bool run(void *argument, char *const *places, const atomic_bool *is_withdrawn) {
    Turn *turn = argument;
    const Call *call = turn->call;
    turn->has_run = true;
    Span *spans = calloc((size_t)call->buffer_count, sizeof *spans);
    bool is_planned = spans && plan(turn, places, spans),
         has_succeeded = is_planned && exchange_all(turn, is_withdrawn);
    for (int64_t i = 0; i < call->item_count; i++) exchange_free(turn->items[i].exchange);
    for (int64_t i = 0; spans && i < call->buffer_count; i++)
        if (call->is_staged[i]) free(spans[i].data);
    free(spans);
    if (is_planned) return has_succeeded;
    drop(call, "it has run out of host memory");
    refuse_for_memory(call->function);
    return false;
}

static const aclrefCollectiveKind KIND = {hold, release, begin_turn, run, end_turn};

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
    find_own_part(call, call->recv_layout, call->send_layout == IN_PARTS ? call->items->comm->size : 1, &taken);
    if (given.data == taken.data && given.bytes == taken.bytes) call->is_staged[index] = false;
}

static HcclResult submit(Call *call, aclrtStream stream) {
    TRY(find_overlaps(call->function, call->buffers, call->buffer_count, call->is_staged));
    spare_staging_in_place(call);
    aclError status = aclrefLaunchCollective(call->function, &KIND, call, call->buffers, call->buffer_count, stream);
    if (status == ACL_ERROR_RT_MEMORY_ALLOCATION) return HCCL_E_MEMORY;
    if (status == ACL_ERROR_RT_PARAM_INVALID || status == ACL_ERROR_RT_INVALID_HANDLE) return HCCL_E_PARA;
    return status ? HCCL_E_RUNTIME : HCCL_SUCCESS;
}

HcclResult call_launch(Call *call, aclrtStream stream) {
    HcclResult status = submit(call, stream);
    call_release(call);
    return status;
}
