#include "runtime/streams/waiting.h"

#include <pthread.h>
#include <stdio.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "runtime/state/lock.h"
#include "runtime/streams/queue.h"
#include "runtime/streams/sleep.h"

#define BETWEEN_LOOKS (100 * MILLISECOND)

/* A program may handle Ctrl-C and go on, so work that is nearly done still gets the time to end. */
#define PATIENCE_AFTER_CTRL_C SECOND

/* How long one entry may hold everything up before that is said on stderr. */
#define SILENCE_FOR_A_WAIT (5 * SECOND)
#define SILENCE_FOR_HOST_CODE (30 * SECOND)

/*
 * A thread that reads a pipe or wakes now and then might still help, as far as we can tell, and most Python processes
 * have one. So a wait without a timeout also ends when no stream has had anything to do for this long.
 */
#define PATIENCE (30 * SECOND)
#define PATIENCE_IN_CLOSING (10 * SECOND)

static int64_t host_code_running;
static _Thread_local aclrtStream held_up_here;

void run_host_code(void (*function)(void *), void *argument, aclrtStream held_up) {
    unsigned epoch = runtime_epoch();
    bool was_in_callback = order_enter_callback(true);
    aclrtStream held_up_before = held_up_here;
    held_up_here = held_up;
    host_code_running++;
    runtime_unlock(NULL);
    function(argument);
    runtime_lock();
    if (epoch == runtime_epoch()) host_code_running--;
    held_up_here = held_up_before;
    order_enter_callback(was_in_callback);
}

static void forget_host_code(void) {
    host_code_running = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_host_code);
}

aclError check_timeout(const char *function, int32_t timeout) {
    FAIL_UNLESS(timeout > 0 || timeout == NO_TIMEOUT, ACL_ERROR_RT_PARAM_INVALID, function,
                "timeout is %d; it must be above 0, or -1 for no limit", timeout);
    return ACL_SUCCESS;
}

/* Follows waits to the streams of their records. A wait finds only records that come first, so there is no cycle. */
static const Entry *find_obstacle(const Stream *stream) {
    while (stream->first->mark && stream->first->mark->stream && stream->first->mark->stream != stream)
        stream = stream->first->mark->stream;
    return stream->first;
}

typedef struct {
    char text[2 * sizeof(Phrase)];
} Explanation;

static Explanation explain(const Wait *wait, const Stream *stream) {
    Explanation cause = {""};
    if (!stream) {
        text_append(cause.text, sizeof cause.text, "it waits for %s", wait->awaited);
        return cause;
    }
    const Entry *obstacle = find_obstacle(stream);
    const Work *work = obstacle->work;
    text_append(cause.text, sizeof cause.text, "stream %" PRIu64, stream_number(stream));
    if (obstacle->stream != stream)
        text_append(cause.text, sizeof cause.text, " waits for stream %" PRIu64 ", which",
                    stream_number(obstacle->stream));
    if (work->kind->awaited)
        text_append(cause.text, sizeof cause.text, " waits for %s", work->kind->awaited(obstacle).text);
    else
        text_append(cause.text, sizeof cause.text, " is running %s", work->function);
    return cause;
}

/* NULL if the wait is to go on. */
static const char *reason_to_give_up(const Wait *wait, const Entry *obstacle, int64_t now) {
    if (wait->timeout != NO_TIMEOUT && now - wait->started >= wait->timeout * MILLISECOND) return "the time ran out";
    if (obstacle && obstacle->stream->handle == held_up_here)
        return "it can never return, since the host code that holds up the stream has called it";
    if (wait->is_hopeless) return "it can never return, since every thread of the program is waiting";
    if (wait->interrupted_at && now - wait->interrupted_at >= PATIENCE_AFTER_CTRL_C) return "SIGINT interrupted it";
    if (wait->timeout != NO_TIMEOUT || !obstacle || obstacle->deadline) return NULL;
    if (wait->is_closing)
        return now - wait->quiet_since < PATIENCE_IN_CLOSING ? NULL : "nothing has moved for 10 seconds";
    return now - wait->quiet_since < PATIENCE ? NULL
                                              : "nothing has moved for 30 seconds (give a timeout to wait longer)";
}

/* Some other thread is still active, so only the user can know whether it will help. */
static void tell_of_long_wait(Wait *wait, const Stream *stream, WorkRole role, int64_t now) {
    int64_t silence = role == SYNCHRONISES ? SILENCE_FOR_A_WAIT : SILENCE_FOR_HOST_CODE;
    if (wait->has_told || role == COMPUTES || now - wait->obstacle_since < silence) return;
    wait->has_told = true;
    fprintf(stderr, "aclnn_ref: %s has waited for %" PRId64 " seconds, and may never return: %s\n", wait->function,
            silence / SECOND, explain(wait, stream).text);
}

static void look_or_sleep(Wait *wait, WorkRole role, int64_t now) {
    bool has_deadline = wait->timeout != NO_TIMEOUT;
    if (now >= wait->next_look) {
        queues_advance();
        wait->is_hopeless = !has_deadline && role != COMPUTES && all_others_are_stuck(queues_advance);
        wait->next_look = now_nanoseconds() + BETWEEN_LOOKS;
        return;
    }
    int64_t until = min64(wait->next_look, has_deadline ? wait->started + wait->timeout * MILLISECOND : INT64_MAX);
    if (sleep_until(until, has_deadline || wait->interrupted_at) && !wait->interrupted_at)
        wait->interrupted_at = now_nanoseconds();
}

static void note_progress(Wait *wait, const Entry *obstacle, int64_t now) {
    if (obstacle->number != wait->obstacle) {
        wait->obstacle = obstacle->number;
        wait->obstacle_since = wait->quiet_since = now;
        wait->is_hopeless = false;
    }
    bool is_active = wait->latest_number != queues_latest_number() || work_is_running() || host_code_running > 0;
    bool was_suspended = now - wait->next_look > 2 * SECOND; /* by Ctrl-Z or a debugger, with the other threads */
    if (is_active || was_suspended) wait->quiet_since = now;
    wait->latest_number = queues_latest_number();
}

aclError wait_longer(Wait *wait, const Stream *stream) {
    int64_t now = now_nanoseconds();
    const Entry *obstacle = stream ? find_obstacle(stream) : NULL;
    WorkRole role = obstacle ? obstacle->work->kind->role : CALLS_HOST;
    if (!wait->started) {
        wait->started = now;
        wait->next_look = role == SYNCHRONISES ? now : now + BETWEEN_LOOKS;
    }
    if (obstacle) note_progress(wait, obstacle, now);
    const char *reason = reason_to_give_up(wait, obstacle, now);
    if (reason) {
        wake_sleepers(); /* one that is about to give up too should know that this thread goes on */
        return fail(wait->expiry, wait->function, "%s: %s", reason, explain(wait, stream).text);
    }
    if (stream) tell_of_long_wait(wait, stream, role, now);
    look_or_sleep(wait, role, now);
    return ACL_SUCCESS;
}

/* Dropping such a queue loses nothing that anyone could see. */
static bool only_waits_in_vain(const Stream *stream) {
    for (const Entry *entry = stream->first; entry; entry = entry->next)
        if (entry->work->kind->role != SYNCHRONISES || entry->work->kind->has_result) return false;
    return find_obstacle(stream)->work->kind->role == SYNCHRONISES;
}

bool is_in_the_way(const Wait *wait, Stream *stream, uint64_t number) {
    if (!stream->first || stream->first->number > number) return false;
    if (wait->is_closing && only_waits_in_vain(stream)) return false;
    if (!stream->awaited_number || number < stream->awaited_number) stream->awaited_number = number;
    return true;
}

aclError conclude_wait(const Wait *wait, Stream *stream, aclError status) {
    order_host_waits(&stream->timeline.clock);
    const Failure *failure = &stream->failure;
    if (!failure->status || (wait->is_closing && stream->failure_was_reported)) return status;
    if (status)
        error_add_to_message(failure_message(failure));
    else
        status = fail(failure->status, wait->function, "%s", failure_message(failure));
    stream_settle_failure(stream);
    return status;
}

aclError stream_synchronize(Wait *wait, Stream *stream) {
    uint64_t number = queues_latest_number();
    aclError status = ACL_SUCCESS;
    stream->users++;
    if (stream->first) queues_advance();
    while (!status && is_in_the_way(wait, stream, number)) status = wait_longer(wait, stream);
    if (!status || wait->is_closing)
        status = conclude_wait(wait, stream, status);
    else if (stream->failure.status)
        error_add_to_message(failure_message(&stream->failure));
    stream_release(stream);
    return status;
}
