/* Initialisation, errors and the facts that need no context. */
#include "aclnn/aclnn_base.h"
#include "core/minifloat.h"
#include "core/require.h"
#include "core/settings.h"
#include "runtime/api/config.h"
#include "runtime/call/watch.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"

static uint64_t references;
static bool finalized, configured;
static uint64_t first_config;

aclError aclInit(const char *configPath) {
    TRY(settings_verify(ACL_ERROR_INVALID_PARAM, __func__));
    HOLD_RUNTIME_LOCK;
    TRY(watch_start(ACL_ERROR_INVALID_PARAM, __func__));
    if (references > 0) {
        references++;
        return fail(ACL_ERROR_REPEAT_INITIALIZE, __func__, "already initialised; a reference was added");
    }
    Config config;
    TRY(config_read(configPath, &config));
    FAIL_UNLESS(!configured || config.fingerprint == first_config, ACL_ERROR_INVALID_PARAM, __func__,
                "the configuration differs from that of this process's first aclInit");
    FAIL_UNLESS(config.default_device < settings()->devices, ACL_ERROR_RT_INVALID_DEVICEID, __func__,
                "default_device is %d, but the number of devices is %d", config.default_device, settings()->devices);
    context_set_default_device(config.default_device);
    first_config = config.fingerprint;
    configured = true;
    finalized = false;
    references = 1;
    return ACL_SUCCESS;
}

static void finalize(void) {
    references = 0;
    finalized = true;
    context_set_default_device(-1);
}

aclError aclFinalize(void) {
    HOLD_RUNTIME_LOCK;
    FAIL_UNLESS(!finalized, ACL_ERROR_REPEAT_FINALIZE, __func__, "already finalised");
    finalize();
    return ACL_SUCCESS;
}

aclError aclFinalizeReference(uint64_t *refCount) {
    HOLD_RUNTIME_LOCK;
    if (refCount) *refCount = references ? references - 1 : 0;
    FAIL_UNLESS(references > 0, ACL_ERROR_REPEAT_FINALIZE, __func__, "no reference of aclInit is left");
    if (--references == 0) finalize();
    return ACL_SUCCESS;
}

aclnnStatus aclnnInit(const char *configPath) {
    (void)configPath;
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnFinalize(void) {
    return ACLNN_SUCCESS;
}

aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion) {
    FAIL_UNLESS(majorVersion && minorVersion && patchVersion, ACL_ERROR_INVALID_PARAM, __func__,
                "majorVersion, minorVersion or patchVersion is NULL");
    *majorVersion = ACL_MAJOR_VERSION;
    *minorVersion = ACL_MINOR_VERSION;
    *patchVersion = ACL_PATCH_VERSION;
    return ACL_SUCCESS;
}

aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion *version) {
    FAIL_IF_NULL(version, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_UNLESS((unsigned)name <= ACL_PKG_NAME_DRIVER, ACL_ERROR_INVALID_PARAM, __func__,
                "name is %d; it must be from 0 to 7", (int)name);
    /* Frameworks ask this way whether to use a driver's features, so it leaves no message. */
    if (name == ACL_PKG_NAME_DRIVER) return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    *version = (aclCANNPackageVersion){"9.1.0", "9", "1", "0", "", ""};
    return ACL_SUCCESS;
}

const char *aclrtGetSocName(void) {
    return settings_verify(ACL_ERROR_INVALID_PARAM, __func__) ? NULL : settings_target()->name;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode) {
    FAIL_IF_NULL(runMode, ACL_ERROR_INVALID_PARAM, __func__);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}

const char *aclGetRecentErrMsg(void) {
    return error_take_message();
}

static aclError last_error(const char *function, aclrtLastErrLevel level, bool clear) {
    FAIL_UNLESS(level == ACL_RT_THREAD_LEVEL, ACL_ERROR_INVALID_PARAM, function,
                "level is %d; it must be ACL_RT_THREAD_LEVEL", (int)level);
    return error_runtime_code(clear);
}

aclError aclrtGetLastError(aclrtLastErrLevel level) {
    return last_error(__func__, level, true);
}
aclError aclrtPeekAtLastError(aclrtLastErrLevel level) {
    return last_error(__func__, level, false);
}

float aclFloat16ToFloat(aclFloat16 value) {
    return half_to_finite_float(value);
}

aclFloat16 aclFloatToFloat16(float value) {
    uint16_t code = half_from_float(value);
    return (code & HALF_INFINITY) == HALF_INFINITY ? (code & HALF_SIGN) | HALF_LARGEST : code;
}

size_t aclDataTypeSize(aclDataType dataType) {
    if (dataType == ACL_STRING || dataType == ACL_DT_UNDEFINED) return 0;
    return dtype_size(dataType) ? (size_t)dtype_size(dataType) : sizeof(int64_t);
}
