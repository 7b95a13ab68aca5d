"""What a step is, and the two ways of putting steps together."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...array_type import Array
from .checks import require

CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Step:
    """A map from rows to rows, each by itself. Its arrays are of float64 or int64."""

    def apply(self, rows: Array) -> Array:
        raise NotImplementedError

    def check(self, width: int) -> int:
        """The number of columns that it makes of `width`. ValueError if it cannot be applied."""
        return width

    @property
    def held_rows(self) -> int:
        """How many training rows it holds."""
        return 0

    def predict_proba(self, features: Array) -> Array:
        """`apply`, for the steps from features to classes. A row that overflows them gets NaN."""
        with np.errstate(all="ignore"):
            return in_parts(
                lambda part: self.apply(np.asarray(part, np.float64)), features, features.shape[1]
            )


@dataclass(frozen=True, eq=False)
class Chain(Step):
    """One step after another."""

    steps: list[Step]

    def apply(self, rows: Array) -> Array:
        for step in self.steps:
            rows = step.apply(rows)
        return rows

    def check(self, width: int) -> int:
        for step in self.steps:
            width = step.check(width)
        return width

    @property
    def held_rows(self) -> int:
        return max((step.held_rows for step in self.steps), default=0)


@dataclass(frozen=True, eq=False)
class Combine(Step):
    """Steps that take the same rows. Their results go side by side, or give a sum or a maximum."""

    how: Literal["join", "sum", "max"]
    steps: list[Step]

    def apply(self, rows: Array) -> Array:
        results = (step.apply(rows) for step in self.steps)
        if self.how == "join":
            return np.hstack(list(results))
        return functools.reduce(np.add if self.how == "sum" else np.maximum, results)

    def check(self, width: int) -> int:
        widths = [step.check(width) for step in self.steps]
        require(self.how in ("join", "sum", "max") and widths, "it combines steps in no known way")
        require(self.how == "join" or len(set(widths)) == 1, "it combines steps of unequal widths")
        return sum(widths) if self.how == "join" else widths[0]

    @property
    def held_rows(self) -> int:
        return max(step.held_rows for step in self.steps)


def in_parts(function: Callable[[Array], Array], rows: Array, cells_per_row: int) -> Array:
    """For a function that needs much memory for each row."""
    return np.concatenate([function(rows[part]) for part in row_parts(len(rows), cells_per_row)])


def row_parts(count: int, cells_per_row: int) -> list[slice]:
    """At least one, even of no rows."""
    step = max(1, CELLS_AT_ONCE // cells_per_row)
    return [slice(start, start + step) for start in range(0, count or 1, step)]
