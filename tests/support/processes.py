"""The checkout, and the processes that tests start."""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOAD_ONLY = re.findall(r"^ACL_FUNC_VISIBILITY .*?(\w+)\(", (ROOT / "csrc/runtime/api/load_only.c").read_text(), re.M)


def run(*command, cwd=None, check=True, python=sys.executable, **env):
    """With the commands of that Python's environment first on the path."""
    path = f"{Path(python).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, "PATH": path, **env},
        text=True,
        capture_output=True,
        timeout=900,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def run_python(source, check=True, **env):
    """In a process of its own, with the names of `device` and `streams` at hand."""
    script = "from support.device import *\nfrom support.streams import *\n" + textwrap.dedent(source)
    return run(sys.executable, "-B", "-c", script, cwd=ROOT / "tests", check=check, **env)


def run_code_blocks(page, folder, python=sys.executable):
    """Runs a page's blocks in one folder. A `text` block is the output of the block before it."""
    output = ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page, re.S | re.M):
        if language == "text":
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(code, output, flags), output
        elif language == "python":
            output = run(python, "-c", code, cwd=folder).stdout
        elif language not in ("meson", "diff", "console", "c"):  # the build, or other tests, stand for those
            assert language == "sh"
            # The tests are one of make's targets, so here make only checks that it knows them.
            prelude = f'exec 2>&1; make() {{ command make --dry-run -C "{ROOT}" "$@"; }}\n'
            output = run("bash", "-ec", prelude + code, cwd=folder, python=python, XDG_CACHE_HOME=str(folder)).stdout
