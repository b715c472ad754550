/* The public functions of events. */
#include "runtime/streams/event.h"
#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/update.h"

static aclError create_event(const char *function, aclrtEvent *event, EventKind kind, uint32_t flag) {
    const uint32_t mixable = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;
    bool special =
        kind == EVENT_EX ? flag == ACL_EVENT_IPC : flag == ACL_EVENT_DEVICE_USE_ONLY || flag == ACL_EVENT_EXTERNAL;
    FAIL_IF_NULL(event, ACL_ERROR_INVALID_PARAM, function);
    FAIL_UNLESS(special || (flag && !(flag & ~mixable)), ACL_ERROR_RT_PARAM_INVALID, function,
                "flag is %u; it must be a mix of 1, 2 and 8, or %s alone", flag, kind == EVENT_EX ? "64" : "16 or 32");
    HOLD_RUNTIME_LOCK;
    TRY(context_require(function, NULL));
    return event_create(function, kind, flag, event);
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

aclError aclrtDestroyEvent(aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(event_find(__func__, "event", event, HANDLE_EVENT, &found));
    event_destroy(__func__, event, found);
    return ACL_SUCCESS;
}

static bool orders_streams(const Event *event) {
    return event->flags & (ACL_EVENT_SYNC | ACL_EVENT_DEVICE_USE_ONLY | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC);
}

static bool is_restricted_by(const Event *event, uint32_t flag) {
    return event->flags == flag && !settings_target()->chip->follows_pages;
}

/* For a record, a reset or a stream's wait. */
static aclError find_for_stream(const char *function, aclrtEvent event, aclrtStream stream, Event **found,
                                Stream **queue) {
    TRY(event_find(function, "event", event, HANDLE_EVENT, found));
    TRY(stream_in_context(function, stream, queue));
    FAIL_UNLESS(!is_restricted_by(*found, ACL_EVENT_DEVICE_USE_ONLY), ACL_ERROR_RT_PARAM_INVALID, function,
                "event was created with ACL_EVENT_DEVICE_USE_ONLY, so the host cannot queue it on %s",
                settings_target()->name);
    FAIL_UNLESS(!(*queue)->capture || (*found)->kind == EVENT_EX || (*found)->flags == ACL_EVENT_EXTERNAL,
                ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "stream %" PRIu64 " is capturing, so event must come from aclrtCreateEventExWithFlag, or have the flag "
                "ACL_EVENT_EXTERNAL",
                stream_number(*queue));
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    if (!queue->capture || found->kind != EVENT_EX) return event_submit_record(__func__, found, queue);
    TRY(capture_add_record(__func__, queue, &found->captured));
    mark_assign(&found->latest, NULL);
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    FAIL_UNLESS(found->kind != EVENT_EX && orders_streams(found), ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event or lacks ACL_EVENT_SYNC, so it cannot be reset");
    return event_submit_reset(__func__, found, queue);
}

static uint32_t wait_limit;

aclError aclrtSetOpWaitTimeout(uint32_t timeout) {
    HOLD_RUNTIME_LOCK;
    wait_limit = timeout;
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(find_for_stream(__func__, event, stream, &found, &queue));
    FAIL_UNLESS(orders_streams(found), ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event was created without ACL_EVENT_SYNC, so no stream can wait for it");
    FAIL_UNLESS(found->latest || found->kind != EVENT_PLAIN, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "event was never recorded");
    Capture *capture = capture_of(&found->captured);
    if (capture) {
        TRY(update_forbids(__func__, queue));
        return capture_add_wait(__func__, queue, capture, found->captured.node);
    }
    if (!queue->capture || found->kind != EVENT_EX) return event_submit_wait(__func__, found, queue, wait_limit);
    FAIL_UNLESS(!found->latest && !found->captured.graph, ACL_ERROR_RT_CAPTURE_DEPENDENCY, __func__,
                "stream %" PRIu64 " is capturing, but event was recorded outside that capture; wait for it before "
                "aclmdlRICaptureBegin, or use an ACL_EVENT_EXTERNAL event",
                stream_number(queue));
    return ACL_SUCCESS;
}

static aclError find_outside_capture(const char *function, const char *argument, aclrtEvent event, Event **found) {
    TRY(event_find(function, argument, event, HANDLE_EVENT, found));
    const Capture *capture = capture_of(&(*found)->captured);
    FAIL_UNLESS(!capture, ACL_ERROR_RT_EVENT_CAPTURED, function,
                "%s was recorded in the capture of graph %" PRIu32
                ", where nothing runs, so the host cannot observe it",
                argument, capture->graph->number);
    if ((*found)->latest && !(*found)->latest->is_reached) queues_advance();
    return ACL_SUCCESS;
}

/* For a call that tells the host how far the event has got. */
static aclError find_for_host(const char *function, const char *argument, aclrtEvent event, Event **found) {
    TRY(find_outside_capture(function, argument, event, found));
    FAIL_UNLESS(!is_restricted_by(*found, ACL_EVENT_EXTERNAL), ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "%s was created with ACL_EVENT_EXTERNAL, so the host cannot observe it on %s", argument,
                settings_target()->name);
    return ACL_SUCCESS;
}

static aclError wait_for_mark(Wait *wait, const Mark *mark) {
    while (!mark->is_reached) TRY(wait_longer(wait, mark->stream));
    order_host_waits(mark->clock);
    FAIL_UNLESS(!mark->failure.status, mark->failure.status, wait->function, "%s", failure_message(&mark->failure));
    return ACL_SUCCESS;
}

static aclError synchronize(const char *function, aclrtEvent event, int32_t timeout) {
    FAIL_IF_NULL(event, ACL_ERROR_INVALID_PARAM, function);
    TRY(check_timeout(function, timeout));
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_for_host(function, "event", event, &found));
    if (!found->latest) return ACL_SUCCESS;
    Mark *mark = NULL; /* it outlives a later record, and the event */
    mark_assign(&mark, found->latest);
    Wait wait = {.function = function, .timeout = timeout, .expiry = ACL_ERROR_RT_EVENT_SYNC_TIMEOUT};
    aclError status = wait_for_mark(&wait, mark);
    mark_assign(&mark, NULL);
    return status;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return synchronize(__func__, event, NO_TIMEOUT);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    return synchronize(__func__, event, timeout);
}

/* A query that answers "complete" tells the host as much as a wait does. */
static bool observe(const Event *event) {
    const Mark *mark = event->latest;
    if (mark && mark->is_reached) order_host_waits(mark->clock);
    return !mark || mark->is_reached;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_for_host(__func__, "event", event, &found));
    bool complete = (found->latest || found->kind == EVENT_EX) && observe(found);
    *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(find_outside_capture(__func__, "event", event, &found));
    FAIL_UNLESS(found->kind != EVENT_EX, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "event is an Ex event; use aclrtQueryEventStatus");
    *status = observe(found) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

static aclError check_has_time(const char *function, const char *argument, const Event *event) {
    FAIL_UNLESS(event->flags & ACL_EVENT_TIME_LINE, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, function,
                "%s was created without ACL_EVENT_TIME_LINE", argument);
    FAIL_UNLESS(event->latest->is_reached, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, function,
                "%s has no time yet, since its stream has not reached its record", argument);
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    FAIL_IF_NULL(ms, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_IF_NULL(endEvent, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Event *start, *end;
    TRY(find_for_host(__func__, "startEvent", startEvent, &start));
    TRY(find_for_host(__func__, "endEvent", endEvent, &end));
    FAIL_UNLESS(start->latest && end->latest, ACL_ERROR_RT_INTERNAL_ERROR, __func__, "%s was never recorded",
                start->latest ? "endEvent" : "startEvent");
    TRY(check_has_time(__func__, "startEvent", start));
    TRY(check_has_time(__func__, "endEvent", end));
    *ms = (float)((double)(end->latest->reached_at - start->latest->reached_at) / 1e6);
    return ACL_SUCCESS;
}
