#include "runtime/streams/graph.h"

#include <stdlib.h>

#include "core/arith.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/handles.h"
#include "runtime/streams/sleep.h"

static void release_replaceable(Work *work) {
    work_release(((Replaceable *)work)->current);
}

static bool look_up_current_work(Entry *entry) {
    if (entry != entry->stream->first) return false;
    Work *replaceable = entry->work;
    entry->work = work_keep(((Replaceable *)replaceable)->current);
    work_release(replaceable);
    return true;
}

static const WorkKind REPLACEABLE = {
    .size = sizeof(Replaceable), .role = COMPUTES, .release = release_replaceable, .order = look_up_current_work};

Replaceable *as_replaceable(Work *work) {
    return work->kind == &REPLACEABLE ? (Replaceable *)work : NULL;
}

Graph *graph_create(const char *function, Stream *origin) {
    static uint32_t graph_count;
    aclmdlRI handle;
    Graph *graph = handle_create(function, HANDLE_GRAPH, sizeof *graph, &handle);
    if (!graph) return NULL;
    *graph = (Graph){.handle = handle, .number = ++graph_count, .origin.stream = origin};
    graph->origin.timeline.number = stream_number(origin);
    return graph;
}

aclError graph_find(const char *function, aclmdlRI handle, bool may_be_unfinished, Graph **graph) {
    TRY(handle_check(function, "modelRI", handle, HANDLE_GRAPH));
    *graph = handle_find(handle, HANDLE_GRAPH);
    FAIL_UNLESS(may_be_unfinished || !(*graph)->origin.stream, ACL_ERROR_RT_MODEL_CAPTURED, function,
                "graph %" PRIu32 " is still being captured; call aclmdlRICaptureEnd first", (*graph)->number);
    return ACL_SUCCESS;
}

Branch *graph_add_branch(Graph *graph, Stream *stream) {
    Branch *branch = malloc(sizeof *branch);
    if (!branch) return NULL;
    *branch = (Branch){.stream = stream, .last_node = NO_NODE, .next = graph->origin.next};
    timeline_open_as(&branch->timeline, stream_number(stream));
    return graph->origin.next = branch;
}

void remember_memory_of(const Work *work) {
    for (int64_t i = 0; i < work->access_count; i++)
        if (work->accesses[i].base && work->accesses[i].block) work->accesses[i].block->is_in_a_graph = true;
}

static Work *keep_for_node(Work *work, bool is_replaceable) {
    Work *kept = work_keep(work);
    if (!kept || !is_replaceable) return kept;
    Replaceable replaceable = {.work = {.kind = &REPLACEABLE, .function = work->function}, .current = kept};
    Work *wrapped = work_keep(&replaceable.work);
    if (!wrapped) work_release(kept);
    return wrapped;
}

bool graph_add_node(Graph *graph, Node node, bool is_replaceable) {
    if (graph->node_count == graph->node_capacity) {
        int64_t capacity = max64(2 * graph->node_capacity, 16);
        Node *nodes = realloc(graph->nodes, (size_t)capacity * sizeof *nodes);
        if (!nodes) return false;
        graph->nodes = nodes;
        graph->node_capacity = capacity;
    }
    remember_memory_of(node.work);
    node.work = keep_for_node(node.work, is_replaceable);
    if (!node.work) return false;
    Branch *awaited = node.follows == NO_NODE ? NULL : graph->nodes[node.follows].branch;
    if (awaited && awaited->last_node == node.follows) awaited->is_awaited = true;
    node.branch->last_node = graph->node_count;
    node.branch->is_awaited = false;
    graph->nodes[graph->node_count++] = node;
    return true;
}

void graph_destroy(const char *function, Graph *graph) {
    for (int64_t i = 0; i < graph->node_count; i++) work_release(graph->nodes[i].work);
    free(graph->nodes);
    for (Branch *branch = graph->origin.next, *next; branch; branch = next) {
        next = branch->next;
        timeline_close(&branch->timeline);
        free(branch);
    }
    for (TaskGroup *group = graph->groups, *next; group; group = next) {
        next = group->next;
        handle_destroy(function, group->handle);
    }
    handle_destroy(function, graph->handle);
}

/* Whatever waits for a branch's last node comes later, so following such waits always ends in the origin. */
const Branch *graph_find_unjoined(const Graph *graph) {
    const Branch *branch = graph->origin.next;
    while (branch && branch->is_awaited) branch = branch->next;
    return branch;
}

/* The last entry of a replay. While it exists the graph cannot be destroyed, so the others may point into that. */
typedef struct {
    Work work;
    Graph *graph;
} ReplayEnd;

static void begin_replay(Work *work) {
    ((ReplayEnd *)work)->graph->replays++;
}

static void end_replay(Work *work) {
    ((ReplayEnd *)work)->graph->replays--;
    wake_sleepers();
}

static const WorkKind REPLAY_END = {
    .size = sizeof(ReplayEnd), .role = SYNCHRONISES, .hold = begin_replay, .release = end_replay};

aclError graph_prepare_replay(const char *function, Graph *graph, Stream *stream, Batch *batch) {
    Phrase loss;
    for (int64_t i = 0; i < graph->node_count; i++)
        if (!work_has_its_memory(graph->nodes[i].work, &loss))
            return fail_with_finding(ACL_ERROR_RT_PARAM_INVALID, USE_AFTER_FREE, function,
                                     "in graph %" PRIu32
                                     ", %s: %s since the capture; keep a graph's memory for as long as it is replayed",
                                     graph->number, graph->nodes[i].work->function, loss.text);
    for (int64_t i = 0; i < graph->node_count; i++) {
        Branch *branch = graph->nodes[i].branch;
        if (!batch_add(batch, graph->nodes[i].work, branch == &graph->origin ? &stream->timeline : &branch->timeline))
            return refuse_to_keep_work(function);
    }
    graph->latest_stream = stream->handle;
    ReplayEnd end = {.work = {.kind = &REPLAY_END, .function = function}, .graph = graph};
    return batch_add(batch, &end.work, &stream->timeline) ? ACL_SUCCESS : refuse_to_keep_work(function);
}
