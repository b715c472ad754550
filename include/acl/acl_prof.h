/* Profiling. There is no device to measure, so a profiled program runs to its end and these collect nothing. */
#ifndef ACLNN_REF_ACL_ACL_PROF_H
#define ACLNN_REF_ACL_ACL_PROF_H

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;

/** Which of the AI core's counters a device would read. */
typedef int aclprofAicoreMetrics;

/** Starts a profiling run. Nothing is written to the path. NULL gives 100000. */
ACL_FUNC_VISIBILITY aclError aclprofInit(const char *profilerResultPath, size_t length);

/** Ends the run. */
ACL_FUNC_VISIBILITY aclError aclprofFinalize(void);

/** A configuration for the three functions below. It is never NULL. */
ACL_FUNC_VISIBILITY aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                                       aclprofAicoreMetrics aicoreMetrics,
                                                       const aclprofAicoreEvents *aicoreEvents,
                                                       uint64_t dataTypeConfig);

/** Each gives 100000 for anything but such a configuration. */
ACL_FUNC_VISIBILITY aclError aclprofStart(const aclprofConfig *profilerConfig);
ACL_FUNC_VISIBILITY aclError aclprofStop(const aclprofConfig *profilerConfig);
ACL_FUNC_VISIBILITY aclError aclprofDestroyConfig(const aclprofConfig *profilerConfig);

#ifdef __cplusplus
}
#endif

#endif
