/* A launch as a piece of work. It has addresses of its own, so the executor may be rebound or destroyed meanwhile. */
#pragma once

#include "runtime/call/executor.h"
#include "runtime/streams/work.h"

typedef struct {
    Work work;
    Executor *executor;
    bool has_run; /* and so has been traced, and its failure shown */
} LaunchWork;

/* Its accesses are the executor's, which the caller is about to fill in. */
LaunchWork launch_work(Executor *executor);
