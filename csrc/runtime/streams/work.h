/*
 * All that a stream does is a piece of work: a launch, a copy, a record, a wait, a host function. A call describes its
 * work on its own stack, as a struct that starts with a Work, and hands it to stream_submit. Only work that must wait,
 * in a queue or in a graph, is copied to the heap.
 */
#pragma once

#include <stdatomic.h>

#include "runtime/state/access.h"
#include "runtime/streams/mark.h"

typedef struct Work Work;

/* One turn of some work, in a stream's queue. A graph's work gets an entry at each replay. */
typedef struct Entry {
    Work *work;
    struct Stream *stream;
    Timeline *timeline; /* the stream's, or that of a graph's branch */
    Mark *mark;         /* the one that it is to reach, or that it waits for */
    uint64_t number;    /* counted over all streams */
    int64_t deadline;   /* set when work with a time limit starts to wait */
    void *turn;         /* what `enter` has made for this entry alone, or NULL */
    bool is_running;
    atomic_bool is_withdrawn; /* it runs, but its stream or memory is to end, so it should not wait for others */
    struct Entry *next;
} Entry;

typedef enum {
    COMPUTES,     /* a launch, copy or set: it is sure to end, so the caller's own thread may run it */
    CALLS_HOST,   /* the program's code or a collective, which may take any time */
    SYNCHRONISES, /* it is not skipped after a failure, so that other streams neither hang nor get out of step */
} WorkRole;

/* Each function is called with the lock held, and may be NULL. See queue.h for an entry's stages. */
typedef struct {
    size_t size; /* of the whole struct */
    WorkRole role;
    bool has_own_mark; /* each entry starts with a new one */
    bool has_result;   /* it synchronises, and leaves something that others can see */
    bool is_polled;    /* it waits for something that may change without a call into the library */

    /* A copy on the heap takes, and gives up, its share in whatever the struct points to. */
    void (*hold)(Work *work);
    void (*release)(Work *work);

    void (*enter)(Entry *entry);   /* it joins a queue */
    bool (*order)(Entry *entry);   /* false while it is not known what it comes after */
    bool (*pass)(Entry *entry);    /* its turn, if that takes no time; false while it must wait */
    void (*abandon)(Entry *entry); /* it is dropped before its turn is over */
    void (*leave)(Entry *entry);   /* it ends, in whatever way; only for an entry that has a `turn` */

    /* Its turn, if that needs a thread. This lets go of the lock meanwhile. The host's own work has no stream. */
    aclError (*run)(Work *work, const struct Stream *stream);

    Phrase (*awaited)(const Entry *entry); /* what holds it up, to follow "waits for" */
} WorkKind;

struct Work {
    const WorkKind *kind;
    const char *function;
    Access *accesses; /* all the memory that it touches; those with a NULL base do not count */
    int64_t access_count;
    uint64_t located_at; /* blocks_ended() when the accesses were last known to be good */
    bool holds_host;     /* it cannot be put off, so its call waits for the stream */
    uint32_t time_limit; /* of a wait, in seconds; 0 for none */
    int64_t users;       /* 0 while it lies on the stack */
};

/* The start of some work whose accesses are about to be located. */
static inline Work work_with_accesses(const WorkKind *kind, const char *function, Access *accesses, int64_t count) {
    return (Work){
        .kind = kind, .function = function, .accesses = accesses, .access_count = count, .located_at = blocks_ended()};
}

/* Adds a user to work on the heap, or makes a copy there with one. NULL if memory runs out. */
Work *work_keep(Work *work);

/* Takes NULL too. */
void work_release(Work *work);

/* Returns false if memory of the work was freed or unmapped since its call, and then says which. */
bool work_has_its_memory(Work *work, Phrase *loss);

/* Tells the checker of its accesses. A NULL timeline is the host's. */
void work_track(const Work *work, Timeline *timeline);

/* Takes the work's turn on this thread. Nobody can free its memory meanwhile. The host's own work has no entry. */
aclError work_run(Work *work, Entry *entry);

/* Whether any thread is running work that has accesses. */
bool work_is_running(void);

/* If running work touches these addresses, withdraws it, lets go of the lock until some work ends, and returns true. */
bool work_waited_for_memory(uintptr_t first, uintptr_t last);

/* The failure of a call that could not keep its work. */
aclError refuse_to_keep_work(const char *function);
