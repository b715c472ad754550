/* Contexts and their streams. */
#pragma once

#include "acl/acl.h"
#include "runtime/future_records.h"

typedef struct Stream {
    aclrtStream handle;
    struct Context *context;
    struct Stream *previous, *next; /* a ring through the context's default stream */
    uint32_t priority, flags;
    bool stops_on_failure;
    Timeline timeline;
    Waiter waiter;
} Stream;

typedef struct Context {
    aclrtContext handle;
    int32_t device;
    Stream *default_stream;
} Context;

/* This thread's context, or NULL. */
Context *context_current(void);

/* Fails if the thread has none. `context` may be NULL. */
aclError context_require(const char *function, Context **context);

/* The device that a thread without a context takes, from aclInit's file; -1 for none. */
void context_set_default_device(int32_t device);

/* A context's first stream becomes its default one. NULL, with a message, if memory runs out. */
Stream *stream_open(const char *function, Context *context);
void stream_close(const char *function, Stream *stream);

/* Needs a context. NULL is its default stream; a stream of another context gives 107003. */
aclError stream_in_context(const char *function, aclrtStream handle, Stream **stream);

/* As stream_in_context, for a copy, set or launch. */
aclError stream_for_work(const char *function, aclrtStream handle, Stream **stream);

/* Fails if the stream waits for a record that has not happened: work cannot be put off here. */
aclError stream_require_ready(const char *function, const Stream *stream);

/* The timeout of a stream's or an event's synchronise. */
aclError check_timeout(const char *function, int32_t timeout);
