/* Threads that share a stream, an executor and a graph. Every piece of work adds 1, so any that overlap lose a count.
 */
#include <pthread.h>
#include <sched.h>

#include "aclnnop/aclnn_add.h"
#include "expect.h"

enum { THREADS = 4, ROUNDS = 300, LENGTH = 4096, BACKLOG = 5000 };

/* A row of counts for the shared stream, and one for each thread's own. */
static int32_t (*counts)[LENGTH];
static aclrtStream shared;
static aclmdlRI graph;

typedef struct {
    aclTensor *target;
    aclOpExecutor *executor;
} Adder;

static Adder adder, rebound_adder;
static pthread_mutex_t rebinding = PTHREAD_MUTEX_INITIALIZER;

static Adder plan_adder(const aclScalar *one) {
    const int64_t length = LENGTH;
    Adder planned = {.target = aclCreateTensor(&length, 1, ACL_INT32, NULL, 0, ACL_FORMAT_ND, NULL, 0, counts)};
    EXPECT(!aclnnInplaceAddsGetWorkspaceSize(planned.target, one, one, &(uint64_t){0}, &planned.executor));
    EXPECT(!aclSetAclOpExecutorRepeatable(planned.executor));
    return planned;
}

static void add_to(int32_t *row, aclrtStream stream) {
    pthread_mutex_lock(&rebinding);
    EXPECT(!aclSetTensorAddr(rebound_adder.executor, 0, rebound_adder.target, row));
    EXPECT(!aclnnInplaceAdds(NULL, 0, rebound_adder.executor, stream));
    pthread_mutex_unlock(&rebinding);
}

static void add_on_the_host(void *row) {
    for (int i = 0; i < LENGTH; i++) ((int32_t *)row)[i]++;
    sched_yield();
}

static void *count(void *row) {
    aclrtStream own;
    EXPECT(!aclrtSetDevice(0) && !aclrtCreateStream(&own));
    for (int round = 0; round < ROUNDS; round++) {
        EXPECT(!aclrtLaunchHostFunc(own, add_on_the_host, row));
        add_to(row, own);
        add_to(counts[0], shared);
        EXPECT(!aclnnInplaceAdds(NULL, 0, adder.executor, shared) && !aclmdlRIExecuteAsync(graph, shared));
        EXPECT(round % 8 || (!aclrtLaunchHostFunc(shared, add_on_the_host, counts) && !aclrtSynchronizeStream(shared)));
    }
    EXPECT(!aclrtDestroyStream(own) && !aclrtResetDevice(0));
    return NULL;
}

/* A queue may grow without limit behind a wait. Once it moves, it holds its caller back, and then lets it go on. */
static void outrun_the_queue(void) {
    aclrtNotify start;
    EXPECT(!aclrtCreateNotify(&start, 0) && !aclrtWaitAndResetNotify(start, shared, 0));
    for (int i = 0; i < 2 * BACKLOG; i++) {
        if (i == BACKLOG) EXPECT(!aclrtRecordNotify(start, NULL));
        add_to(counts[0], shared);
    }
    EXPECT(!aclrtDestroyNotify(start));
}

int main(void) {
    const size_t bytes = (1 + THREADS) * sizeof *counts;
    aclScalar *one = aclCreateScalar(&(int32_t){1}, ACL_INT32);
    EXPECT(!aclrtSetDevice(0) && !aclrtCreateStream(&shared) && !aclrtMallocHost((void **)&counts, bytes));
    EXPECT(!aclrtMemset(counts, bytes, 0, bytes));
    adder = plan_adder(one);
    rebound_adder = plan_adder(one);
    EXPECT(!aclmdlRICaptureBegin(shared, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    add_to(counts[0], shared);
    EXPECT(!aclmdlRICaptureEnd(shared, &graph));

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) EXPECT(!pthread_create(&threads[i], NULL, count, counts[1 + i]));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    outrun_the_queue();
    EXPECT(!aclDestroyAclOpExecutor(adder.executor) && !aclDestroyAclOpExecutor(rebound_adder.executor));
    EXPECT(!aclrtSynchronizeDevice());
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(counts[0][i] == THREADS * (3 * ROUNDS + (ROUNDS + 7) / 8) + 2 * BACKLOG);
        for (int thread = 1; thread <= THREADS; thread++) EXPECT(counts[thread][i] == 2 * ROUNDS);
    }
    return 0;
}
