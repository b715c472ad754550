/* ACLNN_REF_RECORD: each distinct call of a run, as a line of a case file. All of this needs the lock. */
#pragma once

#include "runtime/call/executor.h"

/* Opens the file, unless that is done. Returns 0, or `status` with a message. */
int record_start(int status, const char *function);

/* For a call with a draft that phase one refuses with this status, or else that is about to run. */
void record_call(Executor *executor, int status);

/* In a forked child, this lets go of the parent's file. */
void record_abandon(void);
