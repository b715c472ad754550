/*
 * One rank's connections to all the others, through a single ROUTER socket, and what has arrived on them. Ranks of one
 * process talk through memory. Only one thread may use a mesh at a time.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "hccl/net/meeting.h"

/* A piece or a receipt that waits for its flow. The senders' windows bound how many there are. */
typedef struct Message {
    Header header;
    const char *payload; /* which may have any alignment */
    uint64_t bytes;
    ZmqFrame frame;
    struct Message *next;
} Message;

typedef struct {
    Message *inbox;
    bool is_in_process;
    bool has_greeted, has_noted;
    bool is_unreachable; /* a send has failed, but its last words may still be unread */
    bool is_gone;        /* nothing more will come from it */
    Fault *farewell;     /* why, if it said so */
    int descriptor;      /* of its connection, */
    ino_t inode;         /* which this tells from a later one of that number; 0 if there is none */
} Peer;

typedef struct {
    void *socket;
    int signal; /* a descriptor that news make readable, if nothing was sent since the last mesh_receive */
    uint32_t rank, size;
    Peer *peers; /* by rank; its own serves what it sends to itself */
    bool lacks_memory;
} Mesh;

/* Fills in where it listens. With NULL for the secrets, that is only in this process. Close it after a failure too. */
HcclResult mesh_open(const char *function, Mesh *mesh, uint32_t rank, uint32_t size, const Secrets *secrets,
                     Member *member);

/* A rank connects to those below it, and then waits for a word from each other rank. */
HcclResult mesh_connect(const char *function, Mesh *mesh, const Secrets *secrets, const Member *members);
HcclResult mesh_await_peers(const char *function, Mesh *mesh, int64_t timeout);

/*
 * Never waits. False if the peer is unreachable or memory has run out. The payload is copied, unless there is a count
 * of `loans`: then libzmq may read it in place, and it must stay as it is until that count is 0 again.
 */
bool mesh_send(Mesh *mesh, uint32_t rank, const Header *header, const void *payload, uint64_t bytes, atomic_int *loans);

/* Finds out whether the peer is still there. A cut link takes some seconds of these. */
void mesh_probe(Mesh *mesh, uint32_t peer);

/* Sorts all that has arrived into the inboxes. */
void mesh_receive(Mesh *mesh);

/* Takes the oldest such message out of an inbox, or returns NULL. */
Message *mesh_take(Mesh *mesh, uint32_t peer, MessageKind kind, Lane lane, uint64_t ticket);

/* Takes NULL too. */
void message_free(Message *message);

/*
 * Tells the peers why this rank leaves, and gives that a moment to arrive, since the process may end next. Then it ends
 * the connections, after which all loans come back soon. Only mesh_close may follow.
 */
void mesh_leave(Mesh *mesh, const Fault *reason);

void mesh_close(Mesh *mesh);

/* A forked child that kept the connections open would hide the end of its parent from the peers. */
void mesh_close_in_child(const Mesh *mesh);
