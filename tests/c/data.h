/* A case's data, made from integers so that every machine makes the same. */
#pragma once

#include "cases.h"

/* `ordinal` counts the case's tensors from 0. */
void fill_tensor(const Case *c, int ordinal, aclDataType dtype, char *data, size_t bytes);

uint64_t hash_tensor(const Case *c, uint64_t hash, aclDataType dtype, const char *data, size_t bytes);
