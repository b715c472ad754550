/*
 * What happens before what, by vector clocks. Work really runs at launch; these record what a device would guarantee.
 * The host has one clock for all its threads, since their own synchronisation is invisible here.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Streams beyond this many share lanes, which can hide a race but never invents one. */
enum { CLOCK_LANES = 256 };

/* Per lane, the last piece of work that is known to be finished. */
typedef struct {
    uint64_t finished[CLOCK_LANES];
} Clock;

/* A stream, as the checker sees it. */
typedef struct {
    Clock clock;
    int lane;
    uint64_t number; /* for messages */
} Timeline;

typedef struct {
    int lane;
    uint64_t work, stream_number;
} Stamp;

void timeline_open(Timeline *timeline);
void timeline_close(const Timeline *timeline);

/* Starts a piece of work, which follows the stream's earlier work and all that the host has waited for. */
void timeline_advance(Timeline *timeline);
Stamp timeline_stamp(const Timeline *timeline);

/* Without the checker clocks stay at zero, so this and clock_join do nothing. */
void clock_clear(Clock *clock);

/* Puts `clock` after all that `other` knows to be finished. */
void clock_join(Clock *clock, const Clock *other);

/* The host has waited for a stream or an event. */
void order_host_waits(const Clock *clock);

/* The last piece of a lane's work that is finished before the timeline's current one. A NULL timeline is the host's. */
uint64_t finished_work(const Timeline *timeline, int lane);
