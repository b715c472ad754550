/* The capture of a graph, and what it forbids while it lasts. */
#pragma once

#include <pthread.h>

#include "runtime/streams/graph.h"

typedef struct Capture {
    Graph *graph;
    aclmdlRICaptureMode mode;
    pthread_t thread;
    unsigned epoch;
    const char *spoilt_by; /* the call whose failure has made it invalid, or NULL */
    Stream *grouping;      /* the stream with an open task group, or NULL */
    int64_t group_start;   /* that group's first node */
    struct Capture *next;
} Capture;

/* A record of an event in a capture, which only orders the graph. Start from {0}. */
typedef struct {
    aclmdlRI graph;
    int64_t node;
} CapturedRecord;

aclError capture_begin(const char *function, Stream *stream, aclmdlRICaptureMode mode);
aclError capture_end(const char *function, Stream *stream, aclmdlRI *graph);

/* Ends a capture and destroys its graph. */
void capture_discard(const char *function, Capture *capture);

/* Each takes a stream that is capturing. */
aclError capture_add_work(Stream *stream, Work *work);
aclError capture_add_record(const char *function, Stream *stream, CapturedRecord *record);

/* The capture that has the record, or NULL if that is over. */
Capture *capture_of(const CapturedRecord *record);

/* The stream waits for the record at that node of the capture. A stream that is not in it yet joins it. */
aclError capture_add_wait(const char *function, Stream *stream, Capture *capture, int64_t node);

aclError capture_begin_group(const char *function, Stream *stream);
aclError capture_end_group(const char *function, Stream *stream, aclrtTaskGrp *handle);

/* Fails if the stream is capturing. `deed` is what a capturing stream cannot do, as in "be synchronised". */
aclError capture_forbids(const char *function, const Stream *stream, const char *deed);

/* Fails with `status` if an open capture forbids this thread to do what cannot be captured, which `deed` names. */
aclError capture_forbids_unsafe(const char *function, aclError status, const char *deed);

/* Sets this thread's mode, and returns the one before. It needs no lock. */
aclmdlRICaptureMode capture_exchange_mode(aclmdlRICaptureMode mode);
