"""Virtual memory with less ceremony."""

from support.device import NULL, asked, ffi, lib, made, ok

PAGE = 2 << 20


def placed(device=0, kind="ACL_HBM_MEM_HUGE", where=lib.ACL_MEM_LOCATION_TYPE_DEVICE, **fields):
    location = {"id": device, "type": where}
    return ffi.new("aclrtPhysicalMemProp *", {"memAttr": getattr(lib, kind), "location": location, **fields})


def reserve(pages):
    return ffi.cast("char *", made(lib.aclrtReserveMemAddress, pages * PAGE, 0, NULL, 1))


def physical(pages=1, **place):
    return made(lib.aclrtMallocPhysical, pages * PAGE, placed(**place), 0)


def mapped(address, pages=1, handle=None, **place):
    handle = handle or physical(pages, **place)
    ok(lib.aclrtMapMem(address, pages * PAGE, 0, handle, 0))
    return handle


def free_memory():
    return asked(lambda free: lib.aclrtGetMemInfo(lib.ACL_HBM_MEM, free, ffi.new("size_t *")), kind="size_t")
