/*
 * How ranks find each other. The process that makes the root info opens a meeting, to which each rank tells where it
 * listens. When all have come, the meeting gives each of them the whole table, and ends.
 */
#pragma once

#include "hccl/net/sockets.h"
#include "hccl/net/wire.h"

/* The contents of an HcclRootInfo. All are terminated text. */
typedef struct {
    char format[32];
    char name[17]; /* the communicator's, which is no secret */
    Address address;
    Secrets secrets;
} Invitation;

/* Where one rank listens. */
typedef struct {
    uint64_t process_id;
    Address in_process, on_network;
} Member;

/* What a rank sends to the meeting. The answer is a uint32_t status, and then the members or the cause of a failure. */
typedef struct {
    uint32_t rank, size;
    int64_t timeout;
    Member member;
} Application;

HcclResult meeting_open(const char *function, HcclRootInfo *root_info);

HcclResult invitation_decode(const char *function, const HcclRootInfo *root_info, Invitation *invitation);

/* Each returns false if the bytes are malformed. An answer fills in either `size` members or the fault. */
bool application_decode(const void *frame, size_t bytes, Application *application);
bool answer_decode(const void *frame, size_t bytes, uint32_t size, Member *members, Fault *fault);
