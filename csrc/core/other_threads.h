/* What the process's other threads are doing, as far as Linux tells. */
#pragma once

#include <stdbool.h>

/*
 * Whether there was a moment at which each other thread slept until a thread of this process would wake it. Those that
 * sleep on `own_futex` count as such, with or without a timeout. The answer is false in any doubt.
 */
bool other_threads_are_asleep(const void *own_futex);
