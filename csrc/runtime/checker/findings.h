/* What the checker prints. Callers hold the runtime lock. */
#pragma once

#include "core/error.h"
#include "core/settings.h"

/* What the checker fills new device memory with: a NaN in each usual floating dtype, and -1 as an index. */
enum { UNWRITTEN_BYTE = 0xFF };

static inline bool checking(void) {
    return settings()->check != CHECK_OFF;
}

/*
 * Does nothing unless the settings ask for this kind. A finding that differs from an earlier one only in numbers is
 * just counted.
 */
void report_finding(FindingKind kind, const char *function, const char *format, ...) PRINTF_LIKE(3)
    __attribute__((cold));

/* For a mistake that fails the call whether or not the checker is on. Returns `status`. */
int fail_with_finding(int status, FindingKind kind, const char *function, const char *format, ...) PRINTF_LIKE(4)
    __attribute__((cold));

/*
 * Prints the message of an operator call that has just failed, if the checker is on. That is
 * no finding, and needs no lock.
 */
void report_refusal(int status);

/* An abort runs no destructor. The function is called with the lock held. */
void findings_call_before_abort(void (*function)(void));

uint64_t finding_count(void);
uint64_t finding_count_of(FindingKind kind);

/* "2 overlap, 1 leak", or nothing */
Phrase findings_text(void);

void report_summary(void);
