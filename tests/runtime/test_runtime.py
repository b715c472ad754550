"""Devices, contexts, streams, events, memory and executors, through the C API."""

from functools import partial

import pytest
from support.data import A2, A5
from support.device import (
    NULL,
    ON_DEVICE,
    TO_DEVICE,
    TO_HOST,
    asked,
    download,
    ffi,
    glu,
    ints,
    lib,
    made,
    malloc,
    message,
    ok,
    on_thread,
    plan,
    tensor,
    upload,
)
from support.processes import run_python

import pyaclnn

pytestmark = pytest.mark.usefixtures("fresh_device")


def test_initialisation_is_counted(tmp_path):
    for name, text in {
        "bad": '{\n"a": }',
        "good": '\ufeff{"defaultDevice": {"default_device": "1"}, "a": [1, null]}\r\n',
    }.items():
        (tmp_path / name).write_text(text)
    source = f"""
        path = lambda name: ("{tmp_path}/" + name).encode()
        assert [lib.aclFinalize(), lib.aclFinalize()] == [0, 100037]
        assert lib.aclInit(path("none")) == lib.aclInit(path("")) == 100003
        assert lib.aclInit(path("bad")) == 100006 and "line 2" in message()
        assert [lib.aclInit(path("good")), lib.aclInit(NULL)] == [0, 100002]
        assert on_thread(lambda: asked(lib.aclrtGetDevice, kind="int32_t")) == 1
        assert [asked(lib.aclFinalizeReference, kind="uint64_t") for _ in range(2)] == [1, 0]
        assert [lib.aclFinalizeReference(NULL), lib.aclInit(NULL), lib.aclInit(path("good"))] == [100037, 100000, 0]
        assert made(lib.aclrtDeviceCanAccessPeer, 0, 1, kind="int32_t") == 1
        assert [lib.aclrtDeviceEnablePeerAccess(*a) for a in ((0, 0), (1, 0), (0, 1))] == [0, 100000, 200006]
    """
    run_python(source, ACLNN_REF_DEVICES="2")


@pytest.mark.parametrize(
    ("visible", "count"), [("1,3", 2), ("0,x,2", 1), ("2,9", 1), ("1,1", None), ("2,0", None), ("", None)]
)
def test_visible_devices(visible, count):
    source = 'n = ffi.new("uint32_t *"); print(lib.aclrtGetDeviceCount(n) or n[0])'
    assert int(run_python(source, ACLNN_REF_DEVICES="4", ASCEND_RT_VISIBLE_DEVICES=visible).stdout) == (count or 207004)


@pytest.mark.parametrize(
    ("visible", "count", "says"), [("4,5", 2, False), ("7", 1, False), ("5,4", 0, True), ("", 0, False)]
)
def test_there_are_as_many_devices_as_the_visible_ones_need(visible, count, says):
    done = run_python(
        'n = ffi.new("uint32_t *"); lib.aclrtGetDeviceCount(n); print(n[0])', ASCEND_RT_VISIBLE_DEVICES=visible
    )
    assert int(done.stdout) == count and ("leaves no device" in done.stderr) == says


def test_devices_are_counted_and_contexts_belong_to_threads():
    stream, default = made(lib.aclrtCreateStream), asked(lib.aclrtGetCurrentContext, kind="void *")
    assert on_thread(lib.aclrtSynchronizeDevice) == 107002
    assert on_thread(lambda: lib.aclrtSetCurrentContext(default) or lib.aclrtSynchronizeStream(stream)) == 0
    assert [lib.aclrtSetDevice(1), lib.aclrtDestroyContext(default), lib.aclrtSetDevice(0)] == [107001, 107002, 0]
    assert [lib.aclrtResetDevice(0), lib.aclrtSynchronizeStream(stream)] == [0, 0]
    assert [lib.aclrtResetDevice(0), lib.aclrtSynchronizeDevice(), lib.aclrtResetDevice(0)] == [0, 107002, 507007]
    assert [lib.aclrtSetDevice(0), lib.aclrtSynchronizeStream(stream)] == [0, 107017]


def test_a_thread_follows_its_device_through_another_threads_reset():
    assert on_thread(lambda: lib.aclrtResetDevice(0)) == 0 and lib.aclrtSynchronizeDevice() == 107002
    assert on_thread(lambda: lib.aclrtSetDevice(0)) == 0 and lib.aclrtSynchronizeDevice() == 0
    ok(lib.aclrtResetDevice(0), on_thread(lambda: lib.aclrtSetDevice(0)))
    assert lib.aclrtSynchronizeDevice() == 107002


def test_stream_queries():
    default, stream = made(lib.aclrtCtxGetCurrentDefaultStream), made(lib.aclrtCreateStreamWithConfig, 5, 0x103)
    ids = [asked(lib.aclrtStreamGetId, s, kind="int32_t") for s in (NULL, default, stream)]
    assert ids[0] == ids[1] != ids[2] == on_thread(lambda: asked(lib.aclrtStreamGetId, stream, kind="int32_t"))
    for query, value in ((lib.aclrtStreamGetFlags, 3), (lib.aclrtStreamGetPriority, 5)):
        assert [asked(query, s, kind="uint32_t") for s in (NULL, default, stream)] == [0, 0, value]
        assert [query(stream, NULL), on_thread(partial(query, stream, ffi.new("uint32_t *")))] == [100000, 107002]
    assert lib.aclrtStreamGetId(stream, NULL) == lib.aclrtCtxGetCurrentDefaultStream(NULL) == 100000
    assert on_thread(lambda: lib.aclrtStreamGetId(NULL, ffi.new("int32_t *"))) == 107002
    assert on_thread(lambda: lib.aclrtCtxGetCurrentDefaultStream(ffi.new("void **"))) == 107002
    assert [glu(upload([1] * 4), malloc(8), default), lib.aclrtDestroyStream(default)] == [0, 107000]
    assert [lib.aclrtResetDevice(0), lib.aclrtSetDevice(0), lib.aclrtSynchronizeStream(default)] == [0, 0, 107017]


def test_streams_belong_to_contexts():
    stream, memory, context = made(lib.aclrtCreateStream), malloc(8), made(lib.aclrtCreateContext, 0)
    assert [lib.aclrtMemsetAsync(memory, 8, 0, 8, stream), lib.aclrtDestroyStream(stream)] == [107003] * 2
    assert [lib.aclrtSynchronizeStreamWithTimeout(stream, timeout) for timeout in (-2, -1, 0, 1)] == [
        107000,
        0,
        107000,
        0,
    ]
    assert [lib.aclrtSetStreamFailureMode(NULL, mode) for mode in (0, 1, 2)] == [0, 0, 207000]
    assert [lib.aclrtDestroyContext(context), lib.aclrtSetCurrentContext(context)] == [0, 107000]
    assert lib.aclrtSynchronizeDevice() == 107002


def test_errors_are_per_thread_and_taken_once():
    assert [lib.aclrtSetDevice(7), lib.aclrtFree(NULL)] == [107001, 100000]
    assert on_thread(message) is None
    assert [message(), message()] == ["aclrtFree: devPtr is NULL", None]
    assert [lib.aclrtPeekAtLastError(0), lib.aclrtGetLastError(0), lib.aclrtGetLastError(0)] == [107001, 107001, 0]


def test_events():
    stream, ms = made(lib.aclrtCreateStream), ffi.new("float *")
    plain, timing = made(lib.aclrtCreateEvent), made(lib.aclrtCreateEventWithFlag, 8)
    sync, ex = made(lib.aclrtCreateEventWithFlag, 1), made(lib.aclrtCreateEventExWithFlag, 1)
    assert [lib.aclrtCreateEventWithFlag(ffi.new("void **"), flag) for flag in (0, 17, 64)] == [107000] * 3
    assert [lib.aclrtStreamWaitEvent(stream, e) for e in (plain, timing, ex, stream)] == [107000, 207000, 0, 107017]
    assert [lib.aclrtResetEvent(e, stream) for e in (timing, ex, sync)] == [207000, 207000, 0]
    assert [asked(lib.aclrtQueryEventStatus, e, kind="aclrtEventRecordedStatus") for e in (plain, ex)] == [0, 1]
    assert lib.aclrtEventElapsedTime(ms, plain, timing) == 507000
    ok(*(lib.aclrtRecordEvent(e, stream) for e in (plain, sync, timing)))
    assert lib.aclrtEventElapsedTime(ms, plain, sync) == 107006
    assert (
        made(lib.aclrtEventElapsedTime, plain, timing, kind="float")
        == -made(lib.aclrtEventElapsedTime, timing, plain, kind="float")
        > 0
    )
    assert [lib.aclrtDestroyEvent(plain), lib.aclrtSynchronizeEvent(plain)] == [0, 107017]


@pytest.mark.parametrize("soc", [A2, None])
def test_special_events(soc):
    pyaclnn.set_soc(soc)
    inner, outer = (made(lib.aclrtCreateEventWithFlag, flag) for flag in (16, 32))
    for event, status in ((inner, 107000 if soc else 0), (outer, 0)):
        queued = (
            lib.aclrtRecordEvent(event, NULL),
            lib.aclrtStreamWaitEvent(NULL, event),
            lib.aclrtResetEvent(event, NULL),
        )
        assert queued == (status,) * 3
    for event, status in ((inner, 0), (outer, 207000 if soc else 0)):
        assert lib.aclrtSynchronizeEvent(event) == lib.aclrtSynchronizeEventWithTimeout(event, 1) == status
        assert lib.aclrtQueryEventStatus(event, ffi.new("aclrtEventRecordedStatus *")) == status
    assert lib.aclrtEventElapsedTime(ffi.new("float *"), outer, outer) == (207000 if soc else 107006)


def test_allocations():
    address, before = (
        ffi.new("void **"),
        made(lambda free: lib.aclrtGetMemInfo(1, free, ffi.new("size_t *")), kind="size_t"),
    )
    assert [lib.aclrtMalloc(address, size, 0) for size in (0, 2**64 - 1, 2**55)] == [100000, 100000, 207001]
    device, host = malloc(100), made(lib.aclrtMallocHost, 100)
    assert made(lambda free: lib.aclrtGetMemInfo(1, free, ffi.new("size_t *")), kind="size_t") == before - 100
    assert [lib.aclrtFree(device + 1), lib.aclrtFree(host), lib.aclrtFreeHost(device)] == [107000] * 3
    assert [lib.aclrtFree(device), lib.aclrtFreeHost(host), lib.aclrtFree(device)] == [0, 0, 107000]


def test_free_memory_is_what_the_host_and_the_card_can_give():
    source = """
        host = {line.split(":")[0]: int(line.split()[1]) << 10 for line in open("/proc/meminfo")}
        free, total = ffi.new("size_t *"), ffi.new("size_t *")
        ok(lib.aclrtSetDevice(0), lib.aclrtGetMemInfo(1, free, total))
        assert 0 < free[0] < host["MemTotal"] and free[0] <= total[0] <= min(host["MemTotal"], 16 << 30)
        assert lib.aclrtMalloc(ffi.new("void **"), free[0] + 1, 0) == 207001
    """
    run_python(source, ACLNN_REF_SOC="Ascend950DT_950y")


@pytest.mark.parametrize(
    ("soc", "check", "function", "most"),
    [(A2, "0", "Malloc", 16), (A2, "0", "MallocAlign32", 8), (A2, "1", "Malloc", 5), (A5, "0", "Malloc", 5)],
)
def test_a_view_may_reach_the_padding_that_a_device_adds(soc, check, function, most):
    source = f"""
        ok(lib.aclrtSetDevice(0))
        memory = made(lib.aclrt{function}, 20, 0)
        assert [launch("InplaceZero", tensor([count], memory)) for count in ({most}, {most} + 1)] == [0, 161002]
    """
    run_python(source, ACLNN_REF_SOC=soc, ACLNN_REF_CHECK=check)


@pytest.mark.parametrize("name", ["aclrtMalloc", "aclrtMallocAlign32", "aclrtMallocCached"])
def test_device_memory_is_aligned_to_512(name):
    blocks = [made(getattr(lib, name), size, 0) for size in (*range(1, 600, 50), 1 << 20)]
    assert {int(ffi.cast("uintptr_t", block)) % 512 for block in blocks} == {0}
    ok(*map(lib.aclrtFree, blocks))


def test_data_buffers():
    first, second = ffi.cast("void *", 8), ffi.cast("void *", 3)
    buffer = on_thread(lambda: lib.aclCreateDataBuffer(first, 2**32 + 5))
    getters = lib.aclGetDataBufferAddr, lib.aclGetDataBufferSize, lib.aclGetDataBufferSizeV2
    assert [get(buffer) for get in getters] == [first, 5, 2**32 + 5]
    ok(lib.aclUpdateDataBuffer(buffer, second, 0))
    assert [get(buffer) for get in getters] == [second, 0, 0]
    ok(lib.aclDestroyDataBuffer(buffer))
    for absent in (NULL, buffer):
        assert [get(absent) for get in getters] == [NULL, 0, 0]
        assert lib.aclDestroyDataBuffer(absent) == lib.aclUpdateDataBuffer(absent, first, 1) == 100000


# For each pair of ends, the statuses of the kinds 0 to 5: on a product, and on the default target.
QUEUED_COPIES = {
    ("device", "pinned"): ([0] * 6, [0] * 6),
    ("device", "device"): ([0] * 6, [0] * 6),
    ("device", "plain"): ([107000, 0, 107000, 0, 0, 0], [207000, 0, 0, 0, 0, 0]),
    ("plain", "device"): ([107000, 107000, 0, 0, 0, 107000], [207000, 0, 0, 0, 0, 0]),
    ("pinned", "pinned"): ([207000] * 6, [207000] * 6),
    ("pinned", "plain"): ([207000, 107000, 107000, 207000, 207000, 107000], [207000] * 6),
}


@pytest.mark.parametrize("ends", QUEUED_COPIES)
@pytest.mark.parametrize("soc", [A2, None])
def test_copy_directions(ends, soc):
    pyaclnn.set_soc(soc)
    places = {
        "device": malloc,
        "pinned": lambda n: made(lib.aclrtMallocHost, n),
        "plain": lambda n: ffi.new("char[]", n),
    }
    dst, src = (places[end](4) for end in ends)
    expected = QUEUED_COPIES[ends][soc is None]
    assert [lib.aclrtMemcpyAsync(dst, 4, src, 4, kind, NULL) for kind in range(6)] == expected
    assert [lib.aclrtMemcpy2dAsync(dst, 4, src, 4, 4, 1, kind, NULL) for kind in range(1, 5)] == expected[1:5]
    assert [lib.aclrtMemcpy(dst, 4, src, 4, kind) for kind in range(6)] == [0] * 6
    refused = soc and ends.count("device") != 1
    assert [lib.aclrtMemcpy2d(dst, 4, src, 4, 4, 1, kind) for kind in (1, 2, 4)] == [107000 if refused else 0] * 3


def test_copies():
    a, b, host = upload(range(6)), upload([9] * 6), ffi.new("float[6]")
    assert lib.aclrtMemcpy(NULL, 0, NULL, 0, 7) == 0
    assert [lib.aclrtMemcpy(b, *rest) for rest in ((4, a, 4, 6), (4, a, 8, 3), (99, a, 25, 3), (8, b + 4, 8, 3))] == [
        100000
    ] + [107000] * 3
    assert (
        lib.aclrtMemcpyAsync(host, 4, ffi.new("float *"), 4, 0, NULL)
        == lib.aclrtMemcpy2d(b, 8, a, 8, 4, 2, ON_DEVICE)
        == 207000
    )
    ok(lib.aclrtMemcpy2dAsync(b, 8, a, 12, 4, 2, ON_DEVICE, NULL), lib.aclrtMemset(b + 20, 4, 256, 4))
    assert download(b, 6) == [0, 9, 3, 9, 9, 0]
    ok(lib.aclrtMemcpy2d(host, 8, a, 12, 8, 2, TO_HOST))
    assert list(host) == [0, 1, 3, 4, 0, 0]
    assert lib.aclrtMemcpy2d(a, 4, host, 8, 8, 1, TO_DEVICE) == 100000


def dims(getter, descriptor):
    values, count = ffi.new("int64_t **"), ffi.new("uint64_t *")
    ok(getter(descriptor, values, count))
    return list(values[0][0 : count[0]])


def test_descriptors():
    described = tensor([2, 3], ffi.cast("void *", 64), offset=5, storage=[11])
    assert [dims(g, described) for g in (lib.aclGetViewShape, lib.aclGetViewStrides, lib.aclGetStorageShape)] == [
        [2, 3],
        [3, 1],
        [11],
    ]
    ok(lib.aclInitTensor(described, NULL, 0, 99, [1, 2], 7, 0, NULL, 0, NULL))
    assert (dims(lib.aclGetViewStrides, described), asked(lib.aclGetViewOffset, described, kind="int64_t")) == (
        [1, 2],
        7,
    )
    assert asked(lib.aclGetDataType, described, kind="aclDataType") == -1
    assert asked(lib.aclGetRawTensorAddr, described, kind="void *") == ffi.cast("void *", 64)
    members = lib.aclCreateTensorList([described, NULL], 2)
    assert asked(lib.aclGetTensorListSize, members, kind="uint64_t") == 2
    assert [lib.aclDestroyTensorList(members), lib.aclDestroyTensor(described), lib.aclDestroyTensor(NULL)] == [
        0,
        161002,
        0,
    ]
    assert asked(lib.aclGetIntArraySize, lib.aclCreateIntArray(NULL, 5), kind="uint64_t") == 0
    assert lib.aclCreateScalar(ffi.new("int64_t *"), lib.ACL_INT4) == NULL
    assert [lib.aclDataTypeSize(d) for d in (lib.ACL_BF16, lib.ACL_STRING, lib.ACL_INT4, lib.ACL_FLOAT4_E2M1, 99)] == [
        2,
        0,
        1,
        8,
        8,
    ]


def test_executors_are_single_use_unless_repeatable():
    x, y = tensor([2], upload([4, 0])), tensor([1], malloc(4))
    once, again, other = (plan("Glu", x, 0, y)[2] for _ in range(3))
    assert [lib.aclnnGlu(NULL, 0, e, NULL) for e in (once, once, NULL)] == [0, 561000, 161001]
    assert [lib.aclDestroyAclOpExecutor(e) for e in (once, NULL, ffi.cast("aclOpExecutor *", 8))] == [
        561000,
        561103,
        561000,
    ]
    assert lib.aclnnGluBackward(NULL, 0, other, NULL) == 161002
    ok(lib.aclSetAclOpExecutorRepeatable(again), lib.aclnnGlu(NULL, 0, again, NULL), lib.aclnnGlu(NULL, 0, again, NULL))
    assert [lib.aclnnGlu(NULL, 8, again, NULL), lib.aclDestroyAclOpExecutor(again)] == [161001, 561000]


def test_generated_executors_rebind_by_index():
    result = malloc(4)
    executor = plan(
        "RmsNorm", tensor([1], upload([2])), tensor([1], upload([3])), 0, tensor([1]), tensor([1], malloc(4))
    )[2]
    assert lib.aclSetOutputTensorAddr(executor, 2, tensor([1]), result) == 161002
    ok(lib.aclSetOutputTensorAddr(executor, 0, tensor([1]), result), lib.aclnnRmsNorm(NULL, 0, executor, NULL))
    assert download(result, 1) == [3]


def test_phase_two_checks_bounds_before_it_writes():
    x, y = upload([1] * 4), upload([7, 7])
    assert [glu(x, y, offset=1), glu(x, y, step=2), glu(x + 4, y), glu(x, y + 1, count=1)] == [161002] * 4
    assert download(y, 2) == [7, 7]
    image = tensor([1, 1, 1], x, format="NCL")
    for shortfall, room in ((1, 0), (0, 1)):
        _, size, executor = plan(
            "Convolution",
            image,
            image,
            NULL,
            ints(1),
            ints(0),
            ints(1),
            False,
            NULL,
            1,
            tensor([1, 1, 1], y, format="NCL"),
            0,
        )
        assert lib.aclnnConvolution(malloc(size - room), size - shortfall, executor, NULL) == 161002


def test_2d_copies_on_the_device_depend_on_the_product():
    pyaclnn.set_soc("Ascend310P3")
    assert lib.aclrtMemcpy2dAsync(malloc(8), 4, malloc(8), 4, 4, 2, ON_DEVICE, NULL) == 207000
    assert "on Ascend310P3" in message()
