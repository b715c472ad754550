/*
 * How much memory the devices have. All draw on what the host and its cgroup could give at the first use, and none has
 * more than its card. The host is asked only once, so that allocating n bytes lowers the free figure by n.
 */
#pragma once

#include <stdint.h>

/* In the place of a device, this stands for pinned host memory, which is not counted. */
enum { ON_THE_HOST = -1 };

uint64_t memory_total(int32_t device);
uint64_t memory_free(int32_t device);
void memory_count_use(int32_t device, int64_t bytes);
