"""Runs every code block of the manual. A page's blocks share a folder, and a `text` block is the output of the last."""

import doctest
import importlib.util
import re
import shutil
import sys

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_and_links(page, tmp_path):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    if "import torch" in text and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    output = ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M):
        if language == "text":
            assert doctest.OutputChecker().check_output(
                code, output, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            ), output
        elif language == "python":
            output = run(sys.executable, "-c", code, cwd=tmp_path).stdout
        else:
            assert language == "sh"
            # The tests are one of make's targets, so here make only checks that it knows them.
            prelude = f'exec 2>&1; make() {{ command make --dry-run -C "{ROOT}" "$@"; }}\n'
            output = run("bash", "-ec", prelude + code, cwd=tmp_path).stdout
