"""Case files for the tests."""

import json
from pathlib import Path

from support.processes import ROOT

STARTER = ROOT / "examples/starter_cases.jsonl"


def tensor(*shape, dtype="FLOAT", **more):
    return {"shape": shape, "dtype": dtype, **more}


def case(op, top=None, **args):
    return {"op": f"aclnn{op}", "args": args, **(top or {})}


def glu(top=None, **more):
    return case("Glu", top, **{"self": tensor(2, 4), "dim": -1, **more})


def write_cases(*lines):
    Path("cases.jsonl").write_text(
        "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
    )


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
