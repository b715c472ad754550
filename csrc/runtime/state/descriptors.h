/* The objects behind descriptor handles. */
#pragma once

#include "aclnn/acl_meta.h"
#include "runtime/state/handles.h"

enum { MAX_DESCRIBED_RANK = 25, MAX_ARRAY_LENGTH = 1 << 24 };

/* As the caller gave it, unchecked. */
typedef struct {
    void *data;
    aclDataType dtype;
    aclFormat format;
    int64_t offset;
    bool blank;   /* phase one is to infer its dtype and shape */
    bool written; /* it was inferred, and that call's launch will write it */
    uint64_t rank, storage_rank;
    int64_t shape[MAX_DESCRIBED_RANK], stride[MAX_DESCRIBED_RANK], storage[MAX_DESCRIBED_RANK];
} Tensor;

/* Any array or list, and a scalar as an array of one. */
typedef struct {
    uint64_t length;
    aclDataType dtype; /* undefined in a list, whose items are handles */
    _Alignas(8) char items[];
} Array;

/* NULL gives the strides of a row-major tensor. */
void descriptor_set_strides(Tensor *tensor, const int64_t *strides);

/* Succeeds for NULL. */
aclnnStatus descriptor_destroy(const char *function, const char *argument, const void *handle, HandleKind kind);
