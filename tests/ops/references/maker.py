"""The declared operators, and the maker of their arguments."""

import ml_dtypes
import numpy as np
from model import load_operators
from support.data import any_values, scattered
from support.processes import ROOT

OPERATORS = {op.name: op for op in load_operators(sorted(ROOT.glob("csrc/ops/*/declare.py")))}
IN_PLACE = {op.base.name: op for op in OPERATORS.values() if op.base}
NUMPY = {"FLOAT": np.float32, "DOUBLE": np.float64, "BF16": ml_dtypes.bfloat16, "BOOL": np.bool_}


def is_real(dtype):
    return np.dtype(dtype).kind not in "biu"


class Maker:
    """Makes arguments of one dtype. Calling it gives a tensor, in which Inf, NaN and such have the share `extremes`."""

    def __init__(self, dtype, extremes):
        self.dtype, self.extremes, self.rng, self.fixed = dtype, extremes, np.random.default_rng(0), []
        self.number = 1.5 if is_real(dtype) else np.True_ if dtype is np.bool_ else 3
        if np.dtype(dtype).kind == "u" and dtype is not np.uint8:
            self.number = dtype(3)  # the older products promote these with nothing else

    def __call__(self, *shape):
        if not is_real(self.dtype):
            small = np.asarray(self.rng.integers(-9 if np.dtype(self.dtype).kind == "i" else 0, 10, shape))
            if not self.extremes or self.dtype is np.bool_:
                return np.asarray(small % 2 if self.dtype is np.bool_ else small).astype(self.dtype)
            info = np.iinfo(self.dtype)
            ends = self.rng.choice(np.array([info.min, info.max, info.max // 2 + 1], self.dtype), shape)
            choices = [small.astype(self.dtype), ends, any_values(self.rng, shape, self.dtype)]
            return np.asarray(np.choose(self.rng.integers(0, 3, shape), choices))
        values = np.asarray(3 * self.rng.normal(size=shape))
        special = self.rng.choice([np.inf, -np.inf, np.nan, -0.0, 0, 1, -1, 2, -2.5], shape)
        return np.where(self.rng.random(shape) < self.extremes, special, values).astype(self.dtype)

    def positive(self, *shape):
        return np.asarray(self.rng.uniform(0.5, 2, shape)).astype(self.dtype)

    def signs(self, *shape):
        return self.rng.choice([1, -1 if np.dtype(self.dtype).kind not in "bu" else 1], shape).astype(self.dtype)

    def mask(self, *shape):
        return np.asarray(self.rng.random(shape) < 0.5)

    def sparse(self, *shape):
        return np.where(self.mask(*shape), self(*shape), self.dtype(0))

    def index(self, bound, *shape):
        return np.asarray(self.rng.integers(0, bound, shape))

    def as_it_is(self, array):
        """Marks an array whose layout is part of the case."""
        self.fixed.append(array)
        return array

    def is_fixed(self, array):
        return any(array is fixed for fixed in self.fixed)

    def scattered(self, array):
        return array if self.is_fixed(array) else scattered(self.rng, array)
