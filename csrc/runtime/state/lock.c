#include "runtime/state/lock.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static unsigned epoch = 1;
static bool is_locked;

static void lock(void) {
    pthread_mutex_lock(&mutex);
    is_locked = true;
}
static void unlock(void) {
    is_locked = false;
    pthread_mutex_unlock(&mutex);
}

int runtime_lock(void) {
    lock();
    return 0;
}

bool runtime_lock_unless_stuck(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(&mutex, &deadline) == 0;
}

void runtime_unlock(const int *guard) {
    (void)guard;
    unlock();
}

void runtime_wait(void) {
    is_locked = false;
    pthread_cond_wait(&woken, &mutex);
    is_locked = true;
}

bool runtime_is_locked(void) {
    return is_locked;
}

void runtime_wake_all(void) {
    pthread_cond_broadcast(&woken);
}

unsigned runtime_epoch(void) {
    return epoch;
}

static void start_child(void) {
    woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    epoch++;
    unlock();
}

/* A child must not inherit the state half changed. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock, unlock, start_child);
}
