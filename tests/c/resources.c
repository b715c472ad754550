/* Failing allocations and threads, and flat memory. The linker sends the library's calls to the wrappers here. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "aclnnop/aclnn_glu.h"
#include "draw.h"

/* A stream's worker allocates and frees too. */
static _Atomic int64_t live_bytes, until_failure = -1;

static bool fails_now(void) {
    return until_failure >= 0 && until_failure-- == 0;
}

static void *counted(void *memory) {
    live_bytes += (int64_t)malloc_usable_size(memory);
    return memory;
}

void *__real_malloc(size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void __real_free(void *memory);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

void *__wrap_malloc(size_t size) {
    return fails_now() ? NULL : counted(__real_malloc(size));
}

void *__wrap_realloc(void *memory, size_t size) {
    if (fails_now()) return NULL;
    live_bytes -= (int64_t)malloc_usable_size(memory);
    return counted(__real_realloc(memory, size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    int error = fails_now() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    if (!error) counted(*memory);
    return error;
}

void __wrap_free(void *memory) {
    live_bytes -= (int64_t)malloc_usable_size(memory);
    __real_free(memory);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    return fails_now() ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}

static char config_path[] = "/tmp/aclnn_ref_config_XXXXXX";

/* Returns whether every call succeeded, and cleans up either way. */
static bool use_runtime(void) {
    aclrtContext context = NULL;
    aclrtStream stream = NULL;
    aclrtEvent event = NULL;
    void *device = NULL, *host = NULL;
    int64_t one = 1, *shape = NULL;
    uint64_t rank;
    const aclTensor *tensor = aclCreateTensor(&one, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
    aclTensorList *list = tensor ? aclCreateTensorList(&tensor, 1) : NULL;
    aclScalar *scalar = list ? aclCreateScalar(&one, ACL_INT64) : NULL;
    aclDataBuffer *buffer = scalar ? aclCreateDataBuffer(NULL, 0) : NULL;
    bool done = buffer && !aclGetViewShape(tensor, &shape, &rank) && !aclInit(config_path) && !aclrtSetDevice(0) &&
                !aclrtCreateContext(&context, 0) && !aclrtCreateStream(&stream) && !aclrtCreateEvent(&event) &&
                !aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST) && !aclrtMallocHost(&host, 64) &&
                !aclrtMemcpyAsync(device, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE, stream);
    EXPECT(done || strstr(aclGetRecentErrMsg(), "memory"));
    free(shape);
    EXPECT(!(list ? aclDestroyTensorList(list) : aclDestroyTensor(tensor)) && !aclDestroyScalar(scalar));
    EXPECT((!event || !aclrtDestroyEvent(event)) && (!context || !aclrtDestroyContext(context)));
    EXPECT(!buffer || !aclDestroyDataBuffer(buffer));
    EXPECT((!device || !aclrtFree(device)) && (!host || !aclrtFreeHost(host)));
    aclrtResetDeviceForce(0);
    aclFinalize();
    return done;
}

static void do_nothing(void *unused) {
    (void)unused;
}

typedef struct {
    aclrtStream main, side;
    aclrtEvent edge, external;
    char *memory;
    aclmdlRI graph;
    aclrtTaskGrp group;
} Captured;

static bool capture(Captured *c) {
    return !aclmdlRICaptureBegin(c->main, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) && !aclrtRecordEvent(c->edge, c->main) &&
           !aclrtStreamWaitEvent(c->side, c->edge) && !aclrtLaunchHostFunc(c->side, do_nothing, NULL) &&
           !aclrtRecordEvent(c->edge, c->side) && !aclrtStreamWaitEvent(c->main, c->edge) &&
           !aclrtRecordEvent(c->external, c->main) && !aclmdlRICaptureTaskGrpBegin(c->main) &&
           !aclrtMemsetAsync(c->memory, 8, 1, 8, c->main) && !aclmdlRICaptureTaskGrpEnd(c->main, &c->group) &&
           !aclmdlRICaptureEnd(c->main, &c->graph);
}

static bool update_and_replay(const Captured *c) {
    return !aclmdlRICaptureTaskUpdateBegin(c->side, c->group) && !aclrtMemsetAsync(c->memory, 8, 2, 8, c->side) &&
           !aclmdlRICaptureTaskUpdateEnd(c->side) && !aclrtSubscribeReport((uint64_t)pthread_self(), c->side) &&
           !aclrtLaunchCallback(do_nothing, NULL, ACL_CALLBACK_NO_BLOCK, c->side) && !aclrtSynchronizeStream(c->side) &&
           !aclrtProcessReport(1) && !aclmdlRIExecuteAsync(c->graph, c->main) && !aclrtSynchronizeDevice();
}

/* It is made once, since a graph has it held back when it is freed. */
static void *graphs_memory;

static bool use_graph(void) {
    Captured c = {.memory = graphs_memory};
    bool done = !aclrtSetDevice(0) && !aclrtCreateStream(&c.main) && !aclrtCreateStream(&c.side) &&
                !aclrtCreateEventExWithFlag(&c.edge, ACL_EVENT_SYNC) &&
                !aclrtCreateEventWithFlag(&c.external, ACL_EVENT_EXTERNAL) && capture(&c) && update_and_replay(&c);
    EXPECT(done ? c.memory[7] == 2 : strstr(aclGetRecentErrMsg(), "memory") != NULL);
    aclrtResetDeviceForce(0);
    EXPECT((!c.graph || !aclmdlRIDestroy(c.graph)) && (!c.edge || !aclrtDestroyEvent(c.edge)));
    EXPECT(!c.external || !aclrtDestroyEvent(c.external));
    return done;
}

static Case current;
static uint64_t expected_hash;

/* One more thread is asked for each time, so that there is always one to create. */
static bool use_operator(void) {
    uint64_t hash;
    if (aclrefGetThreads() < 24) aclrefSetThreads(aclrefGetThreads() + 1);
    int status = run_case(&current, &on_heap, &hash);
    EXPECT(status != 0 || hash == expected_hash);
    return status == 0;
}

/* The checker holds freed blocks back, so leaks can be told only without it. */
static void fail_each_allocation(bool (*scenario)(void), bool checked) {
    for (int64_t position = 0, left = -1; left < 0; position++) {
        int64_t before = live_bytes;
        until_failure = position;
        bool done = scenario();
        left = until_failure;
        until_failure = -1;
        EXPECT(done || left < 0);
        EXPECT(scenario());
        EXPECT(checked || live_bytes == before);
    }
}

/* Also grows the table of handles to its full size, which it keeps. */
static void fail_table_growth(void) {
    aclIntArray *arrays[600];
    for (int i = 0; i < COUNT(arrays); i++) {
        until_failure = 1;
        arrays[i] = aclCreateIntArray(NULL, 0);
        until_failure = -1;
        if (!arrays[i]) arrays[i] = aclCreateIntArray(NULL, 0);
        EXPECT(arrays[i]);
    }
    for (int i = 0; i < COUNT(arrays); i++) EXPECT(aclDestroyIntArray(arrays[i]) == 0);
}

static void fail_thread_creation(void) {
    current = (Case){.op = signature_named("aclnnGlu")};
    *argument_named(&current, "self")->tensors = dense((List){true, 1, {1 << 20}}, ACL_FLOAT, ACL_FORMAT_ND);
    *argument_named(&current, "out")->tensors = dense((List){true, 1, {1 << 19}}, ACL_FLOAT, ACL_FORMAT_ND);
    aclrefSetThreads(1);
    EXPECT(run_case(&current, &on_heap, &expected_hash) == 0);
    for (int64_t position = 0; position < 12; position++) {
        until_failure = position;
        use_operator();
    }
    until_failure = -1;
    EXPECT(use_operator());
}

static void test_failures(bool checked) {
    int file = mkstemp(config_path);
    EXPECT(file >= 0 && write(file, "{}", 2) == 2 && close(file) == 0);
    fail_table_growth();
    fail_each_allocation(use_runtime, checked);
    unlink(config_path);
    EXPECT(!aclrtSetDevice(0) && !aclrtMalloc(&graphs_memory, 8, ACL_MEM_MALLOC_HUGE_FIRST) && use_graph());
    fail_each_allocation(use_graph, checked);
    EXPECT(!aclrtFree(graphs_memory));
    fail_thread_creation();
    EXPECT(aclrefGetFindingCount() == 0);
    Entropy entropy = {.state = 11};
    for (const Signature *op = signatures; op < signatures + signature_count; op++) {
        uint64_t findings;
        do { /* a case may earn a finding by itself, as the maximum of nothing does */
            findings = aclrefGetFindingCount();
            current = draw_case(&entropy, op, is_drawn_by_hand(op) ? 3 : 2);
        } while (run_case(&current, &on_heap, &expected_hash) != 0 || aclrefGetFindingCount() != findings);
        fail_each_allocation(use_operator, checked);
        EXPECT(aclrefGetFindingCount() == findings);
    }
}

/* Launches wander through a pool and are never waited for; every fourth is refused in one phase or the other. */
static void call_once(char *pool, int64_t round) {
    const int64_t whole = 8, half = round % 8 == 3 ? 5 : 4;
    aclTensor *self = aclCreateTensor(&whole, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, pool);
    aclTensor *out = aclCreateTensor(&half, 1, ACL_FLOAT, NULL, 8 + round / 256 % 4000 * 4, ACL_FORMAT_ND, NULL, 0,
                                     round % 8 == 7 ? NULL : pool);
    uint64_t size;
    aclOpExecutor *executor = NULL;
    aclnnGluGetWorkspaceSize(self, 0, out, &size, &executor);
    EXPECT((aclnnGlu(NULL, 0, executor, NULL) != 0) == (round % 4 == 3));
    EXPECT(!aclDestroyTensor(self) && !aclDestroyTensor(out));
    void *scratch;
    if (round % 16 == 0) EXPECT(!aclrtMalloc(&scratch, 100, ACL_MEM_MALLOC_HUGE_FIRST) && !aclrtFree(scratch));
}

static void test_million(void) {
    enum { CALLS = 1000000, POOL = 1 << 16, NOISE = 1 << 16 };
    void *pool;
    EXPECT(!aclrtSetDevice(0) && !aclrtMalloc(&pool, POOL, ACL_MEM_MALLOC_HUGE_FIRST) &&
           !aclrtMemset(pool, POOL, 0, POOL));
    /* The checker prints each refusal, and these would be too many for a log. */
    int log = dup(STDERR_FILENO);
    EXPECT(freopen("/dev/null", "w", stderr));
    int64_t settled = 0;
    for (int64_t round = 0; round < CALLS; round++) {
        if (round == CALLS / 2) settled = live_bytes;
        call_once(pool, round);
    }
    EXPECT(fflush(stderr) == 0 && dup2(log, STDERR_FILENO) >= 0);
    EXPECT(live_bytes <= settled + NOISE && live_bytes < 4 << 20);
    EXPECT(!aclrtSynchronizeDevice() && !aclrtFree(pool) && aclrefGetFindingCount() == 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    const char *check = getenv("ACLNN_REF_CHECK");
    if (!strcmp(argv[1], "million"))
        test_million();
    else
        test_failures(check && strcmp(check, "0") != 0);
    return 0;
}
