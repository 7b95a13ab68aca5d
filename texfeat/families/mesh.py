"""Marching cubes on a mask, without the mesh itself.

The surface within a cube of 2 × 2 × 2 voxel centres depends only on which of them are inside. So
the whole mesh's volume and area follow from how often each of the 256 patterns occurs.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..array_type import Array

# In half voxels, so that the midpoint of an edge is whole. Bit k of a pattern is CORNERS[k].
Point: TypeAlias = tuple[int, ...]
Triangle: TypeAlias = tuple[Point, Point, Point]
CORNERS: list[Point] = list(itertools.product((0, 2), repeat=3))


class Table(NamedTuple):
    volumes: Array
    """The share of the cube that is inside, for each pattern."""
    normals: Array
    """Each triangle's outward normal, as long as its area, in a cube of side 1."""
    patterns: Array
    """The pattern of each triangle."""


def volume_and_area(cubes: Array, spacing: Array) -> tuple[float, float]:
    table, size = _table(), spacing.prod()
    areas = np.linalg.norm(table.normals * (size / spacing), axis=1)
    return float(cubes @ table.volumes * size), float(cubes[table.patterns] @ areas)


@functools.cache
def _table() -> Table:
    triangles, patterns, weights = [], [], []
    for pattern in range(256):
        for loop in _loops({corner for k, corner in enumerate(CORNERS) if pattern >> k & 1}):
            # Taking all the best ways to fill a loop, and not one, keeps the mesh's measures the
            # same when the volume is flipped or turned.
            ways = _best_fillings(loop)
            for triangle in itertools.chain(*ways):
                triangles.append(triangle)
                patterns.append(pattern)
                weights.append(1 / len(ways))
    points = np.array(triangles) / 2
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) / 2
    normals *= np.array(weights)[:, np.newaxis]
    # The divergence theorem, for the field (z, 0, 0): the flux through the triangles, and through
    # the part of the face z = 1 that is inside.
    flux = np.bincount(patterns, normals[:, 0] * points[:, :, 0].mean(axis=1), 256)
    return Table(flux + _FACE_AREAS[np.arange(256) >> 4], normals, np.array(patterns))


# The share of a face that is inside, by the pattern of its four corners.
_FACE_AREAS = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8]) / 8


def _faces() -> Iterator[list[Point]]:
    """The corners of each face, anticlockwise as seen from outside."""
    for axis, side in itertools.product(range(3), (0, 2)):
        ring = [(side, 0, 0), (side, 2, 0), (side, 2, 2), (side, 0, 2)][:: side - 1]
        yield [corner[3 - axis :] + corner[: 3 - axis] for corner in ring]


def _loops(inside: set[Point]) -> Iterator[list[Point]]:
    """Where the surface meets the faces. Voxels that share only an edge are kept apart."""
    following: dict[Point, Point] = {}
    for face in _faces():
        edges = list(zip(face, face[1:] + face[:1], strict=True))
        crossed = [(a, b) for a, b in edges if (a in inside) != (b in inside)]
        for edge, next_edge in zip(crossed, crossed[1:] + crossed[:1], strict=True):
            if edge[1] in inside:
                following[_midpoint(*edge)] = _midpoint(*next_edge)
    while following:
        loop = [next(iter(following))]
        while (point := following.pop(loop[-1])) != loop[0]:
            loop.append(point)
        yield loop


def _midpoint(a: Point, b: Point) -> Point:
    return tuple((x + y) // 2 for x, y in zip(a, b, strict=True))


def _best_fillings(loop: Sequence[Point]) -> list[list[Triangle]]:
    """Those of the largest area, which is what the classic table has for the common patterns."""
    ways = list(_fillings(loop))
    areas = [round(sum(map(_area, way)), 9) for way in ways]
    return [way for way, area in zip(ways, areas, strict=True) if area == max(areas)]


def _fillings(loop: Sequence[Point]) -> Iterator[list[Triangle]]:
    """Every way to cut a loop into triangles."""
    if len(loop) < 3:
        yield []
    for k in range(1, len(loop) - 1):
        for before, after in itertools.product(_fillings(loop[: k + 1]), _fillings(loop[k:])):
            yield [*before, (loop[0], loop[k], loop[-1]), *after]


@functools.cache
def _area(triangle: Triangle) -> float:
    a, b, c = np.array(triangle)
    return float(np.linalg.norm(np.cross(b - a, c - a)))
