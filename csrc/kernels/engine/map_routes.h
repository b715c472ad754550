/* How a map's operands reach its loop: where they lie, or through buffers. The choice never shows in the bits. */
#pragma once

#include "kernels/engine/map.h"
#include "kernels/engine/sweep.h"

enum { MAX_OPERANDS = MAX_MAP_OUTPUTS + MAX_MAP_INPUTS };

/*
 * An operand that a loop cannot use where it lies is staged: it passes through a buffer on the stack. Those of a chunk
 * share this room. Its odd size keeps them from competing for the same cache sets.
 */
enum { STAGING_BYTES = MAX_OPERANDS * (MAX_VALUES * sizeof(float) + 5 * CACHE_LINE) };

typedef struct {
    bool staged;
    bool as_it_lies; /* the loop converts it itself */
    bool constant;   /* it has the working dtype, and is never rounded */
    bool repeats;    /* the loop gets one value per row */
} Handling;

/* How the operands reach the loop. */
typedef struct {
    aclDataType dtype;
    bool gives_floats;
    bool has_own_width; /* the loop and the buffers have narrow integers, not INT64 */
    bool joins_rows;    /* every operand is staged whole, so a chunk's rows follow each other as one */
    int64_t stage_bytes;
    Handling handling[MAX_OPERANDS];
} Route;

/* The operands are the outputs and then the inputs, as equally shaped views with sorted and merged axes. */
typedef struct {
    Job job;
    MapLoop *loop;
    int variant, threads, output_count, operand_count;
    aclDataType dtype;
    Sweep sweep;
    bool has_ends; /* the columns after a row's last whole group take a route of their own */
    Route route, route_of_ends;
    Value constants[MAX_MAP_INPUTS];
    View views[];
} MapJob;

/* Sets the routes of a job that has its views, and returns the most elements that a chunk may have. */
int64_t choose_staging(MapJob *job, const Map *map, bool in_tiles);
