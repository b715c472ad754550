/* A collective is work with accesses, like a launch. But it waits for other ranks, so it never runs at its call. */
#include "runtime/api/for_hccl.h"

#include <stdlib.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "runtime/call/watch.h"
#include "runtime/checker/findings.h"
#include "runtime/state/dry_run.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/sleep.h"
#include "runtime/streams/submit.h"

typedef struct {
    Work work;
    const aclrefCollectiveKind *kind;
    void *call;
} Collective;

static void hold(Work *work) {
    ((Collective *)work)->kind->hold(((Collective *)work)->call);
}

static void release(Work *work) {
    ((Collective *)work)->kind->release(((Collective *)work)->call);
}

static void begin_turn(Entry *entry) {
    const Collective *collective = (const Collective *)entry->work;
    entry->turn = collective->kind->begin_turn(collective->call);
}

static void end_turn(Entry *entry) {
    ((const Collective *)entry->work)->kind->end_turn(entry->turn);
}

typedef struct {
    const Entry *entry;
    char **places;
    bool has_succeeded;
} Attempt;

static void run_unlocked(void *argument) {
    Attempt *attempt = argument;
    const Entry *entry = attempt->entry;
    const Collective *collective = (const Collective *)entry->work;
    attempt->has_succeeded = collective->kind->run(entry->turn, attempt->places, &entry->is_withdrawn);
    for (int64_t i = 0; attempt->has_succeeded && i < entry->work->access_count; i++) {
        const Access *access = &entry->work->accesses[i];
        if (access->base && access->writes && collective->kind->has_skipped(collective->call, i)) dry_run_erase(access);
    }
}

static aclError take_turn(const Entry *entry) {
    const Work *work = entry->work;
    char **places = entry->turn ? malloc((size_t)(work->access_count + 1) * sizeof *places) : NULL;
    if (!places) return refuse_to_keep_work(work->function);
    for (int64_t i = 0; i < work->access_count; i++) places[i] = work->accesses[i].data;
    Attempt attempt = {entry, places, false};
    run_host_code(run_unlocked, &attempt, NULL);
    free(places);
    if (attempt.has_succeeded) return ACL_SUCCESS;
    if (!entry->is_withdrawn) return ACL_ERROR_RT_TASK_TIMEOUT;
    return entry->stream->is_closed ? ACL_ERROR_RT_STREAM_ABORT : ACL_ERROR_RT_PARAM_INVALID;
}

static aclError run(Work *work, const Stream *stream) {
    const Collective *collective = (const Collective *)work;
    int64_t started = now_nanoseconds();
    aclError status = take_turn(stream->first);
    if (settings()->watches_calls)
        watch_outcome(work->function, collective->kind->describe(collective->call).text, status, started);
    return status;
}

static Phrase awaited_ranks(const Entry *entry) {
    Phrase text = {""};
    text_append(text.text, sizeof text.text, "other ranks, in %s", entry->work->function);
    return text;
}

static const WorkKind COLLECTIVE = {.size = sizeof(Collective),
                                    .role = CALLS_HOST,
                                    .hold = hold,
                                    .release = release,
                                    .enter = begin_turn,
                                    .leave = end_turn,
                                    .run = run,
                                    .awaited = awaited_ranks};

static aclError locate(const char *function, const aclrefBuffer *buffer, Access *access) {
    *access = (Access){.argument = buffer->argument,
                       .reads = buffer->reads,
                       .writes = buffer->writes,
                       .is_operand = true,
                       .may_reach_padding = true};
    if (buffer->bytes == 0) return ACL_SUCCESS;
    access->base = buffer->base;
    access->region = region_of_rows((void *)buffer_start(buffer), (int64_t)buffer->bytes, 1, 0);
    TRY(access_locate(function, access, ACL_ERROR_RT_PARAM_INVALID));
    if (checking()) access_check_is_on_device(function, access);
    return ACL_SUCCESS;
}

/*
 * A caller that is far ahead waits for the queue to shrink, so that memory stays flat. It does so only while the queue
 * moves, since the other ranks might be waiting for this very thread.
 */
static void pace_caller(Stream *stream) {
    enum { LEAD = 128 };
    const int64_t patience = 50 * MILLISECOND, pause = 2 * MILLISECOND;
    stream->paced_at = min64(stream->paced_at, stream->length);
    if (stream->length < stream->paced_at + LEAD) return;
    for (int64_t moved_at = now_nanoseconds(); stream->length > LEAD / 2 && now_nanoseconds() - moved_at < patience;) {
        int64_t before = stream->length;
        sleep_until(now_nanoseconds() + pause, true);
        if (stream->length < before) moved_at = now_nanoseconds();
    }
    stream->paced_at = stream->length;
}

static aclError submit(Work *work, const aclrefBuffer *buffers, aclrtStream handle) {
    Stream *stream;
    TRY(stream_of_any_context(work->function, handle, &stream));
    for (int64_t i = 0; i < work->access_count; i++) TRY(locate(work->function, &buffers[i], &work->accesses[i]));
    stream->users++;
    aclError status = stream_submit(stream, work);
    if (!status) pace_caller(stream);
    stream_release(stream);
    return status;
}

aclError aclrefLaunchCollective(const char *function, const aclrefCollectiveKind *kind, void *call,
                                const aclrefBuffer *buffers, int64_t buffer_count, aclrtStream stream) {
    Access *accesses = malloc((size_t)(buffer_count + 1) * sizeof *accesses);
    if (!accesses) return refuse_to_keep_work(function);
    HOLD_RUNTIME_LOCK;
    if (settings()->watches_calls) watch_other_ranks();
    Collective collective = {work_with_accesses(&COLLECTIVE, function, accesses, buffer_count), kind, call};
    aclError status = submit(&collective.work, buffers, stream);
    free(accesses);
    return status;
}

void aclrefLeaveMessage(const char *function, const char *message) {
    fail(0, function, "%s", message);
}
