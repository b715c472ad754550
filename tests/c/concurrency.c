/* Many threads, forks and the caller's floating-point modes leave results alone. */
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

enum { CASES = 3 * OPERATORS, THREADS = 8, FORKS = 40 };

static Case cases[CASES];
static uint64_t expected[CASES];
static atomic_bool stop;

static void check_case(int index, const Place *place) {
    uint64_t hash;
    EXPECT(run_case(&cases[index], place, &hash) == 0 && hash == expected[index]);
}

static void *allocate_device(size_t bytes) {
    void *memory;
    EXPECT(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS);
    return memory;
}

static void release_device(void *memory, size_t bytes) {
    (void)bytes;
    EXPECT(aclrtFree(memory) == ACL_SUCCESS);
}

static void *use_device(void *first) {
    Place place = {allocate_device, release_device, .on_device = true};
    aclrtEvent event;
    EXPECT(!aclrtSetDevice(0) && !aclrtCreateStream(&place.stream) && !aclrtCreateEvent(&event));
    for (int i = 0; i < CASES; i++) {
        check_case((*(int *)first + i) % CASES, &place);
        EXPECT(!aclrtRecordEvent(event, place.stream) && !aclrtStreamWaitEvent(NULL, event) &&
               !aclrtSynchronizeDevice());
    }
    EXPECT(!aclrtDestroyEvent(event) && !aclrtDestroyStream(place.stream) && !aclrtResetDevice(0));
    return NULL;
}

static void test_threads(void) {
    pthread_t threads[THREADS];
    int firsts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        firsts[i] = 5 * i;
        EXPECT(pthread_create(&threads[i], NULL, use_device, &firsts[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* AddressSanitizer's own allocator may be left locked in a child, so that build keeps it idle during a fork. */
#ifdef __SANITIZE_ADDRESS__
static const bool may_fork_during_work = false;
#else
static const bool may_fork_during_work = true;
#endif

static void *keep_busy(void *unused) {
    for (int i = 0; !stop && may_fork_during_work; i++) check_case(i % CASES, &on_heap);
    return unused;
}

static void test_fork(void) {
    pthread_t busy;
    EXPECT(pthread_create(&busy, NULL, keep_busy, NULL) == 0);
    if (!may_fork_during_work) pthread_join(busy, NULL);
    for (int i = 0; i < FORKS; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            check_case(i % CASES, &on_heap);
            _exit(0);
        }
        EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
    stop = true;
    if (may_fork_during_work) pthread_join(busy, NULL);
}

static void flush_to_zero(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

/* Half the smallest normal number, which is 0 while subnormals are flushed. */
static bool keeps_subnormals(void) {
    volatile float smallest = 0x1p-126F, half = smallest / 2;
    return half != 0;
}

static void test_modes(void) {
    const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    flush_to_zero();
    bool kept = keeps_subnormals();
    for (int r = 0; r < COUNT(roundings); r++) {
        fesetround(roundings[r]);
        aclrefSetThreads(4 + r); /* a new worker, which inherits the modes */
        for (int i = 0; i < CASES; i++) check_case(i, &on_heap);
        volatile float one = 1, tiny = 0x1p-30F, sum = one + tiny;
        EXPECT((sum > 1) == (roundings[r] == FE_UPWARD) && fegetround() == roundings[r] && keeps_subnormals() == kept);
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    Entropy entropy = {.state = 7};
    aclrefSetThreads(1);
    for (int i = 0; i < CASES; i++) {
        cases[i] = draw_case(&entropy, (Op)(i % OPERATORS), 5);
        EXPECT(run_case(&cases[i], &on_heap, &expected[i]) == 0);
    }
    aclrefSetThreads(3);
    (!strcmp(argv[1], "threads") ? test_threads : !strcmp(argv[1], "fork") ? test_fork : test_modes)();
    return 0;
}
