/* Devices and contexts. */
#include "runtime/context.h"

#include "core/settings.h"
#include "runtime/handles.h"
#include "runtime/lock.h"
#include "runtime/require.h"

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
} Binding;

static _Thread_local Binding binding;

void context_set_default_device(int32_t device) {
    default_device = device;
}

static aclError check_device(const char *function, const char *argument, int32_t device) {
    TRY(settings_verify(ACL_ERROR_INVALID_PARAM, function));
    FAIL_UNLESS(device >= 0 && device < settings()->devices, ACL_ERROR_RT_INVALID_DEVICEID, function,
                "%s is %d, but the number of devices is %d (see ACLNN_REF_DEVICES and ASCEND_RT_VISIBLE_DEVICES)",
                argument, device, settings()->devices);
    return ACL_SUCCESS;
}

static Context *create_context(const char *function, int32_t device) {
    aclrtContext handle;
    Context *context = handle_create(function, HANDLE_CONTEXT, sizeof *context, &handle);
    if (!context) return NULL;
    *context = (Context){.handle = handle, .device = device};
    if (stream_open(function, context)) return context;
    handle_destroy(function, handle);
    return NULL;
}

static void wait_for_streams(const Context *context) {
    const Stream *stream = context->default_stream;
    do {
        order_host_waits(&stream->timeline.clock);
        stream = stream->next;
    } while (stream != context->default_stream);
}

static void destroy_context(const char *function, Context *context) {
    wait_for_streams(context);
    while (context->default_stream->next != context->default_stream)
        stream_close(function, context->default_stream->next);
    stream_close(function, context->default_stream);
    handle_destroy(function, context->handle);
}

static aclError set_device(const char *function, int32_t device) {
    if (!devices[device].context) devices[device].context = create_context(function, device);
    if (!devices[device].context) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    devices[device].references++;
    binding = (Binding){.follows_device = true, .device = device};
    return ACL_SUCCESS;
}

Context *context_current(void) {
    if (!binding.follows_device && !binding.context && default_device >= 0) {
        if (devices[default_device].context)
            binding = (Binding){.follows_device = true, .device = default_device};
        else
            set_device("aclInit", default_device);
    }
    return binding.follows_device ? devices[binding.device].context : handle_find(binding.context, HANDLE_CONTEXT);
}

aclError context_require(const char *function, Context **context) {
    Context *found = context_current();
    if (context) *context = found;
    if (found) return ACL_SUCCESS;
    fail(ACL_ERROR_RT_CONTEXT_NULL, function,
         "this thread has no context; call aclrtSetDevice or aclrtSetCurrentContext on it");
    return ACL_ERROR_RT_CONTEXT_NULL;
}

aclError aclrtGetDeviceCount(uint32_t *count) {
    FAIL_IF_NULL(count, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(settings_verify(ACL_ERROR_INVALID_PARAM, __func__));
    FAIL_UNLESS(settings()->devices > 0, ACL_ERROR_RT_NO_DEVICE, __func__,
                "ASCEND_RT_VISIBLE_DEVICES leaves no device; it must list ascending ids below ACLNN_REF_DEVICES");
    *count = (uint32_t)settings()->devices;
    return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t deviceId) {
    TRY(check_device(__func__, "deviceId", deviceId));
    HOLD_RUNTIME_LOCK;
    return set_device(__func__, deviceId);
}

static aclError reset_device(const char *function, int32_t device, bool force) {
    TRY(check_device(function, "deviceId", device));
    HOLD_RUNTIME_LOCK;
    FAIL_UNLESS(devices[device].references > 0, ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, function,
                "device %d is not set, or was reset as often as it was set", device);
    devices[device].references = force ? 0 : devices[device].references - 1;
    if (devices[device].references > 0) return ACL_SUCCESS;
    /* The thread that resets a device lets go of it, and is left with the context that ends here. */
    if (binding.follows_device && binding.device == device)
        binding = (Binding){.context = devices[device].context->handle};
    destroy_context(function, devices[device].context);
    devices[device].context = NULL;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) {
    return reset_device(__func__, deviceId, false);
}
aclError aclrtResetDeviceForce(int32_t deviceId) {
    return reset_device(__func__, deviceId, true);
}

aclError aclrtGetDevice(int32_t *deviceId) {
    FAIL_IF_NULL(deviceId, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(__func__, &context));
    *deviceId = context->device;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice(void) {
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(__func__, &context));
    wait_for_streams(context);
    return ACL_SUCCESS;
}

static aclError check_peers(const char *function, int32_t device, int32_t peer) {
    FAIL_UNLESS(device != peer, ACL_ERROR_INVALID_PARAM, function, "peerDeviceId %d is the device itself", peer);
    TRY(check_device(function, "deviceId", device));
    return check_device(function, "peerDeviceId", peer);
}

aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId) {
    if (deviceId != peerDeviceId) FAIL_IF_NULL(canAccessPeer, ACL_ERROR_RT_PARAM_INVALID, __func__);
    TRY(check_peers(__func__, deviceId, peerDeviceId));
    if (canAccessPeer) *canAccessPeer = 1;
    return ACL_SUCCESS;
}

static aclError check_peer_of_current(const char *function, int32_t peer) {
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(function, &context));
    return check_peers(function, context->device, peer);
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags) {
    FAIL_UNLESS(flags == 0, ACL_ERROR_FEATURE_UNSUPPORTED, __func__, "flags is %u; it must be 0", flags);
    return check_peer_of_current(__func__, peerDeviceId);
}

aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId) {
    return check_peer_of_current(__func__, peerDeviceId);
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(check_device(__func__, "deviceId", deviceId));
    HOLD_RUNTIME_LOCK;
    const Context *created = create_context(__func__, deviceId);
    if (!created) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    binding = (Binding){.context = created->handle};
    *context = created->handle;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *found = handle_require(__func__, "context", context, HANDLE_CONTEXT);
    if (!found) return handle_status(HANDLE_CONTEXT);
    FAIL_UNLESS(found != devices[found->device].context, ACL_ERROR_RT_CONTEXT_NULL, __func__,
                "context is the default one of device %d, which only aclrtResetDevice destroys", found->device);
    destroy_context(__func__, found);
    return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    if (!handle_require(__func__, "context", context, HANDLE_CONTEXT)) return handle_status(HANDLE_CONTEXT);
    binding = (Binding){.context = context};
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *current;
    TRY(context_require(__func__, &current));
    *context = current->handle;
    return ACL_SUCCESS;
}
