#include "runtime/lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}
static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

int runtime_lock(void) {
    lock();
    return 0;
}

void runtime_unlock(const int *guard) {
    (void)guard;
    unlock();
}

/* A child must not inherit the state half changed. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}
