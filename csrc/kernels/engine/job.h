/*
 * A job is a kernel that has been planned for one call: its loops, tasks and scratch memory are chosen, and only the
 * tensors' addresses are missing. Each function named *_job makes one, or returns NULL if memory runs out. It copies
 * the views that it is given, and binds them whenever it runs. No job ever runs on two threads' behalf at once.
 */
#pragma once

#include <assert.h>
#include <stdatomic.h>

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
    BadIndex bad_index;    /* a job sets this to fail the launch, */
    Phrase bad_data;       /* or says here what else is wrong with a tensor's values */
    int64_t found;         /* the extent of an output whose shape depends on data */
    struct Job *skip_past; /* a job sets this if the jobs after it, up to and with this one, are not needed */
} Launch;

/* Tasks find bad indices in any order, and note their positions with this. */
static inline void keep_least(_Atomic int64_t *least, int64_t found) {
    for (int64_t known = *least; found < known && !atomic_compare_exchange_weak(least, &known, found);) continue;
}

/* The first member of each kernel's own struct. */
typedef struct Job {
    void (*run)(struct Job *job, Launch *launch);
    int64_t scratch_bytes, slot_bytes; /* see job_reserve_slots */
    void *scratch;                     /* its address in this launch */
    struct Job *next;
} Job;

/* Gives each of these views its address for this launch. */
#define BIND_VIEWS(...) bind_views((View *[]){__VA_ARGS__, NULL})

static inline void bind_views(View *const *views) {
    for (; *views; views++) view_bind(*views);
}

/* A product of two sizes. What no memory could hold becomes MAX_BYTES, and so a workspace that the launch refuses. */
static inline int64_t capped_product(int64_t a, int64_t b) {
    int64_t product;
    return checked_mul_add(a, b, 0, &product) ? min64(product, MAX_BYTES) : MAX_BYTES;
}

/* Gives each of so many threads a slot of scratch memory, whose size scratch_take has counted. */
static inline void job_reserve_slots(Job *job, int threads, uintptr_t slot_bytes) {
    job->slot_bytes = (int64_t)slot_bytes;
    job->scratch_bytes = capped_product(job->slot_bytes, threads);
}

/* The address of the slot that the pool has given a task. */
static inline uintptr_t job_slot(const Job *job, int slot) {
    return (uintptr_t)job->scratch + (uintptr_t)(slot * job->slot_bytes);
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
    int64_t bytes = round_up(capped_product(count, (int64_t)element_size), SCRATCH_ALIGNMENT);
    *cursor = (uintptr_t)min64((int64_t)*cursor + bytes, MAX_BYTES);
    return array;
}
