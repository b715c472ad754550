/* A graph is the work of a capture, in the order of its calls. That order is valid even if several streams took part.
 */
#pragma once

#include "runtime/streams/queue.h"

/* What one stream added. A replay runs the branches one after the other, but the checker still tells them apart. */
typedef struct Branch {
    Stream *stream;    /* NULL once the capture is over */
    Timeline timeline; /* the origin has only its number, and uses that of the replaying stream */
    int64_t last_node;
    bool is_awaited; /* another branch waits for that node */
    struct Branch *next;
} Branch;

enum { NO_NODE = -1 };

typedef struct {
    Work *work;
    Branch *branch;
    int64_t follows; /* the node of another branch that it waits for, or NO_NODE */
} Node;

/* Some nodes whose work an update may replace. */
typedef struct TaskGroup {
    aclrtTaskGrp handle;
    struct Graph *graph;
    int64_t first_node, end_node;
    struct TaskGroup *next;
} TaskGroup;

typedef struct Graph {
    aclmdlRI handle;
    uint32_t number;
    Node *nodes;
    int64_t node_count, node_capacity;
    Branch origin; /* of the stream that began the capture; the others follow it in a list */
    TaskGroup *groups;
    int64_t replays;           /* that are not over */
    aclrtStream latest_stream; /* that of the latest replay, for messages */
} Graph;

/* The work of a node in a task group. A replay looks inside only when its turn comes. */
typedef struct {
    Work work;
    Work *current;
} Replaceable;

/* NULL for other work. */
Replaceable *as_replaceable(Work *work);

/* Those that make something return NULL or false if memory runs out. Only graph_create leaves a message. */
Graph *graph_create(const char *function, Stream *origin);
Branch *graph_add_branch(Graph *graph, Stream *stream);
bool graph_add_node(Graph *graph, Node node, bool is_replaceable);

/* The graph, which must not be in the middle of its capture unless `may_be_unfinished`. */
aclError graph_find(const char *function, aclmdlRI handle, bool may_be_unfinished, Graph **graph);

/* It must have no replays left. */
void graph_destroy(const char *function, Graph *graph);

/* Memory that a graph uses is held back when it is freed, so that a replay does not find another allocation there. */
void remember_memory_of(const Work *work);

/* A branch whose last node does not lead back to the origin, or NULL. */
const Branch *graph_find_unjoined(const Graph *graph);

/* The entries of one replay on that stream. It fails if memory of the graph was freed. */
aclError graph_prepare_replay(const char *function, Graph *graph, Stream *stream, Batch *batch);
