#include "runtime/streams/mark.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "runtime/checker/findings.h"
#include "runtime/streams/sleep.h"

void failure_keep(Failure *failure, aclError status, const char *message) {
    if (failure->status || !status) return;
    size_t size = message ? strlen(message) + 1 : 0;
    *failure = (Failure){status, size ? malloc(size) : NULL};
    if (message && failure->message) memcpy(failure->message, message, size);
}

void failure_clear(Failure *failure) {
    free(failure->message);
    *failure = (Failure){0};
}

const char *failure_message(const Failure *failure) {
    return failure->message ? failure->message : "queued work failed, and no memory was left for its message";
}

Mark *mark_create(void) {
    Mark *mark = malloc(sizeof *mark + (checking() ? sizeof(Clock) : 0));
    if (!mark) return NULL;
    *mark = (Mark){.users = 1};
    clock_clear(mark->clock);
    return mark;
}

void mark_assign(Mark **holder, Mark *mark) {
    Mark *before = *holder;
    *holder = mark;
    if (mark) mark->users++;
    if (!before || --before->users > 0) return;
    failure_clear(&before->failure);
    free(before);
}

void mark_reach(Mark *mark) {
    mark->is_reached = true;
    mark->reached_at = now_nanoseconds();
    mark->stream = NULL;
    wake_sleepers();
}
