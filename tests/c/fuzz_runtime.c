/*
 * Sequences of runtime calls on handles that may be live, stale, NULL or of another kind. The checker is on. In some
 * runs two threads share the handles, so that one may destroy what the other is waiting for.
 */
#include <pthread.h>

#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_glu.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "cases.h"

enum { SLOTS = 4, MAX_CALLS = 200, HOST_BYTES = 512, PAGE = 2 << 20, RESERVED_PAGES = 2 };

/* Those before MEMORY are handles. */
typedef enum {
    CONTEXT,
    STREAM,
    EVENT,
    NOTIFY,
    GRAPH,
    TASK_GROUP,
    TENSOR,
    TENSOR_LIST,
    INT_ARRAY,
    EXECUTOR,
    BUFFER,
    PHYSICAL,
    MEMORY,
    RESERVATION,
    KINDS
} ObjectKind;

extern _Thread_local bool skips_sleeps;

static _Thread_local Entropy entropy;
static void *_Atomic slots[KINDS][SLOTS];
static struct {
    ObjectKind kind;
    void *handle;
} made[2 * MAX_CALLS + KINDS * SLOTS];
static _Atomic int made_count;

/* Larger than anything that a call can reach, since nothing can check plain host memory. */
static _Alignas(64) char host[64 * HOST_BYTES];

__attribute__((constructor)) static void choose_settings(void) {
    setenv("ACLNN_REF_CHECK", "1", 1);
    setenv("ACLNN_REF_DEVICES", "2", 1);
}

static int64_t any(int64_t count) {
    return draw(&entropy, count);
}

static void *handle(ObjectKind kind) {
    if (any(16) == 15) kind = (ObjectKind)any(MEMORY);
    return any(16) == 15 ? NULL : slots[kind][any(SLOTS)];
}

static void *memory(void) {
    char *block = slots[MEMORY][any(SLOTS)], *reservation = slots[RESERVATION][any(SLOTS)];
    if (reservation && any(4) == 3) return reservation + PAGE - any(5) * 8; /* where two mappings meet */
    return any(8) == 7 ? host : block ? block + any(4) * any(8) : NULL;
}

static void keep_in(ObjectKind kind, int64_t slot, void *created) {
    int index = made_count++;
    slots[kind][slot] = made[index].handle = created;
    made[index].kind = kind;
}

static int keep(ObjectKind kind, void *created) {
    if (created) keep_in(kind, any(SLOTS), created);
    return 0;
}

static int create(void) {
    void *created = NULL;
    int64_t shape[2] = {1 + any(2), any(2) ? 2 + any(3) * 2 : 1}, stride[2] = {any(12), any(3)};
    const aclTensor *members[2] = {handle(TENSOR), handle(TENSOR)};
    uint64_t size;
    aclOpExecutor *executor = NULL;
    switch (any(14)) {
    case 0: return aclrtCreateContext(&created, (int32_t)any(3)) ? 1 : keep(CONTEXT, created);
    case 1: return aclrtCreateStream(&created) ? 1 : keep(STREAM, created);
    case 2: return aclrtCreateEvent(&created) ? 1 : keep(EVENT, created);
    case 3:
        return (any(2) ? aclrtCreateEventWithFlag : aclrtCreateEventExWithFlag)(&created, (uint32_t)any(70))
                   ? 1
                   : keep(EVENT, created);
    case 4:
        return aclrtMalloc(&created, (size_t)any(HOST_BYTES), (aclrtMemMallocPolicy)any(9)) ? 1 : keep(MEMORY, created);
    case 5: return aclrtMallocHost(&created, (size_t)any(HOST_BYTES)) ? 1 : keep(MEMORY, created);
    case 6:
        return keep(TENSOR, aclCreateTensor(shape, 2, ACL_FLOAT, any(2) ? NULL : stride, any(9), ACL_FORMAT_ND, NULL, 0,
                                            memory()));
    case 7: return keep(TENSOR_LIST, aclCreateTensorList(members, (uint64_t)any(3)));
    case 8: return keep(INT_ARRAY, aclCreateIntArray(shape, (uint64_t)any(3)));
    case 9: return keep(BUFFER, aclCreateDataBuffer(memory(), (size_t)any(9)));
    case 10: return aclrtCtxGetCurrentDefaultStream(&created) ? 1 : keep(STREAM, created);
    case 11:
        return aclnnGluGetWorkspaceSize(members[0], any(2), members[1], &size, &executor) ? 1
                                                                                          : keep(EXECUTOR, executor);
    case 12:
        return aclnnCatGetWorkspaceSize(handle(TENSOR_LIST), any(2), handle(TENSOR), &size, &executor)
                   ? 1
                   : keep(EXECUTOR, executor);
    default:
        return aclnnRmsNormGetWorkspaceSize(members[0], members[0], 0, members[1], handle(TENSOR), &size, &executor)
                   ? 1
                   : keep(EXECUTOR, executor);
    }
}

static int destroy(ObjectKind kind, void *object) {
    switch (kind) {
    case CONTEXT: return aclrtDestroyContext(object);
    case STREAM: return (any(2) ? aclrtDestroyStreamForce : aclrtDestroyStream)(object);
    case EVENT: return aclrtDestroyEvent(object);
    case NOTIFY: return aclrtDestroyNotify(object);
    case TASK_GROUP: return 0;
    case GRAPH: return aclmdlRIDestroy(object);
    case PHYSICAL: return aclrtFreePhysical(object);
    case RESERVATION:
        for (int page = 0; object && page < RESERVED_PAGES; page++) aclrtUnmapMem((char *)object + page * PAGE);
        return aclrtReleaseMemAddress(object);
    case TENSOR: return aclDestroyTensor(object);
    case TENSOR_LIST: return aclDestroyTensorList(object);
    case INT_ARRAY: return aclDestroyIntArray(object);
    case EXECUTOR: return aclDestroyAclOpExecutor(object);
    case BUFFER: return aclDestroyDataBuffer(object);
    default: return aclrtFree(object) ? aclrtFreeHost(object) : 0;
    }
}

static int map_memory(void) {
    aclrtPhysicalMemProp where = {.memAttr = ACL_HBM_MEM_HUGE,
                                  .location = {(uint32_t)any(2), (aclrtMemLocationType)any(2)}};
    void *created = NULL;
    char *reservation = slots[RESERVATION][any(SLOTS)],
         *place = reservation ? reservation + any(RESERVED_PAGES) * PAGE : NULL;
    switch (any(6)) {
    case 0: return aclrtReserveMemAddress(&created, RESERVED_PAGES * PAGE, 0, NULL, 0) ? 1 : keep(RESERVATION, created);
    case 1: return aclrtMallocPhysical(&created, PAGE, &where, 0) ? 1 : keep(PHYSICAL, created);
    case 2: return aclrtUnmapMem(any(4) ? place : memory());
    default: return aclrtMapMem(any(8) ? place : memory(), any(8) ? PAGE : 1, 0, handle(PHYSICAL), 0);
    }
}

static void do_nothing(void *unused) {
    (void)unused;
}

static int hold_up(void) {
    void *stream = handle(STREAM), *created = NULL;
    aclrtStreamAttrValue value = {(uint64_t)any(3)};
    uint64_t thread = (uint64_t)pthread_self();
    switch (any(12)) {
    case 0: return aclrtCreateNotify(&created, any(8) == 7) ? 1 : keep(NOTIFY, created);
    case 1: return aclrtRecordNotify(handle(NOTIFY), stream);
    case 2: return aclrtWaitAndResetNotify(handle(NOTIFY), stream, 0);
    case 3: return aclrtValueWrite(memory(), (uint64_t)any(3), any(8) == 7, stream);
    case 4: return aclrtValueWait(memory(), (uint64_t)any(3), (uint32_t)any(5), stream);
    case 5: return (any(4) ? aclrtSubscribeReport : aclrtUnSubscribeReport)(thread + (any(8) == 7), stream);
    case 6: return aclrtLaunchCallback(do_nothing, NULL, (aclrtCallbackBlockType)any(3), stream);
    case 7: return aclrtProcessReport((int32_t)any(3));
    case 8:
        return (any(2) ? aclrtSetStreamAttribute : aclrtGetStreamAttribute)(stream, (aclrtStreamAttr)any(7), &value);
    default: return aclrtLaunchHostFunc(stream, any(16) ? do_nothing : NULL, NULL);
    }
}

static int use_graphs(void) {
    void *stream = handle(STREAM), *created = NULL;
    aclmdlRICaptureMode mode = (aclmdlRICaptureMode)any(4);
    switch (any(13)) {
    case 0:
    case 1:
        return aclmdlRICaptureBegin(stream, mode) || aclmdlRICaptureGetInfo(stream, NULL, &created) ||
               keep(GRAPH, created);
    case 2:
    case 3: return aclmdlRICaptureEnd(stream, &created);
    case 4: return aclmdlRICaptureTaskGrpBegin(stream);
    case 5: return aclmdlRICaptureTaskGrpEnd(stream, &created) ? 1 : keep(TASK_GROUP, created);
    case 6: return aclmdlRICaptureTaskUpdateBegin(stream, handle(TASK_GROUP));
    case 7: return aclmdlRICaptureTaskUpdateEnd(stream);
    case 8:
        return any(2) ? aclmdlRICaptureThreadExchangeMode(&mode)
                      : aclmdlRIDebugJsonPrint(handle(GRAPH), "/dev/null", 0);
    case 9: return aclmdlRIGetId(handle(GRAPH), &(uint32_t){0});
    default: return aclmdlRIExecuteAsync(handle(GRAPH), stream);
    }
}

static int transfer(void) {
    size_t count = (size_t)any(HOST_BYTES), capacity = (size_t)any(2 * HOST_BYTES), pitch = (size_t)any(40),
           height = (size_t)any(9);
    aclrtMemcpyKind kind = (aclrtMemcpyKind)any(8);
    void *dst = memory(), *src = memory();
    switch (any(6)) {
    case 0: return aclrtMemcpy(dst, capacity, src, count, kind);
    case 1: return aclrtMemcpyAsync(dst, capacity, src, count, kind, handle(STREAM));
    case 2: return aclrtMemset(dst, capacity, 1, count);
    case 3: return aclrtMemsetAsync(dst, capacity, 1, count, handle(STREAM));
    case 4: return aclrtMemcpy2d(dst, pitch, src, capacity % 40, count % 20, height, kind);
    default: return aclrtMemcpy2dAsync(dst, pitch, src, capacity % 40, count % 20, height, kind, handle(STREAM));
    }
}

static int order(void) {
    aclrtStreamStatus idle;
    aclrtEventRecordedStatus recorded;
    float elapsed;
    void *stream = handle(STREAM), *event = handle(EVENT);
    switch (any(12)) {
    case 0: return aclrtRecordEvent(event, stream);
    case 1: return aclrtResetEvent(event, stream);
    case 2: return aclrtStreamWaitEvent(stream, event);
    case 3: return aclrtSynchronizeStreamWithTimeout(stream, (int32_t)any(4) - 2);
    case 4: return aclrtSynchronizeEvent(event);
    case 5: return aclrtSynchronizeDevice();
    case 6: return aclrtStreamQuery(stream, &idle);
    case 7: return aclrtQueryEventStatus(event, &recorded);
    case 8: return aclrtEventElapsedTime(&elapsed, event, handle(EVENT));
    case 9: return aclrtStreamGetId(stream, &(int32_t){0});
    case 10: return (any(2) ? aclrtStreamGetFlags : aclrtStreamGetPriority)(stream, &(uint32_t){0});
    default: return aclrtSetStreamFailureMode(stream, (uint64_t)any(3));
    }
}

static int any_call(void) {
    ObjectKind kind = (ObjectKind)any(KINDS);
    switch (any(26)) {
    case 0: return aclrtSetDevice((int32_t)any(3));
    case 1: return any(2) ? aclrtResetDevice((int32_t)any(3)) : aclrtSetCurrentContext(handle(CONTEXT));
    case 2: return any(2) ? aclInit(NULL) : aclFinalize();
    case 3: return destroy(kind, kind == MEMORY ? memory() : handle(kind));
    case 4: return aclSetAclOpExecutorRepeatable(handle(EXECUTOR));
    case 5: return aclSetTensorAddr(handle(EXECUTOR), (size_t)any(6), handle(TENSOR), memory());
    case 6: return aclSetDynamicTensorAddr(handle(EXECUTOR), 0, (size_t)any(3), handle(TENSOR_LIST), memory());
    case 7:
        return (any(2)   ? aclnnGlu
                : any(2) ? aclnnRmsNorm
                         : aclnnCat)(memory(), (uint64_t)(any(2) * any(HOST_BYTES)), handle(EXECUTOR), handle(STREAM));
    case 8:
    case 9: return transfer();
    case 10:
    case 11: return order();
    case 12: return map_memory();
    case 13:
    case 14:
    case 15: return hold_up();
    case 16:
    case 17:
    case 18:
    case 19: return use_graphs();
    case 20:
    case 21: return aclnnGlu(NULL, 0, handle(EXECUTOR), handle(STREAM));
    default: return create();
    }
}

/* Few inputs would get as far as a replay if they had to make all this first. */
static void start_with_the_usual_objects(void) {
    for (int slot = 0; slot < SLOTS; slot++) {
        void *stream, *event, *block;
        EXPECT(!aclrtCreateStream(&stream) && !aclrtMalloc(&block, HOST_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
        EXPECT(slot % 2 ? !aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC)
                        : !aclrtCreateEventWithFlag(&event, ACL_EVENT_EXTERNAL));
        EXPECT(!aclrtMemset(block, HOST_BYTES, 0, HOST_BYTES));
        keep_in(STREAM, slot, stream), keep_in(EVENT, slot, event), keep_in(MEMORY, slot, block);
        int64_t length = slot % 2 ? 2 : 4;
        keep_in(TENSOR, slot, aclCreateTensor(&length, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, block));
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        aclOpExecutor *executor;
        EXPECT(
            !aclnnGluGetWorkspaceSize(slots[TENSOR][slot & 2], 0, slots[TENSOR][slot | 1], &(uint64_t){0}, &executor));
        EXPECT(slot == 0 || !aclSetAclOpExecutorRepeatable(executor));
        keep_in(EXECUTOR, slot, executor);
    }
}

/* It has two branches, a wait for an external event, and a group with one launch. */
static void start_with_a_graph(void) {
    void *main = slots[STREAM][0], *side = slots[STREAM][1], *edge = slots[EVENT][1], *group, *graph;
    EXPECT(!aclmdlRICaptureBegin(main, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) && !aclrtRecordEvent(edge, main));
    EXPECT(!aclrtStreamWaitEvent(side, edge) && (any(2) || !aclrtStreamWaitEvent(side, slots[EVENT][0])));
    EXPECT(!aclmdlRICaptureTaskGrpBegin(side) && !aclnnGlu(NULL, 0, slots[EXECUTOR][1], side));
    EXPECT(!aclmdlRICaptureTaskGrpEnd(side, &group) && !aclrtRecordEvent(edge, side) &&
           !aclrtStreamWaitEvent(main, edge));
    EXPECT(!aclmdlRICaptureGetInfo(main, NULL, &graph) && (any(4) == 3 || !aclmdlRICaptureEnd(main, &graph)));
    for (int slot = 0; slot < SLOTS; slot++) keep_in(GRAPH, slot, graph), keep_in(TASK_GROUP, slot, group);
}

/* Contexts go first, and take the captures and the queued work with them. */
static void clean_up(void) {
    aclmdlRICaptureThreadExchangeMode(&(aclmdlRICaptureMode){ACL_MODEL_RI_CAPTURE_MODE_GLOBAL});
    aclrtResetDeviceForce(0);
    aclrtResetDeviceForce(1);
    for (int i = 0; i < made_count; i++)
        if (made[i].kind == CONTEXT) destroy(CONTEXT, made[i].handle);
    for (; made_count > 0; made_count--) destroy(made[made_count - 1].kind, made[made_count - 1].handle);
    for (int kind = 0; kind < KINDS; kind++)
        for (int slot = 0; slot < SLOTS; slot++) slots[kind][slot] = NULL;
    aclFinalize();
}

static void *make_calls(void *input) {
    entropy = *(Entropy *)input;
    skips_sleeps = true;
    EXPECT(aclrtSetDevice(0) == ACL_SUCCESS);
    for (int calls = 0; entropy.left > 0 && calls < MAX_CALLS; calls++) {
        aclGetRecentErrMsg();
        EXPECT(any_call() == 0 || aclGetRecentErrMsg());
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    entropy = (Entropy){.bytes = data, .left = size};
    EXPECT(aclrefSetSoc(any(2) ? "Ascend910B3" : NULL) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS);
    int64_t head_start = any(4);
    if (head_start > 0) start_with_the_usual_objects();
    if (head_start > 1) start_with_a_graph();
    bool has_rival = any(4) == 3;
    Entropy own = entropy, rivals = {.bytes = data + size / 2, .left = size - size / 2};
    pthread_t rival;
    EXPECT(!has_rival || pthread_create(&rival, NULL, make_calls, &rivals) == 0);
    make_calls(&own);
    EXPECT(!has_rival || pthread_join(rival, NULL) == 0);
    clean_up();
    return 0;
}
