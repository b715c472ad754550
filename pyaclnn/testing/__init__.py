"""Judges a result against a golden one by the Ascend ecosystem's accuracy standards, and shows where it is wrong."""

from pyaclnn._arrays import TensorLike, as_array
from pyaclnn.testing._compare import compare_sources
from pyaclnn.testing._golden import golden
from pyaclnn.testing._report import Cluster, Comparison, Element, Metric

__all__ = ["Cluster", "Comparison", "Element", "Metric", "assert_close", "compare", "golden"]


def compare(
    actual: TensorLike, golden: TensorLike, standard: str = "mixed", *, precision: str | None = None
) -> Comparison:
    """Compares two arrays of one shape. The result is true if they pass, and prints as a report.

    `standard` is "mixed" (mixed tolerance), "relative" (mean and maximum relative error) or "exact" (the same bits).
    `precision` picks the thresholds, such as "hf32" or "bfloat16"; by default the dtype of `actual` does. Integers
    must be equal under every standard. Unequal shapes and empty arrays raise ValueError.
    """
    return compare_sources(as_array("actual", actual), as_array("golden", golden), standard, precision)


def assert_close(
    actual: TensorLike, golden: TensorLike, standard: str = "mixed", *, precision: str | None = None
) -> None:
    """As `compare`, but raises AssertionError with the report unless the arrays pass."""
    __tracebackhide__ = True
    comparison = compare(actual, golden, standard, precision=precision)
    if not comparison:
        raise AssertionError(str(comparison))
