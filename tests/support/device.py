"""The C API with less ceremony."""

import threading

import numpy as np

from pyaclnn import ffi, lib

NULL = ffi.NULL
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3


def message():
    text = lib.aclGetRecentErrMsg()
    return ffi.string(text).decode() if text else None


def ok(*statuses):
    assert not any(statuses), (statuses, message())


def peak_resident_bytes():
    """Of this process alone. The peak from getrusage would start at the parent's."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


def made(function, *arguments, kind="void *"):
    result = ffi.new(kind + " *")
    ok(function(result, *arguments))
    return result[0]


def asked(function, *arguments, kind):
    result = ffi.new(kind + " *")
    ok(function(*arguments, result))
    return result[0]


def on_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def malloc(size):
    return made(lib.aclrtMalloc, size, 0)


def upload(values):
    array = np.ascontiguousarray(values, np.float32)
    address = malloc(array.nbytes)
    ok(lib.aclrtMemcpy(address, array.nbytes, ffi.from_buffer(array), array.nbytes, TO_DEVICE))
    return address


def download(address, count):
    array = np.empty(count, np.float32)
    ok(lib.aclrtMemcpy(ffi.from_buffer(array), array.nbytes, address, array.nbytes, TO_HOST))
    return array.tolist()


def tensor(shape, address=NULL, strides=NULL, offset=0, dtype="FLOAT", format="ND", storage=None):
    storage = shape if storage is None else storage
    codes = getattr(lib, "ACL_" + dtype), getattr(lib, "ACL_FORMAT_" + format)
    return lib.aclCreateTensor(shape, len(shape), codes[0], strides, offset, codes[1], storage, len(storage), address)


def ints(*values):
    return lib.aclCreateIntArray(values, len(values))


def plan(name, *arguments):
    """Phase one's status, workspace size and executor."""
    size, executor = ffi.new("uint64_t *"), ffi.new("aclOpExecutor **")
    return getattr(lib, f"aclnn{name}GetWorkspaceSize")(*arguments, size, executor), size[0], executor[0]


def status_of(name, *arguments):
    status, _, executor = plan(name, *arguments)
    if not status:
        ok(lib.aclDestroyAclOpExecutor(executor))
    return status


def launch(name, *arguments, stream=NULL, workspace=NULL):
    status, size, executor = plan(name, *arguments)
    workspace = malloc(size) if size and workspace == NULL else workspace
    return status or getattr(lib, "aclnn" + name)(workspace, size, executor, stream)


def glu(source, target, stream=NULL, offset=0, step=1, count=2):
    """Writes `count` elements of `target` from twice as many of `source`."""
    tensors = tensor([2 * count], source), tensor([count], target, [step], offset)
    status = launch("Glu", tensors[0], 0, tensors[1], stream=stream)
    ok(*map(lib.aclDestroyTensor, tensors))
    return status
