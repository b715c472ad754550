#include "runtime/streams/context.h"

#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/dry_run.h"
#include "runtime/state/handles.h"
#include "runtime/streams/capture.h"
#include "runtime/streams/sleep.h"
#include "runtime/streams/update.h"

static struct {
    Context *context;
    uint64_t references;
} devices[MAX_DEVICES];

static int32_t default_device = -1;

/* A thread follows a device through its resets, or else it has one context for as long as that lives. */
typedef struct {
    bool follows_device;
    int32_t device;
    aclrtContext context;
} Attachment;

static _Thread_local Attachment attachment;

void context_set_default_device(int32_t device) {
    default_device = device;
}

Context *context_create(const char *function, int32_t device) {
    aclrtContext handle;
    Context *context = handle_create(function, HANDLE_CONTEXT, sizeof *context, &handle);
    if (!context) return NULL;
    *context = (Context){.handle = handle, .device = device, .default_stream = stream_open(function, handle, NULL)};
    if (!context->default_stream) {
        handle_destroy(function, handle);
        return NULL;
    }
    handle_exempt(context->default_stream->handle);
    if (settings()->dry_run) dry_run_announce();
    return context;
}

void stream_close(const char *function, Stream *stream) {
    if (stream->capture) capture_discard(function, stream->capture);
    if (stream->update) work_release(&stream->update->work);
    stream->update = NULL;
    stream->previous->next = stream->next;
    stream->next->previous = stream->previous;
    stream->is_closed = true;
    handle_end(function, stream->handle);
    if (stream->first) stream->first->is_withdrawn = true;
    if (stream->first && !(stream->first->is_running && stream->length == 1)) {
        stream_fail(stream, ACL_ERROR_RT_STREAM_ABORT, "%s dropped it before it could run", function);
        queues_advance();
    }
    wake_sleepers(); /* a thread may be waiting for its callbacks */
    stream_release(stream);
}

static Stream *find_stream_in_the_way(const Wait *wait, const Context *context, uint64_t number) {
    Stream *stream = context->default_stream;
    do
        if (is_in_the_way(wait, stream, number)) return stream;
    while ((stream = stream->next) != context->default_stream);
    return NULL;
}

static aclError wait_for_streams(Wait *wait, aclrtContext handle) {
    uint64_t number = queues_latest_number();
    queues_advance();
    for (const Context *context; (context = handle_find(handle, HANDLE_CONTEXT));) {
        const Stream *stream = find_stream_in_the_way(wait, context, number);
        if (!stream) break;
        TRY(wait_longer(wait, stream));
    }
    return ACL_SUCCESS;
}

aclError context_synchronize(Wait *wait, aclrtContext handle) {
    aclError status = wait_for_streams(wait, handle);
    const Context *context = handle_find(handle, HANDLE_CONTEXT);
    if (!context || (status && !wait->is_closing)) return status;
    Stream *stream = context->default_stream;
    do status = conclude_wait(wait, stream, status);
    while ((stream = stream->next) != context->default_stream);
    return status;
}

static void close_context(const char *function, Context *context) {
    while (context->default_stream->next != context->default_stream)
        stream_close(function, context->default_stream->next);
    stream_close(function, context->default_stream);
    handle_destroy(function, context->handle);
}

aclError context_destroy(const char *function, aclrtContext handle) {
    Wait wait = closing_wait(function);
    aclError status = context_synchronize(&wait, handle);
    Context *context = handle_find(handle, HANDLE_CONTEXT);
    if (context) close_context(function, context);
    return status;
}

aclError device_check_id(const char *function, const char *argument, int32_t device) {
    TRY(settings_verify(ACL_ERROR_INVALID_PARAM, function));
    FAIL_UNLESS(device >= 0 && device < settings()->devices, ACL_ERROR_RT_INVALID_DEVICEID, function,
                "%s is %d, but the number of devices is %d (see ACLNN_REF_DEVICES and ASCEND_RT_VISIBLE_DEVICES)",
                argument, device, settings()->devices);
    return ACL_SUCCESS;
}

bool device_is_set(int32_t device) {
    return devices[device].context;
}

aclError device_set(const char *function, int32_t device) {
    if (!devices[device].context) devices[device].context = context_create(function, device);
    if (!devices[device].context) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    devices[device].references++;
    attachment = (Attachment){.follows_device = true, .device = device};
    return ACL_SUCCESS;
}

aclError device_reset(const char *function, int32_t device, bool force) {
    FAIL_UNLESS(devices[device].references > 0, ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, function,
                "device %d is not set, or was reset as often as it was set", device);
    Wait wait = closing_wait(function);
    bool is_last = force || devices[device].references == 1;
    aclError status = is_last ? context_synchronize(&wait, devices[device].context->handle) : ACL_SUCCESS;
    /* Other threads may have set or reset the device during that wait. */
    if (devices[device].references == 0) return status;
    devices[device].references = force ? 0 : devices[device].references - 1;
    if (devices[device].references > 0) return status;
    /* The thread that resets a device lets go of it, and is left with the context that ends here. */
    if (attachment.follows_device && attachment.device == device)
        attachment = (Attachment){.context = devices[device].context->handle};
    close_context(function, devices[device].context);
    devices[device].context = NULL;
    return status;
}

bool context_is_default(const Context *context) {
    return context == devices[context->device].context;
}

void context_make_current(aclrtContext context) {
    attachment = (Attachment){.context = context};
}

Context *context_current(void) {
    if (!attachment.follows_device && !attachment.context && default_device >= 0) {
        if (devices[default_device].context)
            attachment = (Attachment){.follows_device = true, .device = default_device};
        else
            device_set("aclInit", default_device);
    }
    return attachment.follows_device ? devices[attachment.device].context
                                     : handle_find(attachment.context, HANDLE_CONTEXT);
}

aclError context_require(const char *function, Context **context) {
    Context *found = context_current();
    if (context) *context = found;
    if (found) return ACL_SUCCESS;
    fail(ACL_ERROR_RT_CONTEXT_NULL, function,
         "this thread has no context; call aclrtSetDevice or aclrtSetCurrentContext on it");
    return ACL_ERROR_RT_CONTEXT_NULL;
}

aclError stream_find(const char *function, const Context *context, aclrtStream handle, Stream **stream) {
    *stream = handle ? handle_require(function, "stream", handle, HANDLE_STREAM) : context->default_stream;
    return *stream ? ACL_SUCCESS : ACL_ERROR_RT_INVALID_HANDLE;
}

aclError stream_of_any_context(const char *function, aclrtStream handle, Stream **stream) {
    Context *context;
    TRY(context_require(function, &context));
    return stream_find(function, context, handle, stream);
}

aclError stream_in_context(const char *function, aclrtStream handle, Stream **stream) {
    Context *context;
    TRY(context_require(function, &context));
    TRY(stream_find(function, context, handle, stream));
    FAIL_UNLESS((*stream)->context == context->handle, ACL_ERROR_RT_STREAM_CONTEXT, function,
                "stream belongs to another context than this thread's");
    return ACL_SUCCESS;
}
