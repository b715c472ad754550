/* The functions of aclnn_ref.h. */
#include "aclnn_ref.h"
#include "core/minifloat.h"
#include "core/require.h"
#include "runtime/call/exact.h"
#include "runtime/checker/findings.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"

const char *aclrefGetVersion(void) {
    return ACLNN_REF_VERSION;
}

aclError aclrefSetSoc(const char *name) {
    const Target *target = target_find(name);
    if (!target) {
        char names[MESSAGE_CAPACITY] = "";
        target_offer_names(name, names, sizeof names);
        return fail(ACL_ERROR_INVALID_PARAM, __func__, "name is \"%.64s\"; it must be %s", name, names);
    }
    settings_set_target(target);
    return ACL_SUCCESS;
}

aclError aclrefSetThreads(int count) {
    FAIL_UNLESS(count >= 1 && count <= MAX_THREADS, ACL_ERROR_INVALID_PARAM, __func__,
                "count is %d; it must be from 1 to %d", count, MAX_THREADS);
    settings_set_threads(count);
    return ACL_SUCCESS;
}

int aclrefGetThreads(void) {
    return settings_verify(ACL_ERROR_INVALID_PARAM, __func__) ? 0 : settings_threads();
}

const char *aclrefGetIsa(void) {
    return settings_verify(ACL_ERROR_INVALID_PARAM, __func__) ? NULL : isa_name(settings()->isa);
}

bool aclrefSetExact(bool exact) {
    return exact_turn(exact);
}

bool aclrefIsDryRun(void) {
    return settings()->dry_run;
}

uint64_t aclrefGetFindingCount(void) {
    HOLD_RUNTIME_LOCK;
    return finding_count();
}

bool aclrefExemptFromLeaks(bool exempt) {
    return handles_exempt_new_ones(exempt);
}

aclError aclrefEncodeHiFloat8(const float *values, uint8_t *codes, size_t count) {
    FAIL_UNLESS(count == 0 || (values && codes), ACL_ERROR_INVALID_PARAM, __func__, "values or codes is NULL");
    for (size_t i = 0; i < count; i++) codes[i] = hifloat8_from_float(values[i]);
    return ACL_SUCCESS;
}

aclError aclrefDecodeHiFloat8(const uint8_t *codes, float *values, size_t count) {
    FAIL_UNLESS(count == 0 || (values && codes), ACL_ERROR_INVALID_PARAM, __func__, "codes or values is NULL");
    for (size_t i = 0; i < count; i++) values[i] = hifloat8_to_float(codes[i]);
    return ACL_SUCCESS;
}
