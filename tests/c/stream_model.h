/* A plain model of streams. Work happens one piece after the other, and a vector clock per lane finds the races. */
#pragma once

#include <stdint.h>

enum { STREAMS = 4, GRAPHS = 3, CELLS = 24 };

/* Each stream is a lane, and so is the second branch of each graph. */
enum { LANES = STREAMS + GRAPHS, HOST = -1 };

typedef struct {
    int64_t of[LANES];
} Times;

typedef struct {
    uint64_t cells[CELLS];
    uint64_t seen[CELLS]; /* a hash of the values that host code has found in each cell's pinned copy */
    Times lanes[LANES], host;

    /* Each lane's latest use. The pinned copies follow the cells. */
    Times reads[2 * CELLS], writes[2 * CELLS];
    int64_t now, races;
} Model;

/* SHOW copies a cell to pinned memory, and then host code looks at it there. */
typedef enum { ADD, COPY, SET, SHOW, ACTION_KINDS } ActionKind;

typedef struct {
    ActionKind kind;
    int to, from; /* two different cells */
    int variant;  /* the byte of a set, the factor of a sum, and which kind of host code */
} Action;

static inline uint64_t mix(uint64_t hash, uint64_t value) {
    return hash * 1000003 + value + 1;
}

void model_act(Model *model, int lane, Action action);
uint64_t model_host_reads(Model *model, int cell);
void model_follow(Times *later, const Times *earlier);
