#pragma once

#include "core/arith.h"
#include "core/pool.h"

/* Elements per task of a memory-bound kernel: enough to hide the hand-over, few enough to share out evenly. */
enum { STREAM_TASK_ELEMENTS = 1 << 15 };

/* What a launch lends to a kernel: threads, and the 64-byte aligned workspace that it asked for. */
typedef struct {
    int threads;
    void *workspace;
} Workers;
