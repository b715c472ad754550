"""Arguments by their Python names, for operators that have many, most of them unused."""

from types import SimpleNamespace

from .maker import OPERATORS

UNUSED = {"integer": 0, "real": 0.0, "bool": False}


def arguments_of(name, **given):
    """The others are None, 0 or False."""
    inputs = OPERATORS[name].inputs
    assert set(given) <= {p.field for p in inputs}
    return tuple(given.get(p.field, UNUSED.get(p.kind)) for p in inputs)


def names_of(name, arguments):
    return dict(zip((p.field for p in OPERATORS[name].inputs), arguments, strict=True))


def by_names(name, oracle):
    """The oracle gets one object, with an attribute for each argument."""
    return lambda *arguments: oracle(SimpleNamespace(**names_of(name, arguments)))
