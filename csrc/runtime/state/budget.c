#include "runtime/state/budget.h"

#include <stdio.h>
#include <unistd.h>

#include "core/arith.h"
#include "core/cgroup.h"
#include "core/require.h"
#include "core/settings.h"

typedef struct {
    int64_t total, available;
} HostMemory;

static int64_t used_by_device[MAX_DEVICES], used_by_all, peak;

static HostMemory host_memory(void) {
    static HostMemory host;
    if (host.total) return host;
    host.total = min64(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_memory_limit(OWN_CGROUPS));
    int64_t available = read_statistic("/proc/meminfo", "MemAvailable:") * 1024; /* 0 without /proc */
    host.available = min64(min64(available ? available : host.total, cgroup_memory_left(OWN_CGROUPS)), host.total);
    return host;
}

/* That of ACLNN_REF_MEMORY, or 0. */
static int64_t chosen_size(void) {
    static bool has_said;
    const Target *target = settings_target();
    if (settings()->memory != SIZE_OF_CARD) return settings()->memory;
    if (target->memory_bytes) return target->memory_bytes;
    if (!has_said)
        fprintf(
            stderr,
            "aclnn_ref: %s has no published size, so each device has the host's %s; ACLNN_REF_MEMORY takes a size\n",
            target->name, size_text((uint64_t)host_memory().total).text);
    has_said = true;
    return host_memory().total;
}

static uint64_t left_on_host(void) {
    return (uint64_t)max64(host_memory().available - used_by_all, 0);
}

uint64_t memory_total(int32_t device) {
    int64_t of_card = settings_target()->memory_bytes, of_host = host_memory().total;
    if (device == ON_THE_HOST) return (uint64_t)of_host;
    return (uint64_t)(settings()->memory ? chosen_size() : of_card ? min64(of_card, of_host) : of_host);
}

uint64_t memory_free(int32_t device) {
    if (device == ON_THE_HOST) return memory_total(device);
    int64_t on_device = max64((int64_t)memory_total(device) - used_by_device[device], 0);
    return (uint64_t)(settings()->memory ? on_device : min64(on_device, (int64_t)left_on_host()));
}

/* To give out more than the host has would end in the system's killing some process. */
bool memory_has_room(int32_t device, uint64_t bytes) {
    return bytes <= memory_free(device) && (device == ON_THE_HOST || settings()->dry_run || bytes <= left_on_host());
}

int memory_refuse(const char *function, int32_t device, uint64_t bytes) {
    static bool has_said;
    const int status = ACL_ERROR_RT_MEMORY_ALLOCATION;
    FAIL_UNLESS(bytes <= memory_free(device) && !memory_has_room(device, bytes), status, function,
                "out of memory: %" PRIu64 " bytes were asked for, and at most %" PRIu64 " are free", bytes,
                memory_free(device));
    fail(status, function,
         "out of host memory: the device has room for %s, but the host has only %s left; a dry run needs none",
         size_text(bytes).text, size_text(left_on_host()).text);
    /* A framework would say only that the card is full. */
    if (!has_said) fprintf(stderr, "aclnn_ref: %s\n", error_peek_message());
    has_said = true;
    return status;
}

void memory_count_use(int32_t device, int64_t bytes) {
    if (device == ON_THE_HOST) return;
    used_by_device[device] += bytes;
    used_by_all += bytes;
    peak = max64(peak, used_by_device[device]);
}

uint64_t memory_peak(void) {
    return (uint64_t)peak;
}
