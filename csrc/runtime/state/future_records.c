#include "runtime/state/future_records.h"

#include <string.h>

#include "core/clock.h"

enum { WORDS = MAX_FUTURE_RECORDS / 64 };

static uint64_t taken[WORDS];
static Waiter *held_up;

static uint64_t bit_of(int future) {
    return UINT64_C(1) << future % 64;
}

static void hold_up(Waiter *waiter) {
    if (waiter->held_up) return;
    waiter->held_up = true;
    waiter->previous = NULL;
    waiter->next = held_up;
    if (held_up) held_up->previous = waiter;
    held_up = waiter;
}

void waiter_release(Waiter *waiter) {
    if (!waiter->held_up) return;
    waiter->held_up = false;
    waiter->reached_at = now_nanoseconds();
    memset(waiter->awaited, 0, sizeof waiter->awaited);
    *(waiter->previous ? &waiter->previous->next : &held_up) = waiter->next;
    if (waiter->next) waiter->next->previous = waiter->previous;
}

void waiter_await(Waiter *waiter, int future) {
    hold_up(waiter);
    waiter->awaited[future / 64] |= bit_of(future);
}

void waiter_follow(Waiter *waiter, const Waiter *leader) {
    if (waiter->clock) clock_join(waiter->clock, leader->clock);
    if (!leader->held_up) return;
    hold_up(waiter);
    for (int word = 0; word < WORDS; word++) waiter->awaited[word] |= leader->awaited[word];
}

int future_record_open(void) {
    for (int word = 0; word < WORDS; word++) {
        if (taken[word] == UINT64_MAX) continue;
        int future = word * 64 + __builtin_ctzll(~taken[word]);
        taken[word] |= bit_of(future);
        return future;
    }
    return NO_FUTURE_RECORD;
}

static bool awaits_anything(const Waiter *waiter) {
    for (int word = 0; word < WORDS; word++)
        if (waiter->awaited[word]) return true;
    return false;
}

/* A record that is behind a wait for itself would hang a device. Here it counts as having happened. */
void future_record_close(int future, const Waiter *record) {
    for (Waiter *waiter = held_up, *next; waiter; waiter = next) {
        next = waiter->next;
        if (!(waiter->awaited[future / 64] & bit_of(future))) continue;
        waiter_follow(waiter, record);
        waiter->awaited[future / 64] &= ~bit_of(future);
        if (!awaits_anything(waiter)) waiter_release(waiter);
    }
    taken[future / 64] &= ~bit_of(future);
}
