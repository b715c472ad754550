/* Lists, scalars, strings and masks under repeatable executors and the checker, through the operator in probe/. */
#include <string.h>

#include "aclnn/opdev/op_errno.h"
#include "aclnnop/aclnn_probe.h"
#include "expect.h"

enum { MEMBERS = 40, WIDTH = 3, ROW_BYTES = WIDTH * sizeof(float) };

/* One allocation is cut into rows: the inputs, the outputs, the copy of the first, and spare ones. */
enum { X = 0, OUT = MEMBERS, FIRST = 2 * MEMBERS, SPARE, ROWS = SPARE + 4 };

static float *memory;

typedef struct {
    aclTensor *x[MEMBERS], *out[MEMBERS], *first;
    aclScalar *scales[MEMBERS], *bonus;
    aclTensorList *x_list, *out_list;
    aclScalarList *scale_list;
    aclFloatArray *offsets;
    aclBoolArray *mask;
    char mode[300];
    aclOpExecutor *executor;
} Probe;

static float *row(int index) {
    return memory + index * WIDTH;
}

static aclTensor *tensor_at(int index) {
    const int64_t width = WIDTH;
    return aclCreateTensor(&width, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, row(index));
}

/* Row r holds r, member i has the scale i in one of three dtypes, and each offset is a half. */
static Probe describe(bool wants_first) {
    Probe probe = {.mode = "plain", .first = tensor_at(FIRST), .mask = aclCreateBoolArray(&wants_first, 1)};
    float offsets[MEMBERS];
    for (int r = 0; r < ROWS; r++) {
        float values[WIDTH] = {(float)r, (float)r, (float)r};
        EXPECT(!aclrtMemcpy(row(r), ROW_BYTES, values, ROW_BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    }
    for (int i = 0; i < MEMBERS; i++) {
        probe.x[i] = tensor_at(X + i);
        probe.out[i] = tensor_at(OUT + i);
        probe.scales[i] = i % 3 == 0   ? aclCreateScalar(&(double){i}, ACL_DOUBLE)
                          : i % 3 == 1 ? aclCreateScalar(&(int8_t){(int8_t)i}, ACL_INT8)
                                       : aclCreateScalar(&(float){(float)i}, ACL_FLOAT);
        offsets[i] = 0.5F;
    }
    probe.x_list = aclCreateTensorList((const aclTensor *const *)probe.x, MEMBERS);
    probe.out_list = aclCreateTensorList((const aclTensor *const *)probe.out, MEMBERS);
    probe.scale_list = aclCreateScalarList((const aclScalar *const *)probe.scales, MEMBERS);
    probe.offsets = aclCreateFloatArray(offsets, MEMBERS);
    return probe;
}

static void destroy(const Probe *probe) {
    EXPECT(!aclrtSynchronizeDevice() && !aclDestroyTensorList(probe->x_list) && !aclDestroyTensorList(probe->out_list));
    EXPECT(!aclDestroyScalarList(probe->scale_list) && !aclDestroyFloatArray(probe->offsets));
    EXPECT(!aclDestroyBoolArray(probe->mask) && !aclDestroyScalar(probe->bonus) && !aclDestroyTensor(probe->first));
}

static aclnnStatus plan(Probe *probe) {
    uint64_t size;
    return aclnnProbeGetWorkspaceSize(probe->x_list, probe->scale_list, probe->offsets,
                                      probe->mode[0] ? probe->mode : NULL, probe->mask, probe->bonus, probe->out_list,
                                      probe->first, &size, &probe->executor);
}

static bool launches(const Probe *probe, aclrtStream stream) {
    return aclnnProbe(NULL, 0, probe->executor, stream) == 0;
}

static bool holds(int index, float value) {
    float values[WIDTH];
    EXPECT(!aclrtSynchronizeDevice() &&
           !aclrtMemcpy(values, ROW_BYTES, row(index), ROW_BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    return values[0] == value && values[WIDTH - 1] == value;
}

static bool says(const char *words) {
    const char *message = aclGetRecentErrMsg();
    return message && strstr(message, words);
}

/* The findings since the last call. */
static uint64_t findings(void) {
    static uint64_t seen;
    uint64_t before = seen;
    return (seen = aclrefGetFindingCount()) - before;
}

static void test_values(void) {
    Probe probe = describe(false);
    probe.bonus = aclCreateScalar(&(uint16_t){0x4000}, ACL_FLOAT16);
    strcpy(probe.mode, "negated");
    EXPECT(!plan(&probe));
    strcpy(probe.mode, "plain");
    EXPECT(launches(&probe, NULL) && holds(FIRST, FIRST));
    for (int i = 0; i < MEMBERS; i++) EXPECT(holds(OUT + i, 2.5F - (float)(i * i)));
    destroy(&probe);
    EXPECT(findings() == 0);
}

static void test_refusals(void) {
    Probe probe = describe(true), changed = probe;
    changed.mode[0] = '\0';
    EXPECT(plan(&changed) == ACLNN_ERR_PARAM_NULLPTR && says("mode is NULL"));
    memset(changed.mode, 'x', sizeof changed.mode - 1);
    EXPECT(plan(&changed) == ACLNN_ERR_PARAM_INVALID && says("limit of 255"));
    changed = probe;
    changed.first = NULL;
    EXPECT(plan(&changed) == ACLNN_ERR_PARAM_NULLPTR && says("first is NULL"));
    changed = probe;
    changed.scale_list = aclCreateScalarList(&(const aclScalar *){NULL}, 1);
    EXPECT(plan(&changed) == ACLNN_ERR_PARAM_NULLPTR && says("scales[0] is NULL"));
    EXPECT(!aclDestroyScalarList(changed.scale_list));
    changed = probe;
    static const aclTensor *too_many[1025];
    changed.out_list = aclCreateTensorList(too_many, COUNT(too_many));
    EXPECT(plan(&changed) == ACLNN_ERR_PARAM_INVALID && says("the limit for outputs is 1024"));
    EXPECT(!aclDestroyTensorList(changed.out_list));
    destroy(&probe);
    EXPECT(findings() == 0);
}

static void test_rebinding(void) {
    Probe probe = describe(true);
    EXPECT(!plan(&probe) && !aclSetAclOpExecutorRepeatable(probe.executor) && launches(&probe, NULL));
    EXPECT(holds(OUT + 5, 25.5F) && holds(FIRST, 0));
    /* By a member's own descriptor, and by a stranger that stands for a number among the flattened lists. */
    aclTensor *stranger = tensor_at(0);
    EXPECT(!aclSetDynamicInputTensorAddr(probe.executor, 0, 5, probe.x_list, row(X + 7)));
    EXPECT(!aclSetDynamicTensorAddr(probe.executor, 1, 5, probe.out_list, row(SPARE)));
    EXPECT(!aclSetInputTensorAddr(probe.executor, 0, stranger, row(X + 9)));
    EXPECT(!aclSetOutputTensorAddr(probe.executor, MEMBERS, stranger, row(SPARE + 1)));
    EXPECT(!aclSetTensorAddr(probe.executor, MEMBERS + 2, stranger, row(SPARE + 2)));
    EXPECT(launches(&probe, NULL) && holds(SPARE, 35.5F) && holds(SPARE + 1, 9) && holds(SPARE + 2, 4.5F));
    EXPECT(aclSetDynamicInputTensorAddr(probe.executor, 1, 5, probe.x_list, row(X + 7)) && says("irIndex is 1"));
    EXPECT(aclSetOutputTensorAddr(probe.executor, MEMBERS + 1, stranger, row(0)) && says("below 41"));
    EXPECT(!aclDestroyAclOpExecutor(probe.executor) && !aclDestroyTensor(stranger));
    destroy(&probe);

    probe = describe(false);
    EXPECT(!plan(&probe) && aclSetOutputTensorAddr(probe.executor, MEMBERS, probe.first, row(0)) &&
           says("first was NULL"));
    EXPECT(!aclDestroyAclOpExecutor(probe.executor));
    destroy(&probe);
    EXPECT(findings() == 0);
}

static void test_checker(void) {
    Probe probe = describe(true);
    aclrtStream other;
    EXPECT(!aclrtCreateStream(&other) && !plan(&probe) && !aclSetAclOpExecutorRepeatable(probe.executor));
    EXPECT(launches(&probe, NULL) && findings() == 0 && launches(&probe, other) && findings() == MEMBERS + 1);
    EXPECT(!aclrtDestroyStream(other) && !aclrtSynchronizeDevice());

    EXPECT(!aclSetRawTensorAddr(probe.out[3], row(X + 3)) && launches(&probe, NULL) && findings() == 0);
    EXPECT(!aclSetRawTensorAddr(probe.out[3], row(OUT + 4)) && !launches(&probe, NULL) && findings() == 1);
    EXPECT(!aclSetRawTensorAddr(probe.out[3], row(ROWS) - 1) && !launches(&probe, NULL) && says("out[3] covers bytes"));
    EXPECT(findings() == 1 && !aclSetRawTensorAddr(probe.out[3], row(OUT + 3)));

    /* The values were copied, so the launch goes on. */
    EXPECT(!aclDestroyScalarList(probe.scale_list) && !aclDestroyFloatArray(probe.offsets));
    EXPECT(launches(&probe, NULL) && findings() == MEMBERS + 2 && holds(OUT + 2, 4.5F));
    probe.scale_list = NULL;
    probe.offsets = NULL;
    destroy(&probe);
    EXPECT(!launches(&probe, NULL) && says("x[0] is used after") && findings() == 1);
    EXPECT(!aclDestroyAclOpExecutor(probe.executor));
}

int main(void) {
    EXPECT(!aclrtSetDevice(0) && !aclrtMalloc((void **)&memory, ROWS * ROW_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    test_values();
    test_refusals();
    test_rebinding();
    test_checker();
    EXPECT(!aclrtFree(memory) && !aclrtResetDevice(0));
    return 0;
}
