/* The host waits for queued work. No such wait hangs in silence: it ends, or says what holds it up. */
#pragma once

#include "runtime/streams/stream.h"

enum { NO_TIMEOUT = -1 };

/* One call's wait. */
typedef struct {
    const char *function;
    int32_t timeout;     /* in milliseconds, or NO_TIMEOUT */
    aclError expiry;     /* the status if it ends unmet, for whatever reason */
    bool is_closing;     /* what it waits for is about to be destroyed, so it gives up on work that is stuck */
    const char *awaited; /* what it waits for, if that is no stream */

    /* These start as 0, and are wait_longer's. The times are in nanoseconds. */
    int64_t started, interrupted_at, next_look;
    uint64_t obstacle;      /* the number of the entry that holds everything up */
    uint64_t latest_number; /* of any entry, to tell whether streams still get work */
    int64_t obstacle_since, quiet_since;
    bool is_hopeless, has_told;
} Wait;

static inline Wait stream_wait(const char *function, int32_t timeout) {
    return (Wait){.function = function, .timeout = timeout, .expiry = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT};
}

static inline Wait closing_wait(const char *function) {
    Wait wait = stream_wait(function, NO_TIMEOUT);
    wait.is_closing = true;
    return wait;
}

aclError check_timeout(const char *function, int32_t timeout);

/*
 * Call this for as long as a condition is unmet, with the busy stream that is in the way, or NULL. It lets go of the
 * lock for a while, or fails with the wait's expiry.
 */
aclError wait_longer(Wait *wait, const Stream *stream);

/* Whether the wait must go on for the stream's entries up to that number. If so, their end will wake it. */
bool is_in_the_way(const Wait *wait, Stream *stream, uint64_t number);

/* The host has waited for the stream. Adds its failure, if it has one, to the `status` and message so far. */
aclError conclude_wait(const Wait *wait, Stream *stream, aclError status);

/* Waits for the entries that the stream has now, and returns its failure. */
aclError stream_synchronize(Wait *wait, Stream *stream);

/* Calls the program's code without the lock. `held_up` is the stream that waits for it, or NULL. */
void run_host_code(void (*function)(void *), void *argument, aclrtStream held_up);
