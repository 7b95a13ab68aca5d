"""Steps from features to features."""

from dataclasses import dataclass

import numpy as np

from ...array_type import Array
from .base import Step, in_parts
from .checks import check_indices, check_number, check_reals

# Divided by this, a feature that training never had stays as silent as it was then.
SILENCING_SPREAD = 1e300


@dataclass(frozen=True, eq=False)
class Fill(Step):
    """Each column's value in place of NaN."""

    values: Array

    def apply(self, rows: Array) -> Array:
        return np.where(np.isnan(rows), self.values, rows)

    def check(self, width: int) -> int:
        check_reals("values for gaps", self.values, width)
        return width


@dataclass(frozen=True, eq=False)
class Scale(Step):
    centres: Array
    spreads: Array

    def apply(self, rows: Array) -> Array:
        centred = rows - self.centres
        return np.asarray(np.divide(centred, self.spreads, out=centred))

    def check(self, width: int) -> int:
        check_reals("centres", self.centres, width)
        check_reals("spreads", self.spreads, width, positive=True)
        return width


@dataclass(frozen=True, eq=False)
class Power(Step):
    """Yeo and Johnson's (2000) transform."""

    powers: Array

    def apply(self, rows: Array) -> Array:
        # A power of zero stands for the logarithm, which is its limit.
        exponent = np.where(rows >= 0, self.powers, 2 - self.powers) + 1e-9
        return np.asarray(np.sign(rows) * np.expm1(exponent * np.log1p(np.abs(rows))) / exponent)

    def check(self, width: int) -> int:
        check_reals("powers", self.powers, width)
        return width


@dataclass(frozen=True, eq=False)
class Clip(Step):
    low: float
    high: float

    def apply(self, rows: Array) -> Array:
        return rows.clip(self.low, self.high)

    def check(self, width: int) -> int:
        check_number("lower limit", self.low)
        check_number("upper limit", self.high, above=self.low)
        return width


@dataclass(frozen=True, eq=False)
class Choose(Step):
    columns: Array

    def apply(self, rows: Array) -> Array:
        return rows[:, self.columns]

    def check(self, width: int) -> int:
        check_indices("chosen columns", self.columns, None, below=width)
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Mix(Step):
    """A linear map of each small set of columns, with all the results side by side."""

    columns: Array
    """Sets × members."""
    weights: Array
    """Sets × members × results."""

    def apply(self, rows: Array) -> Array:
        def mixed(part: Array) -> Array:
            results = np.einsum("rsm,sma->rsa", part[:, self.columns], self.weights)
            return np.reshape(results, (len(part), self._result_count))

        return in_parts(mixed, rows, self.columns.size)

    def check(self, width: int) -> int:
        check_indices("mixed columns", self.columns, None, None, below=width)
        check_reals("weights", self.weights, *self.columns.shape, None)
        return self._result_count

    @property
    def _result_count(self) -> int:
        return int(len(self.weights) * self.weights.shape[2])


@dataclass(frozen=True, eq=False)
class Linear(Step):
    weights: Array
    """Results × columns."""
    biases: Array

    def apply(self, rows: Array) -> Array:
        return np.asarray(rows @ self.weights.T + self.biases)

    def check(self, width: int) -> int:
        check_reals("weights", self.weights, None, width)
        check_reals("biases", self.biases, len(self.weights))
        return len(self.weights)
