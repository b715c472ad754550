"""`pyaclnn run`: the command's environment, and that it behaves as if it had been started directly."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.data import A2, A5
from support.processes import run

PRINT_ENVIRONMENT = sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"
LOAD = """if True:
    import ctypes, os
    names = "ascendcl", "acl_op_compiler", "opapi", "ge_runner", "graph", "acl_tdt_channel"
    names += "runtime", "aclnn_math"
    assert [ctypes.CDLL(f"lib{name}.so").aclInit(None) for name in names] == [0] + [100002] * 7
    assert [ctypes.CDLL(f"lib{name}.so").HcclGroupStart() for name in ("hccl", "hcomm")] == [0, 0]
    assert all(os.path.isdir(f"{os.environ['ASCEND_HOME_PATH']}/{folder}") for folder in ("runtime", "compiler"))
    assert os.path.isdir(os.environ["ASCEND_OPP_PATH"])
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a $(cache) 'here'"))
    return Path(os.environ["XDG_CACHE_HOME"])


def environment_of(*flags, **env):
    return json.loads(run("pyaclnn", "run", *flags, "--", *PRINT_ENVIRONMENT, **env).stdout)


@pytest.mark.parametrize(
    ("flags", "given", "expected"),
    [
        ([], {}, {"SOC": A2}),
        ([], {"SOC": ""}, {"SOC": A2}),
        ([], {"SOC": A5, "CHECK": "1"}, {"SOC": A5, "CHECK": "1"}),
        (["--soc", A5], {"SOC": "wrong"}, {"SOC": A5}),
        (["--check", "--trace"], {"CHECK": "0"}, {"SOC": A2, "CHECK": "1", "TRACE": "1"}),
        (["--check"], {"CHECK": "abort"}, {"SOC": A2, "CHECK": "abort"}),
        (["--dry-run", "--memory", "2G"], {"MEMORY": "wrong"}, {"SOC": A2, "DRY_RUN": "1", "MEMORY": "2G"}),
        (["--find-nan", "--report", "-"], {}, {"SOC": A2, "FIND_NAN": "1", "REPORT": "-"}),
    ],
)
def test_flags_and_variables(flags, given, expected):
    seen = environment_of(*flags, **{f"ACLNN_REF_{name}": value for name, value in given.items()})
    names = [name for name in ("SOC", "CHECK", "TRACE", *expected) if f"ACLNN_REF_{name}" in seen]
    assert {name: seen[f"ACLNN_REF_{name}"] for name in names} == expected


def test_files_stay_where_they_were_named(tmp_path):
    folder = tmp_path / "100%real"
    folder.mkdir()
    program = "import os, pyaclnn; os.chdir('/'); pyaclnn.lib.aclInit(pyaclnn.ffi.NULL)"
    run("pyaclnn", "run", "--record", "a%r", "--report", "b", "--", sys.executable, "-c", program, cwd=folder)
    assert sorted(file.name for file in folder.iterdir()) == ["a0", "b"]


@pytest.mark.parametrize(
    "flags", [["--memory", "lots"], ["--dry-run", "--find-nan"], ["--record", "-"], ["--report", ""]]
)
def test_a_bad_setting_is_said_once_and_nothing_runs(flags):
    done = run("pyaclnn", "run", *flags, "--", "echo", "ran", check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


HARMFUL = {"TASK_QUEUE_ENABLE": "2", "ASCEND_CUSTOM_OPP_PATH": "/real/opp"}


@pytest.mark.parametrize("given", [{}, {"TASK_QUEUE_ENABLE": "0"}, HARMFUL | {"LD_LIBRARY_PATH": "/own"}])
def test_the_environment_is_that_of_set_env(given):
    started = run("pyaclnn", "run", "--", *PRINT_ENVIRONMENT, **given)
    ours = json.loads(started.stdout)
    script = f"{ours['ASCEND_HOME_PATH']}/set_env.sh"
    shell = run("bash", "-c", 'source "$0"; exec "$@"', script, *PRINT_ENVIRONMENT, **given)
    sourced = json.loads(shell.stdout)
    names = [name for name in sourced if name.startswith(("ASCEND", "TASK", "LD_"))]
    assert len(names) >= 6 and all(ours[name] == sourced[name] for name in names)
    assert ours["LD_LIBRARY_PATH"].endswith(given.get("LD_LIBRARY_PATH", ""))
    assert ours["TASK_QUEUE_ENABLE"] == "0" and "ASCEND_CUSTOM_OPP_PATH" not in ours
    assert started.stderr == shell.stderr
    assert [name in shell.stderr for name in HARMFUL] == ["ASCEND_CUSTOM_OPP_PATH" in given] * 2


def test_a_complete_toolkit_is_not_written_to(cache):
    environment_of()
    before = {path: path.lstat().st_ctime_ns for path in cache.rglob("*")}
    environment_of()
    assert {path: path.lstat().st_ctime_ns for path in cache.rglob("*")} == before


def test_several_start_at_once_and_a_damaged_toolkit_is_mended(cache):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: run("pyaclnn", "run", "--", sys.executable, "-c", LOAD), range(6)))
    (toolkit,) = cache.glob("pyaclnn/*")
    untouched = (toolkit / "lib64/libopapi.so").lstat().st_ctime_ns
    (toolkit / "lib64/libhccl.so").unlink(), (toolkit / "runtime").rmdir()
    run("pyaclnn", "run", "--", sys.executable, "-c", LOAD)
    assert (toolkit / "lib64/libopapi.so").lstat().st_ctime_ns == untouched


def test_the_words_stay_as_they_are():
    words = ["--soc", "--", "a b", "$HOME; *", ""]
    for separator in (["--"], []):
        assert run("pyaclnn", "run", *separator, "printf", "%s\n", *words).stdout.splitlines() == words


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 0", 0), ("exit 41", 41), ("kill -PIPE $$", -signal.SIGPIPE), ("kill $$", -signal.SIGTERM)],
)
def test_the_status_is_the_commands(script, status):
    assert run("pyaclnn", "run", "--", "sh", "-c", script, check=False).returncode == status


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_command(number):
    waiter = f"import signal; signal.signal({number}, lambda *_: exit(9)); print(flush=True); input()"
    command = [sys.executable, "-m", "pyaclnn", "run", "--", sys.executable, "-c", waiter]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(60) == 9


@pytest.mark.parametrize(
    ("words", "env", "status", "cause"),
    [
        (["--"], {}, 2, "give a command"),
        (["--", "no-such-program"], {}, 127, "cannot run no-such-program"),
        (["--", "/"], {}, 126, "cannot run /"),
        (["--soc", "910B3", "--", "true"], {}, 2, "Ascend910B3"),
        (["--", "true"], {"ACLNN_REF_SOC": "910B3"}, 2, "Ascend910B3"),
        (["--", "true"], {"XDG_CACHE_HOME": "/dev/null"}, 2, "set XDG_CACHE_HOME"),
        (["--", "true"], {"XDG_CACHE_HOME": "/dev/null/a:b"}, 2, "':' has a meaning in LD_LIBRARY_PATH"),
    ],
)
def test_bad_input_is_named(words, env, status, cause):
    done = run("pyaclnn", "run", *words, check=False, **env)
    assert done.returncode == status and cause in done.stderr and "Traceback" not in done.stderr
