/* A mark is a place in a stream's work that others can wait for, such as one record of an event. */
#pragma once

#include "acl/acl.h"
#include "runtime/checker/order.h"

/* What went wrong in work whose call had returned. Start from {0}. */
typedef struct {
    aclError status;
    char *message; /* NULL if there was no memory for it */
} Failure;

/* Only the first failure is kept, and status 0 is none. */
void failure_keep(Failure *failure, aclError status, const char *message);
void failure_clear(Failure *failure);
const char *failure_message(const Failure *failure);

typedef struct {
    int64_t users;
    const struct Stream *stream; /* the one that is to reach it, until it has */
    bool is_ordered;             /* all that comes before it is known, and the clock says so */
    bool is_reached;
    int64_t reached_at; /* in nanoseconds */
    Failure failure;    /* of the work before it */
    Clock clock[];      /* one, if the checker is on */
} Mark;

/* It starts with one user. NULL if memory runs out. */
Mark *mark_create(void);

/* Points `holder` to another mark. Either may be NULL, and the last user of a mark frees it. */
void mark_assign(Mark **holder, Mark *mark);

void mark_reach(Mark *mark);
