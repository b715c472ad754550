/* The program's own code on a stream: host functions on the stream's worker, and callbacks on a subscribed thread. */
#include <pthread.h>
#include <stdlib.h>

#include "core/require.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"
#include "runtime/streams/sleep.h"
#include "runtime/streams/submit.h"

typedef struct {
    Work work;
    aclrtHostFunc function;
    void *argument;
    uint64_t thread; /* a callback's, */
    bool blocks;     /* and whether its stream waits for it */
} HostCode;

static aclError run_host_function(Work *work, const Stream *stream) {
    const HostCode *code = (const HostCode *)work;
    context_make_current(stream->context);
    run_host_code(code->function, code->argument, stream->handle);
    return ACL_SUCCESS;
}

static Phrase awaited_host_function(const Entry *entry) {
    (void)entry;
    return (Phrase){"a host function to return"};
}

static const WorkKind HOST_FUNCTION = {
    .size = sizeof(HostCode), .role = CALLS_HOST, .run = run_host_function, .awaited = awaited_host_function};

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void *args) {
    FAIL_IF_NULL(fn, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Stream *queue;
    TRY(stream_in_context(__func__, stream, &queue));
    HostCode code = {.work = {.kind = &HOST_FUNCTION, .function = __func__}, .function = fn, .argument = args};
    return stream_submit(queue, &code.work);
}

/* A callback whose turn has come, and that its thread has not run yet. */
typedef struct Report {
    HostCode code;
    aclrtStream stream;
    Mark *done;
    struct Report *next;
} Report;

static Report *reports, **end_of_reports = &reports;

static Report *take_report(Report **link) {
    Report *report = *link;
    *link = report->next;
    if (!*link) end_of_reports = link;
    return report;
}

static void free_report(Report *report) {
    mark_reach(report->done);
    mark_assign(&report->done, NULL);
    free(report);
}

/* The entry has a mark from the moment that its report is posted. */
static bool pass_callback(Entry *entry) {
    const HostCode *code = (const HostCode *)entry->work;
    if (entry->mark) return entry->mark->is_reached;
    Report *report = malloc(sizeof *report);
    entry->mark = report ? mark_create() : NULL;
    if (!entry->mark) {
        free(report);
        stream_fail(entry->stream, ACL_ERROR_RT_MEMORY_ALLOCATION, "out of host memory for a callback");
        return true;
    }
    *report = (Report){.code = *code, .stream = entry->stream->handle};
    mark_assign(&report->done, entry->mark);
    *end_of_reports = report;
    end_of_reports = &report->next;
    wake_sleepers();
    return !code->blocks;
}

static Phrase awaited_callback(const Entry *entry) {
    Phrase text = {""};
    text_append(text.text, sizeof text.text, "a callback, which thread 0x%" PRIx64 " must run with aclrtProcessReport",
                ((const HostCode *)entry->work)->thread);
    return text;
}

/* A callback that holds up its stream is dropped with it, unless its thread has taken it already. */
static void withdraw_callback(Entry *entry) {
    Report **link = &reports;
    while (*link && (*link)->done != entry->mark) link = &(*link)->next;
    if (*link) free_report(take_report(link));
}

static const WorkKind CALLBACK = {.size = sizeof(HostCode),
                                  .role = CALLS_HOST,
                                  .pass = pass_callback,
                                  .abandon = withdraw_callback,
                                  .awaited = awaited_callback};

aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType blockType, aclrtStream stream) {
    FAIL_IF_NULL(fn, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_UNLESS((unsigned)blockType <= ACL_CALLBACK_BLOCK, ACL_ERROR_INVALID_PARAM, __func__,
                "blockType is %d; it must be 0 or 1", (int)blockType);
    HOLD_RUNTIME_LOCK;
    Stream *queue;
    TRY(stream_in_context(__func__, stream, &queue));
    FAIL_UNLESS(queue->has_subscriber, ACL_ERROR_RT_STREAM_NO_CB_REG, __func__,
                "no thread runs the callbacks of stream %" PRIu64 "; call aclrtSubscribeReport first",
                stream_number(queue));
    HostCode code = {.work = {.kind = &CALLBACK, .function = __func__},
                     .function = fn,
                     .argument = userData,
                     .thread = queue->subscriber,
                     .blocks = blockType == ACL_CALLBACK_BLOCK};
    return stream_submit(queue, &code.work);
}

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    FAIL_UNLESS(!found->has_subscriber, ACL_ERROR_RT_STREAM_SUBSCRIBE, __func__,
                "thread 0x%" PRIx64 " is subscribed for stream %" PRIu64 " already", found->subscriber,
                stream_number(found));
    found->has_subscriber = true;
    found->subscriber = threadId;
    wake_sleepers();
    return ACL_SUCCESS;
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream) {
    HOLD_RUNTIME_LOCK;
    Stream *found;
    TRY(stream_in_context(__func__, stream, &found));
    FAIL_UNLESS(found->has_subscriber, ACL_ERROR_RT_STREAM_SUBSCRIBE, __func__,
                "no thread is subscribed for stream %" PRIu64, stream_number(found));
    FAIL_UNLESS(found->subscriber == threadId, ACL_ERROR_RT_THREAD_SUBSCRIBE, __func__,
                "threadId is 0x%" PRIx64 ", but stream %" PRIu64 " has thread 0x%" PRIx64, threadId,
                stream_number(found), found->subscriber);
    found->has_subscriber = false;
    wake_sleepers();
    return ACL_SUCCESS;
}

static Report *take_own_report(void) {
    Report **link = &reports;
    while (*link && (*link)->code.thread != (uint64_t)pthread_self()) link = &(*link)->next;
    return *link ? take_report(link) : NULL;
}

static bool subscribes_this_thread(const void *object) {
    const Stream *stream = object;
    return stream->has_subscriber && stream->subscriber == (uint64_t)pthread_self();
}

aclError aclrtProcessReport(int32_t timeout) {
    TRY(check_timeout(__func__, timeout));
    HOLD_RUNTIME_LOCK;
    Wait wait = {.function = __func__, .timeout = timeout, .expiry = ACL_ERROR_RT_REPORT_TIMEOUT};
    wait.awaited = "a stream to hand this thread a callback";
    Report *report;
    for (bool was_subscribed = false; !(report = take_own_report());) {
        bool is_subscribed = timeout == NO_TIMEOUT && handles_any(HANDLE_STREAM, subscribes_this_thread);
        FAIL_UNLESS(is_subscribed || !was_subscribed, ACL_ERROR_RT_THREAD_SUBSCRIBE, __func__,
                    "this thread is no longer subscribed for any stream");
        was_subscribed = is_subscribed;
        TRY(wait_longer(&wait, NULL));
    }
    run_host_code(report->code.function, report->code.argument, report->code.blocks ? report->stream : NULL);
    free_report(report);
    queues_advance();
    return ACL_SUCCESS;
}

/* They are the parent's to run. */
static void drop_reports_in_child(void) {
    while (reports) free_report(take_report(&reports));
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, drop_reports_in_child);
}
