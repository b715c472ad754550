#include "runtime/call/watch.h"

#include <pthread.h>

#include "core/clock.h"
#include "core/require.h"
#include "runtime/call/case_line.h"
#include "runtime/call/exact.h"
#include "runtime/call/non_finite.h"
#include "runtime/call/record.h"
#include "runtime/call/trace.h"
#include "runtime/checker/findings.h"
#include "runtime/state/dry_run.h"
#include "runtime/state/lock.h"
#include "runtime/state/report.h"

static bool has_other_ranks;

static void leave_the_parents_files(void) {
    record_abandon();
    report_abandon();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, leave_the_parents_files);
}

int watch_start(int status, const char *function) {
    static bool has_said;
    if (!(settings()->record && record_start(status, function)) &&
        !(settings()->report && report_start(status, function)))
        return 0;
    /* Most programs print only the status of a failed call. */
    if (!has_said) fprintf(stderr, "aclnn_ref: %s\n", error_peek_message());
    has_said = true;
    return status;
}

/* An exact call has dtypes that no device would take. */
void watch_arguments(Executor *executor, const Passed *passed) {
    if (settings()->trace) trace_arguments(executor);
    if (settings()->record && !exact_is_on()) executor->draft = case_draft(executor, passed);
}

static void note_outcome(const char *name, const char *arguments, int status, int64_t nanoseconds) {
    if (settings()->trace) trace_call(name, arguments, status, nanoseconds);
    report_call(name, status, nanoseconds);
}

void watch_outcome(const char *name, const char *arguments, int status, int64_t started) {
    note_outcome(name, arguments, status, now_nanoseconds() - started);
}

void watch_refusal(const Operator *op, Executor *executor, int status, int64_t started) {
    if (executor && executor->draft) record_call(executor, status);
    watch_outcome(op->name, executor ? executor->trace : "", status, started);
}

void watch_other_ranks(void) {
    has_other_ranks = true;
}

/*
 * What Python's array functions return, such as a golden, is always computed. And PyTorch's ranks exchange objects by
 * small copies, and by adding and comparing their sizes on the device.
 */
static bool is_skipped(Executor *executor) {
    if (!settings()->dry_run || executor->on_host) return false;
    bool has_only_integers = true;
    for (Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++) {
        const View *view = caller_view(tensor);
        if (!tensor->running) continue;
        if (view_count(view) * dtype_size(view->dtype) > MAX_DRY_COPY_BYTES) return true;
        has_only_integers &= dtype_is_integer(view->dtype) || view->dtype == ACL_BOOL;
    }
    return !executor->op->is_a_copy && !(has_other_ranks && has_only_integers);
}

static aclnnStatus skip(Executor *executor) {
    dry_run_announce();
    runtime_unlock(NULL);
    for (const Binding *tensor = executor->tensors; tensor < executor->tensors + executor->tensor_count; tensor++)
        if (is_used_now(tensor, WRITES)) dry_run_erase(tensor->running);
    runtime_lock();
    note_outcome(executor->op->name, executor->trace, ACLNN_SUCCESS, 0);
    return ACLNN_SUCCESS;
}

static aclnnStatus run_and_search(Executor *executor, Launch *launch, aclnnStatus (*run)(const Executor *, Launch *)) {
    NonFiniteSearch search = {0};
    runtime_unlock(NULL);
    if (settings()->find_nan) non_finite_look_before(executor, &search);
    int64_t started = now_nanoseconds();
    aclnnStatus status = run(executor, launch);
    int64_t nanoseconds = now_nanoseconds() - started;
    non_finite_look_after(executor, &search, !status);
    runtime_lock();
    /* In a dry run, bad data such as an index out of range may be only for want of what was skipped. */
    if (status && settings()->dry_run && !executor->on_host) {
        error_take_message();
        *launch = (Launch){0};
        return skip(executor);
    }
    note_outcome(executor->op->name, executor->trace, status, nanoseconds);
    if (search.finding[0]) report_finding(NON_FINITE, executor->op->name, "%s", search.finding);
    return status;
}

aclnnStatus watch_launch(Executor *executor, Launch *launch, aclnnStatus (*run)(const Executor *, Launch *)) {
    if (executor->draft) record_call(executor, ACLNN_SUCCESS);
    return is_skipped(executor) ? skip(executor) : run_and_search(executor, launch, run);
}
