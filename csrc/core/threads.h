/* Threads of the library's own, and the signals that a thread takes. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The program's signal handlers run on the program's threads, so the new one takes no signal but its own faults. */
bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* The same, for a thread that nobody joins. */
bool thread_start_detached(void *(*function)(void *), void *argument);

/* For a wait, whose interruption can then only mean SIGINT. Returns the mask to put back after it. */
sigset_t hold_back_all_but_sigint(void);
