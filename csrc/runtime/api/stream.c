/* Making, synchronising and destroying streams. */
#include "core/require.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"
#include "runtime/streams/capture.h"
#include "runtime/streams/context.h"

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

static aclError destroy_stream(const char *function, aclrtStream stream, bool waits) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, function);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(function, stream, &found));
    FAIL_UNLESS(!found->is_default, ACL_ERROR_RT_PARAM_INVALID, function,
                "stream is a default stream, which ends only with its context");
    TRY(capture_forbids(function, found, "be destroyed"));
    Wait wait = closing_wait(function);
    aclError status = waits ? stream_synchronize(&wait, found) : ACL_SUCCESS;
    found = handle_find(stream, HANDLE_STREAM); /* another thread may have destroyed it during the wait */
    if (found) stream_close(function, found);
    return status;
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return destroy_stream(__func__, stream, true);
}
aclError aclrtDestroyStreamForce(aclrtStream stream) {
    return destroy_stream(__func__, stream, false);
}

static aclError synchronize(const char *function, aclrtStream stream, int32_t timeout) {
    TRY(check_timeout(function, timeout));
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_of_any_context(function, stream, &found));
    TRY(capture_forbids(function, found, "be synchronised"));
    Wait wait = stream_wait(function, timeout);
    return stream_synchronize(&wait, found);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return synchronize(__func__, stream, NO_TIMEOUT);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    return synchronize(__func__, stream, timeout);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
    FAIL_IF_NULL(status, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_of_any_context(__func__, stream, &found));
    TRY(capture_forbids(__func__, found, "be queried"));
    if (found->first) queues_advance();
    if (!found->first) order_host_waits(&found->timeline.clock);
    *status = found->first ? ACL_STREAM_STATUS_NOT_READY : ACL_STREAM_STATUS_COMPLETE;
    return ACL_SUCCESS;
}
