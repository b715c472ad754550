"""What a user asks a comparison to go by, and the standard that follows from it."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pyaclnn.testing._dtypes import PRECISIONS, dtype_of_precision, is_integer, known_name, name_of, smallest_subnormal
from pyaclnn.testing._scaled import ScaledTolerance
from pyaclnn.testing._standards import MixedTolerance, OwnTolerance, RelativeError, Standard

STANDARDS = ("scaled", "mixed", "relative", "exact")


def check_tolerance(name: str, value: Any) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf
    ):
        raise ValueError(f"{name} is {value!r}; it must be a finite number, at least 0")


@dataclass(frozen=True)
class Criteria:
    standard: str = "scaled"
    precision: str | None = None
    rtol: float | None = None
    atol: float | None = None
    slack: float = 0  # what printing may have cost each element, for the scaled standard

    def __post_init__(self) -> None:
        if self.standard not in STANDARDS:
            raise ValueError(f"standard is {self.standard!r}; it must be one of {', '.join(STANDARDS)}")
        if self.precision is not None:
            known_name("precision", self.precision, PRECISIONS)
        check_tolerance("rtol", self.rtol)
        check_tolerance("atol", self.atol)
        if self.has_own_tolerance and not self.takes_own_tolerance:
            raise ValueError(f"rtol and atol take the place of a standard, so they cannot go with {self.standard!r}")

    @property
    def takes_own_tolerance(self) -> bool:
        return self.standard in ("scaled", "mixed")

    @property
    def has_own_tolerance(self) -> bool:
        return self.rtol is not None or self.atol is not None

    def judged_as(self, actual: np.dtype[Any], golden: np.dtype[Any]) -> str:
        """The name of the precision whose thresholds apply."""
        name, golden_name = name_of("actual", actual), name_of("golden", golden)
        if self.standard == "exact" and name != golden_name:
            raise ValueError(f"actual is {name} but golden is {golden_name}; the same bits need the same dtype")
        if self.precision is None or self.standard == "exact" or is_integer(actual):
            return name
        return known_name("precision", self.precision, PRECISIONS)

    def new_standard(self, judged_as: str) -> Standard | None:
        """None stands for equality."""
        usual = PRECISIONS.get(judged_as)
        if self.has_own_tolerance:
            rtol, atol = (usual.rtol, usual.atol) if usual else (0, 0)
            return OwnTolerance(rtol if self.rtol is None else self.rtol, atol if self.atol is None else self.atol)
        if self.standard == "exact" or usual is None:
            return None
        if self.standard == "scaled":
            return ScaledTolerance(usual, self.slack + smallest_subnormal(dtype_of_precision(judged_as)))
        return (MixedTolerance if self.standard == "mixed" else RelativeError)(usual)
