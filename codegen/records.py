"""Brings up to date what git keeps about the declarations: the manual's pages on them, and their prototypes.

With --check, it changes nothing, and fails if something is out of date. A recorded prototype never changes or goes.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from model import Operator, families_of, load_operators
from reference import ROOT, family_table, reference_page

_PROTOTYPES = ROOT / "tests" / "project" / "released_prototypes.txt"
_TABLE = re.compile(r"^\| Operator \|.*?\n(?!\|)", re.MULTILINE | re.DOTALL)


def _family_page(path: Path, operators: list[Operator]) -> str:
    table = family_table(operators)
    if not path.exists():
        return f"# The {path.stem} family\n\n{table}"
    return _TABLE.sub(lambda _: table, path.read_text("utf-8"), count=1)


def _prototypes(operators: list[Operator]) -> str:
    declared = {f"{op.name}({op.prototype})" for op in operators}
    if lost := set(_PROTOTYPES.read_text("utf-8").splitlines()) - declared:
        sys.exit("Programs may be built against these, but they have changed or gone:\n" + "\n".join(sorted(lost)))
    return "".join(f"{line}\n" for line in sorted(declared))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checks = parser.parse_args().check
    operators = load_operators(sorted(ROOT.glob("csrc/ops/*/declare.py")))
    files = {_PROTOTYPES: _prototypes(operators)}
    for family, members in families_of(operators).items():
        path = ROOT / "docs" / "families" / f"{family}.md"
        files[path] = _family_page(path, members)
        files[ROOT / "docs" / "reference" / f"{family}.md"] = reference_page(family, members)
    stale = {path: text for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text}
    if checks and stale:
        sys.exit(f"Run `make records`, since these are out of date: {', '.join(path.name for path in stale)}")
    for path, text in stale.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
