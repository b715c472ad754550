/* What a queue or a graph keeps of a call: one collective, or any number of sends and receives. */
#pragma once

#include "hccl/engine/communicator.h"
#include "hccl/engine/routes.h"
#include "runtime/api/for_hccl.h"

typedef struct {
    Communicator *comm;
    Signature signature;
} Item;

typedef struct {
    const char *function;
    atomic_int users;

    /* Sends and receives have a buffer each, and those of one communicator adjoin. */
    Item *items;
    int64_t item_count;

    /* A collective has the buffers of its sending side, and then those of its receiving side. */
    aclrefBuffer *buffers;
    int64_t buffer_count;
    Layout send_layout, recv_layout;

    bool *is_staged; /* by buffer: the call also writes there, so it reads a copy */
} Call;

/* The buffer at which a collective's receiving side starts. */
static inline int64_t first_of_receiving_side(const Call *call) {
    return call->send_layout == IN_PARTS ? call->items->comm->size : 1;
}

/* It has room for that many, and holds none yet. NULL, with a message, if memory runs out. */
Call *call_create(const char *function, int64_t items, int64_t buffers);

/* The call takes a share in the communicator. */
void call_add_item(Call *call, Communicator *comm, Signature signature);

void call_release(Call *call);
