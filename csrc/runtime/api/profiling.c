/* The functions of acl_prof.h. A framework's profiler traces the host itself, and needs only that these succeed. */
#include "acl/acl_prof.h"
#include "core/require.h"

/* No setting changes what is collected, so one configuration stands for all. */
static struct aclprofConfig { char unused; } the_configuration;

aclError aclprofInit(const char *profilerResultPath, size_t length) {
    (void)length;
    FAIL_IF_NULL(profilerResultPath, ACL_ERROR_INVALID_PARAM, __func__);
    return ACL_SUCCESS;
}

aclError aclprofFinalize(void) {
    return ACL_SUCCESS;
}

aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums, aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents *aicoreEvents, uint64_t dataTypeConfig) {
    (void)deviceIdList, (void)deviceNums, (void)aicoreMetrics, (void)aicoreEvents, (void)dataTypeConfig;
    return &the_configuration;
}

static aclError check_configuration(const char *function, const aclprofConfig *configuration) {
    FAIL_UNLESS(configuration == &the_configuration, ACL_ERROR_INVALID_PARAM, function,
                "profilerConfig is %p; it must come from aclprofCreateConfig", (const void *)configuration);
    return ACL_SUCCESS;
}

aclError aclprofStart(const aclprofConfig *profilerConfig) {
    return check_configuration(__func__, profilerConfig);
}

aclError aclprofStop(const aclprofConfig *profilerConfig) {
    return check_configuration(__func__, profilerConfig);
}

aclError aclprofDestroyConfig(const aclprofConfig *profilerConfig) {
    return check_configuration(__func__, profilerConfig);
}
