"""Two dumps against each other. What one does not state comes from the user, or else from the other."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyaclnn._arrays import is_floating
from pyaclnn.testing._compare import Judged, as_reals, compare_sources
from pyaclnn.testing._criteria import Criteria
from pyaclnn.testing._dtypes import PRECISIONS, dtype_named, is_integer, name_of
from pyaclnn.testing._dumps import Dtype, Dump, TextDump
from pyaclnn.testing._files import Shape
from pyaclnn.testing._report import Comparison

_FLOAT64: Dtype = np.dtype(np.float64)


class Given(NamedTuple):
    """The command's options."""

    dtype: Dtype | None
    golden_dtype: Dtype | None
    shape: Shape | None


def _settle_dtypes(actual: Dump, golden: Dump, given: Given, criteria: Criteria) -> tuple[Dtype, Dtype]:
    first = actual.dtype_given(given.dtype)
    second = golden.dtype_given(given.dtype if given.golden_dtype is None else given.golden_dtype)
    known = next((dtype.newbyteorder("=") for dtype in (first, second) if dtype is not None), None)
    if known is None:
        if not (isinstance(actual, TextDump) and isinstance(golden, TextDump)):
            raise ValueError(f"neither {actual.path} nor {golden.path} names its dtype; give --dtype")
        known = _FLOAT64
    first, second = known if first is None else first, known if second is None else second
    # A golden in text may be an exact one, so it keeps its digits unless the very values are to be equal.
    is_equality = criteria.standard == "exact" or criteria.rtol == criteria.atol == 0 or is_integer(second)
    if isinstance(golden, TextDump) and given.golden_dtype is None and not is_equality:
        second = _FLOAT64
    return first, second


def _settle_shape(dumps: list[tuple[Dump, Dtype]]) -> Shape:
    """A stated shape comes first, and then a text's table."""
    stated = [dump.shape for dump, _ in dumps if dump.shape is not None]
    shape = next((shape for shape in stated if len(shape) != 1), None)
    if shape is not None:
        return shape
    flat = [dump.own_shape(dtype, None) for dump, dtype in dumps if not isinstance(dump, TextDump)]
    expected = math.prod((stated or flat)[0]) if flat else None
    tables = [dump.own_shape(dtype, expected) for dump, dtype in dumps if isinstance(dump, TextDump)]
    if expected is None:
        return max(tables[::-1], key=len)
    return next((table for table in tables if math.prod(table) == expected), (expected,))


class Pair:
    def __init__(self, actual: Dump, golden: Dump, given: Given, criteria: Criteria) -> None:
        self._dumps, self._given, self._criteria = (actual, golden), given, criteria
        typed = list(zip(self._dumps, _settle_dtypes(actual, golden, given, criteria), strict=True))
        shape = _settle_shape(typed) if given.shape is None else given.shape
        self._actual, self._golden = as_reals(*(dump.source(dtype, shape) for dump, dtype in typed))
        self.shape = self._actual.shape
        if given.shape is None:
            self._refuse_unlike_omissions()

    def _refuse_unlike_omissions(self) -> None:
        """If something is left out of both texts, their equal counts do not show that it was no data."""
        first, second = (dump.omissions() for dump in self._dumps)
        if first and second and [each.content for each in first] != [each.content for each in second]:
            raise ValueError(
                f"{first[0].text}, and {second[0].text}; what is left out differs, so mend it or give --shape"
            )

    def _refuse_doubtful_codes(self) -> None:
        sides = [
            (self._dumps[0], self._actual.dtype, self._golden.dtype, "--dtype", self._given.dtype),
            (self._dumps[1], self._golden.dtype, self._actual.dtype, "--golden-dtype", self._given.golden_dtype),
        ]
        for dump, dtype, other, option, given in sides:
            may_be_codes = is_integer(dtype) and dtype.itemsize <= 2 and is_floating(other)
            if may_be_codes and dtype not in (given, self._given.dtype):
                raise ValueError(
                    f"{dump.path} holds {dtype}, which may be numbers or the codes of floats; "
                    f"give {option} {dtype}, or the floating dtype whose codes they are"
                )

    def _refuse_doubtful_precision(self) -> None:
        dump, criteria = self._dumps[0], self._criteria
        if not isinstance(dump, TextDump) or self._given.dtype is not None or criteria != Criteria(criteria.standard):
            return
        if criteria.standard == "exact" or is_integer(self._actual.dtype) or self._actual.dtype.itemsize <= 2:
            return
        for name in ("float16", "bfloat16"):
            lenient = replace(criteria, precision=name)
            if dump.may_have_been(dtype_named(name)) and compare_sources(self._actual, self._golden, lenient):
                raise ValueError(f"{dump.path} is text, and would pass as {name} but not as float32; give --dtype")

    def _refuse_too_few_digits(self, judged_as: str) -> None:
        criteria = self._criteria
        if judged_as not in PRECISIONS or criteria.has_own_tolerance or not criteria.takes_own_tolerance:
            return
        for dump in self._dumps:
            if isinstance(dump, TextDump) and (decimals := dump.decimals()):
                slack = 0.5 * 10**-decimals
                lenient = replace(criteria, slack=slack)
                if criteria.standard == "mixed":
                    lenient = replace(criteria, atol=PRECISIONS[judged_as].atol + slack)
                if compare_sources(self._actual, self._golden, lenient):
                    raise ValueError(f"{dump.path} has {decimals} decimals, too few to judge {judged_as}; print more")

    def _hints(self) -> tuple[str, ...]:
        dump, dtype, given = self._dumps[0], self._actual.dtype, self._given.dtype
        if given is not None and dtype.newbyteorder("=") != given and self._dumps[1].dtype is not None:
            if is_floating(dtype) and self._criteria.precision is None:
                name = name_of("actual", dtype)
                return (
                    f"{dump.path} states {name}, which --dtype does not change; --precision picks other tolerances",
                )
        elif given is None and is_integer(dtype) and dtype.itemsize == 2:
            return ("if these integers are the codes of float16 or bfloat16, say so with --dtype",)
        return ()

    def compare(self, watch: Callable[[Judged], None]) -> Comparison:
        """Raises ValueError for a failure that may come from reading a file in the wrong way."""
        comparison = compare_sources(self._actual, self._golden, self._criteria, watch)
        notes = tuple(dict.fromkeys(note for dump in self._dumps for note in dump.notes()))
        comparison = replace(comparison, warnings=comparison.warnings + notes)
        if comparison:
            return comparison
        self._refuse_doubtful_codes()
        self._refuse_doubtful_precision()
        self._refuse_too_few_digits(comparison.precision)
        return replace(comparison, warnings=comparison.warnings + self._hints())
