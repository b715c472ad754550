#include "runtime/streams/event.h"

#include <stdlib.h>

#include "core/require.h"
#include "runtime/streams/submit.h"

typedef struct {
    Work work;
    Event *event;
} EventWork;

aclError event_create(const char *function, EventKind kind, uint32_t flags, void **handle) {
    static uint64_t counts[2];
    bool is_notify = kind == EVENT_NOTIFY;
    Event *event = handle_create(function, is_notify ? HANDLE_NOTIFY : HANDLE_EVENT, sizeof *event, handle);
    if (!event) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    *event = (Event){.kind = kind, .flags = flags, .number = ++counts[is_notify], .users = 1};
    return ACL_SUCCESS;
}

aclError event_find(const char *function, const char *argument, void *handle, HandleKind kind, Event **event) {
    TRY(handle_check(function, argument, handle, kind));
    *event = handle_find(handle, kind);
    return ACL_SUCCESS;
}

static void release(Event *event) {
    if (--event->users > 0) return;
    mark_assign(&event->latest, NULL);
    mark_assign(&event->raised_by, NULL);
    free(event);
}

void event_destroy(const char *function, void *handle, Event *event) {
    bool may_be_awaited = event->users > 1;
    handle_end(function, handle);
    event->is_destroyed = true;
    release(event);
    if (may_be_awaited) queues_advance();
}

static void hold_event(Work *work) {
    ((EventWork *)work)->event->users++;
}

static void release_event(Work *work) {
    release(((EventWork *)work)->event);
}

static Event *event_of(const Entry *entry) {
    return ((EventWork *)entry->work)->event;
}

static bool has_flag(const Event *event) {
    return event->kind == EVENT_FLAGGED || event->kind == EVENT_NOTIFY;
}

static void enter_record(Entry *entry) {
    Event *event = event_of(entry);
    entry->mark->stream = entry->stream;
    mark_assign(&event->latest, entry->mark);
    event->captured = (CapturedRecord){0};
    event->unordered_records++;
}

static bool order_record(Entry *entry) {
    Event *event = event_of(entry);
    clock_join(entry->mark->clock, &entry->timeline->clock);
    entry->mark->is_ordered = true;
    event->unordered_records--;
    if (has_flag(event)) mark_assign(&event->raised_by, entry->mark);
    return true;
}

static bool reach_record(Entry *entry) {
    const Failure *failure = &entry->stream->failure;
    failure_keep(&entry->mark->failure, failure->status, failure->message);
    mark_reach(entry->mark);
    return true;
}

/* Nobody is left waiting for a record that was dropped. */
static void abandon_record(Entry *entry) {
    if (!entry->mark->is_ordered) order_record(entry);
    reach_record(entry);
}

static const WorkKind RECORD = {.size = sizeof(EventWork),
                                .role = SYNCHRONISES,
                                .has_own_mark = true,
                                .has_result = true,
                                .hold = hold_event,
                                .release = release_event,
                                .enter = enter_record,
                                .order = order_record,
                                .pass = reach_record,
                                .abandon = abandon_record};

static bool lower_flag(Entry *entry) {
    mark_assign(&event_of(entry)->raised_by, NULL);
    return true;
}

static const WorkKind RESET = {
    .size = sizeof(EventWork), .role = SYNCHRONISES, .hold = hold_event, .release = release_event, .order = lower_flag};

/* A flag that an earlier record has left raised does not let a wait overtake the latest one. */
static void enter_wait(Entry *entry) {
    const Event *event = event_of(entry);
    bool is_stale = event->kind == EVENT_FLAGGED && event->raised_by && !event->latest->is_ordered;
    if (!has_flag(event) || is_stale) mark_assign(&entry->mark, event->latest);
}

/* A wait that no record can ever meet is put in order without a mark, and fails in its turn. */
static bool order_wait(Entry *entry) {
    Event *event = event_of(entry);
    if (!entry->mark && has_flag(event)) {
        if (!event->raised_by) return event->is_destroyed && event->unordered_records == 0;
        mark_assign(&entry->mark, event->raised_by);
        if (event->kind == EVENT_NOTIFY) lower_flag(entry);
    }
    if (!entry->mark) return true;
    if (entry->mark->is_ordered) clock_join(&entry->timeline->clock, entry->mark->clock);
    return entry->mark->is_ordered;
}

static Phrase awaited_record(const Entry *entry) {
    const Event *event = event_of(entry);
    Phrase text = {""};
    text_append(text.text, sizeof text.text, "a record of %s %" PRIu64,
                event->kind == EVENT_NOTIFY ? "notify" : "event", event->number);
    const Stream *recorder = event->latest ? event->latest->stream : NULL;
    if (entry->mark && entry->mark->is_reached)
        text_append(text.text, sizeof text.text, ", which came too late");
    else if (recorder)
        text_append(text.text, sizeof text.text, ", which is held up in stream %" PRIu64, stream_number(recorder));
    else
        text_append(text.text, sizeof text.text, ", which no stream has been given");
    return text;
}

static bool pass_wait(Entry *entry) {
    const Mark *mark = entry->mark;
    if (mark && mark->is_reached) failure_keep(&entry->stream->failure, mark->failure.status, mark->failure.message);
    if (!mark && has_flag(event_of(entry)))
        stream_fail(entry->stream, ACL_ERROR_RT_INVALID_HANDLE, "%s: it waited for %s, and that has been destroyed",
                    entry->work->function, awaited_record(entry).text);
    return !mark || mark->is_reached;
}

static const WorkKind WAIT = {.size = sizeof(EventWork),
                              .role = SYNCHRONISES,
                              .hold = hold_event,
                              .release = release_event,
                              .enter = enter_wait,
                              .order = order_wait,
                              .pass = pass_wait,
                              .awaited = awaited_record};

/* Submitting may let go of the lock, and another thread may destroy the event meanwhile. */
static aclError submit(Work work, Event *event, Stream *stream) {
    EventWork whole = {work, event};
    event->users++;
    aclError status = stream_submit(stream, &whole.work);
    release(event);
    return status;
}

aclError event_submit_record(const char *function, Event *event, Stream *stream) {
    return submit((Work){.kind = &RECORD, .function = function}, event, stream);
}

aclError event_submit_reset(const char *function, Event *event, Stream *stream) {
    return submit((Work){.kind = &RESET, .function = function}, event, stream);
}

aclError event_submit_wait(const char *function, Event *event, Stream *stream, uint32_t time_limit) {
    return submit((Work){.kind = &WAIT, .function = function, .time_limit = time_limit}, event, stream);
}
