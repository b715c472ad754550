#include "hccl/api/turn.h"

#include <stdlib.h>
#include <string.h>

#include "core/arith.h"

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
                             .recv = {call->recv_layout, spans + first_of_receiving_side(call)},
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

static bool has_skipped(const void *argument, int64_t buffer) {
    const Call *call = argument;
    return is_only_matched(&call->items[is_point_to_point(call->items->signature.function) ? buffer : 0].signature);
}

static bool is_staged(const Call *call, int64_t buffer) {
    return call->is_staged[buffer] && !has_skipped(call, buffer);
}

static bool plan(Turn *turn, char *const *places, Span *spans) {
    const Call *call = turn->call;
    for (int64_t i = 0; i < call->buffer_count; i++) {
        uint64_t bytes = call->buffers[i].bytes;
        spans[i] = (Span){is_staged(call, i) ? malloc(bytes) : places[i], bytes};
        if (!is_staged(call, i)) continue;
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
        if (is_staged(call, i)) free(spans[i].data);
    free(spans);
    if (is_planned) return has_succeeded;
    drop(call, "it has run out of host memory");
    refuse_for_memory(call->function);
    return false;
}

static Phrase describe(const void *argument) {
    const Call *call = argument;
    Phrase phrase = {""};
    for (int64_t i = 0; i < min64(call->item_count, 4); i++)
        text_append(phrase.text, sizeof phrase, "%s%s", i ? "; " : "",
                    signature_arguments(&call->items[i].signature).text);
    if (call->item_count > 4) text_append(phrase.text, sizeof phrase, "; ...");
    return phrase;
}

const aclrefCollectiveKind CALL_ON_STREAM = {hold, release, begin_turn, run, end_turn, has_skipped, describe};
