/* Many threads, forks and the caller's floating-point modes leave results alone. */
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aclnn/opdev/op_errno.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "cases.h"

enum { CASES_PER_OPERATOR = 3, THREADS = 8, FORKS = 40, LARGE_ATTEMPTS = 20, MOST_ATTEMPTS = 10000 };

static int case_count;
static Case *cases;
static uint64_t *expected;
static atomic_bool stop;

/* A sanitizer's own allocator may be left locked in a child, so those builds keep it idle during a fork. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const bool may_fork_during_work = false;
#else
static const bool may_fork_during_work = true;
#endif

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
    Place place = {.allocate = allocate_device, .release = release_device, .on_device = true};
    aclrtEvent event;
    EXPECT(!aclrtSetDevice(0) && !aclrtCreateStream(&place.stream) && !aclrtCreateEvent(&event));
    for (int i = *(int *)first; i < case_count; i += THREADS / 2) {
        check_case(i, &place);
        EXPECT(!aclrtRecordEvent(event, place.stream) && !aclrtStreamWaitEvent(NULL, event) &&
               !aclrtSynchronizeDevice());
    }
    EXPECT(!aclrtDestroyEvent(event) && !aclrtDestroyStream(place.stream) && !aclrtResetDevice(0));
    return NULL;
}

/* A repeatable sum of ones, whose executor all the threads launch. */
enum { ONES = 1 << 18 };
static struct {
    float ones[ONES], total;
    aclTensor *input, *output;
    aclIntArray *axes;
    aclOpExecutor *executor;
    uint64_t size;
    atomic_int launches;
} sum;

static void plan_sum(void) {
    const int64_t count = ONES;
    for (int i = 0; i < ONES; i++) sum.ones[i] = 1;
    sum.input = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, sum.ones);
    sum.output = aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, &sum.total);
    sum.axes = aclCreateIntArray(NULL, 0);
    EXPECT(
        !aclnnReduceSumGetWorkspaceSize(sum.input, sum.axes, false, ACL_FLOAT, sum.output, &sum.size, &sum.executor));
    EXPECT(sum.size > 0 && !aclSetAclOpExecutorRepeatable(sum.executor) && !aclrefMarkHostExecutor(sum.executor));
}

static void *launch_sum_until_it_ends(void *unused) {
    void *workspace = malloc(sum.size);
    aclnnStatus status;
    while (!(status = aclnnReduceSum(workspace, sum.size, sum.executor, NULL))) sum.launches++;
    EXPECT(status == ACLNN_ERR_INNER);
    free(workspace);
    return unused;
}

/*
 * Each launch brings its own workspace. The executor is forked, and then destroyed, while the threads are running it.
 */
static void test_one_executor(void) {
    pthread_t threads[THREADS];
    plan_sum();
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, launch_sum_until_it_ends, NULL) == 0);
    while (sum.launches < 300) usleep(100);
    for (int i = 0; i < FORKS && may_fork_during_work; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(aclnnReduceSum(malloc(sum.size), sum.size, sum.executor, NULL) || sum.total != ONES);
        }
        EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
    EXPECT(aclDestroyAclOpExecutor(sum.executor) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    EXPECT(sum.total == ONES && !aclDestroyTensor(sum.input) && !aclDestroyTensor(sum.output));
    EXPECT(!aclDestroyIntArray(sum.axes));
}

/* Two threads run each case, at about the same time. */
static void test_threads(void) {
    pthread_t threads[THREADS];
    int firsts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        firsts[i] = i / 2;
        EXPECT(pthread_create(&threads[i], NULL, use_device, &firsts[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *keep_busy(void *unused) {
    for (int i = 0; !stop && may_fork_during_work; i++) check_case(i % case_count, &on_heap);
    return unused;
}

static void test_fork(void) {
    pthread_t busy;
    for (int i = 0; i < case_count; i++) check_case(i, &on_heap); /* the pool has threads from the first fork on */
    EXPECT(pthread_create(&busy, NULL, keep_busy, NULL) == 0);
    if (!may_fork_during_work) pthread_join(busy, NULL);
    for (int i = 0; i < FORKS; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            check_case(i % case_count, &on_heap);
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
        for (int i = 0; i < case_count; i++) check_case(i, &on_heap);
        volatile float one = 1, tiny = 0x1p-30F, sum = one + tiny;
        EXPECT((sum > 1) == (roundings[r] == FE_UPWARD) && fegetround() == roundings[r] && keeps_subnormals() == kept);
    }
}

/* Passing a `float` argument would otherwise round it, here in the caller, by the mode that is being tried. */
static void make_reals_floats(Case *c) {
    for (int i = 0; i < c->op->parameter_count; i++) c->arguments[i].real = (float)c->arguments[i].real;
}

/* The checker rightly reports the extreme of an empty tensor. */
static bool starts_empty(const Case *c) {
    const List *shape = &c->arguments->tensors->shape;
    for (int axis = 0; axis < shape->length; axis++)
        if (shape->at[axis] == 0) return true;
    return false;
}

/* Subnormal data shows a flush-to-zero mode that has leaked in, which data near 1 would hide. */
static void draw_cases(void) {
    static const Data kinds_of_data[CASES_PER_OPERATOR] = {NEAR_ONE, FIRST_IS_TINY, WITH_EXTREMES};
    Entropy entropy = {.state = 7};
    case_count = CASES_PER_OPERATOR * signature_count;
    cases = calloc((size_t)case_count, sizeof *cases);
    expected = calloc((size_t)case_count, sizeof *expected);
    for (int i = 0; i < case_count; i++) {
        /* The general operators share their engines, so it is enough that some of them reach the threads. */
        bool is_small = !is_drawn_by_hand(&signatures[i % signature_count]) && i % 7 != 0;
        /* Some large cases are never accepted, such as Multinomial's with extreme weights, so small ones follow. */
        for (int attempt = 0;; attempt++) {
            EXPECT(attempt < MOST_ATTEMPTS);
            cases[i] =
                draw_case(&entropy, &signatures[i % signature_count], is_small || attempt >= LARGE_ATTEMPTS ? 1 : 5);
            cases[i].data = kinds_of_data[i / signature_count];
            make_reals_floats(&cases[i]);
            if (!starts_empty(&cases[i]) && run_case(&cases[i], &on_heap, &expected[i]) == 0) break;
        }
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    aclrefSetThreads(1);
    draw_cases();
    aclrefSetThreads(3);
    if (!strcmp(argv[1], "threads")) test_threads();
    if (!strcmp(argv[1], "executor")) test_one_executor();
    if (!strcmp(argv[1], "fork")) test_fork();
    if (!strcmp(argv[1], "modes")) test_modes();
    EXPECT(shared_job_count() > 0);
    return 0;
}
