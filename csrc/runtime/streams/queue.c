#include "runtime/streams/queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/threads.h"
#include "runtime/checker/findings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/sleep.h"

/* The streams that have entries. */
static Stream *busy;

static uint64_t latest_number;

uint64_t queues_latest_number(void) {
    return latest_number;
}

static void free_entry(Entry *entry) {
    if (entry->turn) entry->work->kind->leave(entry);
    work_release(entry->work);
    mark_assign(&entry->mark, NULL);
    free(entry);
}

static Entry *create_entry(Work *work, Timeline *timeline) {
    Entry *entry = malloc(sizeof *entry);
    if (!entry) return NULL;
    bool needs_mark = work->kind->has_own_mark;
    *entry = (Entry){.work = work_keep(work), .timeline = timeline, .mark = needs_mark ? mark_create() : NULL};
    if (entry->work && (entry->mark || !needs_mark)) return entry;
    free_entry(entry);
    return NULL;
}

bool batch_add(Batch *batch, Work *work, Timeline *timeline) {
    Entry *entry = create_entry(work, timeline);
    if (entry) {
        *(batch->last ? &batch->last->next : &batch->first) = entry;
        batch->last = entry;
        return true;
    }
    for (Entry *next = batch->first; (entry = next);) {
        next = entry->next;
        free_entry(entry);
    }
    *batch = (Batch){0};
    return false;
}

static void push(Stream *stream, Entry *entry) {
    if (!stream->first) {
        stream->users++;
        stream->previous_busy = NULL;
        stream->next_busy = busy;
        if (busy) busy->previous_busy = stream;
        busy = stream;
    }
    entry->stream = stream;
    entry->number = ++latest_number;
    *(stream->first ? &stream->last->next : &stream->first) = entry;
    stream->last = entry;
    stream->length++;
}

/* This frees a closed stream with its last entry, unless the caller is one of its users. */
static Entry *pop(Stream *stream) {
    Entry *entry = stream->first;
    stream->first = entry->next;
    stream->length--;
    if (stream->unordered == entry) stream->unordered = entry->next;
    if (stream->awaited_number && (!stream->first || stream->first->number > stream->awaited_number)) {
        stream->awaited_number = 0;
        wake_sleepers();
    }
    if (stream->first) return entry;
    *(stream->previous_busy ? &stream->previous_busy->next_busy : &busy) = stream->next_busy;
    if (stream->next_busy) stream->next_busy->previous_busy = stream->previous_busy;
    stream_release(stream);
    return entry;
}

static bool put_in_order(Entry *entry) {
    if (entry->work->kind->order && !entry->work->kind->order(entry)) return false;
    Work *work = entry->work; /* that of a task group has been looked up now */
    if (!checking() || work->access_count == 0) return true;
    Phrase loss;
    if (work_has_its_memory(work, &loss))
        work_track(work, entry->timeline);
    else
        report_finding(USE_AFTER_FREE, work->function, "%s; free it only after its last use", loss.text);
    return true;
}

/* These two fail the entry's stream if they return true. */
static bool has_lost_memory(const Entry *entry) {
    Phrase loss;
    if (work_has_its_memory(entry->work, &loss)) return false;
    stream_fail(entry->stream, ACL_ERROR_RT_PARAM_INVALID, "%s: %s before the work could run; synchronise first",
                entry->work->function, loss.text);
    return true;
}

static bool has_timed_out(Entry *entry) {
    const Work *work = entry->work;
    if (!work->time_limit) return false;
    if (!entry->deadline) entry->deadline = now_nanoseconds() + work->time_limit * SECOND;
    if (now_nanoseconds() < entry->deadline) return false;
    stream_fail(entry->stream, ACL_ERROR_RT_WAIT_TIMEOUT, "%s: it waited %" PRIu32 " s for %s", work->function,
                work->time_limit, work->kind->awaited(entry).text);
    return true;
}

static void abandon(Entry *entry) {
    if (entry->work->kind->abandon) entry->work->kind->abandon(entry);
}

/* Takes the turn of the head of a queue, if that needs no thread. Returns whether the entry is over. */
static bool pass(Entry *head) {
    const Stream *stream = head->stream;
    const WorkKind *kind = head->work->kind;
    if (stream->is_closed) {
        abandon(head);
        return true;
    }
    if (head == stream->unordered) return has_timed_out(head);
    if ((stream->failure.status && kind->role != SYNCHRONISES) || has_lost_memory(head)) return true;
    return !kind->run && (!kind->pass || has_timed_out(head) || kind->pass(head));
}

/* These two describe a stream that has been advanced. */
static bool has_work_to_run(const Stream *stream) {
    const Entry *head = stream->first;
    return head && !head->is_running && head != stream->unordered && head->work->kind->run;
}

/* A wait that has found its record mostly ends soon. So its time limit is left to whoever asks after the stream. */
static bool needs_watching(const Stream *stream) {
    const Entry *head = stream->first;
    return head && ((head->deadline && head == stream->unordered) || head->work->kind->is_polled);
}

static bool start_worker(Stream *stream);

/* Returns false if the stream is stuck or idle. Otherwise it stops at each step that another stream might wait for. */
static bool take_step(Stream *stream) {
    for (Entry *entry; (entry = stream->unordered) && put_in_order(entry);) {
        stream->unordered = entry->next;
        if (entry->work->kind->role == SYNCHRONISES) return true;
    }
    if (!stream->first || stream->first->is_running) return false;
    if (!pass(stream->first)) {
        bool needs_thread = has_work_to_run(stream) || needs_watching(stream);
        bool has_thread = stream->has_guest || stream->worker_in == runtime_epoch();
        if (!needs_thread || has_thread || start_worker(stream)) return false;
        stream_fail(stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "%s: out of memory or threads for the stream's thread",
                    stream->first->work->function);
    }
    free_entry(pop(stream));
    wake_sleepers();
    return true;
}

void queues_advance(void) {
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (Stream *stream = busy, *next; stream; stream = next) {
            next = stream->next_busy;
            has_moved |= take_step(stream);
        }
    }
}

static void advance(Stream *stream) {
    if (take_step(stream)) queues_advance();
}

/* Returns false in the child of a host function that forked, where the queue has been emptied. */
static bool run_head(Stream *stream) {
    unsigned epoch = runtime_epoch();
    stream->first->is_running = true;
    aclError status = work_run(stream->first->work, stream->first);
    if (epoch != runtime_epoch()) return false;
    if (status) stream_fail(stream, status, "%s", error_take_message());
    free_entry(pop(stream));
    return true;
}

/* A value is looked at often at first, and then so rarely that a long wait costs nothing. */
static void *work_off_queue(void *argument) {
    const int64_t shortest_pause = MILLISECOND / 20, longest_pause = 10 * MILLISECOND;
    Stream *stream = argument;
    HOLD_RUNTIME_LOCK;
    for (int64_t pause = shortest_pause;;) {
        advance(stream);
        if (has_work_to_run(stream)) {
            if (!run_head(stream)) return NULL;
            pause = shortest_pause;
        } else if (needs_watching(stream)) {
            int64_t deadline = stream->first->deadline;
            sleep_until(stream->first->work->kind->is_polled ? now_nanoseconds() + pause : deadline, deadline);
            pause = min64(2 * pause, longest_pause);
        } else {
            break;
        }
    }
    stream->worker_in = 0;
    stream_release(stream);
    return NULL;
}

static bool start_worker(Stream *stream) {
    if (!thread_start_detached(work_off_queue, stream)) return false;
    stream->worker_in = runtime_epoch();
    stream->users++;
    return true;
}

static void run_as_guest(Stream *stream) {
    stream->has_guest = true;
    do advance(stream);
    while (has_work_to_run(stream) && stream->first->work->kind->role == COMPUTES && run_head(stream));
    stream->has_guest = false;
    runtime_wake_all();
}

void queue_append(Stream *stream, Batch *batch) {
    bool was_idle = !stream->first;
    if (!stream->unordered) stream->unordered = batch->first;
    for (Entry *entry = batch->first; entry; entry = entry->next) {
        push(stream, entry);
        if (entry->work->kind->enter) entry->work->kind->enter(entry);
    }
    if (was_idle) run_as_guest(stream);
    advance(stream);
}

aclError queue_run_now(Stream *stream, Work *work) {
    if (checking()) work_track(work, &stream->timeline);
    if (work->holds_host) order_host_waits(&stream->timeline.clock);
    Entry entry = {.work = work, .is_running = true};
    push(stream, &entry);
    stream->has_guest = true;
    aclError status = work_run(work, &entry);
    stream->has_guest = false;
    pop(stream);
    return status;
}

/* The parent does the queued work. A running entry is left alone, since it may lie on a stack that is gone. */
static void empty_queues_in_child(void) {
    while (busy) {
        Stream *stream = busy;
        stream->has_guest = false;
        if (stream->first->is_running) {
            pop(stream);
        } else {
            abandon(stream->first);
            free_entry(pop(stream));
        }
    }
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, empty_queues_in_child);
}
