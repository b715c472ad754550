/* The thread pool. */
#pragma once

#include <stdint.h>

/* `slot` is below the job's thread count, and no two running tasks of a job share one. */
typedef void Task(void *context, int64_t index, int slot);

/*
 * Runs tasks 0 to count - 1 on up to `threads` threads, the caller among them. If the pool is busy or cannot start
 * threads, the caller does more of the work itself.
 */
void parallel_for(int threads, int64_t count, Task *task, void *context);
