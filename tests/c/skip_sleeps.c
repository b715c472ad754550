/*
 * Random calls often wait for what never comes. The linker sends the library's sleeps and its clock here. The sleep of
 * a test's own thread only lets others run, and puts the clock forward, so a timeout of seconds costs nothing.
 */
#include <sched.h>
#include <stdatomic.h>

#include "core/clock.h"
#include "runtime/state/lock.h"

_Thread_local bool skips_sleeps;
static _Atomic int64_t skipped_seconds;

int __real_clock_gettime(clockid_t clock, struct timespec *time);
bool __real_sleep_until(int64_t time, bool has_deadline);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    int result = __real_clock_gettime(clock, time);
    if (clock == CLOCK_MONOTONIC) time->tv_sec += skipped_seconds;
    return result;
}

bool __wrap_sleep_until(int64_t time, bool has_deadline) {
    if (!skips_sleeps) return __real_sleep_until(time - skipped_seconds * SECOND, has_deadline);
    runtime_unlock(NULL);
    sched_yield();
    runtime_lock();
    skipped_seconds++;
    return false;
}
