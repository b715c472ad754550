/* One lock guards all of the runtime's state. It is never held while an operator runs or memory is copied. */
#pragma once

int runtime_lock(void);
void runtime_unlock(const int *guard);

/* Holds the lock to the end of the enclosing block. Internal functions that touch state expect it to be held. */
#define HOLD_RUNTIME_LOCK __attribute__((cleanup(runtime_unlock), unused)) const int runtime_guard = runtime_lock()
