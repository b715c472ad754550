/* The public functions of graphs: capturing, replaying, updating and destroying them. */
#include "core/require.h"
#include "core/settings.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"
#include "runtime/streams/capture.h"
#include "runtime/streams/context.h"
#include "runtime/streams/submit.h"
#include "runtime/streams/update.h"

static aclError check_mode(const char *function, aclmdlRICaptureMode mode) {
    FAIL_UNLESS((unsigned)mode <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED, ACL_ERROR_RT_PARAM_INVALID, function,
                "mode is %d; it must be from 0 to 2", (int)mode);
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(check_mode(__func__, mode));
    const Target *target = settings_target();
    FAIL_UNLESS(!target->chip->lacks_graphs, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                "graphs are not supported on %s", target->name);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    TRY(update_forbids(__func__, found));
    return capture_begin(__func__, found, mode);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI) {
    FAIL_IF_NULL(modelRI, ACL_ERROR_INVALID_PARAM, __func__);
    *modelRI = NULL;
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_find(__func__, NULL, stream, &found));
    return capture_end(__func__, found, modelRI);
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status, aclmdlRI *modelRI) {
    FAIL_IF_NULL(stream, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_UNLESS(status || modelRI, ACL_ERROR_INVALID_PARAM, __func__, "status and modelRI are both NULL");
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_find(__func__, NULL, stream, &found));
    const Capture *capture = found->capture;
    if (modelRI) *modelRI = capture ? capture->graph->handle : NULL;
    if (status && !capture) *status = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    if (status && capture)
        *status = capture->spoilt_by ? ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED : ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE;
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode) {
    FAIL_IF_NULL(mode, ACL_ERROR_INVALID_PARAM, __func__);
    TRY(check_mode(__func__, *mode));
    *mode = capture_exchange_mode(*mode);
    return ACL_SUCCESS;
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
    FAIL_IF_NULL(modelRI, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    return stream_replay(__func__, found, modelRI);
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
    enum { MILLISECONDS = 10000 };
    Wait wait = {.function = __func__, .timeout = MILLISECONDS, .expiry = ACL_ERROR_RT_MODEL_RUNNING};
    wait.awaited = "a replay of the graph to end; synchronise its stream first";
    HOLD_RUNTIME_LOCK;
    for (;;) {
        Graph *graph;
        TRY(graph_find(__func__, modelRI, false, &graph));
        if (graph->replays == 0) {
            graph_destroy(__func__, graph);
            return ACL_SUCCESS;
        }
        const Stream *stream = handle_find(graph->latest_stream, HANDLE_STREAM);
        TRY(wait_longer(&wait, stream && stream->first ? stream : NULL));
    }
}

aclError aclmdlRIGetId(aclmdlRI modelRI, uint32_t *modelRIId) {
    FAIL_IF_NULL(modelRIId, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Graph *graph;
    TRY(graph_find(__func__, modelRI, true, &graph));
    *modelRIId = graph->number;
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    return capture_begin_group(__func__, found);
}

aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp *handle) {
    FAIL_IF_NULL(handle, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    return capture_end_group(__func__, found, handle);
}

aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle) {
    FAIL_IF_NULL(handle, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    TRY(capture_forbids(__func__, found, "update a graph"));
    const TaskGroup *group = handle_require(__func__, "handle", handle, HANDLE_TASK_GROUP);
    if (!group) return handle_status(HANDLE_TASK_GROUP);
    TRY(graph_find(__func__, group->graph->handle, false, &(Graph *){NULL}));
    return update_begin(__func__, found, group);
}

aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    TRY(capture_forbids(__func__, found, "update a graph"));
    Work *update;
    TRY(update_end(__func__, found, &update));
    aclError status = stream_submit(found, update);
    work_release(update);
    return status;
}
