"""The calls that each operator is tried on, and the arrays in them."""

import numpy as np
import pytest
from support.data import assert_same

import pyaclnn

from . import REFERENCES
from .maker import NUMPY, OPERATORS, Maker

# The first input's shape, and the others'. They have tails, broadcast along each axis, and reach the threads.
ELEMENTWISE_SHAPES = [
    ((), ()),
    ((0, 3), (3,)),
    ((37,), (37,)),
    ((5, 3), (3,)),
    ((4, 1100), (4, 1)),
    ((3, 7, 33), (7, 33)),
    ((35, 1001), ()),
]


def each_array(function, value):
    if isinstance(value, (list, tuple)):
        return type(value)(each_array(function, member) for member in value)
    return function(value) if isinstance(value, np.ndarray) else value


def arrays_in(value):
    if isinstance(value, (list, tuple)):
        return [array for member in value for array in arrays_in(member)]
    return [value] if isinstance(value, np.ndarray) else []


def assert_all_same(results, expected):
    for result, other in zip(arrays_in(results), arrays_in(expected), strict=True):
        assert_same(result, other)


def call(op, arguments, **named):
    results = getattr(pyaclnn.ops, op.snake_name)(*arguments, **named)
    return results if isinstance(results, tuple) else (results,)


def call_on_copies(op, arguments):
    """The arguments are not changed."""
    copies = (
        each_array(np.array, value) if p.writes else value for p, value in zip(op.inputs, arguments, strict=False)
    )
    return call(op, list(copies))


def replaced(value, old, new, for_others=lambda array: array):
    return each_array(lambda array: new if array is old else for_others(array), value)


def as_out(results):
    """The keyword that brings these results, if there are any."""
    return {"out": results[0] if len(results) == 1 else list(results)} if results else {}


def numpy_dtype(name):
    return NUMPY.get(name) or np.dtype(name.lower()).type


def dtypes_of(ref, product):
    return [
        name
        for name in sorted(OPERATORS[ref.name].dtypes_on(product))
        if "FLOAT8" not in name and "COMPLEX" not in name and name not in ref.skips
    ]


def is_elementwise(ref):
    return not (ref.cases or ref.example)


def elementwise_call(ref, t, first, others):
    shapes, values = iter([first, others, others]), iter(ref.values)
    return [t(*next(shapes)) if p.kind == "tensor" else next(values, t.number) for p in OPERATORS[ref.name].inputs]


def usual_maker(ref, product):
    """For tests that need each operator in just one dtype."""
    names = dtypes_of(ref, product)
    return Maker(numpy_dtype(next((name for name in ("FLOAT", "FLOAT16", "INT32") if name in names), names[0])), 0)


def calls_of(ref, t, shapes=ELEMENTWISE_SHAPES):
    if ref.example:
        return [ref.example()]
    return list(ref.cases(t)) if ref.cases else [elementwise_call(ref, t, *each) for each in shapes]


def references_on(product):
    return [pytest.param(ref, id=ref.name) for ref in REFERENCES if OPERATORS[ref.name].dtypes_on(product)]
