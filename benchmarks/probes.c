/* Prints what Python cannot time: the FMA peak in GFLOP/s, and the microseconds of a tiny call and of a large one. */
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

enum { CHAINS = 14, STEPS = 5000000, ROUNDS = 5, MAX_THREADS = 1024 };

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

static aclTensor *create_tensor(int64_t rows, int64_t width, void **data) {
    const int64_t shape[] = {rows, width};
    size_t bytes = (size_t)(rows * width) * sizeof(float);
    if (aclrtMalloc(data, bytes, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtMemset(*data, bytes, 0x3F, bytes)) exit(1);
    return aclCreateTensor(shape, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 2, *data);
}

/* Of both phases of one GluBackward. */
static double time_call(int64_t rows, int64_t width, int calls) {
    void *data[3];
    aclTensor *tensors[3];
    for (int i = 0; i < 3; i++) tensors[i] = create_tensor(rows, i ? width : width / 2, &data[i]);
    double start = seconds();
    for (int call = 0; call < calls; call++) {
        uint64_t size;
        aclOpExecutor *executor;
        if (aclnnGluBackwardGetWorkspaceSize(tensors[0], tensors[1], -1, tensors[2], &size, &executor) ||
            aclnnGluBackward(NULL, size, executor, NULL))
            exit(1);
    }
    double elapsed = seconds() - start;
    if (aclrtSynchronizeDevice()) exit(1);
    for (int i = 0; i < 3; i++)
        if (aclDestroyTensor(tensors[i]) || aclrtFree(data[i])) exit(1);
    return elapsed / calls;
}

static double time_tiny_call(void) {
    return time_call(8, 6, 20000);
}

static double time_large_call(void) {
    return time_call(1024, 4096, 10);
}

static double best_of(double (*measure)(void)) {
    double best = measure();
    for (int round = 1; round < ROUNDS; round++) {
        double next = measure();
        if (next < best) best = next;
    }
    return best;
}

int main(void) {
    double flops = 2.0 * LANES * CHAINS * STEPS * aclrefGetThreads();
    if (aclInit(NULL) || aclrtSetDevice(0)) return 1;
    printf("%f %f %f\n", flops / best_of(time_peak) / 1e9, best_of(time_tiny_call) * 1e6,
           best_of(time_large_call) * 1e6);
    return aclrtResetDevice(0) || aclFinalize();
}
