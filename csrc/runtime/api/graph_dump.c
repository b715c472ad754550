/*
 * A graph as a JSON list of its tasks. It has the form of a Chrome trace, which torch_npu expects, with a task's number
 * for its time. Every string in it is the name of a function or a parameter, so nothing needs escaping.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/require.h"
#include "runtime/state/lock.h"
#include "runtime/streams/graph.h"

static void print_memory(FILE *text, const Work *work) {
    const char *separator = "";
    for (const Access *access = work->accesses; access < work->accesses + work->access_count; access++) {
        if (!access->base) continue;
        fprintf(text, "%s\"%s\": {\"address\": \"%p\", \"bytes\": %" PRId64 "}", separator, access->argument,
                (void *)access->region.start, access->region.span);
        separator = ", ";
    }
}

static void print_node(FILE *text, const Graph *graph, int64_t index) {
    const Node *node = &graph->nodes[index];
    const Replaceable *replaceable = as_replaceable(node->work);
    const Work *work = replaceable ? replaceable->current : node->work;
    fprintf(text,
            "%s\n {\"name\": \"%s\", \"ph\": \"X\", \"pid\": %" PRIu32 ", \"tid\": \"stream%" PRIu64
            "\", \"ts\": %" PRId64 ", \"dur\": 1, \"args\": {\"in_group\": %s",
            index ? "," : "", work->function, graph->number, node->branch->timeline.number, index,
            replaceable ? "true" : "false");
    if (node->follows != NO_NODE) fprintf(text, ", \"follows\": %" PRId64, node->follows);
    fputs(", \"memory\": {", text);
    print_memory(text, work);
    fputs("}}}", text);
}

/* The caller frees the text. It is made in memory first, so that a slow file does not hold the lock. */
static aclError describe(const char *function, aclmdlRI handle, char **json) {
    HOLD_RUNTIME_LOCK;
    Graph *graph;
    TRY(graph_find(function, handle, true, &graph));
    size_t size;
    FILE *text = open_memstream(json, &size);
    FAIL_UNLESS(text, ACL_ERROR_RT_MEMORY_ALLOCATION, function, "out of host memory for the text");
    fputs("[", text);
    for (int64_t i = 0; i < graph->node_count; i++) print_node(text, graph, i);
    bool is_whole = fputs("\n]\n", text) >= 0 && !ferror(text);
    FAIL_UNLESS(fclose(text) == 0 && is_whole, ACL_ERROR_RT_MEMORY_ALLOCATION, function,
                "out of host memory for the text");
    return ACL_SUCCESS;
}

static aclError write_file(const char *function, const char *path, const char *json) {
    FILE *file = fopen(path, "we");
    FAIL_UNLESS(file, ACL_ERROR_RT_FILE_OPEN, function, "path \"%.500s\" cannot be opened: %s", path, strerror(errno));
    bool is_written = fputs(json, file) >= 0;
    FAIL_UNLESS(fclose(file) == 0 && is_written, ACL_ERROR_RT_FILE_WRITE, function,
                "path \"%.500s\" cannot be written: %s", path, strerror(errno));
    return ACL_SUCCESS;
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char *path, uint32_t flags) {
    FAIL_IF_NULL(path, ACL_ERROR_INVALID_PARAM, __func__);
    (void)flags;
    char *json = NULL;
    aclError status = describe(__func__, modelRI, &json);
    if (!status) status = write_file(__func__, path, json);
    free(json);
    return status;
}

aclError aclmdlRIDebugPrint(aclmdlRI modelRI) {
    char *json = NULL;
    aclError status = describe(__func__, modelRI, &json);
    if (!status) fputs(json, stderr);
    free(json);
    return status;
}
