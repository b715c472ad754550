/*
 * The queues of the streams. Each entry goes through two stages, and a queue has a cursor for each.
 *
 * First it is *put in order*: a wait finds the record that it follows, and the checker hears of the work. That takes no
 * time and waits for no running work, so it mostly happens at the call, and findings do not depend on timing. The
 * cursor stops only where the order is still open, as at a wait for a record that is yet to be made.
 *
 * Then it *takes its turn*, at the head of the queue. Records and waits pass on whichever thread has made that
 * possible. Other work needs the stream's worker, a thread that ends as soon as it has nothing to run or to watch.
 */
#pragma once

#include "runtime/streams/stream.h"

/* Entries that are made first and queued together, so that running out of memory queues none. Start from {0}. */
typedef struct {
    Entry *first, *last;
} Batch;

/* If memory runs out, this empties the batch and returns false. */
bool batch_add(Batch *batch, Work *work, Timeline *timeline);

/* Queues the batch. If the stream was idle, this thread runs as much of it as it can without waiting. */
void queue_append(Stream *stream, Batch *batch);

/* Runs work that computes on an idle stream, with no allocation. A failure is the caller's, and not the stream's. */
aclError queue_run_now(Stream *stream, Work *work);

/* Takes every stream as far as it can go without waiting. */
void queues_advance(void);

/* The number of the latest entry of any stream. */
uint64_t queues_latest_number(void);
