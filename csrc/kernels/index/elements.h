/* The inner loop for one index that changes along the rows. It needs no lists of offsets, as runs do. */
#pragma once

#include "kernels/index/problem.h"

/* It takes moves, and plain sums of FLOAT. The views have merged axes. */
bool goes_by_elements(const Indexing *indexing);

void index_elements(const Indexing *indexing, Range positions);
