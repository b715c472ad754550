/* Devices, contexts, streams, events and memory, all backed by the host.
 *
 * Every function is thread-safe and leaves a message for aclGetRecentErrMsg when it fails. A NULL out-pointer or
 * required handle gives 100000, and a destroyed stream or event 107017. "Needs a context" means 107002 on a thread
 * without one. A NULL stream is the current context's default stream. Work is done before its call returns, unless
 * something unfinished is ahead of it on its stream. So a program must synchronise as it would on a device, and
 * ACLNN_REF_CHECK=1 verifies that it does.
 */
#ifndef ACLNN_REF_ACL_ACL_RT_H
#define ACLNN_REF_ACL_ACL_RT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "acl/acl_rt_allocator.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_MAJOR_VERSION 1
#define ACL_MINOR_VERSION 17
#define ACL_PATCH_VERSION 0

#define ACL_EVENT_SYNC 1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 2U
#define ACL_EVENT_TIME_LINE 8U
#define ACL_EVENT_DEVICE_USE_ONLY 16U
#define ACL_EVENT_EXTERNAL 32U
#define ACL_EVENT_IPC 64U

#define ACL_STREAM_FAST_LAUNCH 1U
#define ACL_STREAM_FAST_SYNC 2U
#define ACL_STREAM_PERSISTENT 4U
#define ACL_STREAM_HUGE 8U
#define ACL_STREAM_CPU_SCHEDULE 16U
#define ACL_STREAM_DEVICE_USE_ONLY 32U
#define ACL_CONTINUE_ON_FAILURE 0U
#define ACL_STOP_ON_FAILURE 1U

#define ACL_NOTIFY_DEFAULT 0U

/* What aclrtValueWait waits for, with x the 64 bits at its address. */
#define ACL_STREAM_WAIT_VALUE_GEQ 0U /* (int64_t)(x - value) >= 0 */
#define ACL_STREAM_WAIT_VALUE_EQ 1U  /* x == value */
#define ACL_STREAM_WAIT_VALUE_AND 2U /* (x & value) != 0 */
#define ACL_STREAM_WAIT_VALUE_NOR 3U /* ~(x | value) != 0 */

/** A graph of captured work, a group of its tasks, and a flag between two streams. */
typedef void *aclmdlRI;
typedef void *aclrtTaskGrp;
typedef void *aclrtNotify;

typedef void (*aclrtCallback)(void *userData);
typedef void (*aclrtHostFunc)(void *args);

/** The direction of a copy. The pointers decide, but on a product see aclrtMemcpyAsync. */
typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST = 0,
    ACL_MEMCPY_HOST_TO_DEVICE = 1,
    ACL_MEMCPY_DEVICE_TO_HOST = 2,
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3,
    ACL_MEMCPY_DEFAULT = 4,
    ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE = 5,
    ACL_MEMCPY_INNER_DEVICE_TO_DEVICE = 6,
    ACL_MEMCPY_INTER_DEVICE_TO_DEVICE = 7
} aclrtMemcpyKind;

/** Page preferences of an allocation. */
typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST = 0,
    ACL_MEM_MALLOC_HUGE_ONLY = 1,
    ACL_MEM_MALLOC_NORMAL_ONLY = 2,
    ACL_MEM_MALLOC_HUGE_FIRST_P2P = 3,
    ACL_MEM_MALLOC_HUGE_ONLY_P2P = 4,
    ACL_MEM_MALLOC_NORMAL_ONLY_P2P = 5,
    ACL_MEM_MALLOC_HUGE1G_ONLY = 6,
    ACL_MEM_MALLOC_HUGE1G_ONLY_P2P = 7,
    ACL_MEM_TYPE_LOW_BAND_WIDTH = 256,
    ACL_MEM_TYPE_HIGH_BAND_WIDTH = 4096,
    ACL_MEM_ACCESS_USER_SPACE_READONLY = 1048576
} aclrtMemMallocPolicy;

/** Kinds of device memory. */
typedef enum aclrtMemAttr {
    ACL_DDR_MEM = 0,
    ACL_HBM_MEM = 1,
    ACL_DDR_MEM_HUGE = 2,
    ACL_DDR_MEM_NORMAL = 3,
    ACL_HBM_MEM_HUGE = 4,
    ACL_HBM_MEM_NORMAL = 5,
    ACL_DDR_MEM_P2P_HUGE = 6,
    ACL_DDR_MEM_P2P_NORMAL = 7,
    ACL_HBM_MEM_P2P_HUGE = 8,
    ACL_HBM_MEM_P2P_NORMAL = 9,
    ACL_HBM_MEM_HUGE1G = 10,
    ACL_HBM_MEM_P2P_HUGE1G = 11,
    ACL_MEM_NORMAL = 12,
    ACL_MEM_HUGE = 13,
    ACL_MEM_HUGE1G = 14,
    ACL_MEM_P2P_NORMAL = 15,
    ACL_MEM_P2P_HUGE = 16,
    ACL_MEM_P2P_HUGE1G = 17
} aclrtMemAttr;

/** Where the program runs. */
typedef enum aclrtRunMode { ACL_DEVICE = 0, ACL_HOST = 1 } aclrtRunMode;

/** The answer of aclrtStreamQuery. */
typedef enum aclrtStreamStatus {
    ACL_STREAM_STATUS_COMPLETE = 0,
    ACL_STREAM_STATUS_NOT_READY = 1,
    ACL_STREAM_STATUS_RESERVED = 65535
} aclrtStreamStatus;

/** The attributes of a stream. */
typedef enum aclrtStreamAttr {
    ACL_STREAM_ATTR_FAILURE_MODE = 1,
    ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK = 2,
    ACL_STREAM_ATTR_USER_CUSTOM_TAG = 3,
    ACL_STREAM_ATTR_CACHE_OP_INFO = 4,
    ACL_STREAM_ATTR_PRIORITY = 5
} aclrtStreamAttr;

/** Their values, in the same order. */
typedef union aclrtStreamAttrValue {
    uint64_t failureMode;
    uint32_t overflowSwitch, userCustomTag, cacheOpInfoSwitch, streamPriority, reserve[4];
} aclrtStreamAttrValue;

/** Whether a callback holds up its stream. */
typedef enum aclrtCallbackBlockType { ACL_CALLBACK_NO_BLOCK = 0, ACL_CALLBACK_BLOCK = 1 } aclrtCallbackBlockType;

/** Whose blocking copies and sets a capture forbids: every thread's, the capturing thread's, or nobody's. */
typedef enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL = 0,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL = 1,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED = 2
} aclmdlRICaptureMode;

/** The answer of aclmdlRICaptureGetInfo. */
typedef enum aclmdlRICaptureStatus {
    ACL_MODEL_RI_CAPTURE_STATUS_NONE = 0,
    ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE = 1,
    ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED = 2
} aclmdlRICaptureStatus;

/** The answer of aclrtQueryEvent. */
typedef enum aclrtEventStatus {
    ACL_EVENT_STATUS_COMPLETE = 0,
    ACL_EVENT_STATUS_NOT_READY = 1,
    ACL_EVENT_STATUS_RESERVED = 2
} aclrtEventStatus;

/** The answer of aclrtQueryEventStatus; note that here 1 means complete. */
typedef enum aclrtEventRecordedStatus {
    ACL_EVENT_RECORDED_STATUS_NOT_READY = 0,
    ACL_EVENT_RECORDED_STATUS_COMPLETE = 1
} aclrtEventRecordedStatus;

/** The scope of aclrtGetLastError. */
typedef enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL = 0 } aclrtLastErrLevel;

/** The parts of a toolkit. */
typedef enum aclCANNPackageName {
    ACL_PKG_NAME_CANN = 0,
    ACL_PKG_NAME_RUNTIME = 1,
    ACL_PKG_NAME_COMPILER = 2,
    ACL_PKG_NAME_HCCL = 3,
    ACL_PKG_NAME_TOOLKIT = 4,
    ACL_PKG_NAME_OPP = 5,
    ACL_PKG_NAME_OPP_KERNEL = 6,
    ACL_PKG_NAME_DRIVER = 7
} aclCANNPackageName;

typedef struct aclCANNPackageVersion {
    char version[128], majorVersion[64], minorVersion[64], releaseVersion[64], patchVersion[64], reserved[128];
} aclCANNPackageVersion;

/** Switches, each 0 or 1. */
typedef enum aclSysParamOpt {
    ACL_OPT_DETERMINISTIC = 0,
    ACL_OPT_ENABLE_DEBUG_KERNEL = 1,
    ACL_OPT_STRONG_CONSISTENCY = 2
} aclSysParamOpt;

/** What a float's overflow gives. */
typedef enum aclrtFloatOverflowMode {
    ACL_RT_OVERFLOW_MODE_SATURATION = 0,
    ACL_RT_OVERFLOW_MODE_INFNAN = 1,
    ACL_RT_OVERFLOW_MODE_UNDEF = 2
} aclrtFloatOverflowMode;

/** The questions of aclGetDeviceCapability. */
typedef enum aclDeviceInfo {
    ACL_DEVICE_INFO_UNDEFINED = -1,
    ACL_DEVICE_INFO_AI_CORE_NUM = 0,
    ACL_DEVICE_INFO_VECTOR_CORE_NUM = 1,
    ACL_DEVICE_INFO_L2_SIZE = 2
} aclDeviceInfo;

/** Memory from aclrtMallocPhysical. */
typedef void *aclrtDrvMemHandle;

/** Where memory lives. */
typedef enum aclrtMemLocationType {
    ACL_MEM_LOCATION_TYPE_HOST = 0,
    ACL_MEM_LOCATION_TYPE_DEVICE = 1,
    ACL_MEM_LOCATION_TYPE_UNREGISTERED = 2,
    ACL_MEM_LOCATION_TYPE_MANAGED = 3,
    ACL_MEM_LOCATION_TYPE_HOST_NUMA = 4
} aclrtMemLocationType;

/** How memory is shared. */
typedef enum aclrtMemHandleType { ACL_MEM_HANDLE_TYPE_NONE = 0, ACL_MEM_HANDLE_TYPE_POSIX = 2 } aclrtMemHandleType;

/** How memory is backed. */
typedef enum aclrtMemAllocationType { ACL_MEM_ALLOCATION_TYPE_PINNED = 0 } aclrtMemAllocationType;

/** Which granularity is asked for. */
typedef enum aclrtMemGranularityOptions {
    ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM = 0,
    ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED = 1,
    ACL_RT_MEM_ALLOC_GRANULARITY_UNDEF = 65535
} aclrtMemGranularityOptions;

typedef struct aclrtMemLocation {
    uint32_t id;
    aclrtMemLocationType type;
} aclrtMemLocation;

typedef struct aclrtPhysicalMemProp {
    aclrtMemHandleType handleType;
    aclrtMemAllocationType allocationType;
    aclrtMemAttr memAttr;
    aclrtMemLocation location;
    uint64_t reserve;
} aclrtPhysicalMemProp;

/* ---- Process ---- */

/** Checks the settings and the optional JSON file. A repeated call adds a reference and gives 100002. */
ACL_FUNC_VISIBILITY aclError aclInit(const char *configPath);

/** Drops every reference of aclInit. It frees nothing and stops no work. A second call in a row gives 100037. */
ACL_FUNC_VISIBILITY aclError aclFinalize(void);

/** Drops one reference of aclInit (100037 if there is none) and stores the rest, unless refCount is NULL. */
ACL_FUNC_VISIBILITY aclError aclFinalizeReference(uint64_t *refCount);

/** The version of the interface that is modelled: 1.17.0. */
ACL_FUNC_VISIBILITY aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion);

/** The version that is modelled, 9.1.0. There is no driver, so asking for it gives 207000 and leaves no message. */
ACL_FUNC_VISIBILITY aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion *version);

/** Always ACL_HOST. */
ACL_FUNC_VISIBILITY aclError aclrtGetRunMode(aclrtRunMode *runMode);

/** Takes this thread's latest failure message, or NULL. The text lasts until the thread calls this again. */
ACL_FUNC_VISIBILITY const char *aclGetRecentErrMsg(void);

/** Returns and clears this thread's latest ACL_ERROR_RT_* code. A later ACLNN_ERR_* failure clears it too. */
ACL_FUNC_VISIBILITY aclError aclrtGetLastError(aclrtLastErrLevel level);

/** Returns this thread's latest ACL_ERROR_RT_* code and keeps it. */
ACL_FUNC_VISIBILITY aclError aclrtPeekAtLastError(aclrtLastErrLevel level);

/* ---- Options: none changes a result ---- */

/** Keeps the value for the process. Results are deterministic at each level, 0 to 3. Debug kernels give 207000. */
ACL_FUNC_VISIBILITY aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value);

/** What aclrtSetSysParamOpt was given, or else 0. */
ACL_FUNC_VISIBILITY aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t *value);

/** Checks its arguments as aclrtSetSysParamOpt does. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value);

/** Accepts the target's one mode: saturation before Atlas A2, and Inf/NaN from then on. The other gives 207000. */
ACL_FUNC_VISIBILITY aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode);

/** Accepts any number of seconds. No operator is ever cut short, since its time here says nothing about a device. */
ACL_FUNC_VISIBILITY aclError aclrtSetOpExecuteTimeOut(uint32_t timeout);

/** The seconds after which a later aclrtStreamWaitEvent fails its stream with 107019. The default, 0, is no limit. */
ACL_FUNC_VISIBILITY aclError aclrtSetOpWaitTimeout(uint32_t timeout);

/* ---- Devices and contexts ---- */

/** ACLNN_REF_DEVICES, narrowed by ASCEND_RT_VISIBLE_DEVICES (207004 if that leaves none). */
ACL_FUNC_VISIBILITY aclError aclrtGetDeviceCount(uint32_t *count);

/**
 * Adds a reference to the device and binds this thread to its default context, also to the new one after another thread
 * has reset the device and set it again. A bad id gives 107001.
 */
ACL_FUNC_VISIBILITY aclError aclrtSetDevice(int32_t deviceId);

/** Drops a reference (507007 if there is none). The last one ends the default context, as aclrtDestroyContext does. */
ACL_FUNC_VISIBILITY aclError aclrtResetDevice(int32_t deviceId);

/** As aclrtResetDevice, but drops every reference. */
ACL_FUNC_VISIBILITY aclError aclrtResetDeviceForce(int32_t deviceId);

/** The current context's device. Without one, 107002 is an answer and no error: it leaves no message or last error. */
ACL_FUNC_VISIBILITY aclError aclrtGetDevice(int32_t *deviceId);

/** Whether the device is set, and so has its default context. flags may be NULL, and otherwise gets 0. */
ACL_FUNC_VISIBILITY aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t *flags, int32_t *active);

/** The figures of the target's card. The default target has 20 AI cores, 40 vector cores and 192 MiB of L2 cache. */
ACL_FUNC_VISIBILITY aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t *value);

/** Synchronises every stream of the current context, and returns the first failure. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeDevice(void);

/** As aclrtSynchronizeDevice, with a timeout as for streams. */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout);

/** Stores 1 for two different devices, since all share the host's memory. Equal ids give 100000. */
ACL_FUNC_VISIBILITY aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId);

/** Checks its arguments; access is always open. Flags other than 0 give 200006. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags);

/** Checks its argument; access stays open. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId);

/** Makes a context and makes it current on this thread. */
ACL_FUNC_VISIBILITY aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId);

/** Destroys a context, and its streams as aclrtDestroyStream does. A device's default context gives 107002. */
ACL_FUNC_VISIBILITY aclError aclrtDestroyContext(aclrtContext context);

/** Makes a context current on this thread. A destroyed one gives 107000. */
ACL_FUNC_VISIBILITY aclError aclrtSetCurrentContext(aclrtContext context);

/** This thread's context. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtGetCurrentContext(aclrtContext *context);

/* ---- Streams: each function needs a context, unless it says otherwise ---- */

/** Makes a stream in the current context. */
ACL_FUNC_VISIBILITY aclError aclrtCreateStream(aclrtStream *stream);

/** As aclrtCreateStream; priority and the known bits of flag are kept, but have no effect. */
ACL_FUNC_VISIBILITY aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag);

/** A handle for the stream that NULL stands for. It ends with its context. */
ACL_FUNC_VISIBILITY aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream);

/** The number by which the checker names the stream. Only a NULL stream needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId);

/** The flags that the stream was made with. */
ACL_FUNC_VISIBILITY aclError aclrtStreamGetFlags(aclrtStream stream, uint32_t *flags);

/** The priority that the stream was made with. */
ACL_FUNC_VISIBILITY aclError aclrtStreamGetPriority(aclrtStream stream, uint32_t *priority);

/**
 * Synchronises the stream and destroys it, even if the synchronise fails. Work that is stuck behind a wait is dropped
 * after 10 seconds at most. A stream of another context gives 107003, and a default stream 107000.
 */
ACL_FUNC_VISIBILITY aclError aclrtDestroyStream(aclrtStream stream);

/** As aclrtDestroyStream, without the wait. Work that has not started is dropped. */
ACL_FUNC_VISIBILITY aclError aclrtDestroyStreamForce(aclrtStream stream);

/**
 * Waits for the work that is on the stream, which may belong to any context, and returns the failure of any that was
 * queued. It gives 507046 if it can never end, if no stream has had work for 30 seconds, or after Ctrl-C.
 */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeStream(aclrtStream stream);

/** As aclrtSynchronizeStream. timeout is in milliseconds, or -1 for no limit; others give 107000, and expiry 507046. */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);

/** Whether the stream is idle. To the checker, COMPLETE is as good as a synchronise, but it reports no failure. */
ACL_FUNC_VISIBILITY aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status);

/** Under ACL_STOP_ON_FAILURE, a failure of queued work stays for good. Going back to continuing gives 207000. */
ACL_FUNC_VISIBILITY aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode);

/** Accepts 0 and 1. It changes no result, and the functions that would read a stream's overflow status are absent. */
ACL_FUNC_VISIBILITY aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag);

/** The first two attributes are those of the functions above. The others are kept, and bear on no result. */
ACL_FUNC_VISIBILITY aclError aclrtSetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType,
                                                     aclrtStreamAttrValue *value);

/** What the attribute was set to, or else 0. An unknown attribute gives 107000. */
ACL_FUNC_VISIBILITY aclError aclrtGetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType,
                                                     aclrtStreamAttrValue *value);

/* ---- Events ---- */

/** Makes an event for both timing and stream waits. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtCreateEvent(aclrtEvent *event);

/**
 * flag is a mix of ACL_EVENT_SYNC, _CAPTURE_STREAM_PROGRESS and _TIME_LINE, or _DEVICE_USE_ONLY or _EXTERNAL alone.
 * On a product, recording, resetting or waiting for a _DEVICE_USE_ONLY event gives 107000, and synchronising an
 * _EXTERNAL one, aclrtQueryEventStatus and aclrtEventElapsedTime give 207000.
 */
ACL_FUNC_VISIBILITY aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag);

/** Makes an "Ex" event, which needs no reset. flag is a mix as above, or ACL_EVENT_IPC alone. */
ACL_FUNC_VISIBILITY aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag);

/** Destroys an event without waiting for it. A stream that still needs its next record fails with 107017. */
ACL_FUNC_VISIBILITY aclError aclrtDestroyEvent(aclrtEvent event);

/** Marks the work queued on the stream so far, and the time. The latest record counts. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);

/** Makes later waits wait for the next record. Ex and timing-only events give 207000. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);

/**
 * Holds the stream's later work until the event's record is reached. For an event of aclrtCreateEventWithFlag, that
 * record may be still to come. Timing-only events give 207000. Needs a context.
 */
ACL_FUNC_VISIBILITY aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);

/** Waits for the event's record, and returns any failure ahead of it. An event without a record succeeds at once. */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeEvent(aclrtEvent event);

/** As aclrtSynchronizeEvent, with a timeout as for streams. Expiry gives 507047. */
ACL_FUNC_VISIBILITY aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout);

/** COMPLETE once the event's latest record is reached, and for an Ex event that has none. */
ACL_FUNC_VISIBILITY aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status);

/** The older query: COMPLETE even before a record. Ex events give 207000. */
ACL_FUNC_VISIBILITY aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status);

/** Host milliseconds between two records: 507000 if one is missing, 107006 if an event keeps no time. */
ACL_FUNC_VISIBILITY aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent);

/* ---- Notifies and values: each function but aclrtDestroyNotify needs a context ---- */

/** Makes a flag that is clear. flag must be ACL_NOTIFY_DEFAULT. */
ACL_FUNC_VISIBILITY aclError aclrtCreateNotify(aclrtNotify *notify, uint64_t flag);

/** Destroys a notify, as aclrtDestroyEvent does an event. */
ACL_FUNC_VISIBILITY aclError aclrtDestroyNotify(aclrtNotify notify);

/** Sets the flag, after the stream's earlier work. */
ACL_FUNC_VISIBILITY aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream);

/** Holds the stream until the flag is set, and clears it. After timeout seconds, unless 0, it fails with 107019. */
ACL_FUNC_VISIBILITY aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout);

/** Writes 64 bits, after the stream's earlier work. devAddr is aligned to 8 and in an allocation, and flag is 0. */
ACL_FUNC_VISIBILITY aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream);

/** Holds the stream until the 64 bits at such an address meet flag, which is an ACL_STREAM_WAIT_VALUE_ constant. */
ACL_FUNC_VISIBILITY aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream);

/* ---- Host code on a stream: each function but aclrtProcessReport needs a context ---- */

/** Calls fn on a thread of the library, after the stream's earlier work and before its later work. */
ACL_FUNC_VISIBILITY aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void *args);

/** Names the thread, by its pthread_t, that runs the stream's callbacks. A second thread gives 107011. */
ACL_FUNC_VISIBILITY aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream);

/** Undoes that. It gives 107011 for a stream without such a thread, and 107012 for another thread. */
ACL_FUNC_VISIBILITY aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream);

/** Hands fn to the subscribed thread, after the stream's earlier work. Without such a thread it gives 107015. */
ACL_FUNC_VISIBILITY aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType blockType,
                                                 aclrtStream stream);

/**
 * Runs this thread's next callback. timeout is in milliseconds, or -1 for no limit, and expiry gives 507012. A call
 * without a limit also ends, with 107012, when the thread's last stream is unsubscribed or destroyed.
 */
ACL_FUNC_VISIBILITY aclError aclrtProcessReport(int32_t timeout);

/* ---- Graphs. A NULL stream can replay and update a graph, but not capture one. ---- */

/** From now on, the stream's work joins a new graph and does not run. Needs a context. 207000 on Ascend910. */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);

/** Ends the capture, on the stream that began it. If that fails, modelRI gets NULL. */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI);

/** Whether the stream is capturing, and into which graph. Either output may be NULL, but not both. */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                                    aclmdlRI *modelRI);

/** Swaps *mode with this thread's, which starts as GLOBAL. A RELAXED thread may copy and set during any capture. */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode);

/** Hands the graph's work to the stream. 107000 if memory that it uses was freed since. Needs a context. */
ACL_FUNC_VISIBILITY aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream);

/** Waits for the graph's replays, and destroys it with its task groups. After 10 seconds it gives 107037 instead. */
ACL_FUNC_VISIBILITY aclError aclmdlRIDestroy(aclmdlRI modelRI);

/** The number by which messages name the graph. No two graphs of a process share one. */
ACL_FUNC_VISIBILITY aclError aclmdlRIGetId(aclmdlRI modelRI, uint32_t *modelRIId);

/** Writes the graph's tasks to a file, as a Chrome trace in JSON. It is the same whatever the flags. */
ACL_FUNC_VISIBILITY aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char *path, uint32_t flags);

/** Prints that trace on stderr. */
ACL_FUNC_VISIBILITY aclError aclmdlRIDebugPrint(aclmdlRI modelRI);

/** The launches, copies and sets that are captured between these two calls form a group. Both need a context. */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream);
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp *handle);

/**
 * The launches, copies and sets between these two calls do not run. They replace those of the group, one for one,
 * after the stream's earlier work. Any other number of them gives 507000 and changes nothing. Both need a context.
 */
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle);
ACL_FUNC_VISIBILITY aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream);

/* ---- Memory: a copy or set of zero bytes succeeds before any check; all but the frees need a context ---- */

/** Allocates uninitialised, 512-byte aligned device memory. Size 0 gives 100000, exhaustion 207001. */
ACL_FUNC_VISIBILITY aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy);

/** As aclrtMalloc, but a product only rounds the size up to 32 bytes, and adds no more. */
ACL_FUNC_VISIBILITY aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy);

/** As aclrtMalloc. */
ACL_FUNC_VISIBILITY aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy);

/** Frees device memory. Queued work that uses it will fail. NULL gives 100000, any other wrong pointer 107000. */
ACL_FUNC_VISIBILITY aclError aclrtFree(void *devPtr);

/** Allocates pinned host memory, which asynchronous copies use without waiting. */
ACL_FUNC_VISIBILITY aclError aclrtMallocHost(void **hostPtr, size_t size);

/** Frees pinned host memory. NULL gives 100000, any other wrong pointer 107000. */
ACL_FUNC_VISIBILITY aclError aclrtFreeHost(void *hostPtr);

/** Copies without waiting for queued work. 107000 if count exceeds destMax or an allocation, or the two overlap. */
ACL_FUNC_VISIBILITY aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                                         aclrtMemcpyKind kind);

/**
 * Queues a copy; with unpinned host memory it waits for the stream instead. Host to host gives 207000. With unpinned
 * memory, a product gives 107000 unless kind is the true direction, _DEFAULT or _DEVICE_TO_DEVICE.
 */
ACL_FUNC_VISIBILITY aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                                              aclrtMemcpyKind kind, aclrtStream stream);

/** Fills with the low byte of value. 107000 if count exceeds maxCount or the allocation. */
ACL_FUNC_VISIBILITY aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count);

/** Queues an aclrtMemset. */
ACL_FUNC_VISIBILITY aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                                              aclrtStream stream);

/** Copies height rows of width bytes between host and device. Any other copy gives 107000 on a product. */
ACL_FUNC_VISIBILITY aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                                           size_t height, aclrtMemcpyKind kind);

/** Queues an aclrtMemcpy2d, which may then be device to device. */
ACL_FUNC_VISIBILITY aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                                                size_t height, aclrtMemcpyKind kind, aclrtStream stream);

/** total is the memory of the card, or of the host and its cgroup if that is less. free is what can be allocated. */
ACL_FUNC_VISIBILITY aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total);

/* ---- Virtual memory. None of these needs a context. ---- */

/** The unit of physical memory: 1 GiB for the HUGE1G kinds, and otherwise 2 MiB. Both options give the same. */
ACL_FUNC_VISIBILITY aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                                              aclrtMemGranularityOptions option, size_t *granularity);

/** Takes addresses, but no memory, in units of 2 MiB. alignment may be 0, expectPtr is a hint, and flags is 0 or 1. */
ACL_FUNC_VISIBILITY aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                                    uint64_t flags);

/** Gives back a reservation in which nothing is mapped any more. */
ACL_FUNC_VISIBILITY aclError aclrtReleaseMemAddress(void *virPtr);

/** Takes memory, but no addresses. size is rounded up to the granularity, and flags must be 0. */
ACL_FUNC_VISIBILITY aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                                                 const aclrtPhysicalMemProp *prop, uint64_t flags);

/** Ends the handle. The memory lasts as long as it is mapped. */
ACL_FUNC_VISIBILITY aclError aclrtFreePhysical(aclrtDrvMemHandle handle);

/** Puts all of the handle's memory at a free place in a reservation. size must be its size; offset and flags are 0. */
ACL_FUNC_VISIBILITY aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                                         uint64_t flags);

/** Undoes the mapping that starts at virPtr. The memory keeps its contents. */
ACL_FUNC_VISIBILITY aclError aclrtUnmapMem(void *virPtr);

#ifdef __cplusplus
}
#endif

#endif
