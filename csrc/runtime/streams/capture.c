#include "runtime/streams/capture.h"

#include <stdlib.h>

#include "core/require.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"

static Capture *open_captures;
static _Thread_local aclmdlRICaptureMode own_mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

aclmdlRICaptureMode capture_exchange_mode(aclmdlRICaptureMode mode) {
    aclmdlRICaptureMode before = own_mode;
    own_mode = mode;
    return before;
}

aclError capture_forbids(const char *function, const Stream *stream, const char *deed) {
    FAIL_UNLESS(!stream->capture, ACL_ERROR_RT_STREAM_CAPTURED, function,
                "stream %" PRIu64 " is capturing graph %" PRIu32 " and runs nothing, so it cannot %s; do that before "
                "aclmdlRICaptureBegin or after aclmdlRICaptureEnd",
                stream_number(stream), stream->capture->graph->number, deed);
    return ACL_SUCCESS;
}

/* In a forked child, another thread's capture can never end, so it forbids nothing. */
static bool forbids_this_thread(const Capture *capture) {
    if (own_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
    if (pthread_equal(capture->thread, pthread_self())) return capture->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
    return own_mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL && capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL &&
           capture->epoch == runtime_epoch();
}

aclError capture_forbids_unsafe(const char *function, aclError status, const char *deed) {
    for (const Capture *capture = open_captures; capture; capture = capture->next)
        FAIL_UNLESS(!forbids_this_thread(capture), status, function,
                    "%s would happen now and not at a replay, while stream %" PRIu64 " is capturing graph %" PRIu32
                    "; queue it with pinned or device memory, move it out of the capture, or allow it with "
                    "aclmdlRICaptureThreadExchangeMode",
                    deed, stream_number(capture->graph->origin.stream), capture->graph->number);
    return ACL_SUCCESS;
}

aclError capture_begin(const char *function, Stream *stream, aclmdlRICaptureMode mode) {
    TRY(capture_forbids(function, stream, "begin another capture"));
    FAIL_UNLESS(!stream->is_default, ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, function,
                "stream is a default stream, which cannot capture; make one with aclrtCreateStream");
    Capture *capture = malloc(sizeof *capture);
    FAIL_UNLESS(capture, ACL_ERROR_RT_MEMORY_ALLOCATION, function, "out of host memory for the capture");
    Graph *graph = graph_create(function, stream);
    if (!graph) {
        free(capture);
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    }
    *capture = (Capture){
        .graph = graph, .mode = mode, .thread = pthread_self(), .epoch = runtime_epoch(), .next = open_captures};
    stream->capture = open_captures = capture;
    stream->branch = &graph->origin;
    return ACL_SUCCESS;
}

static Graph *close_capture(Capture *capture) {
    Graph *graph = capture->graph;
    for (Branch *branch = &graph->origin; branch; branch = branch->next) {
        branch->stream->capture = NULL;
        branch->stream = NULL;
    }
    Capture **link = &open_captures;
    while (*link != capture) link = &(*link)->next;
    *link = capture->next;
    free(capture);
    return graph;
}

void capture_discard(const char *function, Capture *capture) {
    graph_destroy(function, close_capture(capture));
}

static aclError require_capture(const char *function, const Stream *stream) {
    FAIL_UNLESS(stream->capture, ACL_ERROR_RT_STREAM_NOT_CAPTURED, function,
                "stream %" PRIu64 " is not capturing; call aclmdlRICaptureBegin first", stream_number(stream));
    return ACL_SUCCESS;
}

static aclError require_valid(const char *function, const Capture *capture) {
    FAIL_UNLESS(!capture->spoilt_by, ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, function,
                "the capture of graph %" PRIu32 " is invalid, since %s failed in it; capture the graph again",
                capture->graph->number, capture->spoilt_by);
    return ACL_SUCCESS;
}

/* Each of these failures ends the capture. */
static aclError check_is_whole(const char *function, const Capture *capture) {
    FAIL_UNLESS(capture->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED || pthread_equal(capture->thread, pthread_self()),
                ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, function,
                "another thread began this capture; end it there, or capture in the RELAXED mode");
    TRY(require_valid(function, capture));
    const Branch *unjoined = graph_find_unjoined(capture->graph);
    FAIL_UNLESS(!unjoined, ACL_ERROR_RT_STREAM_UNJOINED, function,
                "stream %" PRIu64 " joined the capture and has not come back; record an event after its last work, "
                "and let stream %" PRIu64 " wait for that",
                stream_number(unjoined->stream), stream_number(capture->graph->origin.stream));
    return ACL_SUCCESS;
}

aclError capture_end(const char *function, Stream *stream, aclmdlRI *graph) {
    TRY(require_capture(function, stream));
    Capture *capture = stream->capture;
    const Stream *origin = capture->graph->origin.stream;
    FAIL_UNLESS(stream == origin, ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, function,
                "stream %" PRIu64 " only joined this capture; end it on stream %" PRIu64 ", which began it",
                stream_number(stream), stream_number(origin));
    FAIL_UNLESS(!capture->grouping || capture->spoilt_by, ACL_ERROR_STREAM_TASK_GROUP_STATUS, function,
                "stream %" PRIu64 " has a task group open; call aclmdlRICaptureTaskGrpEnd first",
                stream_number(capture->grouping));
    aclError status = check_is_whole(function, capture);
    if (status)
        capture_discard(function, capture);
    else
        *graph = close_capture(capture)->handle;
    return status;
}

static aclError check_may_add(const char *function, const Capture *capture, const Stream *stream) {
    TRY(require_valid(function, capture));
    FAIL_UNLESS(!capture->grouping || capture->grouping == stream, ACL_ERROR_STREAM_TASK_GROUP_INTR, function,
                "stream %" PRIu64 " of this capture has a task group open, so stream %" PRIu64
                " can add nothing until aclmdlRICaptureTaskGrpEnd",
                stream_number(capture->grouping), stream_number(stream));
    return ACL_SUCCESS;
}

static aclError spoil_for_lack_of_memory(const char *function, Capture *capture) {
    capture->spoilt_by = function;
    return refuse_to_keep_work(function);
}

static aclError add_node(Capture *capture, Stream *stream, Work *work, int64_t follows) {
    TRY(check_may_add(work->function, capture, stream));
    bool is_replaceable = capture->grouping && work->kind->role == COMPUTES;
    if (graph_add_node(capture->graph, (Node){work, stream->branch, follows}, is_replaceable)) return ACL_SUCCESS;
    return spoil_for_lack_of_memory(work->function, capture);
}

aclError capture_add_work(Stream *stream, Work *work) {
    return add_node(stream->capture, stream, work, NO_NODE);
}

/* One end of an edge between two branches. The order of the nodes keeps it anyway, so only the checker needs it. */
typedef struct {
    Work work;
    Mark *mark;
} Edge;

static void hold_edge(Work *work) {
    ((Edge *)work)->mark->users++;
}

static void release_edge(Work *work) {
    mark_assign(&((Edge *)work)->mark, NULL);
}

static bool leave_branch(Entry *entry) {
    clock_join(((Edge *)entry->work)->mark->clock, &entry->timeline->clock);
    return true;
}

static bool enter_branch(Entry *entry) {
    clock_join(&entry->timeline->clock, ((Edge *)entry->work)->mark->clock);
    return true;
}

static const WorkKind EDGE_START = {
    .size = sizeof(Edge), .role = SYNCHRONISES, .hold = hold_edge, .release = release_edge, .order = leave_branch};
static const WorkKind EDGE_END = {
    .size = sizeof(Edge), .role = SYNCHRONISES, .hold = hold_edge, .release = release_edge, .order = enter_branch};

aclError capture_add_record(const char *function, Stream *stream, CapturedRecord *record) {
    Edge start = {.work = {.kind = &EDGE_START, .function = function}, .mark = mark_create()};
    if (!start.mark) return spoil_for_lack_of_memory(function, stream->capture);
    aclError status = add_node(stream->capture, stream, &start.work, NO_NODE);
    mark_assign(&start.mark, NULL);
    if (!status) *record = (CapturedRecord){stream->capture->graph->handle, stream->branch->last_node};
    return status;
}

Capture *capture_of(const CapturedRecord *record) {
    Capture *capture = open_captures;
    while (capture && capture->graph->handle != record->graph) capture = capture->next;
    return capture;
}

static aclError join(const char *function, Stream *stream, Capture *capture) {
    FAIL_UNLESS(!stream->is_default, ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, function,
                "event was recorded in the capture of graph %" PRIu32 ", which a default stream cannot join",
                capture->graph->number);
    TRY(check_may_add(function, capture, stream));
    stream->branch = graph_add_branch(capture->graph, stream);
    if (!stream->branch) return spoil_for_lack_of_memory(function, capture);
    stream->capture = capture;
    return ACL_SUCCESS;
}

aclError capture_add_wait(const char *function, Stream *stream, Capture *capture, int64_t node) {
    if (!stream->capture) {
        TRY(join(function, stream, capture));
    } else if (stream->capture != capture) {
        stream->capture->spoilt_by = function;
        return fail(ACL_ERROR_STREAM_CAPTURE_CONFLICT, function,
                    "stream %" PRIu64 " is capturing graph %" PRIu32
                    ", but event was recorded in the capture of graph %" PRIu32
                    "; order two graphs with an ACL_EVENT_EXTERNAL event",
                    stream_number(stream), stream->capture->graph->number, capture->graph->number);
    }
    const Edge *start = (const Edge *)capture->graph->nodes[node].work;
    Edge end = {.work = {.kind = &EDGE_END, .function = function}, .mark = start->mark};
    return add_node(capture, stream, &end.work, node);
}

aclError capture_begin_group(const char *function, Stream *stream) {
    TRY(require_capture(function, stream));
    Capture *capture = stream->capture;
    TRY(require_valid(function, capture));
    FAIL_UNLESS(!capture->grouping, ACL_ERROR_STREAM_TASK_GROUP_STATUS, function,
                "stream %" PRIu64 " has a task group open already; call aclmdlRICaptureTaskGrpEnd first",
                stream_number(capture->grouping));
    capture->grouping = stream;
    capture->group_start = capture->graph->node_count;
    return ACL_SUCCESS;
}

aclError capture_end_group(const char *function, Stream *stream, aclrtTaskGrp *handle) {
    TRY(require_capture(function, stream));
    Capture *capture = stream->capture;
    FAIL_UNLESS(capture->grouping == stream, ACL_ERROR_STREAM_TASK_GROUP_STATUS, function,
                "stream %" PRIu64 " has no task group open; call aclmdlRICaptureTaskGrpBegin first",
                stream_number(stream));
    capture->grouping = NULL;
    Graph *graph = capture->graph;
    TaskGroup *group = handle_create(function, HANDLE_TASK_GROUP, sizeof *group, handle);
    if (!group) return spoil_for_lack_of_memory(function, capture);
    *group = (TaskGroup){*handle, graph, capture->group_start, graph->node_count, graph->groups};
    graph->groups = group;
    return ACL_SUCCESS;
}
