/*
 * How much memory the devices have. By default all draw on what the host and its cgroup could give at the first use,
 * and none has more than its card. The host is asked only once, so that allocating n bytes lowers the free figure by n.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the place of a device, this stands for pinned host memory, which is not counted. */
enum { ON_THE_HOST = -1 };

uint64_t memory_total(int32_t device);
uint64_t memory_free(int32_t device);

/* ACLNN_REF_MEMORY may promise more than the host has, so this can be false of bytes that are free. */
bool memory_has_room(int32_t device, uint64_t bytes);

/* Fails an allocation with ACL_ERROR_RT_MEMORY_ALLOCATION, and says whether the device or the host is full. */
int memory_refuse(const char *function, int32_t device, uint64_t bytes);

void memory_count_use(int32_t device, int64_t bytes);

/* The most that any one device has held. */
uint64_t memory_peak(void);
