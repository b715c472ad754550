/*
 * A stream: its attributes, its queue, and its failure. The files of this folder are best read in this order: work.h,
 * submit.h, queue.h and waiting.h; then event.h; then graph.h, capture.h and update.h.
 */
#pragma once

#include "runtime/streams/work.h"

typedef struct Stream {
    aclrtStream handle;
    aclrtContext context;
    struct Stream *previous, *next; /* the ring of all the streams of that context */
    int64_t users;                  /* its handle, its queue if that has entries, and threads that are using it */
    bool is_default, is_closed;
    Timeline timeline;

    uint32_t priority, flags, overflow_switch, tag, caches_op_info;
    bool stops_on_failure;
    bool has_subscriber;
    uint64_t subscriber; /* the thread that runs its callbacks */

    /* See queue.h. */
    Entry *first, *last;
    Entry *unordered; /* the first entry that is not in order yet, or NULL */
    int64_t length;
    int64_t paced_at;        /* the least length since a collective's caller last waited for the queue to shrink */
    unsigned worker_in;      /* the lock's epoch while it has a thread of its own, and otherwise 0 */
    bool has_guest;          /* a caller's thread is running its work at launch */
    uint64_t awaited_number; /* sleepers are woken once all entries up to this are over; 0 if none waits */
    struct Stream *previous_busy, *next_busy;

    Failure failure;
    bool is_stopped, failure_was_reported; /* a stopped stream keeps its failure for good */

    /* Where its work goes in place of the queue, if one is set. */
    struct Capture *capture;
    struct Update *update;
    struct Branch *branch; /* its part of the captured graph */
} Stream;

/* Adds a stream to a ring, or starts one if `ring` is NULL. Returns NULL, with a message, if memory runs out. */
Stream *stream_open(const char *function, aclrtContext context, Stream *ring);

/* Its last user frees it. */
void stream_release(Stream *stream);

/* The number that messages call it by. */
static inline uint64_t stream_number(const Stream *stream) {
    return stream->timeline.number;
}

/* Keeps a failure of its queued work for the next synchronise, unless it has one already. */
void stream_fail(Stream *stream, aclError status, const char *format, ...) PRINTF_LIKE(3);

/* The host has been told of the failure, so work goes on unless the stream is stopped. */
void stream_settle_failure(Stream *stream);
