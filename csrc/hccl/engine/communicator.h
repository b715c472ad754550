/*
 * One rank of a communicator. A thread of its own owns the mesh and advances all running exchanges together, so calls
 * on different streams cannot hold each other up. A stream's thread posts an exchange, and sleeps until that has ended.
 */
#pragma once

#include <pthread.h>

#include "core/chip.h"
#include "hccl/engine/exchange.h"

typedef struct Communicator {
    uint32_t rank, size;
    char name[COMM_NAME_MAX_LENGTH];
    const Target *target;
    int64_t timeout; /* of an exchange that does not move, in nanoseconds; 0 for none */
    pid_t process;

    /* The registry's. */
    HcclComm handle;
    struct Communicator *next;

    /* The next tickets. Calls take them as they join a queue, so their order does not depend on timing. */
    uint64_t collective_ticket;
    uint64_t (*transfer_tickets)[2]; /* by peer, and by whether this rank sends */

    atomic_int users;         /* its handle, and the calls that queues and graphs hold */
    atomic_int turns;         /* the calls in queues */
    _Atomic int64_t moved_at; /* when an exchange last did */

    pthread_t thread;
    bool has_thread;
    int doorbell; /* an eventfd that wakes the thread */

    pthread_mutex_t lock; /* for all below; the thread lets go of it only to wait */
    Mesh mesh;
    Exchange *running;
    Fault fault;        /* it never changes once it is set, */
    Phrase failed_call; /* nor does this */
    bool has_left;      /* the thread has told the peers of it, and has ended */
} Communicator;

/* It has one user, and no mesh or thread yet. NULL, with a message, if memory runs out. */
Communicator *communicator_create(const char *function, uint32_t rank, uint32_t size);

/* Hands the mesh, which is connected by now, to the thread. */
HcclResult communicator_start(const char *function, Communicator *comm);

/* Fails whatever is still running, and closes the mesh. */
void communicator_close(Communicator *comm);

void communicator_release(Communicator *comm);

/* The exchange is the thread's until `exchange_await` returns, with whether it has succeeded. */
void communicator_post(Communicator *comm, Exchange *exchange);
bool exchange_await(Exchange *exchange);

/* Breaks it for good, and tells the peers, because this rank cannot take part in that call. */
void communicator_drop_call(Communicator *comm, const Signature *call, const char *reason);

/* The fault, if there is one, with its message. That names `call`, or if that is NULL, the first call that failed. */
HcclResult communicator_fault(const char *function, Communicator *comm, const Signature *call);
