/* How much CPU time a container lets this process have, which the affinity mask does not show. */
#pragma once

#include <stdint.h>

/*
 * The tightest quota of the process's cgroups and their ancestors, rounded up to whole CPUs; INT64_MAX without one.
 * `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup, except in tests.
 */
int64_t cpu_quota(const char *membership, const char *mount);
