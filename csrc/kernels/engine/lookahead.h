/*
 * Cache lines that will be needed soon. A kernel whose own data is cached asks for a few at a time between its
 * operations, so that the memory works while it computes.
 */
#pragma once

#include "core/arith.h"
#include "core/view.h"

/* Tensors below this size are taken to be cached already. */
enum { COLD_ELEMENTS = 128 << 10 };

/*
 * How far ahead a loop over rows asks for their bytes, since the hardware's own prefetching stops at the end of each
 * page. What follows a short row with a gap after it is of no use, so then it asks for a later row.
 */
enum { BYTES_AHEAD = 2048, ROWS_AHEAD = 4 };

static inline int64_t bytes_ahead_of_rows(int64_t columns, int64_t pitch, int64_t size) {
    return columns * size < BYTES_AHEAD && pitch > columns ? (int64_t)((uint64_t)pitch * (uint64_t)(ROWS_AHEAD * size))
                                                           : BYTES_AHEAD;
}

/* Asks for all the lines of a rectangle at once, if its elements are consecutive in one direction. */
void prefetch_rectangle(Rectangle part, aclDataType dtype);

typedef struct {
    uintptr_t next, end;
} LineRun;

typedef struct {
    LineRun *current, *end, *limit;
    int64_t lines, bytes_per_turn;
} Lookahead;

/* An empty one, which has room for `capacity` runs. */
static inline Lookahead lookahead_in(LineRun *runs, int64_t capacity) {
    return (Lookahead){.current = runs, .end = runs, .limit = runs + capacity};
}

/* Adds runs of bytes that lie `pitch` apart, as far as there is room. The bytes need not all exist. */
void lookahead_add_runs(Lookahead *lookahead, const char *start, int64_t bytes, int64_t runs, int64_t pitch);

/* Adds the lines that prefetch_rectangle would ask for. */
void lookahead_add_rectangle(Lookahead *lookahead, Rectangle part, aclDataType dtype);

/* Spreads the lines over this many turns. */
void lookahead_pace(Lookahead *lookahead, int64_t turns);

/* Takes one turn. A call would cost an inner loop its vector registers. */
static inline __attribute__((always_inline)) void prefetch_some(Lookahead *lookahead) {
    LineRun *run = lookahead->current;
    if (run == lookahead->end) return;
    uintptr_t line = run->next, end = line + (uintptr_t)lookahead->bytes_per_turn;
    while (end >= run->end) {
        for (; line < run->end; line += CACHE_LINE) __builtin_prefetch((const void *)line, 0, 2);
        lookahead->current = ++run;
        if (run == lookahead->end) return;
        end = run->next + (end - line);
        line = run->next;
    }
    for (; line < end; line += CACHE_LINE) __builtin_prefetch((const void *)line, 0, 2);
    run->next = line;
}
