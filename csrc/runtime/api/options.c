/* The options that frameworks set as they start. Each is accepted where the library behaves as it asks anyway. */
#include <stdatomic.h>

#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"

static _Atomic int64_t system_options[ACL_OPT_STRONG_CONSISTENCY + 1];

static aclError check_option(const char *function, aclSysParamOpt opt, int64_t value) {
    FAIL_UNLESS((unsigned)opt <= ACL_OPT_STRONG_CONSISTENCY, ACL_ERROR_INVALID_PARAM, function,
                "opt is %d; it must be from 0 to 2", (int)opt);
    int highest = opt == ACL_OPT_DETERMINISTIC ? 3 : 1;
    FAIL_UNLESS(value >= 0 && value <= highest, ACL_ERROR_INVALID_PARAM, function,
                "value is %" PRId64 "; it must be from 0 to %d", value, highest);
    FAIL_UNLESS(opt != ACL_OPT_ENABLE_DEBUG_KERNEL || value == 0, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "there are no debug kernels; ACLNN_REF_CHECK=1 finds stray accesses");
    return ACL_SUCCESS;
}

aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t *value) {
    FAIL_IF_NULL(value, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(check_option(__func__, opt, 0));
    *value = system_options[opt];
    return ACL_SUCCESS;
}

aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value) {
    TRY(check_option(__func__, opt, value));
    system_options[opt] = value;
    return ACL_SUCCESS;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value) {
    TRY(check_option(__func__, opt, value));
    HOLD_RUNTIME_LOCK;
    return context_require(__func__, NULL);
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode) {
    FAIL_UNLESS((unsigned)mode <= ACL_RT_OVERFLOW_MODE_INFNAN, ACL_ERROR_INVALID_PARAM, __func__,
                "mode is %d; it must be 0 or 1", (int)mode);
    const Target *target = settings_target();
    bool saturates = target->chip->saturates;
    FAIL_UNLESS(saturates || mode == ACL_RT_OVERFLOW_MODE_INFNAN, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "saturation is not computed for %s, where an overflow always gives Inf", target->name);
    FAIL_UNLESS(!saturates || mode == ACL_RT_OVERFLOW_MODE_SATURATION, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "%s has no Inf/NaN mode; its FLOAT16 results always saturate", target->name);
    return ACL_SUCCESS;
}

aclError aclrtSetOpExecuteTimeOut(uint32_t timeout) {
    (void)timeout;
    return ACL_SUCCESS;
}
