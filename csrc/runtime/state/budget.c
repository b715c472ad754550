#include "runtime/state/budget.h"

#include <unistd.h>

#include "core/arith.h"
#include "core/cgroup.h"
#include "core/settings.h"

typedef struct {
    int64_t total, available;
} HostMemory;

static int64_t used_by_device[MAX_DEVICES], used_by_all;

static HostMemory host_memory(void) {
    static HostMemory host;
    if (host.total) return host;
    host.total = min64(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_memory_limit(OWN_CGROUPS));
    int64_t available = read_statistic("/proc/meminfo", "MemAvailable:") * 1024; /* 0 without /proc */
    host.available = min64(min64(available ? available : host.total, cgroup_memory_left(OWN_CGROUPS)), host.total);
    return host;
}

uint64_t memory_total(int32_t device) {
    int64_t of_card = settings_target()->memory_bytes, of_host = host_memory().total;
    return (uint64_t)(of_card && device != ON_THE_HOST ? min64(of_card, of_host) : of_host);
}

uint64_t memory_free(int32_t device) {
    if (device == ON_THE_HOST) return memory_total(device);
    int64_t on_device = (int64_t)memory_total(device) - used_by_device[device];
    return (uint64_t)max64(min64(on_device, host_memory().available - used_by_all), 0);
}

void memory_count_use(int32_t device, int64_t bytes) {
    if (device == ON_THE_HOST) return;
    used_by_device[device] += bytes;
    used_by_all += bytes;
}
