"""Brings up to date what git keeps about the declarations: the manual's tables, and the record of prototypes.

With --check, it changes nothing, and fails if something is out of date. A recorded prototype never changes or goes.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from declaration import Dtypes
from model import Operator, families_of, load_operators

_ROOT = Path(__file__).resolve().parent.parent
_PROTOTYPES = _ROOT / "tests" / "released_prototypes.txt"
_TABLE = re.compile(r"^\| Operator \|.*?\n(?!\|)", re.MULTILINE | re.DOTALL)

_PRODUCT_NAMES = {
    "ASCEND950": "950",
    "ATLAS_A2": "A2, A3",
    "ASCEND910": "910",
    "ASCEND310P": "310P",
    "ASCEND310B": "310B",
}
_USUAL_DTYPES = (
    "FLOAT",
    "FLOAT16",
    "BF16",
    "DOUBLE",
    *(f"{u}INT{8 << i}" for u in ("", "U") for i in range(4)),
    "BOOL",
)


def _listed(dtypes: Dtypes) -> str:
    return ", ".join([dtype for dtype in _USUAL_DTYPES if dtype in dtypes] + sorted(dtypes.difference(_USUAL_DTYPES)))


def _exceptions(op: Operator) -> str:
    products: dict[str, list[str]] = {}
    for product, name in _PRODUCT_NAMES.items():
        if missing := op.declared.dtypes - op.dtypes_on(product):
            products.setdefault(f"no {_listed(missing)}" if op.dtypes_on(product) else "absent", []).append(name)
    return "; ".join(f"{', '.join(names)}: {what}" for what, names in products.items())


def _row(op: Operator) -> str:
    page = f"operators/{op.snake_name.replace('_', '-')}.md"
    name = f"[{op.name}](../{page})" if (_ROOT / "docs" / page).exists() else op.name
    call = f"{op.snake_name}({', '.join(p.field for p in op.inputs)})"
    doc = op.declared.doc.replace("*", "·")
    cells = [name, doc, f"`{op.declared.header}`", f"`{call}`", _listed(op.declared.dtypes), _exceptions(op)]
    return f"| {' | '.join(cells)} |\n"


def _family_page(path: Path, operators: list[Operator]) -> str:
    table = "| Operator | Gives | Header | In `pyaclnn.ops` | Dtypes | On products |\n" + "|---" * 6 + "|\n"
    table += "".join(map(_row, operators))
    if not path.exists():
        return f"# The {path.stem} family\n\n{table}"
    return _TABLE.sub(lambda _: table, path.read_text("utf-8"), count=1)


def _prototypes(operators: list[Operator]) -> str:
    declared = {f"{op.name}({op.declared.prototype})" for op in operators}
    if lost := set(_PROTOTYPES.read_text("utf-8").splitlines()) - declared:
        sys.exit("Programs may be built against these, but they have changed or gone:\n" + "\n".join(sorted(lost)))
    return "".join(f"{line}\n" for line in sorted(declared))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checks = parser.parse_args().check
    operators = load_operators(sorted(_ROOT.glob("csrc/ops/*/declare.py")))
    files = {_PROTOTYPES: _prototypes(operators)}
    for family, members in families_of(operators).items():
        path = _ROOT / "docs" / "families" / f"{family}.md"
        files[path] = _family_page(path, members)
    stale = {path: text for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text}
    if checks and stale:
        sys.exit(f"Run `make records`, since these are out of date: {', '.join(path.name for path in stale)}")
    for path, text in stale.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
