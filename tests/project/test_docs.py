"""The manual's code blocks run, its links lead somewhere, and its lists are true."""

import importlib.util
import re
import shutil

import pytest
from support.processes import LOAD_ONLY, ROOT, run_code_blocks

from pyaclnn import lib

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
NEED_THE_CLIENT = [ROOT / f"docs/{name}.md" for name in ("torch-npu", "torch-npu-calls", "distributed", "diagnosing")]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_and_links(page, tmp_path):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors_of(linked)), (target, anchor)
    if page in NEED_THE_CLIENT:
        return
    if "import torch" in text and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_code_blocks(text, tmp_path)


@pytest.mark.clients
@pytest.mark.parametrize("page", NEED_THE_CLIENT, ids=lambda page: page.name)
def test_the_guides_to_torch_npu(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_code_blocks(page.read_text(), tmp_path, ROOT / "build/clients/bin/python")


def test_the_table_of_statuses_is_that_of_the_source():
    source = "".join(path.read_text() for path in ROOT.glob("csrc/**/*.[ch]"))
    returned = {name: str(getattr(lib, name)) for name in re.findall(r"\b(?:ACL_ERROR|ACLNN_ERR)_\w+\b(?!\*)", source)}
    rows = re.findall(r"^\| (\d{6}) \| `(\w+)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    assert {name: status for status, name in rows} == returned


def test_what_is_listed_as_absent_is_absent():
    _, _, absent, load_only = (ROOT / "docs/absent.md").read_text().split("\n## ")
    listed, exported = (
        re.findall(r"`(acl\w+)`", absent),
        (ROOT / "tests/project/exported_symbols.txt").read_text().split(),
    )
    assert len(listed) > 5 and not set(listed) & set(exported)
    assert set(re.findall(r"`((?:acl|rt|Msprof|Hccl)\w+)`", load_only)) == set(LOAD_ONLY)
