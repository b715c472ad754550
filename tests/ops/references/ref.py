from collections.abc import Callable
from typing import NamedTuple


class Ref(NamedTuple):
    """The oracle takes the arguments of pyaclnn.ops, as float64, int64 or uint64 arrays.

    An operator with `cases` is tried on them in all its dtypes. They are made by a function of a `Maker`. One with a
    single `example` is tried on that. Any other is elementwise, and gets its arguments by their kinds.
    """

    name: str
    oracle: Callable
    ulps: float = 1  # float32 roundings of the largest value, beyond the rounding of the result
    example: Callable | None = None
    cases: Callable | None = None
    gives: str = "same"  # dtype, as its input has; or "bool", or "real", which is FLOAT for integers
    values: tuple = ()  # of an elementwise operator's other arguments, in their order; else 1.5 or 3
    roundings: float = 0  # to the input's dtype, along the way
    extremes: bool = True  # it agrees with its oracle on Inf, NaN and the ends of the integers too
    skips: tuple = ()  # dtypes that it takes only together with others
    quantises: bool = False  # its integers are rounded reals, so near a tie they may be off by one
    is_float: bool = False  # even its exact golden is computed in FLOAT
    leaves_rows: bool = False  # of its results as they were, in some cases
    takes_any_data: bool = True  # or else its oracle, or its tolerance, suits only the data of its own cases
