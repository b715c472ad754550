/* Philox4x32-10, the source of all random values. */
#pragma once

#include "kernels/engine/values.h"

/* The key is the seed, and the counter is (block, offset). Word i of a stream is word i % 4 of block i / 4. */
typedef struct {
    uint64_t seed, offset;
    bool has_7_rounds; /* as attention's dropout has */
} Philox;

/* MAX_VALUES words from one that starts a block, or at least `count` of them. */
typedef void PhiloxWords(Philox stream, uint64_t first, int64_t count, uint32_t *words);
PhiloxWords EACH_ISA(philox_words);
