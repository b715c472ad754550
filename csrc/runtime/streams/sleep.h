/*
 * Sleeping until the streams get further, which may be never. (The lock's own runtime_wait is for what is sure to end,
 * such as a launch on another thread.) Each function needs the lock, and lets go of it while it sleeps or looks.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Sleeps until wake_sleepers, until that time on the monotonic clock, or for no reason. `has_deadline` says that the
 * thread will go on even if nothing happens. Returns whether a handler of SIGINT ran.
 */
bool sleep_until(int64_t time, bool has_deadline);
void wake_sleepers(void);

/* Whether no other thread of the process can ever go on. `catch_up` is called to do whatever is due by then. */
bool all_others_are_stuck(void (*catch_up)(void));
