"""The part of a declaration that describes one parameter: its role, its shape and dtype, and the values that it holds.

A shape is a list of extents between brackets, and a name stands for the same value throughout one operator:

    8       that number
    H       any extent, and "4 H" for four times that
    ...     any number of axes, and "N..." for a second such group
    G?      an axis that is there only if another tensor, which may be left out, has given G a value

A shape of "*" is left to the plan, for a tensor of which the declaration states only the dtype.

If an operator gives each of its tensors a shape, the rest follows from its declaration: the checks of shapes, dtypes
and indices, the inference of its outputs, the calls that the fuzzer draws, and its entry in the C reference.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

Dtypes = frozenset[str]


@dataclass(frozen=True)
class Values:
    """What an input may hold. Case files draw their data from this, so it never changes once it is released."""


@dataclass(frozen=True)
class Between(Values):
    low: float
    high: float


@dataclass(frozen=True)
class Indices(Values):
    """They are below the extent of one axis of the tensor `into`, or below `into` itself if that is an integer.

    Of a list, the first member counts.
    """

    into: str
    axis: int | str = 0  # or the parameter that holds it; one past the last means the last
    distinct_along: int | str | None = None  # since a device may keep either of two values for one place,
    unless: str = ""  # but not if this parameter is other than 0


@dataclass(frozen=True)
class FlatIndices(Values):
    """Row-major positions in the tensor `into`."""

    into: str
    distinct_unless: str = ""


@dataclass(frozen=True)
class IndexList(Values):
    """Its members take the axes of `into` in turn, and an empty one stands for a whole axis."""

    into: str
    distinct_unless: str = ""


@dataclass(frozen=True)
class GroupEnds(Values):
    """Each is the row of the tensor `of` at which a group ends, so the last is its number of rows."""

    of: str


@dataclass(frozen=True)
class GroupCounts(Values):
    """How many rows of the tensor `of` each group has."""

    of: str


@dataclass(frozen=True)
class GroupList(Values):
    """The groups of a grouped product, as its groupType and groupListType describe them."""


@dataclass(frozen=True)
class RisingIndices(Values):
    """They never fall, and are below the integer `bound`."""

    bound: str


@dataclass(frozen=True)
class Permutation(Values):
    """Each of its own row-major positions, once."""


@dataclass(frozen=True)
class Scales(Values):
    """Small positive reals, or in a dtype of 64 bits the words that aclnnTransQuantParamV2 makes of them."""


@dataclass(frozen=True)
class Slots(Values):
    """Distinct rows of the cache `into`. In the mode `tiled_in`, a block's rows are on its last axis but one."""

    into: str
    tiled_in: str = ""


@dataclass(frozen=True)
class Coordinates(Values):
    """Each row of the last axis names another place on the first axes of the tensor `into`."""

    into: str


@dataclass(frozen=True)
class RunStarts(Values):
    """Where a run of the tensor `of` starts in the tensor `into`, along the parameter `axis`."""

    of: str
    into: str


@dataclass(frozen=True)
class GroupStarts(Values):
    """Each is the element of the vector `of` at which a group starts, so the first is 0."""

    of: str


@dataclass(frozen=True)
class Repeats(Values):
    """How often each slice is repeated. They add up to `total`."""

    total: str  # an integer, or a tensor that has that extent along `axis`
    axis: str = ""


@dataclass(frozen=True)
class BatchSizes(Values):
    """How many sequences reach each time step, so they never rise."""


@dataclass(frozen=True)
class PositiveDefinite(Values):
    """Symmetric matrices that are far from singular."""


@dataclass(frozen=True)
class PoolingIndices(Values):
    """What the operator `forward` gives, so each lies within its window."""

    forward: str


@dataclass(frozen=True)
class UnpoolingIndices(Values):
    """Distinct places in a volume of outputSize."""


@dataclass(frozen=True)
class AttentionMask(Values):
    """The pattern that sparseMode promises."""


@dataclass(frozen=True)
class Param:
    """Use one of the roles below. A tensor with neither `like` nor `dtypes` takes the operator's dtypes."""

    text: str  # as in the C prototype
    shape: str = ""
    _: KW_ONLY
    optional: bool = False
    only_if: str = ""  # a bool, or "mask[2]", without which the argument is ignored
    values: Values | None = None
    decides_validity: bool = False  # a few lengths, or a mask's count, which a recorded call must bring along
    holds_infinities: bool = False  # an output in which they are no overflow
    takes_blocks: bool = False  # a matrix that may be FRACTAL_NZ
    length_of: str = ""  # of a list of outputs: the list or array that is as long; by default the first list of inputs
    one_for_every: int = 1  # but it has only one member for so many of that one's,
    twice_as_many_with: str = ""  # or for twice as many if this bool is true
    tries: tuple[float, ...] = ()  # of a number, where shapes are declared: the values that the fuzzer draws

    # These need a shape.
    like: str = ""  # the tensor whose dtype it has
    dtypes: Dtypes = frozenset()
    not_computed: Dtypes = frozenset()  # further dtypes that a chip has, and this library lacks
    dtype_in: str = ""  # the integer that names which of its dtypes it has
    packs_in: Dtypes = frozenset()  # in these dtypes, each element holds four-bit integers of the last axis
    broadcasts: bool = False  # its "..." need only broadcast with the others'
    needs: str = ""  # the optional tensor without which it may not be given
    unused_without: str = ""  # the optional tensor without which it is neither checked nor touched


class In(Param):
    """What the operator only reads."""


class Out(Param):
    """A tensor that it only writes, and whose shape and dtype can be inferred."""


class Updated(Param):
    """A tensor that it reads and then writes."""


class Overwritten(Param):
    """A tensor that it only writes, but that the caller must bring."""


class ShapeOnly(Param):
    """A tensor whose data it never touches."""


def optional(c_type: str, names: str) -> list[Param]:
    """Several inputs of one type that may be NULL."""
    return [In(f"const {c_type} *{name}", optional=True) for name in names.split()]
