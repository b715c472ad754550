#include "runtime/streams/work.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "runtime/state/lock.h"

/* The work that threads are running now. Each link lies on its thread's stack. */
typedef struct Running {
    const Work *work;
    Entry *entry; /* NULL for the host's own work */
    struct Running *next;
} Running;

static Running *running;

Work *work_keep(Work *work) {
    if (work->users > 0) {
        work->users++;
        return work;
    }
    size_t access_bytes = (size_t)work->access_count * sizeof(Access);
    Work *kept = malloc(work->kind->size + access_bytes);
    if (!kept) return NULL;
    memcpy(kept, work, work->kind->size);
    kept->accesses = (Access *)((char *)kept + work->kind->size);
    if (access_bytes) memcpy(kept->accesses, work->accesses, access_bytes);
    kept->users = 1;
    if (kept->kind->hold) kept->kind->hold(kept);
    return kept;
}

void work_release(Work *work) {
    if (!work || --work->users > 0) return;
    if (work->kind->release) work->kind->release(work);
    free(work);
}

bool work_has_its_memory(Work *work, Phrase *loss) {
    if (work->located_at == blocks_ended()) return true;
    for (int64_t i = 0; i < work->access_count; i++)
        if (work->accesses[i].base && !access_is_still_valid(&work->accesses[i], loss)) return false;
    work->located_at = blocks_ended();
    return true;
}

void work_track(const Work *work, Timeline *timeline) {
    const Access *first = work->accesses, *end = first + work->access_count;
    if (timeline) timeline_advance(timeline);
    for (const Access *access = first; access < end; access++)
        if (access->base && access->is_operand) access_check_is_written(work->function, access);
    for (const Access *access = first; access < end; access++)
        if (access->base && (access->reads || access->writes)) access_track(work->function, access, timeline);
}

/* Host code stays off the list, since it may end its thread, as Python does at its exit. */
aclError work_run(Work *work, Entry *entry) {
    const struct Stream *stream = entry ? entry->stream : NULL;
    if (work->access_count == 0) return work->kind->run(work, stream);
    Running self = {work, entry, running};
    running = &self;
    aclError status = work->kind->run(work, stream);
    Running **link = &running;
    while (*link && *link != &self) link = &(*link)->next;
    if (*link) *link = self.next;
    runtime_wake_all();
    return status;
}

bool work_is_running(void) {
    return running;
}

static bool touches(const Work *work, uintptr_t first, uintptr_t last) {
    for (const Access *access = work->accesses; access < work->accesses + work->access_count; access++)
        if (access->base && access->region.start <= last && first <= region_last(&access->region)) return true;
    return false;
}

bool work_waited_for_memory(uintptr_t first, uintptr_t last) {
    const Running *user = running;
    while (user && !touches(user->work, first, last)) user = user->next;
    if (user && user->entry) user->entry->is_withdrawn = true;
    if (user) runtime_wait();
    return user;
}

aclError refuse_to_keep_work(const char *function) {
    return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, function, "out of host memory for keeping the work until its turn");
}

static void forget_running_work(void) {
    running = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_running_work);
}
