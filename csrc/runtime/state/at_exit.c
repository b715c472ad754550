/* The last words of the checker, the report and a dry run. A library's destructors run after the program's, which may
 * still free things. */
#include <pthread.h>

#include "runtime/checker/findings.h"
#include "runtime/state/blocks.h"
#include "runtime/state/dry_run.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"
#include "runtime/state/report.h"

/* What a forked child inherits is its parent's to free and to report. */
static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

__attribute__((destructor)) static void report_at_exit(void) {
    if (!checking() && !settings()->watches_calls) return;
    HOLD_RUNTIME_LOCK;
    if (checking() && !forked) {
        blocks_report_leaks();
        handles_report_leaks();
    }
    report_write();
    if (forked) return;
    report_summary();
    dry_run_conclude();
}
