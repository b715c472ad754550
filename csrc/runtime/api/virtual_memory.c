/* Addresses and memory that are obtained apart, and joined by mapping. */
#include <unistd.h>

#include "acl/acl.h"
#include "core/arith.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/access.h"
#include "runtime/state/handles.h"
#include "runtime/state/host_fault.h"
#include "runtime/state/lock.h"
#include "runtime/state/mappings.h"
#include "runtime/streams/context.h"

enum { GIANT_PAGE = 1 << 30 };

/* The vendor's runtime gives the first for what it checks itself. The second stands for its driver's answers. */
#define BAD_ARGUMENT ACL_ERROR_INVALID_PARAM
#define MISUSE ACL_ERROR_RT_PARAM_INVALID

static const EnumSet DDR_KINDS =
    BIT(ACL_DDR_MEM_HUGE) | BIT(ACL_DDR_MEM_NORMAL) | BIT(ACL_DDR_MEM_P2P_HUGE) | BIT(ACL_DDR_MEM_P2P_NORMAL);
static const EnumSet GIANT_KINDS =
    BIT(ACL_HBM_MEM_HUGE1G) | BIT(ACL_HBM_MEM_P2P_HUGE1G) | BIT(ACL_MEM_HUGE1G) | BIT(ACL_MEM_P2P_HUGE1G);

typedef struct {
    int32_t device;
    uint64_t granularity;
} Placement;

static aclError read_placement(const char *function, const aclrtPhysicalMemProp *prop, Placement *placement) {
    FAIL_IF_NULL(prop, BAD_ARGUMENT, function);
    int type = (int)prop->location.type, kind = (int)prop->memAttr;
    bool on_device = type == ACL_MEM_LOCATION_TYPE_DEVICE;
    FAIL_UNLESS(on_device || type == ACL_MEM_LOCATION_TYPE_HOST || type == ACL_MEM_LOCATION_TYPE_HOST_NUMA,
                BAD_ARGUMENT, function, "prop->location.type is %d; it must be a device, the host or a NUMA node",
                type);
    FAIL_UNLESS(kind >= ACL_DDR_MEM_HUGE && kind <= ACL_MEM_P2P_HUGE1G, BAD_ARGUMENT, function,
                "prop->memAttr is %d; it must be a kind that names its pages, such as ACL_HBM_MEM_HUGE", kind);
    FAIL_UNLESS(!on_device || !set_has(DDR_KINDS, kind), BAD_ARGUMENT, function,
                "prop->memAttr is %d, a kind of DDR memory, which a device does not have", kind);
    if (on_device) TRY(device_check_id(function, "prop->location.id", (int32_t)prop->location.id));
    *placement = (Placement){on_device ? (int32_t)prop->location.id : ON_THE_HOST,
                             set_has(GIANT_KINDS, kind) ? GIANT_PAGE : HUGE_PAGE};
    return ACL_SUCCESS;
}

static aclError check_size(const char *function, size_t size) {
    FAIL_UNLESS(size > 0, BAD_ARGUMENT, function, "size is 0; it must be at least 1");
    FAIL_UNLESS(size <= (size_t)MAX_BYTES, ACL_ERROR_RT_MEMORY_ALLOCATION, function, "size is %zu; the limit is 2^60",
                size);
    return ACL_SUCCESS;
}

static aclError check_zero(const char *function, const char *argument, uint64_t value, int status) {
    FAIL_UNLESS(value == 0, status, function, "%s is %" PRIu64 "; it must be 0", argument, value);
    return ACL_SUCCESS;
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop, aclrtMemGranularityOptions option,
                                          size_t *granularity) {
    FAIL_IF_NULL(granularity, BAD_ARGUMENT, __func__);
    FAIL_UNLESS((unsigned)option <= ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, MISUSE, __func__,
                "option is %d; it must ask for the minimum or the recommended granularity", (int)option);
    Placement placement = {.granularity = HUGE_PAGE};
    TRY(read_placement(__func__, prop, &placement));
    *granularity = placement.granularity;
    return ACL_SUCCESS;
}

aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr, uint64_t flags) {
    FAIL_IF_NULL(virPtr, BAD_ARGUMENT, __func__);
    TRY(check_size(__func__, size));
    FAIL_UNLESS(flags <= 1, BAD_ARGUMENT, __func__, "flags is %" PRIu64 "; it must be 0 or 1", flags);
    FAIL_UNLESS((alignment & (alignment - 1)) == 0 && alignment <= (size_t)MAX_BYTES, MISUSE, __func__,
                "alignment is %zu; it must be 0, or a power of two up to 2^60", alignment);
    HOLD_RUNTIME_LOCK;
    const Block *reservation =
        block_reserve((uint64_t)round_up((int64_t)size, HUGE_PAGE), max64((int64_t)alignment, HUGE_PAGE), expectPtr);
    FAIL_UNLESS(reservation, ACL_ERROR_RT_MEMORY_ALLOCATION, __func__,
                "out of addresses: the host has no range of %zu bytes left for this process", size);
    if (block_is_protected(reservation)) explain_host_faults();
    *virPtr = (void *)block_start(reservation);
    return ACL_SUCCESS;
}

aclError aclrtReleaseMemAddress(void *virPtr) {
    HOLD_RUNTIME_LOCK;
    Block *reservation;
    TRY(block_to_free(__func__, "virPtr", virPtr, &reservation));
    const Mapping *mapping = mapping_find_live(reservation, 0, UINTPTR_MAX);
    FAIL_UNLESS(!mapping, MISUSE, __func__, "virPtr is %s, which is still mapped at %p; call aclrtUnmapMem first",
                block_text(reservation).text, (void *)mapping->addresses.first);
    mappings_forget(reservation, 0, UINTPTR_MAX);
    block_free(reservation);
    return ACL_SUCCESS;
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size, const aclrtPhysicalMemProp *prop, uint64_t flags) {
    FAIL_IF_NULL(handle, BAD_ARGUMENT, __func__);
    Placement placement = {.granularity = HUGE_PAGE};
    TRY(read_placement(__func__, prop, &placement));
    TRY(check_zero(__func__, "flags", flags, BAD_ARGUMENT));
    TRY(check_zero(__func__, "prop->handleType", prop->handleType, BAD_ARGUMENT));
    TRY(check_zero(__func__, "prop->allocationType", prop->allocationType, BAD_ARGUMENT));
    TRY(check_size(__func__, size));
    uint64_t whole = (uint64_t)round_up((int64_t)size, (int64_t)placement.granularity);
    FAIL_UNLESS(whole <= physical_size_limit(), ACL_ERROR_RT_MEMORY_ALLOCATION, __func__,
                "%" PRIu64 " bytes were asked for, but they need a file in memory, and `ulimit -f` allows %" PRIu64,
                whole, physical_size_limit());
    HOLD_RUNTIME_LOCK;
    Physical *physical = physical_create(whole, placement.granularity, placement.device);
    if (!physical) return memory_refuse(__func__, placement.device, whole);
    void *adopted = handle_adopt(__func__, HANDLE_PHYSICAL, physical);
    if (!adopted) physical_drop_user(physical);
    FAIL_UNLESS(adopted, ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, "out of host memory for the handle");
    *handle = adopted;
    return ACL_SUCCESS;
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle) {
    FAIL_IF_NULL(handle, BAD_ARGUMENT, __func__);
    HOLD_RUNTIME_LOCK;
    Physical *physical = handle_require(__func__, "handle", handle, HANDLE_PHYSICAL);
    if (!physical) return handle_status(HANDLE_PHYSICAL);
    handle_end(__func__, handle);
    physical_drop_user(physical);
    return ACL_SUCCESS;
}

static aclError find_reservation(const char *function, const void *address, Block **reservation) {
    Block *block = *reservation = block_containing((uintptr_t)address);
    FAIL_UNLESS(block && block->reserved, MISUSE, function,
                "virPtr %p lies in no reservation; get one from aclrtReserveMemAddress", address);
    if (block->freed)
        return fail_with_finding(MISUSE, USE_AFTER_FREE, function,
                                 "virPtr lies in %s, which aclrtReleaseMemAddress has freed", block_text(block).text);
    return ACL_SUCCESS;
}

static aclError check_room(const char *function, const Block *reservation, uintptr_t start, const Physical *physical) {
    uint64_t first = start - block_start(reservation), end = first + physical->size;
    FAIL_UNLESS(first % (uint64_t)sysconf(_SC_PAGESIZE) == 0, MISUSE, function,
                "virPtr is at byte %" PRIu64 " of %s, where no page starts; step by the granularity", first,
                block_text(reservation).text);
    FAIL_UNLESS(end <= reservation->size, MISUSE, function,
                "the mapping would cover bytes %" PRIu64 " to %" PRIu64 " of %s; reserve more", first, end,
                block_text(reservation).text);
    const Mapping *other = mapping_find_live(reservation, start, start + physical->size - 1);
    FAIL_UNLESS(!other, MISUSE, function, "virPtr %p would meet the mapping at %p; call aclrtUnmapMem first",
                (void *)start, (void *)other->addresses.first);
    other = mapping_find_live(reservation, 0, UINTPTR_MAX);
    FAIL_UNLESS(!other || other->physical->device == physical->device, MISUSE, function,
                "handle is memory of another place than what is mapped in %s; one reservation serves one device",
                block_text(reservation).text);
    return ACL_SUCCESS;
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags) {
    FAIL_IF_NULL(virPtr, BAD_ARGUMENT, __func__);
    FAIL_IF_NULL(handle, BAD_ARGUMENT, __func__);
    FAIL_UNLESS(size > 0, BAD_ARGUMENT, __func__, "size is 0; it must be that of the handle's memory");
    TRY(check_zero(__func__, "flags", flags, BAD_ARGUMENT));
    TRY(check_zero(__func__, "offset", offset, MISUSE));
    HOLD_RUNTIME_LOCK;
    Physical *physical = handle_require(__func__, "handle", handle, HANDLE_PHYSICAL);
    if (!physical) return handle_status(HANDLE_PHYSICAL);
    FAIL_UNLESS(!physical_is_inherited(physical), MISUSE, __func__,
                "handle was allocated before a fork, and its memory stays the parent's");
    FAIL_UNLESS(size == physical->size, MISUSE, __func__,
                "size is %zu; it must be that of the handle's memory, %" PRIu64 ", a multiple of %" PRIu64, size,
                physical->size, physical->granularity);
    Block *reservation;
    TRY(find_reservation(__func__, virPtr, &reservation));
    TRY(check_room(__func__, reservation, (uintptr_t)virPtr, physical));
    FAIL_UNLESS(mapping_create(reservation, (uintptr_t)virPtr, physical), ACL_ERROR_RT_MEMORY_ALLOCATION, __func__,
                "out of memory: the host cannot map %zu bytes more", size);
    return ACL_SUCCESS;
}

static aclError find_mapping(const char *function, void *start, Block **reservation, Mapping **found) {
    TRY(find_reservation(function, start, reservation));
    const Mapping *mapping = *found = mapping_find(*reservation, (uintptr_t)start, (uintptr_t)start);
    FAIL_UNLESS(mapping && mapping->addresses.first == (uintptr_t)start, MISUSE, function,
                "virPtr %p lies in %s, but no mapping starts there", start, block_text(*reservation).text);
    if (!mapping->physical)
        return fail_with_finding(MISUSE, DOUBLE_FREE, function, "virPtr %p in %s is unmapped already; unmap it once",
                                 start, block_text(*reservation).text);
    return ACL_SUCCESS;
}

aclError aclrtUnmapMem(void *virPtr) {
    FAIL_IF_NULL(virPtr, BAD_ARGUMENT, __func__);
    HOLD_RUNTIME_LOCK;
    Block *reservation;
    Mapping *mapping;
    do TRY(find_mapping(__func__, virPtr, &reservation, &mapping));
    while (work_waited_for_memory(mapping->addresses.first, mapping->addresses.last));
    if (checking())
        access_track_end(__func__, "virPtr", "unmaps", reservation, (uintptr_t)virPtr, mapping->physical->size);
    mapping_undo(reservation, mapping);
    return ACL_SUCCESS;
}
