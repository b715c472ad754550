/* This uses a futex, since a wait on a condition variable does not return for a signal. */
#include "runtime/streams/sleep.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/other_threads.h"
#include "core/threads.h"
#include "runtime/state/lock.h"

/* The futex. It counts whatever might let a thread go on. */
static _Atomic uint32_t changes;

static int sleepers, sleepers_with_deadline;

static bool wait_on_futex(uint32_t seen, int64_t time) {
    sigset_t saved = hold_back_all_but_sigint();
    struct timespec until = {.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
    long result = syscall(SYS_futex, &changes, FUTEX_WAIT_BITSET_PRIVATE, seen, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    bool was_interrupted = result < 0 && errno == EINTR;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return was_interrupted;
}

bool sleep_until(int64_t time, bool has_deadline) {
    uint32_t seen = changes;
    sleepers++;
    sleepers_with_deadline += has_deadline;
    runtime_unlock(NULL);
    bool was_interrupted = wait_on_futex(seen, time);
    runtime_lock();
    sleepers--;
    sleepers_with_deadline -= has_deadline;
    if (has_deadline) changes++;
    return was_interrupted;
}

void wake_sleepers(void) {
    changes++;
    if (sleepers > 0) syscall(SYS_futex, &changes, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
}

bool all_others_are_stuck(void (*catch_up)(void)) {
    if (sleepers_with_deadline > 0) return false;
    uint32_t seen = changes;
    runtime_unlock(NULL);
    bool are_asleep = other_threads_are_asleep((const void *)&changes);
    runtime_lock();
    catch_up();
    return are_asleep && changes == seen && sleepers_with_deadline == 0;
}

static void forget_sleepers(void) {
    sleepers = sleepers_with_deadline = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_sleepers);
}
