#include "core/clock.h"
#include "runtime/context.h"
#include "runtime/handles.h"
#include "runtime/lock.h"
#include "runtime/require.h"

typedef enum { EVENT_PLAIN, EVENT_FLAGGED, EVENT_EX } EventKind;

typedef struct {
    EventKind kind;
    bool keeps_time, orders_streams;
    bool recorded;
    bool signalled;   /* recorded, and not reset since */
    bool has_waiters; /* streams that wait for the next record */
    int64_t nanoseconds;
    Clock clock;
} Event;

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
    *created =
        (Event){kind, .keeps_time = flag & ACL_EVENT_TIME_LINE, .orders_streams = special || (flag & ACL_EVENT_SYNC)};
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

/* A stream may be named more than once. */
static void release_stream(Stream *stream, aclrtEvent handle, const Event *event) {
    for (int i = stream->awaited_count - 1; i >= 0; i--) {
        if (stream->awaited[i] != handle) continue;
        stream->awaited[i] = stream->awaited[--stream->awaited_count];
        order_stream_waits(&stream->timeline, &event->clock);
    }
}

static void release_waiters(aclrtEvent handle, Event *event) {
    for (Context *context = context_list(); context && event->has_waiters; context = context->next) {
        release_stream(&context->default_stream, handle, event);
        for (Stream *stream = context->default_stream.next; stream->handle; stream = stream->next)
            release_stream(stream, handle, event);
    }
    event->has_waiters = false;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_event(__func__, "event", event, &found));
    release_waiters(event, found);
    handle_destroy(__func__, event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_event(__func__, "event", event, &found));
    TRY(stream_in_context(__func__, stream, &queue));
    found->recorded = found->signalled = true;
    found->nanoseconds = now_nanoseconds();
    order_record(&found->clock, &queue->timeline);
    release_waiters(event, found);
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_event(__func__, "event", event, &found));
    TRY(stream_in_context(__func__, stream, &queue));
    FAIL_UNLESS(found->kind != EVENT_EX && found->orders_streams, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event or lacks ACL_EVENT_SYNC, so it cannot be reset");
    found->signalled = false;
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_event(__func__, "event", event, &found));
    TRY(stream_in_context(__func__, stream, &queue));
    FAIL_UNLESS(found->orders_streams, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event was created without ACL_EVENT_SYNC, so no stream can wait for it");
    FAIL_UNLESS(found->recorded || found->kind != EVENT_PLAIN, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "event was never recorded");
    if (found->signalled || found->kind != EVENT_FLAGGED) {
        order_stream_waits(&queue->timeline, &found->clock);
        return ACL_SUCCESS;
    }
    FAIL_UNLESS(queue->awaited_count < MAX_AWAITED_EVENTS, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "stream waits for %d future records already, which is the limit", MAX_AWAITED_EVENTS);
    queue->awaited[queue->awaited_count++] = event;
    found->has_waiters = true;
    return ACL_SUCCESS;
}

/* A query that answers "complete" tells the host as much as a wait does. */
static aclError synchronize(const char *function, aclrtEvent event, EventKind *kind, bool *recorded) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_event(function, "event", event, &found));
    order_host_waits(&found->clock);
    if (kind) *kind = found->kind;
    if (recorded) *recorded = found->recorded;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return synchronize(__func__, event, NULL, NULL);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    FAIL_IF_NULL(event, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(check_timeout(__func__, timeout));
    return synchronize(__func__, event, NULL, NULL);
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    EventKind kind;
    bool recorded;
    TRY(synchronize(__func__, event, &kind, &recorded));
    *status = recorded || kind == EVENT_EX ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    EventKind kind;
    TRY(synchronize(__func__, event, &kind, NULL));
    FAIL_UNLESS(kind != EVENT_EX, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event; use aclrtQueryEventStatus");
    *status = ACL_EVENT_STATUS_COMPLETE;
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    FAIL_IF_NULL(ms, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_IF_NULL(endEvent, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *start, *end;
    TRY(find_event(__func__, "startEvent", startEvent, &start));
    TRY(find_event(__func__, "endEvent", endEvent, &end));
    FAIL_UNLESS(start->recorded && end->recorded, ACL_ERROR_RT_INTERNAL_ERROR, __func__, "%s was never recorded",
                start->recorded ? "endEvent" : "startEvent");
    FAIL_UNLESS(start->keeps_time && end->keeps_time, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, __func__,
                "%s was created without ACL_EVENT_TIME_LINE", start->keeps_time ? "endEvent" : "startEvent");
    *ms = (float)((double)(end->nanoseconds - start->nanoseconds) / 1e6);
    return ACL_SUCCESS;
}
