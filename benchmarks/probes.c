/* Prints what Python cannot time: the FMA peak in GFLOP/s, and the microseconds of tiny and large calls. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "acl/acl.h"
#include "aclnn_ref.h"
#include "aclnnop/aclnn_glu_backward.h"

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

enum { CHAINS = 14, STEPS = 5000000, ROUNDS = 5, MAX_THREADS = 1024, MAX_TENSOR_SETS = 667, MAX_STREAMS = 8 };

typedef float Vec __attribute__((vector_size(LANES * 4)));

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void *multiply_and_add(void *unused) {
    volatile float seed = 0.5F;
    Vec chains[CHAINS], half = (Vec){0} + seed;
    for (int i = 0; i < CHAINS; i++) chains[i] = half + (float)i;
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 16
        for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * half + half;
    for (int i = 0; i < CHAINS; i++) seed = chains[i][i % LANES];
    return unused;
}

static double time_peak(void) {
    pthread_t threads[MAX_THREADS];
    int count = aclrefGetThreads();
    double start = seconds();
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, multiply_and_add, NULL)) exit(1);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    return seconds() - start;
}

static aclTensor *describe(int64_t rows, int64_t width, void *data) {
    const int64_t shape[] = {rows, width};
    return aclCreateTensor(shape, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 2, data);
}

/* GluBackward calls that cut their tensors from one block, take turns on the streams, and are never waited for. */
typedef struct {
    int64_t rows, width;
    int tensor_sets, streams, calls;
} Calls;

static void glu_backward(aclTensor *const *tensors, aclrtStream stream) {
    uint64_t size;
    aclOpExecutor *executor;
    if (aclnnGluBackwardGetWorkspaceSize(tensors[0], tensors[1], -1, tensors[2], &size, &executor) ||
        aclnnGluBackward(NULL, size, executor, stream))
        exit(1);
}

/* The seconds of both phases of one call. */
static double time_calls(Calls plan) {
    size_t tensor_bytes = (size_t)(plan.rows * plan.width) * sizeof(float), bytes = 3 * plan.tensor_sets * tensor_bytes;
    aclTensor *tensors[3 * MAX_TENSOR_SETS];
    aclrtStream streams[MAX_STREAMS];
    char *block;
    if (aclrtMalloc((void **)&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtMemset(block, bytes, 0x3F, bytes))
        exit(1);
    for (int i = 0; i < 3 * plan.tensor_sets; i++)
        tensors[i] = describe(plan.rows, i % 3 ? plan.width : plan.width / 2, block + i * tensor_bytes);
    for (int i = 0; i < plan.streams; i++)
        if (aclrtCreateStream(&streams[i])) exit(1);
    double start = seconds();
    for (int call = 0; call < plan.calls; call++) {
        int set = call % plan.tensor_sets;
        glu_backward(&tensors[3 * set], streams[set % plan.streams]);
    }
    double elapsed = seconds() - start;
    for (int i = 0; i < plan.streams; i++)
        if (aclrtDestroyStream(streams[i])) exit(1);
    for (int i = 0; i < 3 * plan.tensor_sets; i++)
        if (aclDestroyTensor(tensors[i])) exit(1);
    if (aclrtFree(block) || aclrefGetFindingCount()) exit(1);
    return elapsed / plan.calls;
}

/* 667 sets of three tensors keep 2,001 uses pending. */
static const Calls timed_calls[] = {{8, 6, 1, 1, 20000},
                                    {8, 6, MAX_TENSOR_SETS, 1, 20000},
                                    {8, 6, MAX_TENSOR_SETS, MAX_STREAMS, 20000},
                                    {1024, 4096, 1, 1, 10}};

/* Times the calls, or the FMA loop if there are none. */
static double best_of(const Calls *calls) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) best = fmin(best, calls ? time_calls(*calls) : time_peak());
    return best;
}

int main(void) {
    double flops = 2.0 * LANES * CHAINS * STEPS * aclrefGetThreads();
    if (aclInit(NULL) || aclrtSetDevice(0)) return 1;
    printf("%f\n", flops / best_of(NULL) / 1e9);
    for (size_t i = 0; i < sizeof timed_calls / sizeof *timed_calls; i++)
        printf("%f\n", best_of(&timed_calls[i]) * 1e6);
    return aclrtResetDevice(0) || aclFinalize();
}
