#include "hccl/net/mesh.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "hccl/net/environment.h"

#define BETWEEN_PROBES_IN_LEAVING (10 * MILLISECOND)
#define PATIENCE_IN_LEAVING (500 * MILLISECOND)

/* libzmq keeps the ids that start with a zero byte for itself. */
typedef struct {
    uint16_t mark, rank;
} RoutingId;

static RoutingId id_of(uint32_t rank) {
    return (RoutingId){.mark = 1, .rank = (uint16_t)rank};
}

static void set_id(Mesh *mesh, ZmqOption option, uint32_t rank) {
    RoutingId id = id_of(rank);
    zmq.setsockopt(mesh->socket, (int)option, &id, sizeof id);
}

HcclResult mesh_open(const char *function, Mesh *mesh, uint32_t rank, uint32_t size, const Secrets *secrets,
                     Member *member) {
    *mesh = (Mesh){.rank = rank, .size = size, .peers = calloc(size, sizeof(Peer))};
    if (!mesh->peers) return refuse_for_memory(function);
    mesh->peers[rank] = (Peer){.is_in_process = true, .has_greeted = true, .has_noted = true};
    TRY(sockets_start(function));
    TRY(socket_open(function, ZMQ_ROUTER, &mesh->socket));
    zmq.getsockopt(mesh->socket, ZMQ_FD, &mesh->signal, &(size_t){sizeof mesh->signal});
    set_id(mesh, ZMQ_ROUTING_ID, rank);
    socket_set(mesh->socket, ZMQ_RECONNECT_IVL, -1); /* so that a send to a peer that has ended fails */
    *member = (Member){.process_id = sockets_process_id(), .in_process = address_in_process()};
    if (zmq.bind(mesh->socket, member->in_process.text) != 0)
        return socket_failure(function, "listen on", member->in_process.text);
    if (!secrets || size == 1) return HCCL_SUCCESS;
    /* Ranks that meet on loopback are all on this machine, whatever their variables say. */
    Host host = LOOPBACK;
    if (secrets_encrypt(secrets)) TRY(choose_host(function, true, &host));
    return socket_listen(function, mesh->socket, secrets, host.text, &member->on_network);
}

static void say(Mesh *mesh, uint32_t peer, MessageKind kind) {
    mesh_send(mesh, peer, &(Header){.kind = (uint8_t)kind}, NULL, 0, NULL);
}

void mesh_probe(Mesh *mesh, uint32_t peer) {
    if (peer != mesh->rank) say(mesh, peer, HELLO);
}

HcclResult mesh_connect(const char *function, Mesh *mesh, const Secrets *secrets, const Member *members) {
    for (uint32_t peer = 0; peer < mesh->size; peer++) {
        const Member *member = &members[peer];
        bool is_here = mesh->peers[peer].is_in_process = !secrets || member->process_id == sockets_process_id();
        if (peer >= mesh->rank) continue;
        set_id(mesh, ZMQ_CONNECT_ROUTING_ID, peer);
        TRY(socket_connect(function, mesh->socket, is_here ? NULL : secrets,
                           is_here ? &member->in_process : &member->on_network));
        say(mesh, peer, HELLO);
    }
    return HCCL_SUCCESS;
}

/* A peer that has ended already counts as there. It did join, and the first call that needs it will say so. */
HcclResult mesh_await_peers(const char *function, Mesh *mesh, int64_t timeout) {
    for (int64_t started = now_nanoseconds();;) {
        mesh_receive(mesh);
        RankList silent = {0};
        for (uint32_t peer = 0; peer < mesh->size; peer++)
            if (!mesh->peers[peer].has_greeted && !mesh->peers[peer].is_gone) rank_list_add(&silent, peer);
        if (silent.count == 0) return HCCL_SUCCESS;
        FAIL_UNLESS(now_nanoseconds() - started < timeout, HCCL_E_TCP_CONNECT, function,
                    "rank %" PRIu32 " got no connection with %s within HCCL_CONNECT_TIMEOUT; HCCL_IF_IP or "
                    "HCCL_SOCKET_IFNAME must give each rank an address that the others can reach",
                    mesh->rank, rank_list_text(&silent).text);
        ZmqPollItem item = {.socket = mesh->socket, .events = ZMQ_POLLIN};
        TRY(wait_in_joining(function, &item, 1));
        for (uint32_t peer = 0; !item.ready && peer < mesh->rank; peer++) mesh_probe(mesh, peer);
    }
}

void message_free(Message *message) {
    if (!message) return;
    zmq.msg_close(&message->frame);
    free(message);
}

/* Takes the frame, if it returns true. */
static bool put_in_inbox(Mesh *mesh, Peer *peer, const Header *header, ZmqFrame *frame) {
    Message *message = malloc(sizeof *message), **link = &peer->inbox;
    mesh->lacks_memory |= !message;
    if (!message) return false;
    *message = (Message){.header = *header, .bytes = zmq.msg_size(frame)};
    zmq.msg_init(&message->frame);
    zmq.msg_move(&message->frame, frame);
    message->payload = zmq.msg_data(&message->frame);
    while (*link) link = &(*link)->next;
    *link = message;
    return true;
}

static bool send_frames(Mesh *mesh, uint32_t peer, const Header *header, ZmqFrame *payload) {
    RoutingId id = id_of(peer);
    mesh->peers[peer].is_unreachable = !socket_send(mesh->socket, &id, sizeof id, ZMQ_SNDMORE);
    if (mesh->peers[peer].is_unreachable) return false;
    mesh->lacks_memory |= !socket_send(mesh->socket, header, sizeof *header, ZMQ_SNDMORE);
    while (zmq.msg_send(payload, mesh->socket, ZMQ_DONTWAIT) < 0 && errno == EINTR) continue;
    return true;
}

static void end_loan(void *data, void *loans) {
    (void)data;
    --*(atomic_int *)loans;
}

static bool fill_frame(ZmqFrame *frame, const void *data, uint64_t bytes, atomic_int *loans) {
    if (loans ? zmq.msg_init_data(frame, (void *)data, bytes, end_loan, loans) : zmq.msg_init_size(frame, bytes))
        return false;
    if (loans)
        ++*loans;
    else if (bytes)
        memcpy(zmq.msg_data(frame), data, bytes);
    return true;
}

/* A peer in this process gets no loan, since it would keep the frame in its inbox for as long as it likes. */
bool mesh_send(Mesh *mesh, uint32_t rank, const Header *header, const void *payload, uint64_t bytes,
               atomic_int *loans) {
    Peer *peer = &mesh->peers[rank];
    if (peer->is_unreachable) return false;
    ZmqFrame frame;
    if (!fill_frame(&frame, payload, bytes, peer->is_in_process ? NULL : loans)) {
        mesh->lacks_memory = true;
        return false;
    }
    bool is_sent =
        rank == mesh->rank ? put_in_inbox(mesh, peer, header, &frame) : send_frames(mesh, rank, header, &frame);
    zmq.msg_close(&frame);
    return is_sent;
}

static void greet(Mesh *mesh, uint32_t rank, const ZmqFrame *frame) {
    Peer *peer = &mesh->peers[rank];
    struct stat file;
    peer->has_greeted = true;
    peer->descriptor = zmq.msg_get(frame, ZMQ_SRCFD);
    if (fstat(peer->descriptor, &file) == 0 && S_ISSOCK(file.st_mode)) peer->inode = file.st_ino;
    if (rank > mesh->rank) say(mesh, rank, HELLO);
}

static void note_farewell(Mesh *mesh, uint32_t rank, const Header *header, ZmqFrame *frame) {
    Peer *peer = &mesh->peers[rank];
    say(mesh, rank, NOTED);
    peer->is_gone = true;
    peer->farewell = malloc(sizeof *peer->farewell);
    mesh->lacks_memory |= !peer->farewell;
    if (peer->farewell) fault_decode(header->status, zmq.msg_data(frame), zmq.msg_size(frame), peer->farewell);
}

static void sort_in(Mesh *mesh, ZmqFrame *sender, ZmqFrame *head, ZmqFrame *frame) {
    RoutingId id;
    Header header;
    if (zmq.msg_size(sender) != sizeof id ||
        !header_decode(zmq.msg_data(head), zmq.msg_size(head), zmq.msg_data(frame), zmq.msg_size(frame), &header))
        return;
    memcpy(&id, zmq.msg_data(sender), sizeof id);
    if (id.mark != id_of(0).mark || id.rank >= mesh->size || id.rank == mesh->rank) return;
    Peer *peer = &mesh->peers[id.rank];
    if (peer->is_gone) return;
    if (!peer->has_greeted) greet(mesh, id.rank, frame);
    if (header.kind == PIECE || header.kind == RECEIPT) put_in_inbox(mesh, peer, &header, frame);
    if (header.kind == LEAVING) note_farewell(mesh, id.rank, &header, frame);
    if (header.kind == NOTED) peer->has_noted = true;
}

void mesh_receive(Mesh *mesh) {
    for (ZmqFrame frames[3]; socket_receive(mesh->socket, frames, COUNT_OF(frames));) {
        sort_in(mesh, &frames[0], &frames[1], &frames[2]);
        for (int i = 0; i < COUNT_OF(frames); i++) zmq.msg_close(&frames[i]);
    }
    for (Peer *peer = mesh->peers; peer < mesh->peers + mesh->size; peer++) peer->is_gone |= peer->is_unreachable;
}

Message *mesh_take(Mesh *mesh, uint32_t peer, MessageKind kind, Lane lane, uint64_t ticket) {
    for (Message **link = &mesh->peers[peer].inbox, *message; (message = *link); link = &message->next) {
        if (message->header.kind != kind || message->header.lane != lane || message->header.ticket != ticket) continue;
        *link = message->next;
        return message;
    }
    return NULL;
}

static bool all_have_noted(const Mesh *mesh) {
    for (const Peer *peer = mesh->peers; peer < mesh->peers + mesh->size; peer++)
        if (!peer->has_noted && !peer->is_gone) return false;
    return true;
}

void mesh_leave(Mesh *mesh, const Fault *reason) {
    Header header = {.kind = LEAVING, .status = reason->status};
    for (uint32_t peer = 0; peer < mesh->size; peer++)
        if (peer != mesh->rank) mesh_send(mesh, peer, &header, reason->cause, strlen(reason->cause), NULL);
    for (int64_t deadline = now_nanoseconds() + PATIENCE_IN_LEAVING; now_nanoseconds() < deadline;) {
        mesh_receive(mesh);
        if (all_have_noted(mesh)) break;
        ZmqPollItem item = {.socket = mesh->socket, .events = ZMQ_POLLIN};
        sockets_wait(&item, 1, BETWEEN_PROBES_IN_LEAVING);
        for (uint32_t peer = 0; !item.ready && peer < mesh->size; peer++) mesh_probe(mesh, peer);
    }
    zmq.close(mesh->socket);
    mesh->socket = NULL;
}

void mesh_close(Mesh *mesh) {
    for (uint32_t rank = 0; mesh->peers && rank < mesh->size; rank++) {
        for (Message *message = mesh->peers[rank].inbox, *next; message; message = next) {
            next = message->next;
            message_free(message);
        }
        free(mesh->peers[rank].farewell);
    }
    free(mesh->peers);
    if (mesh->socket) zmq.close(mesh->socket);
}

void mesh_close_in_child(const Mesh *mesh) {
    struct stat file;
    for (const Peer *peer = mesh->peers; peer < mesh->peers + mesh->size; peer++)
        if (peer->inode && fstat(peer->descriptor, &file) == 0 && S_ISSOCK(file.st_mode) && file.st_ino == peer->inode)
            close(peer->descriptor);
}
