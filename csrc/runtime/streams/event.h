/*
 * Events and notifies, with their work on a stream. Each record reaches a mark of its own, and a wait follows one of
 * those. Which one depends on the kind of event: the latest at the wait's call, or the one that has raised a flag.
 */
#pragma once

#include "runtime/state/handles.h"
#include "runtime/streams/capture.h"

typedef enum {
    EVENT_PLAIN,
    EVENT_EX,
    EVENT_FLAGGED, /* its flag stays raised until a reset */
    EVENT_NOTIFY,  /* a wait lowers its flag again */
} EventKind;

typedef struct {
    EventKind kind;
    uint32_t flags;
    uint64_t number; /* for messages */
    int64_t users;   /* its handle, and the work that is kept */
    bool is_destroyed;
    int64_t unordered_records;
    Mark *latest;            /* of the latest record that has joined a queue, or NULL */
    Mark *raised_by;         /* NULL while the flag is down */
    CapturedRecord captured; /* the latest record, if a capture took it */
} Event;

/* Each needs the lock. An event of the kind EVENT_NOTIFY has a handle of the kind HANDLE_NOTIFY. */
aclError event_create(const char *function, EventKind kind, uint32_t flags, void **handle);
aclError event_find(const char *function, const char *argument, void *handle, HandleKind kind, Event **event);
void event_destroy(const char *function, void *handle, Event *event);

/* These submit work that acts each time it runs, in a graph too. */
aclError event_submit_record(const char *function, Event *event, Stream *stream);
aclError event_submit_reset(const char *function, Event *event, Stream *stream);
aclError event_submit_wait(const char *function, Event *event, Stream *stream, uint32_t time_limit);
