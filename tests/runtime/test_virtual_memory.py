"""Reserving, mapping and unmapping; and what the checker and protection make of mapped memory."""

import re
import signal
import textwrap

import pytest
from hypothesis import given, settings
from support.data import generators
from support.device import NULL, TO_DEVICE, asked, download, ffi, lib, made, message, ok
from support.processes import run_python
from support.virtual import PAGE, free_memory, mapped, physical, placed, reserve


def write(address, *values):
    return lib.aclrtMemcpy(address, 4 * len(values), ffi.new("float[]", values), 4 * len(values), TO_DEVICE)


@settings(max_examples=20)
@given(generators)
def test_any_sequence_against_a_model(device, rng):
    """Each piece is one page, and the model has its first and its last float."""
    before, base, handles = free_memory(), reserve(5), [physical() for _ in range(3)]
    at, ends = {}, {}
    for step in range(60):
        page, piece, deed = rng.integers([5, 3, 4]).tolist()
        address = base + page * PAGE
        if deed == 0:
            assert lib.aclrtUnmapMem(address) == (107000 if at.pop(page, None) is None else 0)
        elif deed == 1:
            has_both = page in at and page - 1 in at
            assert page == 0 or write(address - 4, step, -step) == (0 if has_both else 107000)
            ends |= {(at[page - 1], "last"): step, (at[page], "first"): -step} if has_both else {}
        else:
            assert lib.aclrtMapMem(address, PAGE, 0, handles[piece], 0) == (107000 if page in at else 0)
            at.setdefault(page, piece)
        for page, piece in at.items():
            assert download(base + page * PAGE, 1) == [ends.get((piece, "first"), 0)]
            assert download(base + (page + 1) * PAGE - 4, 1) == [ends.get((piece, "last"), 0)]
    ok(*map(lib.aclrtFreePhysical, handles))
    assert free_memory() == before - PAGE * len(set(at.values()))
    ok(*(lib.aclrtUnmapMem(base + page * PAGE) for page in at), lib.aclrtReleaseMemAddress(base))
    assert free_memory() == before


def test_sizes_and_alignments(device):
    kinds = {"ACL_HBM_MEM_HUGE": PAGE, "ACL_MEM_NORMAL": PAGE, "ACL_HBM_MEM_HUGE1G": 2**30}
    assert {k: asked(lib.aclrtMemGetAllocationGranularity, placed(kind=k), 1, kind="size_t") for k in kinds} == kinds
    base, handle = made(lib.aclrtReserveMemAddress, 1, 2**30, NULL, 0), made(lib.aclrtMallocPhysical, 1, placed(), 0)
    assert int(ffi.cast("uintptr_t", base)) % 2**30 == 0
    mapped(base, handle=handle)
    ok(lib.aclrtUnmapMem(base), lib.aclrtFreePhysical(handle), lib.aclrtReleaseMemAddress(base))


OUT, SIZE = ffi.new("void **"), ffi.new("size_t *")

# `base` has three pages, and the first two are one mapping. `spare` is a page that is not mapped.
REFUSALS = {
    "lib.aclrtMemGetAllocationGranularity(NULL, 0, SIZE)": (100000, "prop is NULL"),
    "lib.aclrtMemGetAllocationGranularity(placed(), 0, NULL)": (100000, "granularity is NULL"),
    "lib.aclrtMemGetAllocationGranularity(placed(), 2, SIZE)": (107000, "option is 2"),
    "lib.aclrtMemGetAllocationGranularity(placed(1), 0, SIZE)": (107001, "prop->location.id is 1"),
    "lib.aclrtMemGetAllocationGranularity(placed(kind='ACL_HBM_MEM'), 0, SIZE)": (100000, "memAttr is 1"),
    "lib.aclrtMemGetAllocationGranularity(placed(kind='ACL_DDR_MEM_HUGE'), 0, SIZE)": (100000, "DDR"),
    "lib.aclrtReserveMemAddress(NULL, PAGE, 0, NULL, 0)": (100000, "virPtr is NULL"),
    "lib.aclrtReserveMemAddress(OUT, 0, 0, NULL, 0)": (100000, "size is 0"),
    "lib.aclrtReserveMemAddress(OUT, PAGE, 0, NULL, 2)": (100000, "flags is 2"),
    "lib.aclrtReserveMemAddress(OUT, PAGE, 3, NULL, 0)": (107000, "alignment is 3"),
    "lib.aclrtReserveMemAddress(OUT, 2**60, 0, NULL, 0)": (207001, "out of addresses"),
    "lib.aclrtReserveMemAddress(OUT, 2**64 - 1, 0, NULL, 0)": (207001, "the limit is 2"),
    "lib.aclrtMallocPhysical(NULL, PAGE, placed(), 0)": (100000, "handle is NULL"),
    "lib.aclrtMallocPhysical(OUT, 0, placed(), 0)": (100000, "size is 0"),
    "lib.aclrtMallocPhysical(OUT, PAGE, placed(), 1)": (100000, "flags is 1"),
    "lib.aclrtMallocPhysical(OUT, PAGE, placed(handleType=2), 0)": (100000, "handleType is 2"),
    "lib.aclrtMallocPhysical(OUT, PAGE, placed(allocationType=1), 0)": (100000, "allocationType is 1"),
    "lib.aclrtMallocPhysical(OUT, PAGE, placed(where=3), 0)": (100000, "location.type is 3"),
    "lib.aclrtMallocPhysical(OUT, free_memory() + 1, placed(), 0)": (207001, "out of memory"),
    "lib.aclrtMapMem(NULL, PAGE, 0, spare, 0)": (100000, "virPtr is NULL"),
    "lib.aclrtMapMem(base + 2 * PAGE, PAGE, 0, NULL, 0)": (100000, "handle is NULL"),
    "lib.aclrtMapMem(base + 2 * PAGE, 0, 0, spare, 0)": (100000, "size is 0"),
    "lib.aclrtMapMem(base + 2 * PAGE, PAGE, 0, spare, 1)": (100000, "flags is 1"),
    "lib.aclrtMapMem(base + 2 * PAGE, PAGE, 4096, spare, 0)": (107000, "offset is 4096"),
    "lib.aclrtMapMem(base + 2 * PAGE, 4096, 0, spare, 0)": (107000, "that of the handle's memory, 2097152"),
    "lib.aclrtMapMem(base + 2 * PAGE, PAGE, 0, base, 0)": (107017, "handle"),
    "lib.aclrtMapMem(base + 2 * PAGE - 8, PAGE, 0, spare, 0)": (107000, "where no page starts"),
    "lib.aclrtMapMem(base + 2 * PAGE + 65536, PAGE, 0, spare, 0)": (107000, "reserve more"),
    "lib.aclrtMapMem(base + PAGE, PAGE, 0, spare, 0)": (107000, "would meet the mapping"),
    "lib.aclrtMapMem(base + 2 * PAGE, PAGE, 0, physical(where=0), 0)": (107000, "serves one device"),
    "lib.aclrtMapMem(SIZE, PAGE, 0, spare, 0)": (107000, "lies in no reservation"),
    "lib.aclrtUnmapMem(NULL)": (100000, "virPtr is NULL"),
    "lib.aclrtUnmapMem(base + PAGE)": (107000, "no mapping starts there"),
    "lib.aclrtFreePhysical(NULL)": (100000, "handle is NULL"),
    "lib.aclrtReleaseMemAddress(NULL)": (100000, "virPtr is NULL"),
    "lib.aclrtReleaseMemAddress(base)": (107000, "still mapped"),
    "lib.aclrtReleaseMemAddress(base + PAGE)": (107000, "not at its start"),
    "lib.aclrtFree(base)": (107000, "which needs aclrtReleaseMemAddress"),
    "lib.aclrtMemset(base + PAGE, 2 * PAGE, 0, 2 * PAGE)": (107000, "byte 4194304 of reservation .* nothing is mapped"),
}


@pytest.mark.parametrize("call", REFUSALS)
def test_refusals(device, call):
    base, spare = reserve(3), physical()
    ok(lib.aclrtFreePhysical(mapped(base, 2)))
    assert eval(call, globals(), {"base": base, "spare": spare}) == REFUSALS[call][0]
    assert re.search(REFUSALS[call][1], message())
    ok(lib.aclrtUnmapMem(base), lib.aclrtReleaseMemAddress(base), lib.aclrtFreePhysical(spare))


# As llama.cpp does, it comes before any device, and the reservation is no multiple of the granularity.
SET_UP = """
from support.virtual import *
base = ffi.cast("char *", made(lib.aclrtReserveMemAddress, 2**35 + 4096, 0, NULL, 1))
first, second, seam = mapped(base), mapped(base + PAGE), base + PAGE
ok(lib.aclrtSetDevice(0))
a, b, sync = made(lib.aclrtCreateStream), made(lib.aclrtCreateStream), lib.aclrtSynchronizeStream
fill = lambda address=seam - 8: ok(lib.aclrtMemcpy(address, 16, ffi.new("float[]", [2, 6, 0, 0]), 16, TO_DEVICE))
"""


def run_program(source, **settings):
    return run_python(SET_UP + textwrap.dedent(source), check=False, **settings)


@pytest.mark.parametrize("protect", ["0", "1"])
def test_a_correct_program_across_two_mappings_has_no_finding(protect):
    source = """
        fill()
        ok(glu(seam - 8, base, a), sync(a))
        assert download(base, 2) == [1, 3]
        ok(lib.aclrtResetDevice(0), lib.aclrtUnmapMem(base), lib.aclrtUnmapMem(seam))
        ok(lib.aclrtFreePhysical(first), lib.aclrtFreePhysical(second), lib.aclrtReleaseMemAddress(base))
    """
    done = run_program(source, ACLNN_REF_CHECK="abort", ACLNN_REF_PROTECT=protect)
    assert (done.returncode, done.stderr) == (0, "")


MISTAKES = {
    "fill(); glu(seam - 8, base, a); download(base, 1)": "missing-sync",
    "fill(); glu(seam - 8, base, a); lib.aclrtUnmapMem(seam)": "missing-sync",
    "fill(); glu(seam - 8, base, a); mapped(seam + PAGE); ok(lib.aclrtUnmapMem(seam + PAGE))": None,
    "fill(base); glu(base, seam - 4, a); glu(base, seam, b)": "stream-race",
    "fill(base); glu(seam - 8, base, a)": "uninitialized",
    "fill(base); lib.aclrtUnmapMem(base); mapped(seam + PAGE, handle=first); ok(glu(seam + PAGE, seam, a))": None,
    "fill(); lib.aclrtUnmapMem(seam); mapped(seam); glu(seam, base, a)": "uninitialized",
    "fill(); assert glu(seam - 8, seam + PAGE - 4, a) == 161002": "out-of-bounds",
    "fill(); lib.aclrtUnmapMem(seam); assert glu(seam - 8, base, a) == 161002": "use-after-free",
    "lib.aclrtUnmapMem(seam); lib.aclrtUnmapMem(seam)": "double-free",
    "gone = reserve(1); lib.aclrtReleaseMemAddress(gone); lib.aclrtMapMem(gone, PAGE, 0, first, 0)": "use-after-free",
    "lib.aclrtFreePhysical(first); lib.aclrtFreePhysical(first)": "stale-handle",
    "host = reserve(1); mapped(host, where=0); host[0] = b'x'; glu(host, base, a)": "host-pointer",
    "lib.aclrtMemcpy(base, 8, seam, 8, TO_HOST)": "wrong-direction",
}


@pytest.mark.parametrize("program", MISTAKES)
def test_the_checker(program):
    done = run_program(program, ACLNN_REF_CHECK="1", ACLNN_REF_IGNORE="leak", ACLNN_REF_PROTECT="1")
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^aclnn_ref: ([a-z-]+):", done.stderr, re.M) == [MISTAKES[program]] * bool(MISTAKES[program])


def test_released_addresses_are_not_held_back_for_long():
    source = "for _ in range(100): ok(lib.aclrtReleaseMemAddress(reserve(2**41 // PAGE)))"
    done = run_program(source, ACLNN_REF_PROTECT="1")
    assert done.returncode == 0, done.stderr


def test_leaks():
    stderr = run_program("", ACLNN_REF_CHECK="1").stderr
    assert "in 1 reservation are still alive" in stderr and "2 physical allocations are still alive" in stderr


def test_the_host_faults_on_protected_mappings_and_on_what_is_unmapped():
    done = run_program("seam[8]", ACLNN_REF_PROTECT="1")
    assert done.returncode == -signal.SIGSEGV and f"at byte {PAGE + 8} of reservation 1" in done.stderr
    assert run_program("seam[8]").returncode == 0
    assert run_program("lib.aclrtUnmapMem(seam); seam[8]").returncode == -signal.SIGSEGV


def test_a_forked_child_neither_frees_its_parents_pages_nor_takes_its_next_ones():
    source = """
        import os
        fill(seam)
        if os.fork() == 0:
            ok(lib.aclrtUnmapMem(seam), lib.aclrtFreePhysical(second))
            mapped(seam), fill(seam + 4)
            os._exit(0)
        assert os.wait()[1] == 0
        mapped(seam + PAGE)
        assert download(seam, 2) == [2, 6] and download(seam + PAGE, 2) == [0, 0]
    """
    done = run_program(source)
    assert done.returncode == 0, done.stderr


def test_a_forked_child_cannot_change_its_parents_pages():
    source = """
        import os
        fill(seam)
        if os.fork() == 0:
            assert lib.aclrtMemset(seam, 8, 0, 8) and "before a fork" in message()
            assert lib.aclrtMapMem(seam + PAGE, PAGE, 0, second, 0) and "before a fork" in message()
            ffi.memmove(seam, bytes(8), 8)
        assert os.wait()[1] & 127 == 11 and download(seam, 2) == [2, 6]
    """
    done = run_program(source)
    assert done.returncode == 0, done.stderr


def test_freed_pieces_do_not_count_against_the_limit_on_files():
    source = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 * PAGE, 4 * PAGE))
        fill(seam)
        for _ in range(50):
            ok(lib.aclrtFreePhysical(physical()))
        assert lib.aclrtMallocPhysical(ffi.new("void **"), 5 * PAGE, placed(), 0) == 207001 and "ulimit -f" in message()
        assert download(seam, 2) == [2, 6]
    """
    done = run_program(source)
    assert done.returncode == 0, done.stderr
