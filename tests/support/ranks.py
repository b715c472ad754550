"""libhccl with less ceremony, and programs that run on several ranks."""

import ctypes
import multiprocessing
import os
import traceback
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np

from pyaclnn._toolkit import lay_out
from support.device import TO_DEVICE, TO_HOST, ffi, lib, made, malloc, message, ok
from support.processes import ROOT
from support.streams import sync

TOOLKIT = lay_out(ROOT / "build/toolkit")
library = ctypes.CDLL(str(TOOLKIT / "lib64/libhccl.so"))

SUM, PROD, MAX, MIN = range(4)
PARA, PTR, NOT_SUPPORT, NOT_FOUND, UNAVAIL, SYSCALL, TIMEOUT, TCP_CONNECT, REMOTE = 1, 2, 5, 6, 7, 8, 9, 11, 21
FAILED = 107020
DTYPES = [np.int8, np.int16, np.int32, np.float16, np.float32, np.int64, np.uint64, np.uint8, np.uint16, np.uint32]
DTYPES += [np.float64, ml_dtypes.bfloat16]
INT8, INT32, FP32 = map(DTYPES.index, [np.int8, np.int32, np.float32])


class Item(ctypes.Structure):
    _fields_ = (
        ("receives", ctypes.c_int),
        ("buffer", ctypes.c_void_p),
        ("count", ctypes.c_uint64),
        ("dtype", ctypes.c_int),
        ("peer", ctypes.c_uint32),
    )


def batch(*items):
    return (Item * len(items))(*(Item(*item) for item in items)), len(items)


def as_argument(value):
    """An integer is passed as 64 bits, which suits the narrower parameters too. A list is an array of counts."""
    if isinstance(value, list):
        return (ctypes.c_uint64 * len(value))(*value)
    if isinstance(value, ffi.CData):
        value = int(ffi.cast("uintptr_t", value))
    return ctypes.c_uint64(value) if isinstance(value, int) else value


def hccl(name, *arguments):
    return getattr(library, "Hccl" + name)(*map(as_argument, arguments))


def root_info():
    ok(hccl("GetRootInfo", info := ctypes.create_string_buffer(4108)))
    return info


def put(array):
    """Device memory with these bytes, as a number."""
    data = np.ascontiguousarray(array).tobytes()
    address = malloc(max(len(data), 1))
    ok(lib.aclrtMemcpy(address, len(data), ffi.from_buffer(data), len(data), TO_DEVICE))
    return int(ffi.cast("uintptr_t", address))


def get(address, count, dtype=np.float32):
    array = np.empty(count, dtype)
    target = ffi.cast("void *", array.ctypes.data)
    ok(lib.aclrtMemcpy(target, array.nbytes, ffi.cast("void *", address), array.nbytes, TO_HOST))
    return array


def free(*addresses):
    ok(*(lib.aclrtFree(ffi.cast("void *", address)) for address in addresses))


class Rank:
    def __init__(self, info, number, size, config=None):
        ok(lib.aclrtSetDevice(0))
        self.number, self.size, self.stream, comm = number, size, made(lib.aclrtCreateStream), ctypes.c_void_p()
        function, extra = ("CommInitRootInfoConfig", [config]) if config else ("CommInitRootInfo", [])
        ok(hccl(function, size, info, number, *extra, ctypes.byref(comm)))
        self.comm = comm.value

    def call(self, name, *arguments, stream=None):
        return hccl(name, *arguments, self.comm, stream or self.stream)

    def do(self, name, *arguments):
        ok(self.call(name, *arguments) or sync(self.stream))

    def failure(self):
        """Waits for the stream, which must fail. Gives the communicator's code, and the stream's message."""
        assert sync(self.stream) == FAILED
        said = message()
        ok(hccl("GetCommAsyncError", self.comm, ctypes.byref(code := ctypes.c_int())))
        assert message().split(": ", 2)[2] in said
        return code.value, said

    def destroy(self):
        return hccl("CommDestroy", self.comm)


def on_threads(size, function):
    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(function, range(size)))


def join(size, config=None):
    """All ranks of a new communicator. No launch blocks, so one thread can drive them."""
    info = root_info()
    return on_threads(size, lambda number: Rank(info, number, size, config))


def as_threads(size, program):
    info = root_info()

    def play(number):
        rank = Rank(info, number, size)
        try:
            program(rank)
        finally:
            rank.destroy()

    on_threads(size, play)


def start_process(info, number, size, program):
    """The process exits without a farewell, and with status 1 if the program raises."""

    def play():
        try:
            program(Rank(info, number, size))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    process = multiprocessing.get_context("fork").Process(target=play, daemon=True)
    process.start()
    return process


def statuses_of(processes):
    for process in processes:
        process.join(120)
        process.kill()
    return [process.exitcode for process in processes]


def as_processes(size, program):
    info = root_info()
    assert statuses_of([start_process(info, number, size, program) for number in range(size)]) == [0] * size


def config(name=b"", timeout=-1, size=2240, magic=0xF0F0F0F0):
    """An HcclCommConfig, by the offsets of the vendor's layout."""
    data = bytearray(2240)
    data[:12] = size.to_bytes(8, "little") + magic.to_bytes(4, "little")
    data[32 : 32 + len(name)] = name
    data[316:320] = timeout.to_bytes(4, "little", signed=True)
    return ctypes.create_string_buffer(bytes(data), len(data))
