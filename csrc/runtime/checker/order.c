#include "runtime/checker/order.h"

#include "runtime/checker/findings.h"

static Clock host;
static uint64_t work_count, stream_count, lanes_taken;
static uint32_t lane_users[CLOCK_LANES];
static _Thread_local bool is_in_callback;

void clock_clear(Clock *clock) {
    if (checking()) *clock = (Clock){0};
}

void clock_join(Clock *clock, const Clock *other) {
    if (!checking()) return;
    for (int lane = 0; lane < CLOCK_LANES; lane++)
        if (clock->finished[lane] < other->finished[lane]) clock->finished[lane] = other->finished[lane];
}

void clock_join_all(Clock *clock) {
    for (int lane = 0; lane < CLOCK_LANES; lane++) clock->finished[lane] = work_count;
}

bool order_enter_callback(bool is_inside) {
    bool before = is_in_callback;
    is_in_callback = is_inside;
    return before;
}

bool order_is_in_callback(void) {
    return is_in_callback;
}

/* Lanes are taken in turn, so that a new stream does not at once inherit a destroyed one's unfinished work. */
void timeline_open_as(Timeline *timeline, uint64_t number) {
    int lane = (int)(lanes_taken++ % CLOCK_LANES);
    for (int other = 0; other < CLOCK_LANES; other++)
        if (lane_users[other] < lane_users[lane]) lane = other;
    lane_users[lane]++;
    *timeline = (Timeline){.lane = lane, .number = number};
}

void timeline_open(Timeline *timeline) {
    timeline_open_as(timeline, stream_count++);
}

void timeline_close(const Timeline *timeline) {
    lane_users[timeline->lane]--;
}

void timeline_advance(Timeline *timeline) {
    clock_join(&timeline->clock, &host);
    timeline->clock.finished[timeline->lane] = ++work_count;
}

Stamp timeline_stamp(const Timeline *timeline) {
    return (Stamp){timeline->lane, timeline->clock.finished[timeline->lane], timeline->number};
}

void order_host_waits(const Clock *clock) {
    clock_join(&host, clock);
}

uint64_t finished_work(const Timeline *timeline, int lane) {
    return (timeline ? &timeline->clock : &host)->finished[lane];
}
