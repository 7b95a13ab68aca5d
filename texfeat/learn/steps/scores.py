"""Steps that give each class a score, and that turn scores into probabilities."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from ...array_type import Array
from .base import Step
from .checks import check_number, check_reals, require


@dataclass(frozen=True, eq=False)
class Quadratic(Step):
    """Each class's bias, less half the squared distance from its centre in its own variances."""

    centres: Array
    variances: Array
    biases: Array

    def apply(self, rows: Array) -> Array:
        squares = [
            ((rows - centre) ** 2 / variances).sum(1)
            for centre, variances in zip(self.centres, self.variances, strict=True)
        ]
        return np.asarray(self.biases - np.column_stack(squares) / 2)

    def check(self, width: int) -> int:
        check_reals("class centres", self.centres, None, width)
        check_reals("variances", self.variances, *self.centres.shape, positive=True)
        check_reals("biases", self.biases, len(self.centres))
        return len(self.centres)


@dataclass(frozen=True, eq=False)
class Contests(Step):
    """From a margin for each pair of classes, in favour of its first, to each class's worst."""

    def apply(self, rows: Array) -> Array:
        count = _class_count(rows.shape[1])
        scores = np.full((len(rows), count), np.inf)
        for margin, (a, b) in zip(rows.T, itertools.combinations(range(count), 2), strict=True):
            scores[:, a] = np.minimum(scores[:, a], margin)
            scores[:, b] = np.minimum(scores[:, b], -margin)
        return scores

    def check(self, width: int) -> int:
        count = _class_count(width)
        require(math.comb(count, 2) == width, "its margins are not one for each pair of classes")
        return count


@dataclass(frozen=True, eq=False)
class Softmax(Step):
    temperature: float = 1.0

    def apply(self, rows: Array) -> Array:
        return np.asarray(softmax(rows / self.temperature, axis=1))

    def check(self, width: int) -> int:
        check_number("temperature", self.temperature, above=0)
        return width


@dataclass(frozen=True, eq=False)
class Shares(Step):
    """Each row over its own sum."""

    def apply(self, rows: Array) -> Array:
        return np.asarray(rows / rows.sum(1, keepdims=True))


@dataclass(frozen=True, eq=False)
class LogOdds(Step):
    def apply(self, rows: Array) -> Array:
        return np.asarray(logit(rows))


def _class_count(pairs: int) -> int:
    return math.isqrt(2 * pairs) + 1
