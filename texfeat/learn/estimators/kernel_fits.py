"""Least squares under the kernel 1 + x·y / 4 + exp(−gamma |x − y|²), exactly or by landmarks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dtrtri

from ...array_type import Array
from ..steps import Combine, Kernel, Landmarks, Linear, Step
from ..steps.base import row_parts
from ..steps.rows import gaussian_kernel

LINEAR_SHARE = 0.25
# Few columns need few landmarks. Very many leave little for them to add to the linear term.
FEWEST_LANDMARKS, LANDMARKS_PER_COLUMN, MAX_LANDMARK_CELLS = 32, 48, 1 << 21
ROWS_MIXED = 2000
# Of a landmark's variance. More would lead the landmarks away from where rows are.
NOISE_SHARE = 0.1
# Landmarks in a few dimensions are nearly combinations of each other.
JITTER = 1e-6
ONE_RUN = np.zeros(1, np.int64)


class Problem(NamedTuple):
    points: Callable[[Array | slice], Array]
    """Gives some of the rows, so that a large table is never copied whole."""
    targets: Array
    """Rows × classes."""
    penalties: Array
    """For each row. The higher, the less closely it is fitted."""
    gamma: float


def fit_exactly(problem: Problem) -> Step:
    points = problem.points(slice(None))
    products = points @ points.T
    halves = products.diagonal() / 2
    kernel = products - halves
    kernel -= halves[:, np.newaxis]
    kernel *= 2 * problem.gamma
    np.exp(kernel, out=kernel)
    products *= LINEAR_SHARE
    kernel += products
    kernel += 1
    weights = _solve(kernel, problem.penalties, problem.targets)
    linear = Linear(LINEAR_SHARE * weights.T @ points, weights.sum(0))
    return Combine("sum", [linear, Kernel(points, problem.gamma, weights, ONE_RUN)])


def fit_by_landmarks(problem: Problem, most: int, rng: np.random.Generator) -> Step:
    """Nyström's approximation of the Gaussian term, in time and memory linear in the rows.

    What it misses of a row's likeness to itself joins that row's penalty, as in Snelson and
    Ghahramani (2006). Without that, the fit is erratic where the rows are as many as its terms.
    """
    count = len(problem.targets)
    landmarks = _landmarks(problem.points(rng.permutation(count)[:ROWS_MIXED]), most, rng)
    among = gaussian_kernel(landmarks, landmarks, problem.gamma)
    whitening = dtrtri(np.linalg.cholesky(among + JITTER * np.eye(len(among))).T)[0]

    def weighted(rows: slice) -> tuple[Array, Array]:
        """The terms whose products are the kernel, and the targets, as of rows with penalty 1."""
        points = problem.points(rows)
        bumps = gaussian_kernel(points, landmarks, problem.gamma) @ whitening
        missed = np.maximum(1 - np.vecdot(bumps, bumps), 0)
        weights = (problem.penalties[rows] + missed)[:, np.newaxis] ** -0.5
        terms = np.hstack([np.ones((len(points), 1)), LINEAR_SHARE**0.5 * points, bumps])
        terms *= weights
        return terms, weights * problem.targets[rows]

    width = 1 + sum(landmarks.shape)
    if count < width:  # The same solution, from the smaller of two matrices.
        terms, targets = weighted(slice(None))
        solution = terms.T @ _solve(terms @ terms.T, 1, targets)
    else:
        products, sums = np.zeros((width, width)), np.zeros((width, problem.targets.shape[1]))
        for terms, targets in map(weighted, row_parts(count, width)):
            products += terms.T @ terms
            sums += terms.T @ targets
        solution = _solve(products, 1, sums)
    biases, slopes, heights = np.split(solution, [1, width - len(landmarks)])
    linear = Linear(LINEAR_SHARE**0.5 * slopes.T, biases[0])
    return Combine(
        "sum", [linear, Landmarks(landmarks, problem.gamma, whitening @ heights, ONE_RUN)]
    )


def _landmarks(points: Array, most: int, rng: np.random.Generator) -> Array:
    """Random points that are spread as these centred ones are.

    Each is a random mixture of all the rows, plus noise, and so is like no one row.
    """
    rows, columns = points.shape
    more = min(LANDMARKS_PER_COLUMN * columns, MAX_LANDMARK_CELLS // columns)
    count = min(FEWEST_LANDMARKS + more, most)
    mixtures = rng.normal(size=(count, rows)) @ points / rows**0.5
    noise = rng.normal(size=(count, columns)) * points.std(0)
    return np.asarray((1 - NOISE_SHARE) ** 0.5 * mixtures + NOISE_SHARE**0.5 * noise)


def _solve(matrix: Array, added_to_diagonal: Array | float, targets: Array) -> Array:
    matrix[np.diag_indices_from(matrix)] += added_to_diagonal
    # NumPy's factorisation releases the GIL, and SciPy's does not.
    return np.asarray(cho_solve((np.linalg.cholesky(matrix).T, False), targets, check_finite=False))
