/* What the checker prints. Callers hold the runtime lock. */
#pragma once

#include "core/error.h"
#include "core/settings.h"

static inline bool checking(void) {
    return settings()->check != CHECK_OFF;
}

/*
 * Does nothing if the checker is off, or ignores this kind. A finding that differs from an earlier one
 * only in numbers is just counted.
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

uint64_t finding_count(void);
void report_summary(void);
