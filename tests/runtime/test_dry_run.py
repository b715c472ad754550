"""ACLNN_REF_MEMORY and ACLNN_REF_DRY_RUN."""

import os
import textwrap

import pytest
from support.data import A2, A5
from support.processes import run_python

GIB = 1 << 30
HOST = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
SET_UP = """
from support.virtual import *
GIB = 1 << 30
ok(lib.aclrtSetDevice(0))
total = lambda: asked(lambda size: lib.aclrtGetMemInfo(lib.ACL_HBM_MEM, ffi.new("size_t *"), size), kind="size_t")
fits = lambda size: lib.aclrtMalloc(ffi.new("void **"), size, 0) == 0
"""


def with_settings(source, soc=A2, **settings):
    variables = {f"ACLNN_REF_{name.upper()}": value for name, value in settings.items()}
    return run_python(SET_UP + textwrap.dedent(source), ACLNN_REF_SOC=soc, **variables)


@pytest.mark.parametrize(
    ("given", "soc", "size"),
    [("card", A2, 64 * GIB), ("Card", "Ascend910B4", 32 * GIB), ("card", A5, 128 * GIB), ("card", "Ascend310P3", 24e9)]
    + [(text, A2, 3 * GIB // 2) for text in ("1.5G", "1.5 GiB", "1536mb", "1610612736")]
    + [("1T", "AscendRef", 1 << 40)],
)
def test_the_size_of_a_device(given, soc, size):
    assert with_settings("print(total(), free_memory())", soc, memory=given).stdout.split() == [str(int(size))] * 2


@pytest.mark.parametrize("given", ["64", "64X", "-2G", "G", "1e9", "1,5G", "17T", "9" * 400])
def test_a_bad_size_is_refused(given):
    done = run_python("print(lib.aclInit(NULL))", ACLNN_REF_MEMORY=given)
    assert done.stdout == "100000\n" and "must be card, or a size from 1M to 16T" in done.stderr


def test_a_card_of_unpublished_size_has_the_hosts_and_says_so():
    done = with_settings("print(total(), total())", "Ascend910A", memory="card")
    assert 0 < int(done.stdout.split()[0]) <= HOST and done.stderr.count("Ascend910A has no published size") == 1


def test_each_device_has_that_size_to_itself():
    source = """
        first = malloc(40 << 20)
        assert not fits(30 << 20) and "at most 25165824 are free" in message()
        ok(lib.aclrtSetDevice(1))
        assert fits(60 << 20)
        ok(lib.aclrtFree(first), lib.aclrtSetDevice(0))
        assert fits(64 << 20)
    """
    with_settings(source, memory="64M", devices="2")


def test_a_real_run_takes_no_more_than_the_host_has():
    done = with_settings(f"assert not fits({HOST}) and not fits({HOST}) and fits(8)", memory="16T")
    assert done.stderr.count("out of host memory: the device has room") == 1


@pytest.mark.parametrize("settings", [{}, {"check": "abort", "ignore": "leak", "protect": "1"}], ids=["", "checked"])
def test_a_card_is_filled_without_taking_memory(settings):
    source = """
        x, y, pool = malloc(20 * GIB), malloc(20 * GIB), reserve(10 * GIB // PAGE)
        mapped(pool, 10 * GIB // PAGE)
        before = peak_resident_bytes()
        ok(lib.aclrtMemset(x, 20 * GIB, 1, 20 * GIB), lib.aclrtMemcpy(pool, 10 * GIB, x, 10 * GIB, ON_DEVICE))
        ok(launch("Neg", tensor([5 * GIB], x), tensor([5 * GIB], y)), sync(NULL))
        ok(launch("Neg", tensor([GIB], y), tensor([GIB], pool, [2])), sync(NULL))
        assert download(y, 3) == download(pool, 3) == [0, 0, 0]
        assert peak_resident_bytes() - before < 16 << 20
        assert not fits(15 * GIB) and lib.aclrefIsDryRun()
    """
    first, last = with_settings(source, dry_run="1", **settings).stderr.splitlines()
    assert "this is a dry run" in first and last.endswith("peaked at 50.0 GiB of 64.0 GiB")


@pytest.mark.parametrize("memory", ["malloc(PAGE)", "reserve(1); mapped(x)"])
def test_small_copies_are_made_and_skipped_work_leaves_zeros(memory):
    source = f"""
        x = {memory}
        x, ones = ffi.cast("char *", x), np.ones(1 << 14, np.float32)
        def refill():
            for start in range(0, 4 << 16, 1 << 16):
                ok(lib.aclrtMemcpy(x + start, 1 << 16, ffi.from_buffer(ones), 1 << 16, TO_DEVICE))
        read = lambda: sum((download(x + start, 1 << 14) for start in range(0, 4 << 16, 1 << 16)), [])
        refill()
        assert set(read()) == {{1}} and set(download(x, 1 << 16)) == {{0}}
        ok(launch("InplaceExp", tensor([40_000], x, offset=5)))
        assert read() == [1] * 5 + [0] * 40_000 + [1] * 25_531
        refill()
        ok(lib.aclrtMemset(x + 4, 80_000, 7, 80_000))
        assert read() == [1] + [0] * 20_000 + [1] * 45_535
        ok(launch("InplaceCopy", tensor([2], x, [2], 1), tensor([2], upload([8, 9]))))
        assert download(x, 5) == [1, 8, 0, 9, 0]
    """
    with_settings(source, dry_run="1")


def test_refusals_bounds_and_the_checker_stay():
    source = """
        x, stream = upload([1] * 8), made(lib.aclrtCreateStream)
        assert launch("Neg", tensor([2], x, dtype="INT16"), tensor([2], x, dtype="INT16")) == 161002
        assert glu(x, malloc(16), count=5) == 161002 and "covers bytes 0 to 40" in message()
        ok(glu(x, y := malloc(16), stream))
        download(y, 2)
    """
    assert "missing-sync: aclrtMemcpy" in with_settings(source, dry_run="1", check="1").stderr


def test_queued_and_replayed_work_is_skipped_too():
    source = """
        x, y, z, stream = upload([1] * 4), upload([5, 5]), upload([5, 5]), made(lib.aclrtCreateStream)
        with capture(stream) as graph:
            ok(glu(x, y, stream))
        release = close_gate(stream)
        ok(glu(x, z, stream), lib.aclmdlRIExecuteAsync(graph, stream))
        release()
        ok(sync(stream))
        assert download(y, 2) == download(z, 2) == [0, 0]
    """
    with_settings(source, dry_run="1")


def test_array_functions_still_compute():
    done = run_python("import pyaclnn; print(pyaclnn.ops.neg(np.float32([2])))", ACLNN_REF_DRY_RUN="1")
    assert (done.stdout, done.stderr) == ("[-2.]\n", "")


def test_it_cannot_search_for_nan():
    done = run_python("print(lib.aclInit(NULL))", ACLNN_REF_DRY_RUN="1", ACLNN_REF_FIND_NAN="1")
    assert done.stdout == "100000\n" and "must be 0 in a dry run" in done.stderr
