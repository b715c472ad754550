/* The public functions that allocate and free memory, and say how much is left. */
#include "acl/acl.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/access.h"
#include "runtime/state/host_fault.h"
#include "runtime/state/lock.h"
#include "runtime/streams/context.h"

static aclError allocate(const char *function, void **address, BlockRequest request) {
    enum { LARGEST_PADDING = 64 };
    size_t size = request.size;
    bool pinned = request.device == ON_THE_HOST;
    FAIL_UNLESS(address, ACL_ERROR_INVALID_PARAM, function, "%s is NULL", pinned ? "hostPtr" : "devPtr");
    FAIL_UNLESS(size > 0, ACL_ERROR_INVALID_PARAM, function, "size is 0; it must be at least 1");
    FAIL_UNLESS(size <= SIZE_MAX - LARGEST_PADDING + 1, ACL_ERROR_INVALID_PARAM, function,
                "size %zu overflows when it is padded", size);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(function, &context));
    if (!pinned) request.device = context->device;
    const Block *block = block_allocate(request);
    if (!block) return memory_refuse(function, request.device, size);
    if (block_is_protected(block)) explain_host_faults();
    *address = (void *)block_start(block);
    return ACL_SUCCESS;
}

static BlockRequest on_device(size_t size, aclrtMemMallocPolicy policy) {
    unsigned pages = (unsigned)policy & 0xFF;
    return (BlockRequest){
        .size = size,
        .in_huge_pages = pages != ACL_MEM_MALLOC_NORMAL_ONLY && pages != ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
        .has_extra_padding = pages != ACL_MEM_MALLOC_HUGE1G_ONLY && pages != ACL_MEM_MALLOC_HUGE1G_ONLY_P2P};
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return allocate(__func__, devPtr, on_device(size, policy));
}
aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    BlockRequest request = on_device(size, policy);
    request.has_extra_padding = false;
    return allocate(__func__, devPtr, request);
}
aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return allocate(__func__, devPtr, on_device(size, policy));
}
aclError aclrtMallocHost(void **hostPtr, size_t size) {
    return allocate(__func__, hostPtr, (BlockRequest){.size = size, .device = ON_THE_HOST});
}

static aclError deallocate(const char *function, const char *argument, void *address) {
    HOLD_RUNTIME_LOCK;
    Block *block;
    do TRY(block_to_free(function, argument, address, &block));
    while (work_waited_for_memory(block->addresses.first, block->addresses.last));
    if (checking()) access_track_end(function, argument, "frees", block, block_start(block), block->size);
    block_free(block);
    return ACL_SUCCESS;
}

aclError aclrtFree(void *devPtr) {
    return deallocate(__func__, "devPtr", devPtr);
}
aclError aclrtFreeHost(void *hostPtr) {
    return deallocate(__func__, "hostPtr", hostPtr);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total) {
    FAIL_IF_NULL(free, ACL_ERROR_INVALID_PARAM, __func__);
    FAIL_IF_NULL(total, ACL_ERROR_INVALID_PARAM, __func__);
    HOLD_RUNTIME_LOCK;
    Context *context;
    TRY(context_require(__func__, &context));
    FAIL_UNLESS((unsigned)attr <= ACL_MEM_P2P_HUGE1G, ACL_ERROR_RT_INVALID_MEMORY_TYPE, __func__,
                "attr %d is no aclrtMemAttr", (int)attr);
    *free = memory_free(context->device);
    *total = memory_total(context->device);
    return ACL_SUCCESS;
}
