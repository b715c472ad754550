#include "hccl/engine/routes.h"

#include <stdlib.h>
#include <string.h>

#include "core/arith.h"

static Span span_within(Span span, Range range) {
    return (Span){span.data && range.count ? span.data + range.first : NULL, (uint64_t)range.count};
}

Span side_part(Side side, uint32_t rank, uint32_t size) {
    if (side.layout != IN_BLOCKS) return side.spans[side.layout == IN_PARTS ? rank : 0];
    int64_t block = (int64_t)(side.spans->bytes / size);
    return span_within(*side.spans, (Range){rank * block, block});
}

static Flow *add_flow(Exchange *exchange, const Collective *collective, Flow flow) {
    flow.signature = collective->signature;
    flow.ticket = collective->ticket;
    return exchange_add(exchange, flow, NULL);
}

static void send_to(Exchange *exchange, const Collective *collective, Lane lane, uint32_t peer, Span span) {
    add_flow(exchange, collective, (Flow){.peer = peer, .lane = lane, .is_outgoing = true, .span = span});
}

static void receive_from(Exchange *exchange, const Collective *collective, Lane lane, uint32_t peer, Span span) {
    add_flow(exchange, collective, (Flow){.peer = peer, .lane = lane, .span = span});
}

static void start_sum(Exchange *exchange, const Collective *collective, Span own, Span result) {
    Sum *sum = &exchange->sum;
    sum->arithmetic = (Arithmetic){collective->signature->dtype, collective->signature->op, collective->saturates};
    sum->own = own.data;
    sum->result = result;
    sum->is_only_matched = is_only_matched(collective->signature);
}

static void add_term(Exchange *exchange, const Collective *collective, uint32_t rank) {
    Sum *sum = &exchange->sum;
    Flow term = {.peer = rank, .lane = FIRST_ROUND, .is_term = true, .span.bytes = sum->result.bytes};
    sum->terms[sum->count++] = rank == exchange->rank ? NULL : add_flow(exchange, collective, term);
}

/* Each pair swaps the parts that are meant for each other. */
static void route_parts(Exchange *exchange, const Collective *collective) {
    const Signature *signature = collective->signature;
    uint32_t own = exchange->rank, size = exchange->size;
    Span given = side_part(collective->send, own, size), taken = side_part(collective->recv, own, size);
    bool reduces = function_reduces(signature->function);
    if (reduces)
        start_sum(exchange, collective, given, taken);
    else if (given.data && taken.data && given.data != taken.data && !is_only_matched(signature))
        memcpy(taken.data, given.data, given.bytes);
    for (uint32_t peer = 0; peer < size; peer++) {
        if (reduces) add_term(exchange, collective, peer);
        if (peer == own) continue;
        send_to(exchange, collective, FIRST_ROUND, peer, side_part(collective->send, peer, size));
        bool gives = signature->function != SCATTER || peer == signature->rank;
        if (!reduces)
            receive_from(exchange, collective, FIRST_ROUND, peer,
                         gives ? side_part(collective->recv, peer, size) : (Span){0});
    }
}

/* In AllReduce, Reduce and Broadcast, the ranks that take all get the same: the sum of those that give. */
static bool gives(const Signature *signature, uint32_t rank) {
    return signature->function != BROADCAST || rank == signature->rank;
}

static bool takes(const Signature *signature, uint32_t rank) {
    return signature->function == ALL_REDUCE || (rank == signature->rank) == (signature->function == REDUCE);
}

static int64_t bytes_of(const Signature *signature) {
    return (int64_t)(signature->count * element_size(signature->dtype));
}

/* A single round is quicker while little is sent. In place, it is safe only because what it sends is copied. */
static bool needs_two_rounds(const Signature *signature, uint32_t size) {
    return bytes_of(signature) * (size - 1) > MAX_COPIED_BYTES;
}

/*
 * The part of the sum that a rank makes. A small one is made whole by each rank that takes it. Of a large one each rank
 * makes a shard, and sends that on. So no rank moves more than twice the bytes, however many ranks there are.
 */
static Range share_of(const Signature *signature, uint32_t rank, uint32_t size) {
    int64_t bytes = bytes_of(signature), shard = round_up(ceil_div(bytes, size), CACHE_LINE);
    if (!needs_two_rounds(signature, size)) return (Range){0, takes(signature, rank) ? bytes : 0};
    return range_overlap((Range){0, bytes}, (Range){rank * shard, shard});
}

static bool route_common_sum(Exchange *exchange, const Collective *collective) {
    const Signature *signature = collective->signature;
    uint32_t own = exchange->rank, size = exchange->size;
    Span send = *collective->send.spans, recv = *collective->recv.spans;
    Range share = share_of(signature, own, size);
    Span result = span_within(takes(signature, own) ? recv : send, share);
    /* A rank that only passes its shard on has nowhere to put it. A broadcast's root has it already. */
    if (!takes(signature, own) && signature->function == REDUCE && share.count && !is_only_matched(signature)) {
        result.data = exchange->scratch = malloc(result.bytes);
        if (!result.data) return false;
    }
    start_sum(exchange, collective, span_within(send, share), result);
    for (uint32_t peer = 0; peer < size; peer++) {
        if (gives(signature, peer)) add_term(exchange, collective, peer);
        if (peer == own) continue;
        Range theirs = share_of(signature, peer, size);
        if (!gives(signature, peer)) receive_from(exchange, collective, FIRST_ROUND, peer, (Span){0});
        send_to(exchange, collective, FIRST_ROUND, peer, gives(signature, own) ? span_within(send, theirs) : (Span){0});
        if (!needs_two_rounds(signature, size)) continue;
        if (takes(signature, peer)) send_to(exchange, collective, SECOND_ROUND, peer, result);
        if (takes(signature, own)) receive_from(exchange, collective, SECOND_ROUND, peer, span_within(recv, theirs));
    }
    return true;
}

bool route_collective(Exchange *exchange, const Collective *collective) {
    Function function = collective->signature->function;
    if (function == ALL_REDUCE || function == REDUCE || function == BROADCAST)
        return route_common_sum(exchange, collective);
    route_parts(exchange, collective);
    return true;
}

/* Transfers in one direction follow each other, so that a batch has no more on its way than a single one. */
void route_transfer(Exchange *exchange, Transfer transfer, LatestFlows *latest) {
    uint32_t peer = transfer.signature->rank;
    bool sends = transfer.signature->function == SEND;
    Flow data = {.peer = peer, .ticket = transfer.ticket, .signature = transfer.signature}, answer = data;
    data.lane = SENDING;
    data.is_outgoing = sends;
    data.span = transfer.span;
    answer.lane = AWAITING;
    answer.is_outgoing = !sends;
    latest[peer][sends].data = exchange_add(exchange, data, latest[peer][sends].data);
    latest[peer][sends].answer = exchange_add(exchange, answer, latest[peer][sends].answer);
}
