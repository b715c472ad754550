/*
 * A stream may wait for a record that has not happened yet. That holds up the stream, each event recorded on it from
 * then on, and each stream that waits for such an event. When the record happens, they all follow it.
 */
#pragma once

#include "runtime/checker/order.h"

enum { MAX_FUTURE_RECORDS = 4096, NO_FUTURE_RECORD = -1 };

/* What a stream, or a record or reset that was queued on it, is waiting for. Start from zeros and the clock. */
typedef struct Waiter {
    Clock *clock; /* the stream's or the record's; a reset has none */
    bool held_up;
    int64_t reached_at;                        /* in nanoseconds: when it was queued, or else when it was released */
    struct Waiter *previous, *next;            /* among those that are held up */
    uint64_t awaited[MAX_FUTURE_RECORDS / 64]; /* one bit per future record */
} Waiter;

/* The number of a new future record, or NO_FUTURE_RECORD if all are taken. */
int future_record_open(void);

/* Those who awaited the future record follow `record` instead, and its number is free again. */
void future_record_close(int future, const Waiter *record);

void waiter_await(Waiter *waiter, int future);

/* Puts `waiter` after the leader's work, and after all that the leader still awaits. */
void waiter_follow(Waiter *waiter, const Waiter *leader);

/* Gives up what it awaits. This must be called before a waiter is freed. */
void waiter_release(Waiter *waiter);
