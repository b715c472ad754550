"""ACLNN_REF_REPORT, and how the processes of a job keep their files apart."""

import json
import signal
import textwrap

import pytest
from support.data import A2
from support.processes import run, run_python

SET_UP = """
import os
ok(lib.aclInit(NULL), lib.aclrtSetDevice(0))
x, y = upload([1] * 4), malloc(8)
"""
EVENTFUL = """
    ok(lib.aclrtFree(malloc(1000)), lib.aclrtFree(malloc(500)))
    with capture(stream := made(lib.aclrtCreateStream)) as graph:
        ok(glu(x, y, stream))
    ok(lib.aclmdlRIExecuteAsync(graph, stream), lib.aclmdlRIExecuteAsync(graph, stream), sync(stream))
    assert glu(x, y, count=30) and pick(x, upload([1]), y, NULL)
    assert launch("GeluBackwardV2", tensor([1], x), tensor([1], x), b'"\\xc3\\xa9\\n', tensor([1], y))
    for name in (b"aclnnOnlyProbedV9", b"aclnnNovelGetWorkspaceSize", b"aclnnNovel", b"aclnnNovelGetWorkspaceSize"):
        lib.aclAppLog(2, b"function", b"file", 1, b"dlsym %s from libopapi.so failed", ffi.new("char[]", name))
    import ctypes, pyaclnn
    ctypes.CDLL(pyaclnn.get_library()).aclopCompileAndExecute(b"Ancient")
"""


def run_with(source, check=True, **variables):
    return run_python(SET_UP + textwrap.dedent(source), check, ACLNN_REF_SOC=A2, **variables)


def test_the_json(tmp_path):
    file = tmp_path / "run.json"
    run_with(EVENTFUL, ACLNN_REF_REPORT=str(file), ACLNN_REF_CHECK="1", ACLNN_REF_IGNORE="leak", ACLNN_REF_MEMORY="1G")
    report = json.loads(file.read_text())
    operators = report.pop("operators")
    counts = {name: (each["calls"], each["refused"]) for name, each in operators.items()}
    assert counts == {"aclnnGlu": (3, 1), "aclnnIndexSelect": (1, 1), "aclnnGeluBackwardV2": (1, 1)}
    assert operators["aclnnGlu"]["seconds"] > 0 and "covers bytes 0 to 240" in operators["aclnnGlu"]["first_refusal"]
    assert report.pop("library") and report == {
        "product": A2,
        "dry_run": False,
        "absent": ["aclnnNovel", "aclop Ancient"],
        "findings": {"out-of-bounds": 1},
        "peak_memory": 1024,
        "device_memory": 1 << 30,
    }


def test_the_table():
    lines = [" ".join(line.split()) for line in run_with(EVENTFUL, ACLNN_REF_REPORT="-", RANK="1").stderr.splitlines()]
    assert lines[0] == f"aclnn_ref: report of this run as {A2} on rank 1" and lines[-1].startswith(
        "peak memory: 1.0 KiB"
    )
    assert any(line.startswith("aclnnGlu 3 1 0.") for line in lines)
    assert lines[-3:-1] == ["absent: aclnnNovel, aclop Ancient", "findings: not looked for"]


def test_a_dry_run_and_an_abort_show_in_it(tmp_path):
    file = tmp_path / "run.json"
    settings = {"ACLNN_REF_REPORT": str(file), "ACLNN_REF_DRY_RUN": "1", "ACLNN_REF_CHECK": "abort"}
    assert run_with("glu(x, y); download(y, 2)", False, **settings).returncode == -signal.SIGABRT
    report = json.loads(file.read_text())
    assert report["dry_run"] and report["findings"] == {"missing-sync": 1}


# A handler that a destructor registers runs after all destructors, as a thread that outlives `main` may.
LATE_CALLER = """
#include <stdlib.h>
int (*set_device)(int);
static void call(int status, void *unused) { set_device(0); }
__attribute__((destructor)) static void late(void) { on_exit(call, NULL); }
"""


def test_a_call_after_the_report_leaves_it_whole(tmp_path):
    source, library, file = tmp_path / "late.c", tmp_path / "late.so", tmp_path / "run.json"
    source.write_text(LATE_CALLER)
    run("cc", "-shared", "-fPIC", source, "-o", library)
    program = f"""
        import ctypes, pyaclnn
        set_device = ctypes.cast(ctypes.CDLL(pyaclnn.get_library()).aclrtSetDevice, ctypes.c_void_p)
        ctypes.c_void_p.in_dll(ctypes.CDLL("{library}"), "set_device").value = set_device.value
        ok(glu(x, y))
    """
    run_with(program, ACLNN_REF_REPORT=str(file))
    assert list(json.loads(file.read_text())["operators"]) == ["aclnnGlu"]


@pytest.mark.parametrize("variable", ["ACLNN_REF_REPORT", "ACLNN_REF_RECORD"])
class TestFiles:
    @pytest.mark.parametrize(
        ("pattern", "ranks", "name"),
        [
            ("run.json", {}, "run.json"),
            ("run.json", {"RANK": "0", "WORLD_SIZE": "1"}, "run.json"),
            ("run.json", {"RANK": "0", "WORLD_SIZE": "2"}, "run.rank0.json"),
            (".run", {"RANK": "12"}, ".run.rank12"),
            ("run%r-%%r-%x%", {"RANK": "3", "WORLD_SIZE": "4"}, "run3-%r-%x%"),
            ("run%r", {"RANK": "../3"}, "run0"),
            ("%p.json", {"RANK": "1"}, "{pid}.json"),
        ],
    )
    def test_names(self, tmp_path, variable, pattern, ranks, name):
        folder = tmp_path / "a.folder"
        folder.mkdir()
        pid = run_with("print(os.getpid())", **{variable: str(folder / pattern)}, **ranks).stdout.strip()
        assert [file.name for file in folder.iterdir()] == [name.format(pid=pid)]

    def test_other_processes_leave_a_file_alone(self, tmp_path, variable):
        source = """
            import subprocess, sys
            ok(glu(x, y))
            for line in "pyaclnn.get_soc()", "pyaclnn.ops.abs(numpy.int32([1]))":
                subprocess.run([sys.executable, "-c", "import numpy, pyaclnn; " + line], check=True)
            if os.fork() == 0:
                ok(launch("Neg", tensor([1], x), tensor([1], y)))
            else:
                os.wait()
        """
        run_with(source, **{variable: str(tmp_path / "run.txt")})
        texts = {file.name: file.read_text() for file in tmp_path.iterdir()}
        called = [[name for name in ("aclnnGlu", "aclnnAbs", "aclnnNeg") if name in text] for text in texts.values()]
        assert sorted(called) == [["aclnnAbs"], ["aclnnGlu"], ["aclnnNeg"]] and "aclnnGlu" in texts["run.txt"]

    def test_a_file_that_cannot_be_written_stops_the_start(self, tmp_path, variable):
        source = "print(lib.aclInit(NULL), status_of('Neg', tensor([1]), tensor([1])))"
        done = run_python(source, **{variable: str(tmp_path / "absent/run")})
        assert (
            done.stdout == "100000 361001\n" and done.stderr.count("absent/run, which cannot be written: No such") == 1
        )

    def test_a_full_disk_is_said(self, variable):
        assert "is incomplete: No space left" in run_with("ok(glu(x, y))", **{variable: "/dev/full"}).stderr
