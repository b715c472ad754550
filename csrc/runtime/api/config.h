/* The JSON file of aclInit. Dumping and profiling mean nothing here, so only the default device is taken from it. */
#pragma once

#include "acl/acl_base.h"

typedef struct {
    uint64_t fingerprint;   /* of the content */
    int32_t default_device; /* or -1 */
} Config;

/* NULL and "" stand for an empty file. */
aclError config_read(const char *path, Config *config);
