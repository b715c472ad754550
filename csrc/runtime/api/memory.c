#include "acl/acl.h"
#include "core/require.h"
#include "runtime/checker/findings.h"
#include "runtime/state/access.h"
#include "runtime/state/context.h"
#include "runtime/state/host_fault.h"
#include "runtime/state/lock.h"

static aclError allocate(const char *function, void **address, size_t size, bool pinned, bool huge_pages) {
    enum { LARGEST_PADDING = 64 };
    FAIL_UNLESS(address, ACL_ERROR_INVALID_PARAM, function, "%s is NULL", pinned ? "hostPtr" : "devPtr");
    FAIL_UNLESS(size > 0, ACL_ERROR_INVALID_PARAM, function, "size is 0; it must be at least 1");
    FAIL_UNLESS(size <= SIZE_MAX - LARGEST_PADDING + 1, ACL_ERROR_INVALID_PARAM, function,
                "size %zu overflows when it is padded", size);
    HOLD_RUNTIME_LOCK;
    TRY(context_require(function, NULL));
    const Block *block = block_allocate(size, pinned, huge_pages);
    FAIL_UNLESS(block, ACL_ERROR_RT_MEMORY_ALLOCATION, function,
                "out of memory: %zu bytes were asked for, and at most %" PRIu64 " are free", size, memory_free());
    if (block_is_protected(block)) explain_host_faults();
    *address = (void *)block_start(block);
    return ACL_SUCCESS;
}

static aclError allocate_on_device(const char *function, void **address, size_t size, aclrtMemMallocPolicy policy) {
    unsigned pages = (unsigned)policy & 0xFF;
    return allocate(function, address, size, false,
                    pages != ACL_MEM_MALLOC_NORMAL_ONLY && pages != ACL_MEM_MALLOC_NORMAL_ONLY_P2P);
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return allocate_on_device(__func__, devPtr, size, policy);
}
aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return allocate_on_device(__func__, devPtr, size, policy);
}
aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return allocate_on_device(__func__, devPtr, size, policy);
}
aclError aclrtMallocHost(void **hostPtr, size_t size) {
    return allocate(__func__, hostPtr, size, true, false);
}

static aclError deallocate(const char *function, const char *argument, void *address) {
    HOLD_RUNTIME_LOCK;
    Block *block;
    TRY(block_to_free(function, argument, address, &block));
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
    TRY(context_require(__func__, NULL));
    FAIL_UNLESS((unsigned)attr <= ACL_MEM_P2P_HUGE1G, ACL_ERROR_RT_INVALID_MEMORY_TYPE, __func__,
                "attr %d is no aclrtMemAttr", (int)attr);
    *free = memory_free();
    *total = memory_total();
    return ACL_SUCCESS;
}
