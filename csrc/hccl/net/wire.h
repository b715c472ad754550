/* What ranks say to each other. A message is two frames: a Header, and a payload. All hosts are little-endian. */
#pragma once

#include <stdbool.h>

#include "core/text.h"
#include "hccl/hccl_types.h"

enum { MAX_RANKS = 1024, MAX_PIECE_BYTES = 1 << 20 };

typedef enum {
    ALL_REDUCE,
    REDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_V,
    BROADCAST,
    SCATTER,
    ALL_GATHER,
    ALL_GATHER_V,
    ALL_TO_ALL,
    ALL_TO_ALL_V,
    ALL_TO_ALL_VC,
    BARRIER,
    SEND,
    RECV,
    FUNCTION_COUNT,
} Function;

/* What the ranks of a call must agree in. A field that the function lacks is 0. */
typedef struct {
    uint64_t count;
    uint32_t rank; /* the root, or the other end of a send or a receive */
    uint8_t function, dtype, op;
    uint8_t is_dry; /* the rank makes a dry run */
} Signature;

/*
 * In a dry run the ranks only match a call, and move none of its data. Frameworks compare sizes and settings across
 * their ranks, though, so a small call that adds nothing is made in full.
 */
bool is_only_matched(const Signature *signature);

const char *function_name(Function function);
bool function_reduces(Function function);
bool function_has_count(Function function); /* a single one, which is the same on all ranks */

static inline bool is_point_to_point(Function function) {
    return function == SEND || function == RECV;
}

/* For a number that is no dtype, the size is 0 and the name NULL. */
uint64_t element_size(unsigned dtype);
const char *element_name(unsigned dtype);

/* "HcclReduce(count 8, FP32, SUM, root 1)", and what is between those brackets. */
Phrase signature_text(const Signature *signature);
Phrase signature_arguments(const Signature *signature);

bool signatures_match(const Signature *own, const Signature *theirs);

typedef enum {
    HELLO,   /* it opens a connection, or tests that one is still open */
    PIECE,   /* the next bytes of a flow */
    RECEIPT, /* one more piece of a flow has been used */
    LEAVING, /* the sender takes no more part; the payload says why */
    NOTED,   /* the answer to that */
    KIND_COUNT,
} MessageKind;

/* Between two ranks, a lane and a ticket name one flow in each direction. */
typedef enum {
    FIRST_ROUND,  /* of a collective; between every two ranks, and empty if need be, so that each sees a mismatch */
    SECOND_ROUND, /* the shards of a large result */
    SENDING,
    AWAITING, /* a receive's empty answer to that, for the same reason */
    LANE_COUNT,
} Lane;

typedef struct {
    uint8_t kind, lane, unused[2];
    uint32_t status;        /* of LEAVING */
    uint64_t ticket;        /* counts the communicator's collectives, or the sends from one rank to another */
    uint64_t total, offset; /* of a piece: its flow's bytes, and its place among them */
    Signature signature;
} Header;

/* What has broken a communicator, in words that are true on every rank. */
typedef struct {
    HcclResult status;
    char cause[768];
} Fault;

void fault_set(Fault *fault, HcclResult status, const char *format, ...) PRINTF_LIKE(3);

/* The failure of a call that could not allocate. */
HcclResult refuse_for_memory(const char *function);

/* Takes a status and a cause that have come from another rank. False if they are malformed. */
bool fault_decode(uint32_t status, const char *cause, size_t length, Fault *fault);

/* False if the message is malformed. Otherwise the header is safe to print, and a piece lies within its total. */
bool header_decode(const void *frame, size_t size, const char *payload, size_t bytes, Header *header);

/* Collects ranks for a message. Start from {0}. */
typedef struct {
    uint32_t count, first[8];
} RankList;

void rank_list_add(RankList *list, uint32_t rank);

/* "rank 1, rank 3", and perhaps " and more" */
Phrase rank_list_text(const RankList *list);
