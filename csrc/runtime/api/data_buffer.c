/* Data buffers: an address and a size behind a handle. */
#include "acl/acl_base.h"
#include "core/require.h"
#include "runtime/state/handles.h"
#include "runtime/state/lock.h"

typedef struct {
    void *data;
    size_t size;
} DataBuffer;

/* NULL, with a message, for anything but a live buffer. */
static DataBuffer *find_buffer(const char *function, const aclDataBuffer *handle) {
    return handle_check(function, "dataBuffer", handle, HANDLE_DATA_BUFFER) ? NULL
                                                                            : handle_find(handle, HANDLE_DATA_BUFFER);
}

static DataBuffer read_buffer(const char *function, const aclDataBuffer *handle) {
    HOLD_RUNTIME_LOCK;
    const DataBuffer *buffer = handle ? find_buffer(function, handle) : NULL;
    return buffer ? *buffer : (DataBuffer){0};
}

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size) {
    HOLD_RUNTIME_LOCK;
    void *handle;
    DataBuffer *buffer = handle_create(__func__, HANDLE_DATA_BUFFER, sizeof *buffer, &handle);
    if (!buffer) return NULL;
    *buffer = (DataBuffer){data, size};
    return handle;
}

aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer) {
    HOLD_RUNTIME_LOCK;
    if (!find_buffer(__func__, dataBuffer)) return ACL_ERROR_INVALID_PARAM;
    handle_destroy(__func__, dataBuffer);
    return ACL_SUCCESS;
}

aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size) {
    HOLD_RUNTIME_LOCK;
    DataBuffer *buffer = find_buffer(__func__, dataBuffer);
    if (!buffer) return ACL_ERROR_INVALID_PARAM;
    *buffer = (DataBuffer){data, size};
    return ACL_SUCCESS;
}

void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer) {
    return read_buffer(__func__, dataBuffer).data;
}

uint32_t aclGetDataBufferSize(const aclDataBuffer *dataBuffer) {
    return (uint32_t)read_buffer(__func__, dataBuffer).size;
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer) {
    return read_buffer(__func__, dataBuffer).size;
}
