"""Makes exact golden values, judges a result against them, and shows where it is wrong."""

import warnings

from pyaclnn._arrays import TensorLike, as_array
from pyaclnn.testing._compare import compare_sources
from pyaclnn.testing._criteria import Criteria
from pyaclnn.testing._golden import golden
from pyaclnn.testing._report import Cluster, Comparison, Element, Metric

__all__ = ["Cluster", "Comparison", "Element", "Metric", "assert_close", "compare", "golden"]


def compare(
    actual: TensorLike,
    golden: TensorLike,
    standard: str = "scaled",
    *,
    precision: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Comparison:
    """Compares two arrays of one shape. The result is true if they pass, and prints as a report.

    `standard` is "scaled" (every element within a tolerance that follows the golden's size), the vendor's "mixed"
    (mixed tolerance) or "relative" (mean and maximum relative error), or "exact" (the same bits).
    `precision` picks the thresholds, such as "hf32" or "bfloat16"; by default the dtype of `actual` does. Integers
    must be equal under every standard. Unequal shapes and empty arrays raise ValueError.

    With `rtol` or `atol`, the one rule is that every element is within atol + rtol * |golden|. If you give only one,
    the other is that of the precision.
    """
    criteria = Criteria(standard, precision, rtol, atol)
    return compare_sources(as_array("actual", actual), as_array("golden", golden), criteria)


def assert_close(
    actual: TensorLike,
    golden: TensorLike,
    standard: str = "scaled",
    *,
    precision: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """As `compare`, but raises AssertionError with the report unless the arrays pass, and issues its warnings."""
    __tracebackhide__ = True
    comparison = compare(actual, golden, standard, precision=precision, rtol=rtol, atol=atol)
    if not comparison:
        raise AssertionError(str(comparison))
    for warning in comparison.warnings:
        warnings.warn(warning, stacklevel=2)
