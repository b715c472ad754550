#include "core/threads.h"

#include "core/arith.h"

bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument) {
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, saved;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    bool has_started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return has_started;
}

bool thread_start_detached(void *(*function)(void *), void *argument) {
    pthread_t thread;
    return thread_start(&thread, function, argument) && pthread_detach(thread) == 0;
}

sigset_t hold_back_all_but_sigint(void) {
    sigset_t others, saved;
    sigfillset(&others);
    sigdelset(&others, SIGINT);
    pthread_sigmask(SIG_BLOCK, &others, &saved);
    return saved;
}
