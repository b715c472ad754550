/*
 * What the trace, the dry run, the search for NaN, the record and the report do around a call. A call comes here only
 * if the settings' `watches_calls` is set, so that they cost nothing while they are off. All need the lock.
 */
#pragma once

#include "runtime/call/executor.h"

/*
 * Opens the files. Only a process that uses the library does so, since a launcher, or a helper
 * of the program, loads it too. Returns 0, or `status` with a message.
 */
int watch_start(int status, const char *function);

/* For a call whose arguments have just been read. */
void watch_arguments(Executor *executor, const Passed *passed);

/* For a call that has run or failed. `arguments` is their text, for the trace. */
void watch_outcome(const char *name, const char *arguments, int status, int64_t started);

/* The same for a call that phase one refuses. The executor is NULL if its arguments were not read. */
void watch_refusal(const Operator *op, Executor *executor, int status, int64_t started);

/* The process has launched a collective. */
void watch_other_ranks(void);

/* Calls `run`, without the lock, unless a dry run skips it. The executor's addresses are bound. */
aclnnStatus watch_launch(Executor *executor, Launch *launch, aclnnStatus (*run)(const Executor *, Launch *));
