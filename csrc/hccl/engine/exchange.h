/*
 * An exchange is one rank's part in one call: flows of bytes to and from its peers, and perhaps a sum.
 *
 * A flow goes in pieces, and each piece gets a receipt once it has been used. A sender is at most a few pieces ahead,
 * which bounds what waits for a slow rank. Its call ends only with the last receipt, so its process may then exit.
 */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "hccl/engine/combine.h"
#include "hccl/net/mesh.h"

typedef struct {
    char *data;
    uint64_t bytes;
} Span;

/* A flow of at most this is copied as it is sent. A longer one is read in place, at any time until its receipts. */
enum { MAX_COPIED_BYTES = 1 << 16 };

typedef struct Flow {
    uint32_t peer;
    Lane lane;
    uint64_t ticket;
    const Signature *signature;
    bool is_outgoing;
    bool is_term; /* its pieces go into the sum, and its span has no data */
    Span span;

    int64_t moved, confirmed; /* in pieces; even an empty flow has one */
    atomic_int loans;         /* the pieces that libzmq has yet to read from the span */
    Message *held;            /* the next piece, which has arrived */
    struct Flow *successor;   /* it starts when this one has ended */
    struct Flow *next_open;
} Flow;

/* Each piece of the result is made as soon as all its terms have arrived. The second round sends it on. */
typedef struct {
    Arithmetic arithmetic;
    uint32_t count;      /* of terms; 0 if there is no sum */
    Flow **terms;        /* in the order of the ranks, with NULL for this rank's own, */
    const char *own;     /* which lies here */
    const char **pieces; /* room for one of each term */
    Span result;
    bool is_only_matched; /* see wire.h; it then has one empty piece */
    int64_t made;         /* in pieces */
} Sum;

typedef struct Exchange {
    uint32_t rank, size;
    Flow *flows;
    int64_t flow_count;
    Flow *open; /* those that have started and not ended */
    Sum sum;
    char *scratch;
    int64_t moved_at;

    /* These are the communicator's. */
    const atomic_bool *is_withdrawn;
    sem_t ended;
    bool has_failed;
    struct Exchange *next;
} Exchange;

/* With room for that many flows. NULL if memory runs out. */
Exchange *exchange_create(uint32_t rank, uint32_t size, int64_t flows);

/* After a fault, it waits until libzmq has let go of the spans. Takes NULL too. */
void exchange_free(Exchange *exchange);

/* The flow starts after its predecessor, or at once if that is NULL. */
Flow *exchange_add(Exchange *exchange, Flow flow, Flow *predecessor);

/* Does what it can without waiting, and returns whether that was anything. On a fault, it also tells which flow's. */
bool exchange_advance(Exchange *exchange, Mesh *mesh, Fault *fault, const Flow **failed);

bool exchange_is_complete(const Exchange *exchange);

/* The fault of an exchange that has waited too long. Returns a flow that it waits for. */
const Flow *exchange_explain_timeout(const Exchange *exchange, const Mesh *mesh, int64_t timeout, Fault *fault);
