/* The API of streams. */
#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/context.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"

static aclError create_stream(const char *function, aclrtStream *stream, uint32_t priority, uint32_t flags) {
    const uint32_t known_flags = 2 * ACL_STREAM_DEVICE_USE_ONLY - 1;
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, function);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(function, &context));
    Stream *created = stream_open(function, context->handle, context->default_stream);
    if (!created) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    created->priority = priority;
    created->flags = flags & known_flags;
    *stream = created->handle;
    return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream *stream) {
    return create_stream(__func__, stream, 0, 0);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag) {
    return create_stream(__func__, stream, priority, flag);
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(__func__, &context));
    *stream = context->default_stream->handle;
    return ACL_SUCCESS;
}

aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId) {
    FAIL_IF_NULL(streamId, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *context = NULL;
    if (!stream) TRY(context_require(__func__, &context));
    Stream *found;
    TRY(stream_find(__func__, context, stream, &found));
    *streamId = (int32_t)(found->timeline.number & INT32_MAX);
    return ACL_SUCCESS;
}

aclError aclrtStreamGetFlags(aclrtStream stream, uint32_t *flags) {
    FAIL_IF_NULL(flags, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_of_any_context(__func__, stream, &found));
    *flags = found->flags;
    return ACL_SUCCESS;
}

aclError aclrtStreamGetPriority(aclrtStream stream, uint32_t *priority) {
    FAIL_IF_NULL(priority, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_of_any_context(__func__, stream, &found));
    *priority = found->priority;
    return ACL_SUCCESS;
}

static aclError destroy_stream(const char *function, aclrtStream stream, bool waits) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, function);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(function, stream, &found));
    FAIL_UNLESS(found != context_current()->default_stream, ACL_ERROR_RT_PARAM_INVALID, function,
                "stream is a default stream, which ends only with its context");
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
    *idle = !found->waiter.held_up;
    return ACL_SUCCESS;
}

static aclError wait_for_stream(const char *function, aclrtStream stream, int32_t timeout) {
    TRY(check_timeout(function, timeout));
    bool idle;
    TRY(synchronize(function, stream, &idle));
    return idle ? ACL_SUCCESS : refuse_wait(function, "stream", timeout, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return wait_for_stream(__func__, stream, -1);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    return wait_for_stream(__func__, stream, timeout);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    bool idle;
    TRY(synchronize(__func__, stream, &idle));
    *status = idle ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    HOLD_RUNTIME_LOCK;
    const Target *target = settings_target();
    FAIL_UNLESS(stream || target->chip->default_stream_has_failure_mode, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "stream is NULL, which is not supported on %s", target->name);
    FAIL_UNLESS(stream || context_current(), ACL_ERROR_RT_PARAM_INVALID, __func__,
                "stream is NULL, and this thread has no context");
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    FAIL_UNLESS((mode & ACL_STOP_ON_FAILURE) || !found->stops_on_failure, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "a stream that stops on failure cannot go back to continuing");
    found->stops_on_failure = mode & ACL_STOP_ON_FAILURE;
    return ACL_SUCCESS;
}

aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag) {
    FAIL_UNLESS(flag <= 1, ACL_ERROR_INVALID_PARAM, __func__, "flag is %" PRIu32 "; it must be 0 or 1", flag);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    return stream_of_any_context(__func__, stream, &found);
}
