/*
 * What happens before what, by vector clocks. They record what a device would guarantee, whenever the work really runs.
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

/* For more work of a stream that has this number already, which is not in order with the rest of that stream's. */
void timeline_open_as(Timeline *timeline, uint64_t number);
void timeline_close(const Timeline *timeline);

/* Starts a piece of work, which follows the stream's earlier work and all that the host has waited for. */
void timeline_advance(Timeline *timeline);
Stamp timeline_stamp(const Timeline *timeline);

/* Without the checker clocks stay at zero, so this and clock_join do nothing. */
void clock_clear(Clock *clock);

/* Puts `clock` after all that `other` knows to be finished. */
void clock_join(Clock *clock, const Clock *other);

/* Puts `clock` after all the work that the checker has heard of, for a wait whose cause is unknown. */
void clock_join_all(Clock *clock);

/*
 * A callback comes after its stream's earlier work and before the later, but the checker has heard of both by then.
 * So what this thread does as the host is not judged while it is in one. The first function returns the state before.
 */
bool order_enter_callback(bool is_inside);
bool order_is_in_callback(void);

/* The host has waited for a stream or an event. */
void order_host_waits(const Clock *clock);

/* The last piece of a lane's work that is finished before the timeline's current one. A NULL timeline is the host's. */
uint64_t finished_work(const Timeline *timeline, int lane);
