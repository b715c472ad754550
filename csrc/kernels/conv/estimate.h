/* What a tiling would cost, in cycles of a core that does two vector multiply-adds in each. */
#pragma once

#include "kernels/conv/tiling.h"

/* What a task costs whatever its rows, and what each strip of them adds. */
typedef struct {
    double task, strip;
} TaskCosts;

/* Also decides whether to skip padding. */
TaskCosts estimate_task(const Correlation *problem, Tiling *tiling);

/* Of all the tasks. Also decides whether to use the threads. */
double estimate_cycles(const Correlation *problem, TaskCosts costs, int threads, Tiling *tiling);
