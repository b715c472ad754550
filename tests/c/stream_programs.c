/*
 * Seeded random programs of streams, events, host code and graphs must give the model's values, and with the checker
 * its number of races. Several threads run such programs at once, each in a context of its own.
 *
 * Gates are host functions that keep streams busy, so that work queues. Around work that races, the test waits for all
 * streams by means that the checker cannot see. So the race is found, but never happens.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "aclnnop/aclnn_add.h"
#include "cases.h"
#include "stream_model.h"

enum { THREADS = 3, PROGRAMS = 120, EPISODES = 60, EVENTS = 3, CELL_BYTES = sizeof(uint64_t) };

/* A graph has these parts: before its fork, on each of its two branches, and after its join. */
enum { PART_ACTIONS = 2, BEFORE = 0, BESIDE = 2, AFTER = 3, PARTS = 4 };

typedef struct {
    aclmdlRI handle;
    Action actions[PARTS][PART_ACTIONS];

    /* If it has a group, that comes last, behind a wait for this event. */
    aclrtTaskGrp group;
    aclrtEvent is_updated;
    int latest_stream;
} TestGraph;

typedef struct {
    uint64_t pinned, seen;
} Window;

typedef struct {
    Entropy entropy;
    Model model;
    pthread_t reporter;
    atomic_bool is_over;

    aclrtStream streams[STREAMS];
    aclrtEvent events[EVENTS];
    Times event_times[EVENTS];
    TestGraph graphs[GRAPHS];
    uint64_t *cells, *values;
    Window *windows;
    int used_values;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool gates_are_open;
    int gates_left;
} Program;

static atomic_long all_races, queued_episodes;

static int any(Program *p, int count) {
    return (int)draw(&p->entropy, count);
}

static int any_but(Program *p, int count, int taken) {
    return (taken + 1 + any(p, count - 1)) % count;
}

static Action any_action(Program *p) {
    int to = any(p, CELLS);
    return (Action){(ActionKind)any(p, ACTION_KINDS), to, any_but(p, CELLS, to), 1 + any(p, 200)};
}

static void pass_gate(void *program) {
    Program *p = program;
    pthread_mutex_lock(&p->lock);
    while (!p->gates_are_open) pthread_cond_wait(&p->changed, &p->lock);
    p->gates_left--;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

static void add_gate(Program *p, int stream) {
    pthread_mutex_lock(&p->lock);
    p->gates_left++;
    pthread_mutex_unlock(&p->lock);
    EXPECT(!aclrtLaunchHostFunc(p->streams[stream], pass_gate, p));
}

static void set_gates(Program *p, bool are_open) {
    pthread_mutex_lock(&p->lock);
    p->gates_are_open = are_open;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

static void wait_unseen(Program *p) {
    set_gates(p, true);
    for (int stream = 0; stream < STREAMS; stream++) add_gate(p, stream);
    pthread_mutex_lock(&p->lock);
    while (p->gates_left > 0) pthread_cond_wait(&p->changed, &p->lock);
    pthread_mutex_unlock(&p->lock);
}

static void look_through(void *window) {
    ((Window *)window)->seen = mix(((Window *)window)->seen, ((Window *)window)->pinned);
}

/* The descriptors are gone before a queued launch runs. */
static void launch_add(Program *p, aclrtStream stream, Action action) {
    int64_t one = 1, factor = action.variant;
    aclTensor *to = aclCreateTensor(&one, 1, ACL_INT64, NULL, action.to, ACL_FORMAT_ND, NULL, 0, p->cells);
    aclTensor *from = aclCreateTensor(&one, 1, ACL_INT64, NULL, action.from, ACL_FORMAT_ND, NULL, 0, p->cells);
    aclScalar *alpha = aclCreateScalar(&factor, ACL_INT64);
    uint64_t size;
    aclOpExecutor *executor;
    EXPECT(!aclnnInplaceAddGetWorkspaceSize(to, from, alpha, &size, &executor));
    EXPECT(!aclnnInplaceAdd(NULL, size, executor, stream));
    EXPECT(!aclDestroyTensor(to) && !aclDestroyTensor(from) && !aclDestroyScalar(alpha));
}

static void submit(Program *p, int index, Action action) {
    aclrtStream stream = p->streams[index];
    uint64_t *to = &p->cells[action.to], *from = &p->cells[action.from];
    Window *window = &p->windows[action.from];
    if (action.kind == ADD) launch_add(p, stream, action);
    if (action.kind == COPY) EXPECT(!aclrtMemcpyAsync(to, CELL_BYTES, from, CELL_BYTES, ACL_MEMCPY_DEFAULT, stream));
    if (action.kind == SET) EXPECT(!aclrtMemsetAsync(to, CELL_BYTES, action.variant, CELL_BYTES, stream));
    if (action.kind != SHOW) return;
    EXPECT(!aclrtMemcpyAsync(&window->pinned, CELL_BYTES, from, CELL_BYTES, ACL_MEMCPY_DEFAULT, stream));
    EXPECT(!(action.variant % 2 ? aclrtLaunchHostFunc(stream, look_through, window)
                                : aclrtLaunchCallback(look_through, window, ACL_CALLBACK_BLOCK, stream)));
}

/* Takes the tried model if it has no new race, and now and then if it has. */
static bool accept_model(Program *p, const Model *tried, bool may_race, bool *races) {
    *races = tried->races > p->model.races;
    if (*races && !(may_race && any(p, 3) == 0)) return false;
    p->model = *tried;
    if (*races) wait_unseen(p);
    return true;
}

static void act(Program *p) {
    int stream = any(p, STREAMS);
    Action action = any_action(p);
    Model tried = p->model;
    model_act(&tried, stream, action);
    bool races;
    if (!accept_model(p, &tried, true, &races)) return;
    if (races && any(p, 2)) {
        set_gates(p, false);
        add_gate(p, stream);
    }
    submit(p, stream, action);
    if (races) wait_unseen(p);
}

static void record_or_wait(Program *p) {
    int stream = any(p, STREAMS), event = any(p, EVENTS);
    if (any(p, 2)) {
        EXPECT(!aclrtRecordEvent(p->events[event], p->streams[stream]));
        p->event_times[event] = p->model.lanes[stream];
    } else {
        EXPECT(!aclrtStreamWaitEvent(p->streams[stream], p->events[event]));
        model_follow(&p->model.lanes[stream], &p->event_times[event]);
    }
}

static void synchronize_stream(Program *p, int stream) {
    set_gates(p, true);
    aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
    if (any(p, 2)) EXPECT(!aclrtSynchronizeStream(p->streams[stream]));
    for (; status != ACL_STREAM_STATUS_COMPLETE; sched_yield()) EXPECT(!aclrtStreamQuery(p->streams[stream], &status));
    model_follow(&p->model.host, &p->model.lanes[stream]);
}

static void synchronize_device(Program *p) {
    set_gates(p, true);
    EXPECT(!aclrtSynchronizeDevice());
    for (int stream = 0; stream < STREAMS; stream++) model_follow(&p->model.host, &p->model.lanes[stream]);
}

static void synchronize_event(Program *p) {
    int event = any(p, EVENTS);
    set_gates(p, true);
    EXPECT(!aclrtSynchronizeEvent(p->events[event]));
    model_follow(&p->model.host, &p->event_times[event]);
}

static void read_cell(Program *p, int cell) {
    Model tried = p->model;
    uint64_t expected = model_host_reads(&tried, cell), found;
    if (!accept_model(p, &tried, true, &(bool){false})) return;
    EXPECT(!aclrtMemcpy(&found, CELL_BYTES, &p->cells[cell], CELL_BYTES, ACL_MEMCPY_DEFAULT) && found == expected);
}

/* The second stream's wait and work are submitted first, and only then the work and the signal that they follow. */
static void wait_early(Program *p) {
    enum { BY_EVENT, BY_NOTIFY, BY_VALUE, WAYS };
    int first = any(p, STREAMS), second = any_but(p, STREAMS, first), way = any(p, WAYS);
    Action cause = any_action(p), effect = {ADD, any_but(p, CELLS, cause.to), cause.to, 3};
    Model tried = p->model;
    model_act(&tried, first, cause);
    model_follow(&tried.lanes[second], &tried.lanes[first]);
    model_act(&tried, second, effect);
    if (!accept_model(p, &tried, false, &(bool){false})) return;
    aclrtStream early = p->streams[second], late = p->streams[first];
    void *flag = &p->values[p->used_values++];
    if (way == BY_EVENT) EXPECT(!aclrtCreateEventWithFlag(&flag, ACL_EVENT_SYNC) && !aclrtStreamWaitEvent(early, flag));
    if (way == BY_NOTIFY) EXPECT(!aclrtCreateNotify(&flag, 0) && !aclrtWaitAndResetNotify(flag, early, 0));
    if (way == BY_VALUE) EXPECT(!aclrtValueWait(flag, 7, ACL_STREAM_WAIT_VALUE_EQ, early));
    submit(p, second, effect);
    submit(p, first, cause);
    if (way == BY_EVENT) EXPECT(!aclrtRecordEvent(flag, late) && !aclrtDestroyEvent(flag));
    if (way == BY_NOTIFY) EXPECT(!aclrtRecordNotify(flag, late) && !aclrtDestroyNotify(flag));
    if (way == BY_VALUE) EXPECT(!aclrtValueWrite(flag, 7, 0, late));
    queued_episodes++;
}

static Action any_task(Program *p) {
    Action action = any_action(p);
    action.kind = (ActionKind)any(p, SHOW);
    return action;
}

/* Host code in the two branches could meet in one window, so only the origin has any. */
static void capture(Program *p, TestGraph *graph) {
    int origin = any(p, STREAMS), side = any_but(p, STREAMS, origin);
    aclrtStream main = p->streams[origin], other = p->streams[side];
    aclrtEvent edge;
    EXPECT(!aclrtCreateEventExWithFlag(&edge, ACL_EVENT_SYNC));
    EXPECT(!aclmdlRICaptureBegin(main, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL));
    for (int part = BEFORE; part < PARTS; part++) {
        if (part == AFTER) EXPECT(!aclrtRecordEvent(edge, other) && !aclrtStreamWaitEvent(main, edge));
        for (int i = 0; i < PART_ACTIONS; i++) {
            graph->actions[part][i] = part == BESIDE ? any_task(p) : any_action(p);
            submit(p, part == BESIDE ? side : origin, graph->actions[part][i]);
        }
        if (part == BEFORE) EXPECT(!aclrtRecordEvent(edge, main) && !aclrtStreamWaitEvent(other, edge));
    }
    if (any(p, 2)) {
        EXPECT(!aclrtCreateEventWithFlag(&graph->is_updated, ACL_EVENT_EXTERNAL));
        EXPECT(!aclrtStreamWaitEvent(main, graph->is_updated) && !aclrtResetEvent(graph->is_updated, main));
        EXPECT(!aclmdlRICaptureTaskGrpBegin(main));
        submit(p, origin, any_task(p));
        EXPECT(!aclmdlRICaptureTaskGrpEnd(main, &graph->group));
    }
    aclmdlRI announced;
    EXPECT(!aclmdlRICaptureGetInfo(other, NULL, &announced) && !aclmdlRICaptureEnd(main, &graph->handle));
    EXPECT(announced == graph->handle && !aclmdlRIGetId(announced, &(uint32_t){0}) && !aclrtDestroyEvent(edge));
}

static void model_replay(Model *model, const TestGraph *graph, int stream, int branch) {
    for (int part = BEFORE; part < PARTS; part++) {
        if (part == AFTER) model_follow(&model->lanes[stream], &model->lanes[branch]);
        for (int i = 0; i < PART_ACTIONS; i++)
            model_act(model, part == BESIDE ? branch : stream, graph->actions[part][i]);
        if (part == BEFORE) model_follow(&model->lanes[branch], &model->lanes[stream]);
    }
}

static void update(Program *p, const TestGraph *graph, int index, Action task) {
    EXPECT(!aclmdlRICaptureTaskUpdateBegin(p->streams[index], graph->group));
    submit(p, index, task);
    EXPECT(!aclmdlRICaptureTaskUpdateEnd(p->streams[index]) && !aclrtRecordEvent(graph->is_updated, p->streams[index]));
}

static void replay(Program *p) {
    int index = any(p, GRAPHS), stream = any(p, STREAMS), updater = any_but(p, STREAMS, stream);
    TestGraph *graph = &p->graphs[index];
    if (!graph->handle) capture(p, graph);
    if (graph->group) synchronize_stream(p, graph->latest_stream);
    Action task = any_task(p);
    Model tried = p->model;
    model_replay(&tried, graph, stream, STREAMS + index);
    if (graph->group) {
        model_follow(&tried.lanes[stream], &tried.lanes[updater]);
        model_act(&tried, stream, task);
    }
    bool races, updates_first = any(p, 2);
    if (!accept_model(p, &tried, true, &races)) return;
    if (graph->group && updates_first) update(p, graph, updater, task);
    EXPECT(!aclmdlRIExecuteAsync(graph->handle, p->streams[stream]));
    if (graph->group && !updates_first) update(p, graph, updater, task);
    graph->latest_stream = stream;
    if (races) wait_unseen(p);
}

static void run_episode(Program *p) {
    switch (any(p, 16)) {
    case 0:
    case 1:
        set_gates(p, false);
        add_gate(p, any(p, STREAMS));
        break;
    case 2: set_gates(p, true); break;
    case 3: synchronize_stream(p, any(p, STREAMS)); break;
    case 4: any(p, 2) ? synchronize_event(p) : synchronize_device(p); break;
    case 5: read_cell(p, any(p, CELLS)); break;
    case 6:
    case 7: wait_early(p); break;
    case 8:
    case 9: replay(p); break;
    case 10:
    case 11: record_or_wait(p); break;
    default: act(p);
    }
}

static void set_up(Program *p) {
    p->model = (Model){0};
    p->used_values = 0;
    memset(p->event_times, 0, sizeof p->event_times);
    memset(p->graphs, 0, sizeof p->graphs);
    for (int cell = 0; cell < CELLS; cell++) p->model.cells[cell] = (uint64_t)any(p, 256);
    size_t bytes = sizeof p->model.cells;
    EXPECT(!aclrtMalloc((void **)&p->cells, bytes, 0) &&
           !aclrtMallocHost((void **)&p->windows, CELLS * sizeof(Window)));
    EXPECT(!aclrtMemcpy(p->cells, bytes, p->model.cells, bytes, ACL_MEMCPY_DEFAULT));
    EXPECT(!aclrtMemset(p->values, EPISODES * CELL_BYTES, 0, EPISODES * CELL_BYTES));
    memset(p->windows, 0, CELLS * sizeof(Window));
    for (int i = 0; i < STREAMS; i++)
        EXPECT(!aclrtCreateStream(&p->streams[i]) && !aclrtSubscribeReport((uint64_t)p->reporter, p->streams[i]));
    for (int i = 0; i < EVENTS; i++) EXPECT(!aclrtCreateEventExWithFlag(&p->events[i], ACL_EVENT_SYNC));
}

static void compare_and_clean_up(Program *p) {
    synchronize_device(p);
    for (int cell = 0; cell < CELLS; cell++) {
        read_cell(p, cell);
        EXPECT(p->windows[cell].seen == p->model.seen[cell]);
    }
    for (const TestGraph *graph = p->graphs; graph < p->graphs + GRAPHS; graph++)
        EXPECT((!graph->handle || !aclmdlRIDestroy(graph->handle)) &&
               (!graph->is_updated || !aclrtDestroyEvent(graph->is_updated)));
    for (int i = 0; i < EVENTS; i++) EXPECT(!aclrtDestroyEvent(p->events[i]));
    for (int i = 0; i < STREAMS; i++)
        EXPECT(!aclrtUnSubscribeReport((uint64_t)p->reporter, p->streams[i]) && !aclrtDestroyStream(p->streams[i]));
    EXPECT(!aclrtFree(p->cells) && !aclrtFreeHost(p->windows));
    all_races += p->model.races;
}

static void *process_reports(void *program) {
    while (!((Program *)program)->is_over) {
        aclError status = aclrtProcessReport(20);
        EXPECT(status == ACL_SUCCESS || status == ACL_ERROR_RT_REPORT_TIMEOUT);
    }
    return NULL;
}

static void *run_programs(void *program) {
    Program *p = program;
    aclrtContext context;
    EXPECT(!aclrtCreateContext(&context, 0) && !pthread_create(&p->reporter, NULL, process_reports, p));
    for (int round = 0; round < PROGRAMS; round++) {
        set_up(p);
        for (int episode = 0; episode < EPISODES; episode++) run_episode(p);
        compare_and_clean_up(p);
    }
    p->is_over = true;
    EXPECT(!pthread_join(p->reporter, NULL) && !aclrtDestroyContext(context));
    return NULL;
}

/* An argument is another seed. The values lie side by side, so that the checker tells all their writes apart. */
int main(int argc, char **argv) {
    static Program programs[THREADS];
    pthread_t threads[THREADS];
    uint64_t *values, seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    EXPECT(!aclrtSetDevice(0) && !aclrtMalloc((void **)&values, THREADS * EPISODES * CELL_BYTES, 0));
    for (int i = 0; i < THREADS; i++) {
        programs[i] = (Program){.entropy.state = 1 + seed * THREADS + (uint64_t)i,
                                .values = values + i * EPISODES,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
        EXPECT(!pthread_create(&threads[i], NULL, run_programs, &programs[i]));
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    printf("%ld races in the model, %ld found\n", (long)all_races, (long)aclrefGetFindingCount());
    EXPECT(all_races > PROGRAMS && queued_episodes > PROGRAMS);
    EXPECT(aclrefGetFindingCount() == (getenv("ACLNN_REF_CHECK") ? (uint64_t)all_races : 0));
    EXPECT(!aclrtFree(values) && !aclrtResetDevice(0));
    return 0;
}
