#include "hccl/engine/exchange.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/clock.h"

/* The pieces that a flow may have on their way. */
enum { WINDOW = 2 };

/* With more ranks the pieces are smaller, so that all of a round's windows together stay at a few MiB. */
static int64_t piece_bytes(const Exchange *exchange) {
    enum { PAGE = 4096, FOR_ALL_PEERS = 3 << 19 };
    return clamp64(FOR_ALL_PEERS / max64(exchange->size - 1, 1) / PAGE * PAGE, PAGE, MAX_PIECE_BYTES);
}

static int64_t count_pieces(const Exchange *exchange, uint64_t bytes) {
    return max64(ceil_div((int64_t)bytes, piece_bytes(exchange)), 1);
}

static Range piece_of(const Exchange *exchange, uint64_t bytes, int64_t index) {
    return take_block(&index, (int64_t)bytes, piece_bytes(exchange));
}

/* A flow that is only matched says how long it is, but goes as one empty piece. */
static uint64_t bytes_to_move(const Flow *flow) {
    return is_only_matched(flow->signature) ? 0 : flow->span.bytes;
}

static uint64_t bytes_to_make(const Sum *sum) {
    return sum->is_only_matched ? 0 : sum->result.bytes;
}

Exchange *exchange_create(uint32_t rank, uint32_t size, int64_t flows) {
    Exchange *exchange = malloc(sizeof *exchange);
    if (!exchange) return NULL;
    *exchange = (Exchange){.rank = rank,
                           .size = size,
                           .flows = malloc((size_t)flows * sizeof(Flow)),
                           .sum = {.terms = malloc(size * sizeof(Flow *)), .pieces = malloc(size * sizeof(char *))}};
    sem_init(&exchange->ended, 0, 0);
    if (exchange->flows && exchange->sum.terms && exchange->sum.pieces) return exchange;
    exchange_free(exchange);
    return NULL;
}

void exchange_free(Exchange *exchange) {
    if (!exchange) return;
    for (Flow *flow = exchange->flows; flow < exchange->flows + exchange->flow_count; flow++) {
        message_free(flow->held);
        while (flow->loans > 0) nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    }
    sem_destroy(&exchange->ended);
    free(exchange->flows);
    free(exchange->sum.terms);
    free(exchange->sum.pieces);
    free(exchange->scratch);
    free(exchange);
}

Flow *exchange_add(Exchange *exchange, Flow flow, Flow *predecessor) {
    Flow *added = &exchange->flows[exchange->flow_count++];
    *added = flow;
    if (predecessor) return predecessor->successor = added;
    added->next_open = exchange->open;
    return exchange->open = added;
}

static Header header_of(const Flow *flow, MessageKind kind) {
    return (Header){.kind = (uint8_t)kind, .lane = (uint8_t)flow->lane, .ticket = flow->ticket};
}

static bool send_pieces(const Exchange *exchange, Mesh *mesh, Flow *flow) {
    int64_t before = flow->moved + flow->confirmed;
    for (Message *receipt;
         flow->confirmed < flow->moved && (receipt = mesh_take(mesh, flow->peer, RECEIPT, flow->lane, flow->ticket));
         flow->confirmed++)
        message_free(receipt);
    int64_t ready = flow->lane == SECOND_ROUND ? exchange->sum.made : count_pieces(exchange, bytes_to_move(flow));
    for (; flow->moved < min64(ready, flow->confirmed + WINDOW) && !mesh->peers[flow->peer].is_gone; flow->moved++) {
        Range piece = piece_of(exchange, bytes_to_move(flow), flow->moved);
        Header header = header_of(flow, PIECE);
        header.total = flow->span.bytes;
        header.offset = (uint64_t)piece.first;
        header.signature = *flow->signature;
        const char *payload = piece.count ? flow->span.data + piece.first : NULL;
        atomic_int *loans = bytes_to_move(flow) > MAX_COPIED_BYTES ? &flow->loans : NULL;
        if (!mesh_send(mesh, flow->peer, &header, payload, (uint64_t)piece.count, loans)) break;
    }
    return flow->moved + flow->confirmed > before;
}

/* The lower rank comes first, so that both say the same. */
static void check_agreement(const Exchange *exchange, const Flow *flow, const Header *theirs, Fault *fault) {
    uint32_t own = exchange->rank, peer = flow->peer;
    if (!signatures_match(flow->signature, &theirs->signature))
        fault_set(fault, HCCL_E_PARA, "the ranks disagree: rank %" PRIu32 " called %s, but rank %" PRIu32 " called %s",
                  own < peer ? own : peer, signature_text(own < peer ? flow->signature : &theirs->signature).text,
                  own < peer ? peer : own, signature_text(own < peer ? &theirs->signature : flow->signature).text);
    else if (theirs->total != flow->span.bytes)
        fault_set(fault, HCCL_E_PARA,
                  "the ranks disagree: in %s, rank %" PRIu32 " sends %" PRIu64 " elements (%" PRIu64
                  " bytes) to rank %" PRIu32 ", whose counts ask for %" PRIu64 " (%" PRIu64 " bytes)",
                  signature_text(flow->signature).text, peer, theirs->total / element_size(flow->signature->dtype),
                  theirs->total, own, flow->span.bytes / element_size(flow->signature->dtype), flow->span.bytes);
}

/* A piece of the wrong place or length is malformed, and is dropped. */
static bool hold_next_piece(const Exchange *exchange, Mesh *mesh, Flow *flow, Fault *fault) {
    if (flow->held || flow->moved == count_pieces(exchange, bytes_to_move(flow))) return false;
    Range piece = piece_of(exchange, bytes_to_move(flow), flow->moved);
    for (Message *next; !fault->status && (next = mesh_take(mesh, flow->peer, PIECE, flow->lane, flow->ticket));) {
        check_agreement(exchange, flow, &next->header, fault);
        if (!fault->status && next->header.offset == (uint64_t)piece.first && next->bytes == (uint64_t)piece.count) {
            flow->held = next;
            return true;
        }
        message_free(next);
    }
    return false;
}

static void confirm_piece(Mesh *mesh, Flow *flow) {
    Header receipt = header_of(flow, RECEIPT);
    mesh_send(mesh, flow->peer, &receipt, NULL, 0, NULL);
    message_free(flow->held);
    flow->held = NULL;
    flow->confirmed = ++flow->moved;
}

static bool receive_pieces(const Exchange *exchange, Mesh *mesh, Flow *flow, Fault *fault) {
    bool has_moved = false;
    while (hold_next_piece(exchange, mesh, flow, fault)) {
        has_moved = true;
        if (flow->is_term) break;
        const Message *piece = flow->held;
        if (piece->bytes) memcpy(flow->span.data + piece->header.offset, piece->payload, piece->bytes);
        confirm_piece(mesh, flow);
    }
    return has_moved;
}

static bool has_sum_to_make(const Exchange *exchange) {
    return exchange->sum.count > 0 && exchange->sum.made < count_pieces(exchange, bytes_to_make(&exchange->sum));
}

static bool make_piece_of_sum(Exchange *exchange, Mesh *mesh) {
    Sum *sum = &exchange->sum;
    if (!has_sum_to_make(exchange)) return false;
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->terms[i] && !sum->terms[i]->held) return false;
    Range piece = piece_of(exchange, bytes_to_make(sum), sum->made++);
    for (uint32_t i = 0; piece.count && i < sum->count; i++)
        sum->pieces[i] = sum->terms[i] ? sum->terms[i]->held->payload : sum->own + piece.first;
    if (piece.count)
        combine(sum->arithmetic, sum->pieces, sum->count, sum->result.data + piece.first, (uint64_t)piece.count);
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->terms[i]) confirm_piece(mesh, sum->terms[i]);
    return true;
}

/*
 * A process that exits after its call may take its last receipts with it. That it did make the call is shown by the
 * flow in the other direction, which cannot end otherwise. A peer that says farewell has sent all its receipts before.
 */
static bool has_ended(const Exchange *exchange, const Peer *peer, const Flow *flow) {
    bool may_lack_receipts = peer->is_gone && !peer->farewell;
    return flow->loans == 0 &&
           (may_lack_receipts ? flow->moved : flow->confirmed) == count_pieces(exchange, bytes_to_move(flow));
}

static void check_peer(const Peer *peer, const Flow *flow, Fault *fault) {
    if (!peer->is_gone || flow->held || (flow->loans > 0 && !peer->farewell)) return;
    if (peer->farewell)
        *fault = *peer->farewell;
    else
        fault_set(fault, HCCL_E_REMOTE, "rank %" PRIu32 " has ended, or the link to it is cut", flow->peer);
}

/* All sending comes before the sum, which in a single round may overwrite what is sent. */
bool exchange_advance(Exchange *exchange, Mesh *mesh, Fault *fault, const Flow **failed) {
    bool has_moved = false;
    for (Flow *flow = exchange->open; flow; flow = flow->next_open)
        if (flow->is_outgoing) has_moved |= send_pieces(exchange, mesh, flow);
    for (Flow *flow = exchange->open; flow && !fault->status; flow = flow->next_open) {
        if (!flow->is_outgoing) has_moved |= receive_pieces(exchange, mesh, flow, fault);
        *failed = flow;
    }
    for (Flow **link = &exchange->open, *flow; !fault->status && (flow = *link);) {
        *failed = flow;
        if (!has_ended(exchange, &mesh->peers[flow->peer], flow)) {
            check_peer(&mesh->peers[flow->peer], flow, fault);
            link = &flow->next_open;
            continue;
        }
        if (flow->successor) flow->successor->next_open = flow->next_open;
        *link = flow->successor ? flow->successor : flow->next_open;
        has_moved = true;
        if (flow->successor) link = &flow->successor->next_open;
    }
    if (!fault->status) has_moved |= make_piece_of_sum(exchange, mesh);
    if (has_moved) exchange->moved_at = now_nanoseconds();
    return has_moved;
}

bool exchange_is_complete(const Exchange *exchange) {
    return !exchange->open && !has_sum_to_make(exchange);
}

static void tell_what_peer_does(const Mesh *mesh, uint32_t peer, Fault *fault) {
    const Message *message = mesh->peers[peer].inbox;
    while (message && message->header.kind != PIECE) message = message->next;
    if (message)
        text_append(fault->cause, sizeof fault->cause, " (rank %" PRIu32 " waits in %s)", peer,
                    signature_text(&message->header.signature).text);
}

const Flow *exchange_explain_timeout(const Exchange *exchange, const Mesh *mesh, int64_t timeout, Fault *fault) {
    RankList absent = {0}, slow = {0};
    const Flow *awaited = NULL;
    for (const Flow *flow = exchange->flows; flow < exchange->flows + exchange->flow_count; flow++)
        if (!flow->is_outgoing && flow->lane != SECOND_ROUND && !flow->moved && !flow->held) {
            rank_list_add(&absent, flow->peer);
            awaited = awaited ? awaited : flow;
        }
    for (const Flow *flow = exchange->open; flow; flow = flow->next_open) rank_list_add(&slow, flow->peer);
    awaited = awaited ? awaited : exchange->flows;
    fault_set(fault, HCCL_E_TIMEOUT, "rank %" PRIu32 " waited %g seconds for %s, which %s", exchange->rank,
              (double)timeout / SECOND, rank_list_text(absent.count ? &absent : &slow).text,
              absent.count ? "never made the matching call" : "did not go on with the call");
    if (absent.count) tell_what_peer_does(mesh, awaited->peer, fault);
    text_append(fault->cause, sizeof fault->cause, "; HCCL_EXEC_TIMEOUT, or the configuration, sets that limit");
    return awaited;
}
