/* The one way by which work reaches a stream. Both functions need the lock, and may let go of it meanwhile. */
#pragma once

#include "runtime/streams/graph.h"

/*
 * Runs the work at once, unless something unfinished is ahead of it: then it queues. On a stream that captures or
 * updates a graph, it goes there instead. A NULL stream stands for the host's own work, which always runs at once.
 */
aclError stream_submit(Stream *stream, Work *work);

/* Does the same with all the work of a graph. */
aclError stream_replay(const char *function, Stream *stream, aclmdlRI graph);
