/* The limits of a container, which neither the affinity mask nor the host's figures show. */
#pragma once

#include <stdint.h>

/* The two places that describe a process's cgroups. Only tests name others than these. */
typedef struct {
    const char *membership, *mount;
} Cgroups;
#define OWN_CGROUPS ((Cgroups){"/proc/self/cgroup", "/sys/fs/cgroup"})

/* Each gives the tightest figure of the process's cgroups and their ancestors, or INT64_MAX if there is no limit. */

/* Rounded up to whole CPUs. */
int64_t cgroup_cpus(Cgroups cgroups);

/* In bytes: the limit, and what is left of it once the cache of files has given way. */
int64_t cgroup_memory_limit(Cgroups cgroups);
int64_t cgroup_memory_left(Cgroups cgroups);

/* The number after `key` at the start of a line, as in /proc/meminfo and memory.stat; or 0. */
int64_t read_statistic(const char *path, const char *key);
