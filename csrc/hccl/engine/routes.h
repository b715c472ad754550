/* Which bytes go where in each call. */
#pragma once

#include "hccl/engine/exchange.h"

typedef enum {
    WHOLE,     /* one span, which is the same for every rank */
    IN_BLOCKS, /* one span, with an equal block for each rank */
    IN_PARTS,  /* a span for each rank */
} Layout;

/* What a rank gives to a collective, or what it takes. If that is nothing, it is a span of no bytes. */
typedef struct {
    Layout layout;
    const Span *spans;
} Side;

Span side_part(Side side, uint32_t rank, uint32_t size);

typedef struct {
    const Signature *signature;
    uint64_t ticket;
    Side send, recv;
    bool saturates;
} Collective;

/* The exchange needs room for this many. */
static inline int64_t flows_of_collective(uint32_t size) {
    return 4 * (int64_t)size;
}

/* It also copies what this rank gives to itself. False if memory runs out. */
bool route_collective(Exchange *exchange, const Collective *collective);

/* A send or a receive. */
typedef struct {
    const Signature *signature;
    uint64_t ticket;
    Span span;
} Transfer;

enum { FLOWS_OF_TRANSFER = 2 };

/* The latest flows of an exchange with one peer, each of which the next such flow follows. Start from {0}. */
typedef struct {
    Flow *data, *answer;
} LatestFlows[2];

/* `latest` has an item for each rank. */
void route_transfer(Exchange *exchange, Transfer transfer, LatestFlows *latest);
