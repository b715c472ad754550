#include "runtime/state/stream.h"

#include "core/require.h"
#include "runtime/state/handles.h"

Stream *stream_open(const char *function, aclrtContext context, Stream *ring) {
    aclrtStream handle;
    Stream *stream = handle_create(function, HANDLE_STREAM, sizeof *stream, &handle);
    if (!stream) return NULL;
    *stream =
        (Stream){.handle = handle, .context = context, .previous = stream, .waiter.clock = &stream->timeline.clock};
    stream->next = ring ? ring : stream;
    stream->previous = stream->next->previous;
    stream->previous->next = stream->next->previous = stream;
    timeline_open(&stream->timeline);
    return stream;
}

void stream_close(const char *function, Stream *stream) {
    stream->previous->next = stream->next;
    stream->next->previous = stream->previous;
    waiter_release(&stream->waiter);
    timeline_close(&stream->timeline);
    handle_destroy(function, stream->handle);
}

aclError stream_require_ready(const char *function, const Stream *stream) {
    FAIL_UNLESS(
        !stream->waiter.held_up, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
        "stream waits for an event that is not recorded yet, and this library cannot put work off; record the event first");
    return ACL_SUCCESS;
}

aclError check_timeout(const char *function, int32_t timeout) {
    FAIL_UNLESS(timeout > 0 || timeout == -1, ACL_ERROR_RT_PARAM_INVALID, function,
                "timeout is %d; it must be above 0, or -1 for no limit", timeout);
    return ACL_SUCCESS;
}

aclError refuse_wait(const char *function, const char *waiter, int32_t timeout, aclError expiry) {
    return fail(
        timeout == -1 ? ACL_ERROR_RT_FEATURE_NOT_SUPPORT : expiry, function,
        "%s waits for an event that is not recorded yet, and this library cannot wait for that; record the event first",
        waiter);
}
