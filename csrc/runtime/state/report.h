/* ACLNN_REF_REPORT: what a run called, lacked and found. All of this needs the lock. */
#pragma once

#include <stdint.h>

/* Opens the file, unless that is done. Returns 0, or `status` with a message. */
int report_start(int status, const char *function);

/* Counts a call of an operator or a collective. If it failed, this thread's message says why. */
void report_call(const char *name, int status, int64_t nanoseconds);

/* Notes an operator that a framework wanted and did not find. */
void report_absence(const char *name);

void report_write(void);

/* In a forked child, this lets go of the parent's file. */
void report_abandon(void);
