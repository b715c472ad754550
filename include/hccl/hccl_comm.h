/* Making, asking and ending communicators. */
#ifndef ACLNN_REF_HCCL_HCCL_COMM_H
#define ACLNN_REF_HCCL_HCCL_COMM_H

#include <string.h>

#include "acl/acl.h"
#include "hccl/hccl_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Opens the meeting place of one communicator. This process must live until all its ranks have joined. */
ACL_FUNC_VISIBILITY HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo);

/** Joins as one of up to 1024 ranks, and waits for the others for HCCL_CONNECT_TIMEOUT seconds at most. */
ACL_FUNC_VISIBILITY HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                                    HcclComm *comm);

/** The same, with a name or a time-out. */
ACL_FUNC_VISIBILITY HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                                          const HcclCommConfig *config, HcclComm *comm);

/** Makes all the ranks in this process, with rank i on devices[i]. It opens no port. */
ACL_FUNC_VISIBILITY HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms);

/** Waits for the queued calls, and ends this rank. If they make no progress for 10 seconds, it drops them and gives 9.
 */
ACL_FUNC_VISIBILITY HcclResult HcclCommDestroy(HcclComm comm);

/** The number of ranks, and this one's own. */
ACL_FUNC_VISIBILITY HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize);
ACL_FUNC_VISIBILITY HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank);

/** Writes the configuration's name, or else one that all ranks share, in COMM_NAME_MAX_LENGTH bytes at most. */
ACL_FUNC_VISIBILITY HcclResult HcclGetCommName(HcclComm comm, char *commName);

/** Writes the fault that has broken the communicator, and leaves its message; or else HCCL_SUCCESS. */
ACL_FUNC_VISIBILITY HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError);

/** A few words for a status. Never NULL. */
ACL_FUNC_VISIBILITY const char *HcclGetErrorString(HcclResult code);

/** Keep and give back the level of determinism, from 0 to 2. Every result here is deterministic. */
ACL_FUNC_VISIBILITY HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue);
ACL_FUNC_VISIBILITY HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue *configValue);

/** How many of a configuration's features a framework may count on: the buffer size, determinism and the name. */
ACL_FUNC_VISIBILITY uint32_t HcclGetCommConfigCapability(void);

/** Leaves every field unset. */
static inline void HcclCommConfigInit(HcclCommConfig *config) {
    const size_t size = sizeof *config;
    const uint32_t marks[2] = {HCCL_COMM_CONFIG_MAGIC_WORD, HCCL_COMM_CONFIG_VERSION};
    if (!config) return;
    memset(config, 0, size);
    memcpy(config->reserved, &size, sizeof size);
    memcpy(config->reserved + sizeof size, marks, sizeof marks);
    config->hcclBufferSize = config->hcclDeterministic = config->hcclQos = UINT32_MAX;
    config->hcclRdmaTrafficClass = config->hcclRdmaServiceLevel = UINT32_MAX;
    config->hcclExecTimeOut = -1;
    config->hcclSymWinMaxMemSizePerRank = 16;
}

#ifdef __cplusplus
}
#endif

#endif
