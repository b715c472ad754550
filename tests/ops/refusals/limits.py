"""A table of limits: each row changes a valid call, and says which targets then refuse it."""

from typing import NamedTuple

import numpy as np
import pytest
from references.calls import call, each_array
from references.maker import OPERATORS
from references.named import arguments_of
from support.data import A2, A5, refused

import pyaclnn

NULL, INVALID, MISFIT = 161001, 161002, 561002
LATER = "this library"  # a refusal that is ours says so
PRODUCTS = {None: "DEFAULT_TARGET", A2: "ATLAS_A2", A5: "ASCEND950"}


def zeros(*shape, dtype="f2"):
    """It takes no memory, whatever its shape."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def ints(*shape):
    return zeros(*shape, dtype="i4")


def longs(*shape):
    return zeros(*shape, dtype="i8")


def floats(*shape):
    return zeros(*shape, dtype="f4")


class Limit(NamedTuple):
    name: str
    valid: dict
    changes: dict
    status: int
    words: str
    only_on: tuple  # the targets that refuse it, if the others take it


def limits_of(name, valid, *rows):
    """A row is the changes, the status, words of the message, and then any targets that alone refuse it."""
    return [
        pytest.param(Limit("aclnn" + name, valid, changes, status, words, only_on), id=f"{name}-{words}")
        for changes, status, words, *only_on in rows
    ]


def run(name, out=None, **given):
    op = OPERATORS[name]
    values = zip(op.inputs, arguments_of(name, **given), strict=True)
    return call(
        op, [each_array(np.array, v) if p.writes else v for p, v in values], **{"out": out} if out is not None else {}
    )


def check_limit(limit):
    for soc in (soc for soc, product in PRODUCTS.items() if OPERATORS[limit.name].dtypes_on(product)):
        pyaclnn.set_soc(soc)
        run(limit.name, **limit.valid)
        if limit.only_on and soc not in limit.only_on:
            run(limit.name, **limit.valid | limit.changes)
            continue
        with refused(limit.status, limit.words):
            run(limit.name, **limit.valid | limit.changes)
