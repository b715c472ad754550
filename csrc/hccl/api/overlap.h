/* Buffers of one call that share memory. */
#pragma once

#include "hccl/hccl_types.h"
#include "runtime/api/for_hccl.h"

static inline uintptr_t buffer_start(const aclrefBuffer *buffer) {
    return (uintptr_t)buffer->base + buffer->offset;
}

/* Refuses written buffers that overlap each other, and marks each one that is read and overlaps a written one. */
HcclResult find_overlaps(const char *function, const aclrefBuffer *buffers, int64_t count, bool *is_overwritten);
