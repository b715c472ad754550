#!/usr/bin/env python3
"""Prints every file that the build derives from the given declare.py files, for meson to write out.

Each file is its folder, its name and its text, with a tab between them and a form feed after it.
"""

from __future__ import annotations

import sys
from pathlib import Path, PurePosixPath

from c_glue import catalogue_source, family_header, family_source
from c_headers import forwarding_headers, operator_headers
from c_tests import signature_table
from formulas import formula_sources
from model import DeclarationError, Operator, families_of, load_operators
from python_api import ops_module, ops_stub


def _files(operators: list[Operator]) -> dict[str, str]:
    """The folder of each path is a label that the meson files ask for."""
    files = {f"headers/{name}": text for name, text in operator_headers(operators).items()}
    files |= {f"forwarding/{path}": text for path, text in forwarding_headers(operators).items()}
    for family, members in families_of(operators).items():
        files[f"glue/{family}.generated.h"] = family_header(family, members)
        files[f"glue/{family}.generated.c"] = family_source(family, members)
    files["glue/catalogue.generated.c"] = catalogue_source(operators)
    files |= {"python/ops.py": ops_module(operators), "python/ops.pyi": ops_stub(operators)}
    files["tests/signatures.generated.c"] = signature_table(operators)
    return files | formula_sources(operators)


def main(declarations: list[str]) -> None:
    try:
        files = _files(load_operators(map(Path, declarations)))
    except DeclarationError as error:
        sys.exit(str(error))
    for path, text in files.items():
        print(PurePosixPath(path).parent, PurePosixPath(path).name, text, sep="\t", end="\f")


if __name__ == "__main__":
    main(sys.argv[1:])
