/*
 * A job is a kernel that has been planned for one call: its loops, tasks and scratch memory are chosen, and only the
 * tensors' addresses are missing. Each function named *_job makes one, or returns NULL if memory runs out. It copies
 * the views that it is given, and binds them whenever it runs. No job ever runs on two threads' behalf at once.
 */
#pragma once

#include "core/arena.h"
#include "core/arith.h"
#include "core/pool.h"
#include "core/view.h"

/* Elements per task of a memory-bound kernel: enough to hide the hand-over, few enough to share out evenly. */
enum { STREAM_TASK_ELEMENTS = 1 << 15 };

enum { SCRATCH_ALIGNMENT = 64 };

typedef struct {
    int threads;
    Arena *arena;
} Planner;

/* The first index, by row-major position, that is outside [lowest, bound). `reason` says what the bound is. */
typedef struct {
    const View *indices;
    int64_t position, value, lowest, bound;
    const char *reason;
} BadIndex;

typedef struct {
    void *scratch;
    BadIndex bad_index;    /* a job sets this to fail the launch, */
    Phrase bad_data;       /* or says here what else is wrong with a tensor's values */
    int64_t found;         /* the extent of an output whose shape depends on data */
    struct Job *skip_past; /* a job sets this if the jobs after it, up to and with this one, are not needed */
} Launch;

/* The first member of each kernel's own struct. */
typedef struct Job {
    void (*run)(struct Job *job, Launch *launch);
    int64_t scratch_bytes;
    struct Job *next;
} Job;

/* Scratch memory for so many values of 8 bytes. What no memory could hold gives a size that the launch refuses. */
static inline int64_t scratch_for(double values) {
    return values * 8 < (double)MAX_BYTES ? (int64_t)values * 8 : MAX_BYTES;
}

/* Keeps a copy of the kernel's struct for as long as the executor lives. */
static inline Job *job_keep(const Planner *planner, const void *job, size_t size) {
    return arena_copy(planner->arena, job, size);
}

/*
 * Cuts the next array off some scratch memory. A kernel lays out its arrays in one function: starting from address 0,
 * that gives their size in phase one, and starting from the real address, their places in phase two.
 */
static inline void *scratch_take(uintptr_t *cursor, int64_t count, size_t element_size) {
    void *array = (void *)*cursor;
    *cursor += (uintptr_t)round_up(count * (int64_t)element_size, SCRATCH_ALIGNMENT);
    return array;
}
