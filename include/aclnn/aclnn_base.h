/* What every operator header builds on.
 *
 * An operator is two functions. Phase one, aclnn<Op>GetWorkspaceSize, checks the arguments and returns an executor
 * and the scratch bytes that it needs; it reads no tensor data. Phase two, aclnn<Op>, runs the executor and frees it,
 * unless it was made repeatable. A NULL argument gives 161001 and a bad one 161002, with the cause in
 * aclGetRecentErrMsg.
 */
#ifndef ACLNN_REF_ACLNN_ACLNN_BASE_H
#define ACLNN_REF_ACLNN_ACLNN_BASE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Succeeds and does nothing: operators need no set-up. */
ACL_FUNC_VISIBILITY aclnnStatus aclnnInit(const char *configPath);

/** Succeeds and does nothing. */
ACL_FUNC_VISIBILITY aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
