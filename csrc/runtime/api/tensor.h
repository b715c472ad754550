/* What the functions that ask about a tensor share. */
#pragma once

#include "runtime/state/descriptors.h"

/* Copies the tensor, so that the lock is not needed any longer. `has_results` is false if a pointer for one is NULL. */
aclnnStatus snapshot(const char *function, const aclTensor *tensor, bool has_results, Tensor *copy);

/* Gives the caller an array of its own, which it frees. */
aclnnStatus hand_out(const char *function, const int64_t *values, uint64_t count, int64_t **array, uint64_t *length);
