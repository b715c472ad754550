/* The linker sends the library's calls of the pool through here, so that a test can tell whether it met the threads. */
#include <stdatomic.h>

#include "cases.h"
#include "core/pool.h"

static _Atomic int64_t shared_jobs;

void __real_parallel_for(int threads, int64_t count, Task *task, void *context);

void __wrap_parallel_for(int threads, int64_t count, Task *task, void *context) {
    shared_jobs += threads > 1 && count > 1;
    __real_parallel_for(threads, count, task, context);
}

int64_t shared_job_count(void) {
    return shared_jobs;
}
