/* ACLNN_REF_TRACE: a line per operator call, each time that it runs, or where it is refused. */
#pragma once

#include "runtime/call/executor.h"

enum { TRACE_CAPACITY = 1024 };

/* Gives the executor the text of its arguments, which have just been read. */
void trace_arguments(Executor *executor);

void trace_call(const char *name, const char *arguments, int status, int64_t nanoseconds);
