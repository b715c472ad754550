#include "core/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/float_mode.h"
#include "core/settings.h"

/*
 * A spin is long enough to bridge the gap between two calls from Python, and short enough not to starve
 * another library. A long job pushes the caller out of the caches, which widens that gap. So a worker may
 * spin for half of what it worked.
 */
enum { SPIN_NANOSECONDS = 80000, LONGEST_SPIN_NANOSECONDS = 400000 };

/* The default stack of 8 MiB is far more than a task needs, and counts against `ulimit -v`. */
enum { STACK_BYTES = 1 << 20, ADDRESSES_LEFT_PER_STACK = 4 };

typedef struct {
    Task *task;
    void *context;
    int64_t count;
    int threads, joined;
} Posting;

/* Each thread starts on a range of its own, so that it mostly runs neighbouring tasks, and then helps the others. */
static struct {
    _Alignas(64) _Atomic int64_t next;
    int64_t end;
} shares[MAX_THREADS];

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    Posting *open_job; /* the job that workers may still join */
    bool busy;
    int workers;
    atomic_uint jobs_posted;
    atomic_uint working;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static void run_tasks(Posting *job, int slot) {
    for (int turn = 0; turn < job->threads; turn++) {
        int share = (slot + turn) % job->threads;
        for (int64_t index; (index = shares[share].next++) < shares[share].end;) job->task(job->context, index, slot);
    }
}

/* Spins for a moment while (*value == expected) is `equal`. */
static void spin_while(const atomic_uint *value, unsigned expected, bool equal, int64_t nanoseconds) {
    int64_t deadline = now_nanoseconds() + clamp64(nanoseconds, SPIN_NANOSECONDS, LONGEST_SPIN_NANOSECONDS);
    while ((*value == expected) == equal && now_nanoseconds() < deadline) continue;
}

/* The lock is held for moments only, and going to sleep on it would cost more than a small job. */
static void lock_eagerly(void) {
    for (int tries = 0; tries < 200; tries++)
        if (pthread_mutex_trylock(&pool.lock) == 0) return;
    pthread_mutex_lock(&pool.lock);
}

/* Called with the lock held. */
static void help_with(Posting *job) {
    int slot = job->joined++;
    pool.working++;
    pthread_mutex_unlock(&pool.lock);
    run_tasks(job, slot);
    pthread_mutex_lock(&pool.lock);
    if (--pool.working == 0) pthread_cond_signal(&pool.finished);
}

static void *work(void *unused) {
    float_mode_enter(); /* a new thread inherits its creator's */
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        unsigned seen = pool.jobs_posted;
        if (pool.open_job && pool.open_job->joined < pool.open_job->threads) {
            int64_t start = now_nanoseconds();
            help_with(pool.open_job);
            pthread_mutex_unlock(&pool.lock);
            spin_while(&pool.jobs_posted, seen, true, (now_nanoseconds() - start) / 2);
            lock_eagerly();
        }
        while (pool.jobs_posted == seen) pthread_cond_wait(&pool.posted, &pool.lock);
    }
    return unused;
}

/* Workers only add speed, so their stacks must leave most of a limited address space to the program. */
static int affordable_workers(int wanted) {
    for (; wanted > pool.workers; wanted /= 2) {
        size_t bytes = (size_t)wanted * STACK_BYTES * ADDRESSES_LEFT_PER_STACK;
        void *probe = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (probe != MAP_FAILED && munmap(probe, bytes) == 0) break;
    }
    return wanted;
}

/* Workers block every signal, so that the program's handlers run on the program's threads. */
static void start_workers(int wanted) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (pthread_t thread; pool.workers < wanted && pthread_create(&thread, &attributes, work, NULL) == 0;
         pool.workers++)
        pthread_detach(thread);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static bool post(Posting *job) {
    pthread_mutex_lock(&pool.lock);
    bool available = !pool.busy;
    if (available) {
        if (pool.workers < job->threads - 1) start_workers(affordable_workers(job->threads - 1));
        for (int64_t share = 0, next = 0; share < job->threads; share++) {
            shares[share].next = next;
            shares[share].end = next += job->count / job->threads + (share < job->count % job->threads);
        }
        pool.busy = true;
        pool.open_job = job;
        pool.jobs_posted++;
    }
    pthread_mutex_unlock(&pool.lock);
    if (!available) return false;
    for (int woken = 1; woken < job->threads; woken++) pthread_cond_signal(&pool.posted);
    return true;
}

/* Waits only for the workers that joined: one that wakes late finds the job closed. */
static void finish(void) {
    spin_while(&pool.working, 0, false, SPIN_NANOSECONDS);
    lock_eagerly();
    pool.open_job = NULL;
    while (pool.working) pthread_cond_wait(&pool.finished, &pool.lock);
    pool.busy = false;
    pthread_mutex_unlock(&pool.lock);
}

void parallel_for(int threads, int64_t count, Task *task, void *context) {
    Posting job = {
        .task = task, .context = context, .count = count, .threads = (int)min64(threads, count), .joined = 1};
    if (job.threads > 1 && post(&job)) {
        run_tasks(&job, 0);
        finish();
        return;
    }
    for (int64_t index = 0; index < count; index++) task(context, index, 0);
}

static void lock_for_fork(void) {
    pthread_mutex_lock(&pool.lock);
}
static void unlock_after_fork(void) {
    pthread_mutex_unlock(&pool.lock);
}

/* Only the forking thread exists in the child, which starts its own workers when it needs them. */
static void reset_in_child(void) {
    pool.posted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool.finished = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool.open_job = NULL;
    pool.busy = false;
    pool.workers = 0;
    pool.working = 0;
    unlock_after_fork();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_for_fork, unlock_after_fork, reset_in_child);
}
