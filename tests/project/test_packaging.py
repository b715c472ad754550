"""What users install, used from outside the checkout."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.processes import LOAD_ONLY, ROOT, run, run_code_blocks

import pyaclnn
from pyaclnn.__main__ import main
from pyaclnn._library import package_file

# These tests are about where the files go. Others build and test the vector kernels.
QUICK_BUILD = "-Doptimization=0", "-Dinstruction_sets=portable"
EXAMPLE = ROOT / "examples/five_operators.c"
CLIENT = """
#include "acl/acl.h"
#include "aclnn_convolution.h"
#include "aclnnop/aclnn_ops_nn.h"
#include "aclnnop/level2/aclnn_upsample_bilinear_2d.h"
#include "aclnnop/aclnn_ops_math.h"
#include "aclnn_cat.h"
#include "opdev/op_errno.h"
int main() {
    auto status = ACL_SUCCESS;
    status = aclInit(nullptr);
    return status + OK + aclnnInit(nullptr) + ACLNN_SUCCESS;
}
"""
CMAKE = """
cmake_minimum_required(VERSION 3.16)
project(client CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(aclnn_ref 0.1 REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client aclnn_ref::aclnn_ref)
"""


ONE_RANK = """
#include "hccl/hccl.h"
int main() {
    HcclRootInfo info;
    HcclCommConfig config;
    HcclComm comm;
    HcclCommConfigInit(&config);
    return HcclGetRootInfo(&info) || HcclCommInitRootInfoConfig(1, &info, 0, &config, &comm) || HcclCommDestroy(comm);
}
"""


def check_clients(folder, pkgconfig_dir, cmake_dir):
    flags = run("pkg-config", "--cflags", "--libs", "aclnn_ref", PKG_CONFIG_PATH=str(pkgconfig_dir)).stdout.split()
    run("cc", "-std=c11", "-pedantic-errors", EXAMPLE, *flags, "-o", folder / "example")
    done = run(folder / "example", ACLNN_REF_CHECK="1")
    assert "convolution: 8 12 20 24" in done.stdout and not done.stderr
    (folder / "client.cpp").write_text(CLIENT)
    (folder / "CMakeLists.txt").write_text(CMAKE)
    run("cmake", "-S", folder, "-B", folder / "cmake", f"-Daclnn_ref_DIR={cmake_dir}")
    run("cmake", "--build", folder / "cmake")
    run(folder / "cmake/client")


@pytest.mark.installs
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="an sdist is made from the last commit")
def test_a_wheel_built_from_the_sdist(tmp_path):
    run(
        sys.executable,
        "-m",
        "build",
        "-nx",
        *(f"-Csetup-args={each}" for each in QUICK_BUILD),
        "--outdir",
        tmp_path,
        ROOT,
    )
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, site = tmp_path / "env/bin/python", next(tmp_path.glob("env/lib/*/site-packages"))
    (wheel,) = tmp_path.glob("*.whl")
    assert re.fullmatch(r"pyaclnn-[\d.]+-py3-none-linux_\w+\.whl", wheel.name)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    (site / "dependencies.pth").write_text(str(Path(np.__file__).parent.parent))
    folders = run(python, "-m", "pyaclnn", "--pkgconfigdir", "--cmakedir", cwd=tmp_path).stdout.split()
    assert all(Path(folder).is_relative_to(site) for folder in folders) and (site / "pyaclnn/py.typed").exists()
    assert "[ 8. 12. 20. 24.]" in run(python, ROOT / "examples/five_operators.py", cwd=tmp_path).stdout
    check_clients(tmp_path, *folders)

    # Without a toolkit folder, libhccl finds the libzmq that pip puts next to the package.
    (site / "pyzmq.libs").symlink_to(Path(np.__file__).parents[1] / "pyzmq.libs")
    (tmp_path / "rank.cpp").write_text(ONE_RANK)
    run("bash", "-ec", "c++ rank.cpp $(pyaclnn --cflags --libs) -lhccl && ./a.out", cwd=tmp_path, python=python)

    # The README leaves its reader in the root of a clone, next to a source folder with the package's name.
    run("tar", "xf", *tmp_path.glob("*.tar.gz"), "--one-top-level=clone", "--strip-components=1", cwd=tmp_path)
    run_code_blocks((ROOT / "README.md").read_text(), tmp_path / "clone", python)
    for command in ([python.with_name("pyaclnn")], [python, "-m", "pyaclnn"]):
        assert f"library: {site}" in run(*command, "info", cwd=tmp_path / "clone").stdout
    assert not list(site.glob("pyaclnn/**/meson.build"))


@pytest.mark.installs
def test_a_system_install(tmp_path):
    run("meson", "setup", tmp_path / "build", ROOT, f"--prefix={tmp_path}/prefix", "--libdir=lib", *QUICK_BUILD)
    run("meson", "install", "-C", tmp_path / "build")
    shutil.rmtree(tmp_path / "build")
    lib = tmp_path / "prefix/lib"
    assert (lib / "libaclnn_ref.so.0").is_symlink()
    assert f"libaclnn_ref.so.0 => {lib}/libaclnn_ref.so.0" in run("ldd", lib / "libhccl.so").stdout
    check_clients(tmp_path, lib / "pkgconfig", lib / "cmake/aclnn_ref")


@pytest.mark.installs
def test_a_meson_subproject(tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/aclnn_ref").symlink_to(ROOT)
    (tmp_path / "main.cpp").write_text(CLIENT)
    (tmp_path / "meson.build").write_text(
        re.search("```meson\n(.*?)```", (ROOT / "docs/porting.md").read_text(), re.S)[1]
    )
    # CFLAGS come last, so this builds quickly whatever meson chooses.
    options = "--force-fallback-for=aclnn_ref", "-Daclnn_ref:instruction_sets=portable"
    run("meson", "setup", "build", *options, cwd=tmp_path, CFLAGS="-O0")
    run("meson", "compile", "-C", "build", cwd=tmp_path)
    run(tmp_path / "build/program")
    commands = json.loads((tmp_path / "build/compile_commands.json").read_text())
    assert all(("-O3" in entry["command"]) == ("subprojects" in entry["file"]) for entry in commands)


def test_info_warns_of_the_portable_kernels():
    assert "many times slower" in run("pyaclnn", "info", ACLNN_REF_ISA="portable").stdout
    assert ("slower" in run("pyaclnn", "info").stdout) == (pyaclnn.get_isa() == "portable")


def test_the_exported_symbols_are_the_listed_ones():
    exported = [
        line.split()[-1] for line in run("nm", "-D", "--defined-only", pyaclnn.get_library()).stdout.splitlines()
    ]
    operators = re.findall(r"^\w+", (ROOT / "tests/project/released_prototypes.txt").read_text(), re.M)
    listed = (ROOT / "tests/project/exported_symbols.txt").read_text().split()
    assert sorted(exported) == sorted(listed + operators + [name + "GetWorkspaceSize" for name in operators])
    for_hccl = {"aclrefLaunchCollective", "aclrefLeaveMessage"}
    assert {name for name in exported if not hasattr(pyaclnn.lib, name)} == set(LOAD_ONLY) | for_hccl


def test_libhccl_exports_what_its_headers_declare_and_neither_library_needs_zeromq():
    libraries = pyaclnn.get_library(), package_file("lib", "libhccl.so")
    headers = "".join(path.read_text() for path in ROOT.glob("include/hccl/*.h"))
    exported = run("nm", "-D", "--defined-only", "-j", libraries[1]).stdout.split()
    assert sorted(exported) == sorted(re.findall(r"ACL_FUNC_VISIBILITY .*?(\w+)\(", headers))
    needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "-d", *libraries).stdout)
    assert set(needed) <= {"libc", "libm", "libdl", "libpthread", "ld", "libaclnn_ref"}


def test_the_flags_of_this_install_find_the_generated_headers(tmp_path):
    (tmp_path / "client.cpp").write_text(CLIENT)
    run("bash", "-ec", "c++ -std=c++11 -pedantic-errors client.cpp $(pyaclnn --cflags --libs) && ./a.out", cwd=tmp_path)


@pytest.mark.parametrize("environment", ["set_env.sh", "bin/setenv.bash"])
def test_the_toolkit(tmp_path, environment):
    root = tmp_path / "tool kit"
    assert main(["toolkit", str(root)]) == main(["toolkit", str(root)]) == 0
    (tmp_path / "client.cpp").write_text(CLIENT)
    (tmp_path / "rank.c").write_text(ONE_RANK)
    (tmp_path / "state.py").write_text("""if True:
        import ctypes, pyaclnn
        libraries = [ctypes.CDLL(f"lib{name}.so") for name in ("opapi", "cust_opapi", "acl_rt")]
        assert [library.aclInit(None) for library in libraries] == [0, 100002, 100002]
        assert pyaclnn.lib.aclInit(pyaclnn.ffi.NULL) == 100002 and libraries[0].aclnnGluGetWorkspaceSize
    """)
    script = """source "$0"
        c++ client.cpp -I"$ASCEND_CUSTOM_PATH/include" -L"$ASCEND_HOME_PATH/lib64" \
            -lascendcl -lnnopbase -lopapi -lacl_op_compiler
        ./a.out
        cc -std=c11 -pedantic-errors rank.c -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64" -lhccl
        ./a.out
        python state.py"""
    run("bash", "-ec", script, root / environment, cwd=tmp_path)


def test_the_toolkit_never_overwrites_another_folder(tmp_path, capsys):
    (tmp_path / "set_env.sh").write_text("mine")
    assert main(["toolkit", str(tmp_path)]) == main(["toolkit", str(tmp_path / "set_env.sh")]) == 2
    assert "was not made by this command" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["build-12:30", "a;b", "$LIB", "x${ORIGIN}"])
def test_no_toolkit_is_made_where_the_loader_would_miss_it(command, name):
    status, text = command(f"toolkit '{name}'")
    assert status == 2 and "has a meaning in LD_LIBRARY_PATH" in text and not Path(name).exists()


def test_the_toolkit_follows_an_upgrade_of_the_library(command):
    assert command("toolkit kit")[0] == 0 and Path("kit/lib64/libaclnn_ref.so").readlink() == Path(
        pyaclnn.get_library()
    )


def test_flags_that_the_shell_would_split_come_with_advice(command, monkeypatch):
    assert "has a space" not in command("--cflags --libs")[1]
    monkeypatch.setattr("pyaclnn.__main__.package_file", lambda *parts: Path("/my site/pyaclnn", *parts))
    assert "has a space" in command("--cflags --libs")[1]


def test_one_version_everywhere(tmp_path):
    (tmp_path / "version.cpp").write_text("""
        #include "aclnn_ref.h"
        #include "aclnnop/aclnn_softmax_backward.h" // as the vendor's does, it brings std::array
        #include <cstdio>
        int main() {
            std::array<int, 3> parts = {ACLNN_REF_VERSION_MAJOR, ACLNN_REF_VERSION_MINOR, ACLNN_REF_VERSION_PATCH};
            std::printf("%d.%d.%d", parts[0], parts[1], parts[2]);
        }
    """)
    built = run("bash", "-ec", "c++ version.cpp $(pyaclnn --cflags) && ./a.out", cwd=tmp_path)
    assert built.stdout == pyaclnn.__version__ == re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]


def test_the_step_by_step_example_is_clean():
    done = run(sys.executable, ROOT / "examples/step_by_step.py", ACLNN_REF_CHECK="1")
    assert "[0.5 0.5 0.5 1. ]" in done.stdout and not done.stderr
