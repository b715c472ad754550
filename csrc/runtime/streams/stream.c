#include "runtime/streams/stream.h"

#include <stdlib.h>

#include "core/error.h"
#include "runtime/state/handles.h"

Stream *stream_open(const char *function, aclrtContext context, Stream *ring) {
    aclrtStream handle;
    Stream *stream = handle_create(function, HANDLE_STREAM, sizeof *stream, &handle);
    if (!stream) return NULL;
    *stream = (Stream){.handle = handle, .context = context, .previous = stream, .users = 1, .is_default = !ring};
    stream->next = ring ? ring : stream;
    stream->previous = stream->next->previous;
    stream->previous->next = stream->next->previous = stream;
    timeline_open(&stream->timeline);
    return stream;
}

void stream_release(Stream *stream) {
    if (--stream->users > 0) return;
    timeline_close(&stream->timeline);
    failure_clear(&stream->failure);
    free(stream);
}

void stream_fail(Stream *stream, aclError status, const char *format, ...) {
    char message[MESSAGE_CAPACITY] = "";
    text_append(message, sizeof message, "work on stream %" PRIu64 " failed: ", stream_number(stream));
    va_list arguments;
    va_start(arguments, format);
    text_vappend(message, sizeof message, format, arguments);
    va_end(arguments);
    /* A replay that runs at launch fails as a launch does, and the program can go on. */
    if (!stream->failure.status) stream->is_stopped = stream->stops_on_failure && !stream->has_guest;
    failure_keep(&stream->failure, status, message);
}

void stream_settle_failure(Stream *stream) {
    stream->failure_was_reported = stream->is_stopped;
    if (!stream->is_stopped) failure_clear(&stream->failure);
}
