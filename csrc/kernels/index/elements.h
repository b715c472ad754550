/* The inner loop of a gather whose one index changes along the rows. The views have merged axes. */
#pragma once

#include "kernels/index/problem.h"

bool gathers_elements(const Indexing *indexing);

void gather_elements(const Indexing *indexing, Range positions);
