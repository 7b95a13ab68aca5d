"""Where a volume's voxels lie, and turning it to the one frame that all are measured in.

Axes are always listed as (z, y, x), and places are in DICOM's millimetres: to the patient's left,
back and head (LPS). In the standard frame z runs to the head, y to the back and x to the left.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import ImageError
from ..picture import describe_shape
from ..places import Numbers

# An affine takes (z, y, x, 1) to (left, back, head, 1).
STANDARD = np.eye(4)[[2, 1, 0, 3]]
# The cosine between two axes that still counts as a right angle.
RIGHT_ANGLE = 2e-3
MILLIMETRES = {"m": 1e3, "meter": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6, "inch": 25.4}
MILLIMETRES |= dict.fromkeys(["um", "µm", "μm", "\\u00b5m", "micron", "microns"], 1e-3)


class Geometry(NamedTuple):
    shape: tuple[int, ...]
    spacing: Numbers | None = None
    affine: Array | None = None

    def __str__(self) -> str:
        text = f"{describe_shape(self.shape)} voxels (z, y, x)"
        if self.spacing:
            text += f" of {describe_spacing(self.spacing)} mm"
        if self.affine is None:
            return text
        axes = ", ".join(_point(axis, 3) for axis in _unit(self.affine).T)
        return f"{text}, from {_point(self.affine[:3, 3], 3)} along {axes} in LPS"


class Turn(NamedTuple):
    """New axis k is the old axis `order[k]`, and runs backwards if `flips[k]`."""

    order: tuple[int, ...]
    flips: tuple[bool, ...]

    def of_array(self, array: Array) -> Array:
        steps = tuple(slice(None, None, -1 if flip else 1) for flip in self.flips)
        return array.transpose(*self.order, *range(3, array.ndim))[steps]

    def of_geometry(self, geometry: Geometry) -> Geometry:
        shape = tuple(geometry.shape[axis] for axis in self.order)
        spacing = geometry.spacing and tuple(geometry.spacing[axis] for axis in self.order)
        if geometry.affine is None:
            return Geometry(shape, spacing)
        affine = geometry.affine[:, [*self.order, 3]]
        for axis in np.flatnonzero(self.flips):
            affine[:, 3] += affine[:, axis] * (shape[axis] - 1)
            affine[:, axis] *= -1
        return Geometry(shape, spacing, affine)


def turn_towards(affine: Array | None, target: Array = STANDARD) -> Turn:
    """The turn that brings the axes nearest to the target's. No voxel is interpolated."""
    if affine is None:
        return Turn((0, 1, 2), (False, False, False))
    cosines = _unit(target).T @ _unit(affine)

    def nearness(order: tuple[int, ...]) -> list[float]:
        turned = cosines[:, order] * np.sign(cosines[:, order].diagonal())
        # At 45 degrees the directions break the tie, so that the order in the file does not.
        return [round(turned.trace(), 4), *turned.round(4).flat]

    order = max(itertools.permutations(range(3)), key=nearness)
    return Turn(order, tuple((cosines[:, order].diagonal() < 0).tolist()))


def placed_geometry(
    shape: tuple[int, ...], steps: Array, origin: Array, stated: Iterable[float] = ()
) -> Geometry:
    """`steps` has a row for each axis. A `stated` spacing that agrees with it has less rounding."""
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = np.transpose(steps), origin
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    if not (np.isfinite(affine).all() and lengths.all()):
        raise ImageError("its header gives it no valid size or place: mend the header")
    if np.abs(_unit(affine).T @ _unit(affine) - np.eye(3)).max() > RIGHT_ANGLE:
        raise ImageError(
            "its axes are not at right angles, as after a gantry tilt: resample it to a"
            f" rectangular grid. It is {Geometry(shape, as_spacing(lengths), affine)}"
        )
    for axis, length in enumerate(stated):
        if np.isclose(length, lengths[axis], rtol=1e-5, atol=0):
            lengths[axis] = length
    return Geometry(shape, as_spacing(lengths), affine)


def as_spacing(lengths: Iterable[float]) -> Numbers | None:
    """In single precision, which is all that NIfTI has, so that every format gives one grid."""
    spacing = np.array([*lengths], np.float32)
    return tuple(spacing.tolist()) if np.isfinite(spacing).all() and (spacing > 0).all() else None


def describe_spacing(spacing: Numbers, digits: int = 6) -> str:
    """
    >>> describe_spacing((3.0, 0.9769999980926514, 0.9769999980926514))
    '3x0.977x0.977'
    """
    return "x".join(f"{length:.{digits}g}" for length in spacing)


def _unit(affine: Array) -> Array:
    return np.asarray(affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0))


def _point(coordinates: Array, decimals: int) -> str:
    return f"({', '.join(f'{each:.9g}' for each in coordinates.round(decimals) + 0.0)})"
