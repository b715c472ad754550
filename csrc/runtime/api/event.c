/* The public functions of events. */
#include "core/clock.h"
#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/context.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"

typedef enum { EVENT_PLAIN, EVENT_FLAGGED, EVENT_EX } EventKind;

typedef struct {
    EventKind kind;
    uint32_t flags;
    bool orders_streams;
    bool recorded;
    bool signalled;  /* recorded, and not reset since */
    int next_record; /* the future record that streams wait for, or NO_FUTURE_RECORD */

    /* The latest record. */
    Clock clock;
    Waiter waiter;

    /* The latest reset. One that is held up may be overtaken by a record, which it undoes when it is released. */
    Waiter reset;
    bool reset_was_overtaken;
} Event;

static bool is_signalled(const Event *event) {
    return event->signalled && (!event->reset_was_overtaken || event->reset.held_up);
}

static aclError create_event(const char *function, aclrtEvent *event, EventKind kind, uint32_t flag) {
    const uint32_t mixable = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;
    bool special =
        kind == EVENT_EX ? flag == ACL_EVENT_IPC : flag == ACL_EVENT_DEVICE_USE_ONLY || flag == ACL_EVENT_EXTERNAL;
    FAIL_IF_NULL(event, ACL_ERROR_INVALID_PARAM, function);
    FAIL_UNLESS(special || (flag && !(flag & ~mixable)), ACL_ERROR_RT_PARAM_INVALID, function,
                "flag is %u; it must be a mix of 1, 2 and 8, or %s alone", flag, kind == EVENT_EX ? "64" : "16 or 32");
    HOLD_RUNTIME_LOCK;
    TRY(context_require(function, NULL));
    Event *created = handle_create(function, HANDLE_EVENT, sizeof *created, event);
    if (!created) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    *created = (Event){.kind = kind,
                       .flags = flag,
                       .orders_streams = special || (flag & ACL_EVENT_SYNC),
                       .next_record = NO_FUTURE_RECORD,
                       .waiter.clock = &created->clock};
    return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent *event) {
    return create_event(__func__, event, EVENT_PLAIN, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE);
}
aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag) {
    return create_event(__func__, event, EVENT_FLAGGED, flag);
}
aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag) {
    return create_event(__func__, event, EVENT_EX, flag);
}

static aclError find_event(const char *function, const char *argument, aclrtEvent handle, Event **event) {
    *event = handle ? handle_require(function, argument, handle, HANDLE_EVENT) : NULL;
    if (*event) return ACL_SUCCESS;
    if (handle) return ACL_ERROR_RT_INVALID_HANDLE;
    fail(ACL_ERROR_INVALID_PARAM, function, "%s is NULL", argument);
    return ACL_ERROR_INVALID_PARAM;
}

static bool is_restricted_by(const Event *event, uint32_t flag) {
    return event->flags == flag && !settings_target()->chip->follows_pages;
}

/* For a record, a reset or a stream's wait. */
static aclError find_for_stream(const char *function, aclrtEvent event, aclrtStream stream, Event **found,
                                Stream **queue) {
    TRY(find_event(function, "event", event, found));
    TRY(stream_in_context(function, stream, queue));
    FAIL_UNLESS(!is_restricted_by(*found, ACL_EVENT_DEVICE_USE_ONLY), ACL_ERROR_RT_PARAM_INVALID, function,
                "event was created with ACL_EVENT_DEVICE_USE_ONLY, so the host cannot queue it on %s",
                settings_target()->name);
    return ACL_SUCCESS;
}

/* For a call that tells the host how far the event has got. */
static aclError find_for_host(const char *function, const char *argument, aclrtEvent event, Event **found) {
    TRY(find_event(function, argument, event, found));
    FAIL_UNLESS(!is_restricted_by(*found, ACL_EVENT_EXTERNAL), ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "%s was created with ACL_EVENT_EXTERNAL, so the host cannot observe it on %s", argument,
                settings_target()->name);
    return ACL_SUCCESS;
}

static void release_waiters(Event *event) {
    if (event->next_record != NO_FUTURE_RECORD) future_record_close(event->next_record, &event->waiter);
    event->next_record = NO_FUTURE_RECORD;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_event(__func__, "event", event, &found));
    waiter_release(&found->waiter);
    waiter_release(&found->reset);
    release_waiters(found);
    handle_destroy(__func__, event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    waiter_release(&found->waiter);
    found->recorded = found->signalled = true;
    found->reset_was_overtaken = found->reset.held_up;
    found->waiter.reached_at = now_nanoseconds();
    clock_clear(&found->clock);
    waiter_follow(&found->waiter, &queue->waiter);
    release_waiters(found);
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    FAIL_UNLESS(found->kind != EVENT_EX && found->orders_streams, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event or lacks ACL_EVENT_SYNC, so it cannot be reset");
    found->signalled = false;
    waiter_follow(&found->reset, &queue->waiter);
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    FAIL_UNLESS(found->orders_streams, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event was created without ACL_EVENT_SYNC, so no stream can wait for it");
    FAIL_UNLESS(found->recorded || found->kind != EVENT_PLAIN, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "event was never recorded");
    if (is_signalled(found) || found->kind != EVENT_FLAGGED) {
        waiter_follow(&queue->waiter, &found->waiter);
        return ACL_SUCCESS;
    }
    if (found->next_record == NO_FUTURE_RECORD) found->next_record = future_record_open();
    FAIL_UNLESS(found->next_record != NO_FUTURE_RECORD, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "streams wait for the future records of %d events already, which is the limit", MAX_FUTURE_RECORDS);
    waiter_await(&queue->waiter, found->next_record);
    return ACL_SUCCESS;
}

static aclError synchronize(const char *function, aclrtEvent event, int32_t timeout) {
    FAIL_IF_NULL(event, ACL_ERROR_INVALID_PARAM, function);
    TRY(check_timeout(function, timeout));
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_for_host(function, "event", event, &found));
    if (found->waiter.held_up) return refuse_wait(function, "event's stream", timeout, ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    order_host_waits(&found->clock);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return synchronize(__func__, event, -1);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    return synchronize(__func__, event, timeout);
}

/* A query that answers "complete" tells the host as much as a wait does. */
static bool observe(const Event *event) {
    if (!event->waiter.held_up) order_host_waits(&event->clock);
    return !event->waiter.held_up;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_for_host(__func__, "event", event, &found));
    bool complete = (found->recorded || found->kind == EVENT_EX) && observe(found);
    *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_event(__func__, "event", event, &found));
    FAIL_UNLESS(found->kind != EVENT_EX, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event; use aclrtQueryEventStatus");
    *status = observe(found) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

static aclError check_has_time(const char *function, const char *argument, const Event *event) {
    FAIL_UNLESS(event->flags & ACL_EVENT_TIME_LINE, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, function,
                "%s was created without ACL_EVENT_TIME_LINE", argument);
    FAIL_UNLESS(!event->waiter.held_up, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, function,
                "%s has no time yet, since its stream waits for an event that is not recorded", argument);
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    FAIL_IF_NULL(ms, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_IF_NULL(endEvent, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *start, *end;
    TRY(find_for_host(__func__, "startEvent", startEvent, &start));
    TRY(find_for_host(__func__, "endEvent", endEvent, &end));
    FAIL_UNLESS(start->recorded && end->recorded, ACL_ERROR_RT_INTERNAL_ERROR, __func__, "%s was never recorded",
                start->recorded ? "endEvent" : "startEvent");
    TRY(check_has_time(__func__, "startEvent", start));
    TRY(check_has_time(__func__, "endEvent", end));
    *ms = (float)((double)(end->waiter.reached_at - start->waiter.reached_at) / 1e6);
    return ACL_SUCCESS;
}
