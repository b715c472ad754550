#include "runtime/streams/update.h"

#include <stdlib.h>

#include "core/require.h"

static void release_update(Work *work) {
    Update *update = (Update *)work;
    for (int64_t i = 0; i < update->wanted; i++) {
        work_release(update->tasks[i].place);
        work_release(update->tasks[i].replacement);
    }
}

/* The old work ends with the update, unless a replay is running it. */
static bool exchange_tasks(Entry *entry) {
    Update *update = (Update *)entry->work;
    for (int64_t i = 0; i < update->wanted; i++) {
        Replaceable *place = as_replaceable(update->tasks[i].place);
        work_release(place->current);
        place->current = work_keep(update->tasks[i].replacement);
    }
    return true;
}

static const WorkKind UPDATE = {.size = sizeof(Update),
                                .role = SYNCHRONISES,
                                .has_result = true,
                                .release = release_update,
                                .pass = exchange_tasks};

aclError update_forbids(const char *function, const Stream *stream) {
    FAIL_UNLESS(!stream->update, ACL_ERROR_STREAM_TASK_GROUP_STATUS, function,
                "stream %" PRIu64 " has an update open; call aclmdlRICaptureTaskUpdateEnd first",
                stream_number(stream));
    return ACL_SUCCESS;
}

aclError update_begin(const char *function, Stream *stream, const TaskGroup *group) {
    TRY(update_forbids(function, stream));
    Update *update = malloc(sizeof *update + (size_t)(group->end_node - group->first_node) * sizeof *update->tasks);
    if (!update) return refuse_to_keep_work(function);
    *update = (Update){.work = {.kind = &UPDATE, .function = function, .users = 1}};
    for (int64_t i = group->first_node; i < group->end_node; i++) {
        Work *work = group->graph->nodes[i].work;
        if (!as_replaceable(work)) continue;
        update->tasks[update->wanted].place = work_keep(work);
        update->tasks[update->wanted++].replacement = NULL;
    }
    stream->update = update;
    return ACL_SUCCESS;
}

aclError update_add_work(Update *update, Work *work) {
    if (update->given < update->wanted) {
        remember_memory_of(work);
        update->tasks[update->given].replacement = work_keep(work);
        if (!update->tasks[update->given].replacement) return refuse_to_keep_work(work->function);
    }
    update->given++;
    return ACL_SUCCESS;
}

aclError update_end(const char *function, Stream *stream, Work **work) {
    Update *update = stream->update;
    FAIL_UNLESS(update, ACL_ERROR_STREAM_TASK_GROUP_STATUS, function,
                "stream %" PRIu64 " has no update open; call aclmdlRICaptureTaskUpdateBegin first",
                stream_number(stream));
    stream->update = NULL;
    if (update->given == update->wanted) {
        *work = &update->work;
        return ACL_SUCCESS;
    }
    fail(ACL_ERROR_RT_INTERNAL_ERROR, function,
         "the number of tasks is %" PRId64 " in the update, but %" PRId64 " in its group; the graph stays as it was",
         update->given, update->wanted);
    work_release(&update->work);
    return ACL_ERROR_RT_INTERNAL_ERROR;
}
