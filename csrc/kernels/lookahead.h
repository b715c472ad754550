/*
 * Cache lines that will be needed soon. A kernel whose own data is cached asks for a few at a time between its
 * steps, so that the memory works while it computes.
 */
#pragma once

#include "core/view.h"

enum { CACHE_LINE = 64, LOOKAHEAD_RUNS = 1280 };

typedef struct {
    uintptr_t next, end;
} LineRun;

typedef struct {
    LineRun *current, *end;
    int64_t lines, bytes_per_turn;
    LineRun runs[LOOKAHEAD_RUNS];
} Lookahead;

static inline void lookahead_clear(Lookahead *lookahead) {
    lookahead->current = lookahead->end = lookahead->runs;
    lookahead->lines = 0;
}

/* The bytes need not all exist. */
void lookahead_add_bytes(Lookahead *lookahead, const char *start, int64_t bytes);

/* Adds share `part` of `parts` of a view, as far as there is room. A view with wide gaps is left out. */
void lookahead_add(Lookahead *lookahead, View view, int64_t part, int64_t parts);

/* Spreads the lines over this many turns. */
void lookahead_pace(Lookahead *lookahead, int64_t turns);
