/* An update collects new work for a task group. It is then a piece of work itself, which makes the exchange. */
#pragma once

#include "runtime/streams/graph.h"

typedef struct Update {
    Work work;
    int64_t wanted, given;
    struct {
        Work *place; /* a Replaceable */
        Work *replacement;
    } tasks[];
} Update;

/* Opens an update on the stream. */
aclError update_begin(const char *function, Stream *stream, const TaskGroup *group);

/* Takes work that computes. Too much of it is refused only at the end. */
aclError update_add_work(Update *update, Work *work);

/* Closes the stream's update. If that is complete, the caller gets its work, to submit and release. */
aclError update_end(const char *function, Stream *stream, Work **work);

/* Fails if the stream has an update open. */
aclError update_forbids(const char *function, const Stream *stream);
