/* What libhccl needs beyond the public runtime. The two libraries are built together, and nothing else may use this. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "acl/acl.h"
#include "core/text.h"

/* Device memory that a collective touches. One of no bytes is never looked at. */
typedef struct {
    const char *argument;
    const void *base; /* the pointer that the caller gave */
    uint64_t offset, bytes;
    bool reads, writes;
} aclrefBuffer;

static inline uintptr_t buffer_start(const aclrefBuffer *buffer) {
    return (uintptr_t)buffer->base + buffer->offset;
}

/* All but `run` are called with the runtime's lock held, so they take turns, and must not call the runtime. */
typedef struct {
    /* A queue or a graph takes, and gives up, its share in the call. */
    void (*hold)(void *call);
    void (*release)(void *call);

    /* The call joins a queue, at its launch or at a replay. NULL if memory runs out. */
    void *(*begin_turn)(void *call);

    /*
     * Runs on the stream's thread, with the place where each buffer can be reached. It should stop waiting for others
     * once `is_withdrawn`. If it returns false, the thread's message becomes the stream's failure.
     */
    bool (*run)(void *turn, char *const *places, const atomic_bool *is_withdrawn);

    /* Ends the turn, whether or not it has run. */
    void (*end_turn)(void *turn);

    /* Whether a dry run has moved none of the data of this buffer. */
    bool (*has_skipped)(const void *call, int64_t buffer);

    /* Its arguments, for the trace. */
    Phrase (*describe)(const void *call);
} aclrefCollectiveKind;

/* Checks the buffers as an operator's, and queues or captures the call. `function` must be a constant. */
ACL_FUNC_VISIBILITY aclError aclrefLaunchCollective(const char *function, const aclrefCollectiveKind *kind, void *call,
                                                    const aclrefBuffer *buffers, int64_t buffer_count,
                                                    aclrtStream stream);

/* Leaves "function: message" for this thread's aclGetRecentErrMsg. */
ACL_FUNC_VISIBILITY void aclrefLeaveMessage(const char *function, const char *message);
