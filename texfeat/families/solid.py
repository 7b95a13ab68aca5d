"""The shape of a region in a volume, from the kernel's counts and sums (IBSI, section 3.1)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.special import eval_legendre

from .. import _core
from ..array_type import Array
from .mesh import volume_and_area

PLANE_DIAMETERS = ("max_diameter_slice", "max_diameter_column", "max_diameter_row")
OF_THE_HULL = {"max_diameter", "solidity", "hull_area_density"}
LEGENDRE_TERMS = 21
ROWS_AT_ONCE = 512


def measure_solid(volume: _core.Volume, spacing: Array, statistics: Sequence[str]) -> list[float]:
    """What has no value, such as the flatness of one voxel, is NaN."""
    solid = _core.survey_solid(volume, not set(PLANE_DIAMETERS).isdisjoint(statistics))
    if not solid["count"]:
        return [math.nan] * len(statistics)
    with np.errstate(divide="ignore", invalid="ignore"):
        found = _of_the_mesh(solid, spacing)
        found |= _of_the_moments(solid, spacing, found["volume"], found["surface_area"])
    if not OF_THE_HULL.isdisjoint(statistics):
        found |= _of_the_hull(solid["corners"], spacing, found["volume"], found["surface_area"])
    found |= zip(PLANE_DIAMETERS, solid["diameters"], strict=True)
    return [found[name] if math.isfinite(found[name]) else math.nan for name in statistics]


def _of_the_mesh(solid: dict[str, Any], spacing: Array) -> dict[str, float]:
    volume, area = volume_and_area(solid["cubes"], spacing)
    compactness = 36 * math.pi * volume**2 / area**3
    sides = np.ptp(solid["corners"], axis=0) * spacing
    return {
        "volume": volume,
        "voxel_volume": solid["count"] * spacing.prod(),
        "surface_area": area,
        "surface_to_volume": area / volume,
        "compactness_1": volume / math.sqrt(math.pi * area**3),
        "compactness_2": compactness,
        "spherical_disproportion": compactness ** (-1 / 3),
        "sphericity": compactness ** (1 / 3),
        "asphericity": compactness ** (-1 / 3) - 1,
        "box_volume_density": volume / sides.prod(),
        "box_area_density": area / (2 * sides @ np.roll(sides, 1)),
    }


def _of_the_moments(
    solid: dict[str, Any], spacing: Array, volume: float, area: float
) -> dict[str, float]:
    count, intensity = solid["count"], np.float64(solid["intensity"])
    centre = solid["sums"] / count
    spread = (solid["products"] - np.outer(solid["sums"], centre)) * np.outer(spacing, spacing)
    squares = np.linalg.eigvalsh(spread)[::-1]
    # What is left of a flat region's thickness is rounding.
    lengths = 4 * np.sqrt(np.where(squares > 1e-12 * squares[0], squares, 0))
    axes = lengths / math.sqrt(max(count - 1, 1))
    names = ("major_axis", "minor_axis", "least_axis")
    return {
        **dict(zip(names, axes, strict=True)),
        **{f"{k}_over_n": v / math.sqrt(count) for k, v in zip(names, lengths, strict=True)},
        "elongation": axes[1] / axes[0],
        "flatness": axes[2] / axes[0],
        "ellipsoid_volume_density": volume / (math.pi / 6 * axes.prod()),
        "ellipsoid_area_density": np.divide(area, _ellipsoid_area(*axes / 2)),
        "centre_of_mass_shift": float(
            np.linalg.norm((solid["weighted_sums"] / intensity - centre) * spacing)
        ),
        "integrated_intensity": intensity / solid["measured"] * volume,
    }


def _ellipsoid_area(a: float, b: float, c: float) -> float:
    """By IBSI's series, which defines it."""
    alpha, beta = np.sqrt(1 - (b / a) ** 2), np.sqrt(1 - (c / a) ** 2)
    # With two equal axes alpha is 0, where the series has a limit but no value.
    alpha, beta = np.maximum([alpha, beta], 1e-6)
    v = np.arange(LEGENDRE_TERMS)
    legendre = eval_legendre(v, (alpha**2 + beta**2) / (2 * alpha * beta))
    return float(4 * math.pi * a * b * np.sum((alpha * beta) ** v / (1 - 4 * v**2) * legendre))


def _of_the_hull(corners: Array, spacing: Array, volume: float, area: float) -> dict[str, float]:
    hull = ConvexHull(corners * spacing)
    points = hull.points[hull.vertices]
    longest = max(
        cdist(points[first : first + ROWS_AT_ONCE], points[first:], "sqeuclidean").max()
        for first in range(0, len(points), ROWS_AT_ONCE)
    )
    return {
        "max_diameter": math.sqrt(longest),
        "solidity": volume / hull.volume,
        "hull_area_density": area / hull.area,
    }
