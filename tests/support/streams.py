"""Queued work and graphs with less ceremony."""

import threading
from contextlib import contextmanager

from support.device import NULL, asked, ffi, launch, lib, made, ok, tensor

GLOBAL, THREAD_LOCAL, RELAXED = range(3)

# After an allocation of this size is freed, the host gives its address to the next one.
LARGE = 1 << 26

# The library may call one long after its launch.
_callbacks = []


def as_callback(function):
    _callbacks.append(ffi.callback("void(void *)", lambda _: (function(), None)[1]))
    return _callbacks[-1]


def host_function(stream, function):
    ok(lib.aclrtLaunchHostFunc(stream, as_callback(function), NULL))


def close_gate(stream):
    """Holds up the stream until the result is called."""
    gate = threading.Event()
    host_function(stream, gate.wait)
    return gate.set


def new_streams(count):
    return [made(lib.aclrtCreateStream) for _ in range(count)]


def flagged_event(flag=lib.ACL_EVENT_SYNC):
    return made(lib.aclrtCreateEventWithFlag, flag)


def ex_event():
    return made(lib.aclrtCreateEventExWithFlag, lib.ACL_EVENT_SYNC)


def sync(stream):
    return lib.aclrtSynchronizeStreamWithTimeout(stream, 60_000)


def is_idle(stream):
    return asked(lib.aclrtStreamQuery, stream, kind="aclrtStreamStatus") == lib.ACL_STREAM_STATUS_COMPLETE


def number_of(stream):
    return asked(lib.aclrtStreamGetId, stream, kind="int32_t")


def launch_and_forget(name, *arguments, stream):
    """Destroys the tensors among the arguments right after the launch, as clients do."""
    status = launch(name, *arguments, stream=stream)
    ok(*(lib.aclDestroyTensor(each) for each in arguments if not isinstance(each, int)))
    return status


def multiply(target, factor, stream):
    """target[0] *= factor[0]"""
    return launch_and_forget("InplaceMul", tensor([1], target), tensor([1], factor), stream=stream)


def pick(values, index, target, stream):
    """target[0] = values[index[0]], of two values. The index is an INT32."""
    tensors = tensor([2], values), 0, tensor([1], index, dtype="INT32"), tensor([1], target)
    return launch_and_forget("IndexSelect", *tensors, stream=stream)


@contextmanager
def capture(stream, mode=GLOBAL):
    """Gives the graph's handle."""
    ok(lib.aclmdlRICaptureBegin(stream, mode))
    graph = made(lambda handle: lib.aclmdlRICaptureGetInfo(stream, NULL, handle))
    yield graph
    assert asked(lib.aclmdlRICaptureEnd, stream, kind="void *") == graph


def end_capture(stream):
    return lib.aclmdlRICaptureEnd(stream, ffi.new("void **"))
