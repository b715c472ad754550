/* Streams hold no queue, since work runs at launch. They carry a context, and an order for the checker. */
#include "core/settings.h"
#include "runtime/context.h"
#include "runtime/handles.h"
#include "runtime/lock.h"
#include "runtime/require.h"

void stream_open(Stream *stream, Context *context, aclrtStream handle) {
    Stream *ring = &context->default_stream;
    *stream =
        (Stream){.handle = handle, .context = context, .previous = handle ? ring->previous : stream, .next = ring};
    stream->previous->next = ring->previous = stream;
    timeline_open(&stream->timeline);
}

void stream_close(const char *function, Stream *stream) {
    stream->previous->next = stream->next;
    stream->next->previous = stream->previous;
    timeline_close(&stream->timeline);
    if (stream->handle) handle_destroy(function, stream->handle);
}

static aclError stream_of_any_context(const char *function, aclrtStream handle, Stream **stream) {
    Context *context;
    TRY(context_require(function, &context));
    *stream = handle ? handle_require(function, "stream", handle, HANDLE_STREAM) : &context->default_stream;
    return *stream ? ACL_SUCCESS : ACL_ERROR_RT_INVALID_HANDLE;
}

aclError stream_in_context(const char *function, aclrtStream handle, Stream **stream) {
    TRY(stream_of_any_context(function, handle, stream));
    FAIL_UNLESS((*stream)->context == context_current(), ACL_ERROR_RT_STREAM_CONTEXT, function,
                "stream belongs to another context than this thread's");
    return ACL_SUCCESS;
}

aclError stream_require_ready(const char *function, const Stream *stream) {
    FAIL_UNLESS(
        stream->awaited_count == 0, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
        "stream waits for an event that is not recorded yet, and this library cannot put work off; record the event first");
    return ACL_SUCCESS;
}

aclError stream_for_work(const char *function, aclrtStream handle, Stream **stream) {
    TRY(stream_in_context(function, handle, stream));
    return stream_require_ready(function, *stream);
}

static aclError create_stream(const char *function, aclrtStream *stream) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, function);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(function, &context));
    Stream *created = handle_create(function, HANDLE_STREAM, sizeof *created, stream);
    if (!created) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    stream_open(created, context, *stream);
    return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream *stream) {
    return create_stream(__func__, stream);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag) {
    (void)priority;
    (void)flag;
    return create_stream(__func__, stream);
}

static aclError destroy_stream(const char *function, aclrtStream stream, bool waits) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, function);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(function, stream, &found));
    if (waits) order_host_waits(&found->timeline.clock);
    stream_close(function, found);
    return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return destroy_stream(__func__, stream, true);
}
aclError aclrtDestroyStreamForce(aclrtStream stream) {
    return destroy_stream(__func__, stream, false);
}

static aclError synchronize(const char *function, aclrtStream stream, bool *idle) {
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_of_any_context(function, stream, &found));
    order_host_waits(&found->timeline.clock);
    if (idle) *idle = found->awaited_count == 0;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return synchronize(__func__, stream, NULL);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    TRY(check_timeout(__func__, timeout));
    bool idle;
    TRY(synchronize(__func__, stream, &idle));
    FAIL_UNLESS(idle || timeout == -1, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, __func__,
                "stream waits for an event that is not recorded yet");
    return ACL_SUCCESS;
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    bool idle;
    TRY(synchronize(__func__, stream, &idle));
    *status = idle ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError check_timeout(const char *function, int32_t timeout) {
    FAIL_UNLESS(timeout > 0 || timeout == -1, ACL_ERROR_RT_PARAM_INVALID, function,
                "timeout is %d; it must be above 0, or -1 for no limit", timeout);
    return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    HOLD_RUNTIME_LOCK;
    const Target *target = settings_target();
    FAIL_UNLESS(stream || target->product->runtime.default_stream_has_failure_mode, ACL_ERROR_RT_PARAM_INVALID,
                __func__, "stream is NULL, which is not supported on %s", target->name);
    FAIL_UNLESS(stream || context_current(), ACL_ERROR_RT_PARAM_INVALID, __func__,
                "stream is NULL, and this thread has no context");
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    FAIL_UNLESS((mode & ACL_STOP_ON_FAILURE) || !found->stops_on_failure, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "a stream that stops on failure cannot go back to continuing");
    found->stops_on_failure = mode & ACL_STOP_ON_FAILURE;
    return ACL_SUCCESS;
}
