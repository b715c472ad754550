"""A vendor sample's steps, one by one, through the C API in `pyaclnn.lib`."""

from typing import Any

import numpy as np

from pyaclnn import ffi, lib


def check(status: int) -> None:
    if status:
        raise RuntimeError(ffi.string(lib.aclGetRecentErrMsg()).decode())


def created(function: Any, kind: str, *arguments: Any) -> Any:
    """Calls a function whose first parameter receives its result."""
    result = ffi.new(kind + "*")
    check(function(result, *arguments))
    return result[0]


# 1. A device and a stream.
check(lib.aclInit(ffi.NULL))
check(lib.aclrtSetDevice(0))
stream = created(lib.aclrtCreateStream, "aclrtStream")

# 2. Device memory, and a descriptor for each tensor.
grad, gated, result = np.ones(2, np.float32), np.array([2, 4, 0, 0], np.float32), np.zeros(4, np.float32)
memory, tensors = [], []
for array in (grad, gated, result):
    address = created(lib.aclrtMalloc, "void *", array.nbytes, lib.ACL_MEM_MALLOC_HUGE_FIRST)
    check(lib.aclrtMemcpy(address, array.nbytes, ffi.from_buffer(array), array.nbytes, lib.ACL_MEMCPY_HOST_TO_DEVICE))
    shape = array.shape, array.ndim
    tensors.append(lib.aclCreateTensor(*shape, lib.ACL_FLOAT, ffi.NULL, 0, lib.ACL_FORMAT_ND, *shape, address))
    memory.append(address)

# 3. Phase one plans the call and says how much workspace it needs; phase two launches it.
size, executor = ffi.new("uint64_t *"), ffi.new("aclOpExecutor **")
check(lib.aclnnGluBackwardGetWorkspaceSize(tensors[0], tensors[1], -1, tensors[2], size, executor))
workspace = created(lib.aclrtMalloc, "void *", size[0], lib.ACL_MEM_MALLOC_HUGE_FIRST) if size[0] else ffi.NULL
check(lib.aclnnGluBackward(workspace, size[0], executor[0], stream))

# 4. Wait for the stream, and only then read the result.
check(lib.aclrtSynchronizeStream(stream))
check(lib.aclrtMemcpy(ffi.from_buffer(result), result.nbytes, memory[2], result.nbytes, lib.ACL_MEMCPY_DEVICE_TO_HOST))
print("glu backward, step by step:", result)

# 5. Give everything back.
for tensor in tensors:
    check(lib.aclDestroyTensor(tensor))
for address in filter(None, [*memory, workspace]):
    check(lib.aclrtFree(address))
check(lib.aclrtDestroyStream(stream))
check(lib.aclrtResetDevice(0))
check(lib.aclFinalize())
