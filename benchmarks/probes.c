/* Prints what Python cannot time: the FMA peak in GFLOP/s, and the microseconds of a tiny call. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "aclnn_ref.h"
#include "aclnnop/aclnn_glu_backward.h"

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

enum { CHAINS = 14, STEPS = 5000000, CALLS = 20000, ROUNDS = 30, MAX_THREADS = 1024 };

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

static double time_tiny_calls(void) {
    static float grad[24], self[48], out[48];
    const int64_t half[] = {2, 4, 3}, whole[] = {2, 4, 6};
    aclTensor *tensors[] = {aclCreateTensor(half, 3, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, half, 3, grad),
                            aclCreateTensor(whole, 3, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, whole, 3, self),
                            aclCreateTensor(whole, 3, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, whole, 3, out)};
    double start = seconds();
    for (int call = 0; call < CALLS; call++) {
        uint64_t size;
        aclOpExecutor *executor;
        if (aclnnGluBackwardGetWorkspaceSize(tensors[0], tensors[1], -1, tensors[2], &size, &executor) ||
            aclnnGluBackward(NULL, size, executor, NULL))
            exit(1);
    }
    double elapsed = seconds() - start;
    for (int i = 0; i < 3; i++) aclDestroyTensor(tensors[i]);
    return elapsed;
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
    printf("%f %f\n", flops / best_of(time_peak) / 1e9, best_of(time_tiny_calls) / CALLS * 1e6);
    return 0;
}
