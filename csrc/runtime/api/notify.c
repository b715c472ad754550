/* The public functions of notifies. A notify is an event whose wait also resets it. */
#include "core/require.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/event.h"

aclError aclrtCreateNotify(aclrtNotify *notify, uint64_t flag) {
    FAIL_IF_NULL(notify, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_UNLESS(flag == ACL_NOTIFY_DEFAULT, ACL_ERROR_RT_PARAM_INVALID, __func__,
                "flag is %" PRIu64 "; it must be ACL_NOTIFY_DEFAULT", flag);
    HOLD_RUNTIME_LOCK;
    TRY(context_require(__func__, NULL));
    return event_create(__func__, EVENT_NOTIFY, 0, notify);
}

aclError aclrtDestroyNotify(aclrtNotify notify) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    TRY(event_find(__func__, "notify", notify, HANDLE_NOTIFY, &found));
    event_destroy(__func__, notify, found);
    return ACL_SUCCESS;
}

aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(event_find(__func__, "notify", notify, HANDLE_NOTIFY, &found));
    TRY(stream_in_context(__func__, stream, &queue));
    return event_submit_record(__func__, found, queue);
}

aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout) {
    HOLD_RUNTIME_LOCK;
    Event *found;
    Stream *queue;
    TRY(event_find(__func__, "notify", notify, HANDLE_NOTIFY, &found));
    TRY(stream_in_context(__func__, stream, &queue));
    return event_submit_wait(__func__, found, queue, timeout);
}
