"""ACLNN_REF_PROTECT: the host faults on device addresses, and the library does not."""

import signal

import pytest
from support.processes import ROOT, run

from pyaclnn.__main__ import _build_settings

EXPLAINED = "the host touched device memory, at byte 8 of allocation 1 (64 bytes"
FAULT, HANDLED = -signal.SIGSEGV, 42


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path, settings = tmp_path_factory.mktemp("protect") / "protect", _build_settings()
    flags = f"-D_GNU_SOURCE -pthread {settings['cflags']} {settings['libs']}".split()
    run("cc", ROOT / "tests/c/protect.c", *flags, "-o", path)
    return path


@pytest.mark.parametrize("checker", ["0", "1"])
@pytest.mark.parametrize(
    ("handler", "deed", "status", "explained"),
    [
        ("none", "copy", 0, False),
        ("none", "fork", 0, False),
        ("none", "read", FAULT, True),
        ("none", "write", FAULT, True),
        ("none", "read on a thread", FAULT, True),
        ("none", "read in a child", HANDLED, True),
        ("none", "read after free", FAULT, True),
        ("none", "have the library read", FAULT, True),
        ("none", "touch a closed page", FAULT, False),
        ("none", "raise", FAULT, False),
        ("ignore", "raise", 0, False),
        ("ignore", "read", FAULT, True),
        ("exit", "read", HANDLED, True),
        ("exit", "raise", HANDLED, False),
        ("exit", "overflow the stack", HANDLED, False),
        ("open the page", "touch a closed page", 0, False),
        ("open the page", "read", FAULT, True),
        ("open the page", "touch a closed page, then read", FAULT, True),
    ],
)
def test_deeds(program, tmp_path, checker, handler, deed, status, explained):
    done = run(program, handler, deed, cwd=tmp_path, check=False, ACLNN_REF_PROTECT="1", ACLNN_REF_CHECK=checker)
    assert done.returncode == status, done.stderr
    assert done.stderr.count("\n") == done.stderr.count(EXPLAINED) == done.stderr.count("aclrtMemcpy") == explained


def test_without_the_setting_nothing_faults_and_no_handler_is_installed(program):
    assert not run(program, "none", "read").stderr and not run(program, "none", "expect no handler").stderr
