/* Streams hold no queue, since work runs at launch. They carry a context, and an order for the checker. */
#pragma once

#include "acl/acl.h"
#include "runtime/state/future_records.h"

typedef struct Stream {
    aclrtStream handle;
    aclrtContext context;
    struct Stream *previous, *next; /* the ring of all the streams of that context */
    uint32_t priority, flags;
    bool stops_on_failure;
    Timeline timeline;
    Waiter waiter;
} Stream;

/* Adds a stream to a ring, or starts one if `ring` is NULL. Returns NULL, with a message, if memory runs out. */
Stream *stream_open(const char *function, aclrtContext context, Stream *ring);
void stream_close(const char *function, Stream *stream);

/* Fails if the stream waits for a record that has not happened: work cannot be put off here. */
aclError stream_require_ready(const char *function, const Stream *stream);

/* The timeout of a stream's or an event's synchronise. */
aclError check_timeout(const char *function, int32_t timeout);

/* The failure of a synchronise behind a record that has not happened: `expiry` if it has a timeout. */
aclError refuse_wait(const char *function, const char *waiter, int32_t timeout, aclError expiry);
