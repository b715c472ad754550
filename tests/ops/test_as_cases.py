"""Every operator from a line of a case file, with the shapes of its reference and seeded values."""

import json
from pathlib import Path

import numpy as np
import pytest
from references import REFERENCES
from references.maker import IN_PLACE, NUMPY, OPERATORS, Maker
from support.case_files import tensor, write_cases

PREFERRED_DTYPES = ["FLOAT", "FLOAT16", "INT32", "INT8"]


def arguments_of(ref, op):
    if ref.example:
        return ref.example()
    name = next(name for name in PREFERRED_DTYPES if name in OPERATORS[ref.name].declared.dtypes)
    t, values = Maker(NUMPY.get(name) or np.dtype(name.lower()).type, 0), iter(ref.values)
    if ref.cases:
        return max(ref.cases(t), key=lambda case: case[0].size if op.base else 0)
    return [t(3, 5) if p.kind == "tensor" else next(values, t.number) for p in OPERATORS[ref.name].inputs]


def as_json(value):
    if isinstance(value, np.ndarray):
        return tensor(*value.shape, dtype=value.dtype.name)
    if isinstance(value, (list, tuple)):
        return [as_json(member) for member in value]
    if isinstance(value, type):
        return np.dtype(value).name
    return value.item() if isinstance(value, np.generic) else value


def lines_of(family):
    for ref in (ref for ref in REFERENCES if OPERATORS[ref.name].family == family):
        for op in filter(None, [OPERATORS[ref.name], IN_PLACE.get(ref.name)]):
            names = [p.name for p in op.inputs]
            yield {
                "op": op.name,
                "name": op.name,
                "args": dict(zip(names, as_json(arguments_of(ref, op)), strict=True)),
            }


@pytest.mark.parametrize("family", sorted({op.family for op in OPERATORS.values()}))
def test_seeded_inputs_are_valid_and_the_library_passes_its_own_verification(command, family):
    lines = list(lines_of(family))
    write_cases(*lines)
    status, text = command("golden cases.jsonl data")
    assert status == 0, text
    assert all(entry["outputs"] for entry in json.loads(Path("data/manifest.json").read_text())["cases"])
    nan = np.float32("nan").tobytes()
    with_nan = [path for path in Path("data").glob("*/*.rounded.bin") if nan in path.read_bytes()]
    assert family in ("elementwise", "foreach") or not with_nan  # a root or a logarithm may have a negative input
    assert command("toolkit ascend")[0] == 0
    status, text = command("verify cases.jsonl --toolkit ascend --standard exact")
    assert status == 0 and f"{len(lines)} passed" in text, text
