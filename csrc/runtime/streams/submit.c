#include "runtime/streams/submit.h"

#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/lock.h"
#include "runtime/streams/capture.h"
#include "runtime/streams/update.h"
#include "runtime/streams/waiting.h"

/* A queue that is longer slows its callers down, but only while it moves, since it might be waiting for them. */
enum { COMFORTABLE_LENGTH = 4096 };

static bool is_crowded(const Stream *stream) {
    return stream->length > COMFORTABLE_LENGTH && stream->first->is_running &&
           stream->first->work->kind->role == COMPUTES;
}

/* Threads that share a stream take turns, so that the work of each still runs at its launch. */
static aclError take_turn(const char *function, const Stream *stream) {
    while (stream->has_guest || is_crowded(stream)) runtime_wait();
    FAIL_UNLESS(!stream->is_closed, ACL_ERROR_RT_INVALID_HANDLE, function,
                "another thread destroyed stream %" PRIu64 " during this call", stream_number(stream));
    return ACL_SUCCESS;
}

static aclError wait_until_idle(const char *function, Stream *stream) {
    Wait wait = stream_wait(function, NO_TIMEOUT);
    do {
        TRY(capture_forbids(function, stream, "wait for its work, as this call must"));
        TRY(stream_synchronize(&wait, stream));
        TRY(take_turn(function, stream));
    } while (stream->first || stream->capture);
    return ACL_SUCCESS;
}

static bool can_run_now(const Stream *stream, const Work *work) {
    return !stream->first && !stream->failure.status && work->kind->role == COMPUTES;
}

static aclError submit_in_turn(Stream *stream, Work *work) {
    TRY(work->holds_host ? wait_until_idle(work->function, stream) : take_turn(work->function, stream));
    Phrase loss;
    FAIL_UNLESS(work_has_its_memory(work, &loss), ACL_ERROR_RT_PARAM_INVALID, work->function, "%s during this call",
                loss.text);
    if (work->holds_host) return queue_run_now(stream, work);
    if (stream->capture) return capture_add_work(stream, work);
    if (stream->update && work->kind->role == COMPUTES) return update_add_work(stream->update, work);
    if (can_run_now(stream, work)) return queue_run_now(stream, work);
    Batch batch = {0};
    if (!batch_add(&batch, work, &stream->timeline)) return refuse_to_keep_work(work->function);
    queue_append(stream, &batch);
    return ACL_SUCCESS;
}

aclError stream_submit(Stream *stream, Work *work) {
    if (!stream) {
        if (checking()) work_track(work, NULL);
        return work_run(work, NULL);
    }
    if (can_run_now(stream, work) && !stream->capture && !stream->update) return queue_run_now(stream, work);
    stream->users++;
    aclError status = submit_in_turn(stream, work);
    stream_release(stream);
    return status;
}

static aclError replay_in_turn(const char *function, Stream *stream, aclmdlRI handle) {
    TRY(take_turn(function, stream));
    Graph *graph;
    TRY(graph_find(function, handle, false, &graph));
    TRY(capture_forbids(function, stream, "replay a graph"));
    TRY(update_forbids(function, stream));
    Batch batch = {0};
    TRY(graph_prepare_replay(function, graph, stream, &batch));
    queue_append(stream, &batch);
    return ACL_SUCCESS;
}

aclError stream_replay(const char *function, Stream *stream, aclmdlRI graph) {
    stream->users++;
    aclError status = replay_in_turn(function, stream, graph);
    stream_release(stream);
    return status;
}
