/* The attributes of a stream. */
#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"

aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId) {
    FAIL_IF_NULL(streamId, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *context = NULL;
    if (!stream) TRY(context_require(__func__, &context));
    Stream *found;
    TRY(stream_find(__func__, context, stream, &found));
    *streamId = (int32_t)(stream_number(found) & INT32_MAX);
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

static aclError set_failure_mode(const char *function, aclrtStream stream, uint64_t mode) {
    HOLD_RUNTIME_LOCK;
    const Target *target = settings_target();
    FAIL_UNLESS(stream || target->chip->default_stream_has_failure_mode, ACL_ERROR_RT_PARAM_INVALID, function,
                "stream is NULL, which is not supported on %s", target->name);
    FAIL_UNLESS(stream || context_current(), ACL_ERROR_RT_PARAM_INVALID, function,
                "stream is NULL, and this thread has no context");
    Stream *found;
    TRY(stream_in_context(function, stream, &found));
    FAIL_UNLESS((mode & ACL_STOP_ON_FAILURE) || !found->stops_on_failure, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, function,
                "a stream that stops on failure cannot go back to continuing");
    found->stops_on_failure = mode & ACL_STOP_ON_FAILURE;
    return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    return set_failure_mode(__func__, stream, mode);
}

/* Every attribute but the failure mode is a number that is only kept. */
static aclError find_number(const char *function, aclrtStream stream, aclrtStreamAttr attribute, uint32_t **number) {
    Stream *found;
    TRY(stream_of_any_context(function, stream, &found));
    switch (attribute) {
    case ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK: *number = &found->overflow_switch; return ACL_SUCCESS;
    case ACL_STREAM_ATTR_USER_CUSTOM_TAG: *number = &found->tag; return ACL_SUCCESS;
    case ACL_STREAM_ATTR_CACHE_OP_INFO: *number = &found->caches_op_info; return ACL_SUCCESS;
    case ACL_STREAM_ATTR_PRIORITY: *number = &found->priority; return ACL_SUCCESS;
    default: fail(ACL_ERROR_RT_PARAM_INVALID, function, "stmAttrType is %d; it must be from 1 to 5", (int)attribute);
    }
    return ACL_ERROR_RT_PARAM_INVALID;
}

static aclError set_number(const char *function, aclrtStream stream, aclrtStreamAttr attribute, uint32_t value) {
    FAIL_UNLESS(attribute != ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK || value <= 1, ACL_ERROR_INVALID_PARAM, function,
                "the overflow switch is %" PRIu32 "; it must be 0 or 1", value);
    HOLD_RUNTIME_LOCK;
    uint32_t *number;
    TRY(find_number(function, stream, attribute, &number));
    *number = value;
    return ACL_SUCCESS;
}

aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag) {
    return set_number(__func__, stream, ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK, flag);
}

/* The union's members of 32 bits are all the same bytes, so any of them stands for the others. */
aclError aclrtSetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType, aclrtStreamAttrValue *value) {
    FAIL_IF_NULL(value, ACL_ERROR_INVALID_PARAM, __func__);
    if (stmAttrType == ACL_STREAM_ATTR_FAILURE_MODE) return set_failure_mode(__func__, stream, value->failureMode);
    return set_number(__func__, stream, stmAttrType, value->userCustomTag);
}

aclError aclrtGetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType, aclrtStreamAttrValue *value) {
    FAIL_IF_NULL(value, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    if (stmAttrType == ACL_STREAM_ATTR_FAILURE_MODE) {
        Stream *found;
        TRY(stream_of_any_context(__func__, stream, &found));
        value->failureMode = found->stops_on_failure;
        return ACL_SUCCESS;
    }
    uint32_t *number;
    TRY(find_number(__func__, stream, stmAttrType, &number));
    value->userCustomTag = *number;
    return ACL_SUCCESS;
}
