/* The API of devices and contexts. */
#include "runtime/streams/context.h"
#include "core/arith.h"
#include "core/require.h"
#include "core/settings.h"
#include "runtime/call/watch.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"
#include "runtime/streams/capture.h"

aclError aclrtGetDeviceCount(uint32_t *count) {
    FAIL_IF_NULL(count, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(settings_verify(ACL_ERROR_INVALID_PARAM, __func__));
    FAIL_UNLESS(settings()->devices > 0, ACL_ERROR_RT_NO_DEVICE, __func__,
                "ASCEND_RT_VISIBLE_DEVICES leaves no device; it must list ascending ids below ACLNN_REF_DEVICES");
    *count = (uint32_t)settings()->devices;
    return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t deviceId) {
    TRY(device_check_id(__func__, "deviceId", deviceId));
    HOLD_RUNTIME_LOCK;
    TRY(watch_start(ACL_ERROR_INVALID_PARAM, __func__));
    return device_set(__func__, deviceId);
}

static aclError reset_device(const char *function, int32_t device, bool force) {
    TRY(device_check_id(function, "deviceId", device));
    HOLD_RUNTIME_LOCK;
    return device_reset(function, device, force);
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
    const Context *context = context_current();
    /* Frameworks ask this way whether a device is set. A message would turn up in their next, unrelated error. */
    if (!context) return ACL_ERROR_RT_CONTEXT_NULL;
    *deviceId = context->device;
    return ACL_SUCCESS;
}

aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t *flags, int32_t *active) {
    FAIL_IF_NULL(active, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(device_check_id(__func__, "deviceId", deviceId));
    HOLD_RUNTIME_LOCK;
    if (flags) *flags = 0;
    *active = device_is_set(deviceId);
    return ACL_SUCCESS;
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t *value) {
    const Target *target = settings_target();
    const int64_t figures[] = {[ACL_DEVICE_INFO_AI_CORE_NUM] = target->ai_cores,
                               [ACL_DEVICE_INFO_VECTOR_CORE_NUM] = target->vector_cores,
                               [ACL_DEVICE_INFO_L2_SIZE] = (int64_t)target->l2_mebibytes << 20};
    FAIL_IF_NULL(value, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(device_check_id(__func__, "deviceId", (int32_t)deviceId));
    FAIL_UNLESS(deviceInfo >= 0 && deviceInfo < COUNT_OF(figures), ACL_ERROR_INVALID_PARAM, __func__,
                "deviceInfo is %d; it must be from 0 to 2", (int)deviceInfo);
    *value = figures[deviceInfo];
    return ACL_SUCCESS;
}

static aclError synchronize_device(const char *function, int32_t timeout) {
    TRY(check_timeout(function, timeout));
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(function, &context));
    const Stream *stream = context->default_stream;
    do TRY(capture_forbids(function, stream, "be synchronised with its device"));
    while ((stream = stream->next) != context->default_stream);
    Wait wait = stream_wait(function, timeout);
    return context_synchronize(&wait, context->handle);
}

aclError aclrtSynchronizeDevice(void) {
    return synchronize_device(__func__, NO_TIMEOUT);
}
aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
    return synchronize_device(__func__, timeout);
}

static aclError check_peers(const char *function, int32_t device, int32_t peer) {
    FAIL_UNLESS(device != peer, ACL_ERROR_INVALID_PARAM, function, "peerDeviceId %d is the device itself", peer);
    TRY(device_check_id(function, "deviceId", device));
    return device_check_id(function, "peerDeviceId", peer);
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
    TRY(device_check_id(__func__, "deviceId", deviceId));
    HOLD_RUNTIME_LOCK;
    TRY(watch_start(ACL_ERROR_INVALID_PARAM, __func__));
    const Context *created = context_create(__func__, deviceId);
    if (!created) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    context_make_current(created->handle);
    *context = created->handle;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *found = handle_require(__func__, "context", context, HANDLE_CONTEXT);
    if (!found) return handle_status(HANDLE_CONTEXT);
    FAIL_UNLESS(!context_is_default(found), ACL_ERROR_RT_CONTEXT_NULL, __func__,
                "context is the default one of device %d, which only aclrtResetDevice destroys", found->device);
    return context_destroy(__func__, context);
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    FAIL_IF_NULL(context, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    if (!handle_require(__func__, "context", context, HANDLE_CONTEXT)) return handle_status(HANDLE_CONTEXT);
    context_make_current(context);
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
