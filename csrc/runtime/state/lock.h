/* One lock guards all of the runtime's state. It is never held while an operator runs or memory is copied. */
#pragma once

#include <stdbool.h>

int runtime_lock(void);
void runtime_unlock(const int *guard);

/*
 * For a wait that is sure to end. It lets go of the lock until another thread calls runtime_wake_all, or for no reason.
 * Both need the lock held.
 */
void runtime_wait(void);
void runtime_wake_all(void);

/* For assertions. ThreadSanitizer misses most reads without the lock, since every call takes it again so soon. */
bool runtime_is_locked(void);

/* A number above 0 that changes in a forked child, where no other thread's work goes on. */
unsigned runtime_epoch(void);

/* For a signal handler, whose own thread may hold the lock: it gives up after a moment, and returns false. */
bool runtime_lock_unless_stuck(void);

/* Holds the lock to the end of the enclosing block. Internal functions that touch state expect it to be held. */
#define HOLD_RUNTIME_LOCK __attribute__((cleanup(runtime_unlock), unused)) const int runtime_guard = runtime_lock()
