"""What a volume means as a mask or as labels, and where those lie on an image's grid."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import ImageError
from ..picture import Role
from .geometry import Geometry, turn_towards
from .volume import Box, Volume, box_of

# Labels that were saved as floats, or with a slope, come back this far from whole numbers at most.
LABEL_NOISE = 0.1
# The share of a voxel by which the rounding in headers may have moved one.
OFF_GRID = 0.05
LABELS_SHOWN = 8
UNORDERED_STACK = (
    "it does not say where its slices lie, and the DICOM files' names or numbers do not follow"
    " their positions, so it could land upside down: save it as NIfTI or NRRD with the image's"
    " geometry"
)


class Patch(NamedTuple):
    """A part of a grid. All the rest of it is zero."""

    values: Array
    corner: tuple[int, ...] = (0, 0, 0)

    @property
    def box(self) -> Box:
        sides = zip(self.corner, self.values.shape, strict=True)
        return tuple(slice(first, first + side) for first, side in sides)

    def part(self, box: Box) -> "Patch":
        """`box` is counted from the patch's own corner."""
        corner = (first + each.start for first, each in zip(self.corner, box, strict=True))
        return Patch(self.values[box], tuple(corner))

    def trimmed(self) -> "Patch":
        box = box_of(self.values) if self.values.size else None
        return self.part(box or (slice(0, 0),) * 3)

    def over(self, box: Box) -> Array:
        """The values in any box of the grid."""
        result = np.zeros([each.stop - each.start for each in box], self.values.dtype)
        ours, theirs = [], []
        for own, wanted in zip(self.box, box, strict=True):
            first = max(own.start, wanted.start)
            end = max(first, min(own.stop, wanted.stop))
            ours.append(slice(first - own.start, end - own.start))
            theirs.append(slice(first - wanted.start, end - wanted.start))
        result[tuple(theirs)] = self.values[tuple(ours)]
        return result


class Labels(NamedTuple):
    """All that is kept of a mask or a label image while its image is read."""

    patch: Patch
    geometry: Geometry


def labels_in(volume: Volume, role: Role, chosen: int | None = None) -> Labels:
    """For a mask they are True and False, where `chosen` may name the label that is True."""
    if volume.voxels.ndim > 3:
        raise ImageError("it has several channels: save it with one whole number for each voxel")
    is_plain = volume.voxels.dtype.kind in "bui" and volume.scale is None and volume.valid is None
    patch = Patch(volume.voxels if is_plain else _not_zero(volume)).trimmed()
    values = patch.values.copy() if is_plain else _rounded(volume, patch)
    if role == "mask":
        values = _as_mask(values, chosen)
    elif values.dtype == np.bool_ or (values.size and (values[values != 0] == 255).all()):
        values = _pieces(values)
    patch = patch._replace(values=values)
    return Labels(patch if is_plain and chosen is None else patch.trimmed(), volume.geometry)


def on_grid_of(image: Volume, labels: Labels) -> Patch:
    """On the image's grid in the standard frame. They are turned and moved, but not resampled."""
    own, target = labels.geometry, image.geometry

    def mismatch() -> ImageError:
        return ImageError(
            f"it is not on the image's grid. It is {labels.geometry}, and the image is"
            f" {image.geometry}. Resample it to the image, or check that it is this image's"
        )

    if own.affine is None or target.affine is None:  # Then voxels pair as they are stored.
        differ = (
            own.spacing and target.spacing and not np.allclose(own.spacing, target.spacing, 1e-3, 0)
        )
        if own.shape != target.shape or differ:
            raise mismatch()
        if image.has_two_orders:
            raise ImageError(UNORDERED_STACK)
        if target.affine is None:
            return labels.patch
        own = target
    target = turn_towards(target.affine).of_geometry(target)
    assert target.affine is not None
    turn = turn_towards(own.affine, target.affine)
    own = turn.of_geometry(own)
    assert own.affine is not None
    to_image = np.linalg.inv(target.affine) @ own.affine
    shift = np.rint(to_image[:3, 3])
    corners = np.array(list(itertools.product(*((0, side - 1) for side in own.shape))))
    landed = corners @ to_image[:3, :3].T + to_image[:3, 3]
    if np.abs(landed - corners - shift).max() > OFF_GRID:
        raise mismatch()

    values = turn.of_array(labels.patch.values)
    corner = np.take(labels.patch.corner, turn.order)
    corner = np.where(turn.flips, own.shape - corner - values.shape, corner) + shift
    if not values.size:
        return Patch(values)
    if (corner < 0).any() or (corner + values.shape > target.shape).any():
        raise ImageError(
            f"it marks voxels that lie outside the image. It is {labels.geometry}, and the image is"
            f" {image.geometry}"
        )
    return Patch(values, tuple(map(int, corner)))


def regions_in(
    shape: tuple[int, ...], mask: Patch | None, objects: Patch | None
) -> Iterator[tuple[int | None, Patch]]:
    """Each object's label and voxels, ascending, or else the one region, which has no label."""
    if objects is None:
        yield None, Patch(np.ones(shape, bool)) if mask is None else mask
        return
    from scipy import ndimage

    inside = objects.values != 0
    labels, ranks = np.unique(objects.values[inside], return_inverse=True)
    numbered = np.zeros(inside.shape, np.min_scalar_type(len(labels)))
    numbered[inside] = ranks + 1
    for rank, box in enumerate(ndimage.find_objects(numbered) if len(labels) else (), 1):
        own = Patch(numbered[box] == rank, objects.part(box).corner)
        if mask is not None:
            own = own._replace(values=own.values & mask.over(own.box)).trimmed()
        yield int(labels[rank - 1]), own


def _not_zero(volume: Volume) -> Array:
    marked = np.empty(volume.geometry.shape, bool)
    for part in volume.parts():
        marked[part] = np.abs(volume.values(part)) > LABEL_NOISE  # NaN is outside.
    return marked if volume.valid is None else np.asarray(marked & volume.valid)


def _rounded(volume: Volume, marked: Patch) -> Array:
    values = np.where(marked.values, volume.values(marked.box), 0)
    labels = np.rint(values)
    if np.abs(labels).max(initial=0) > 2**53 or (np.abs(values - labels) > LABEL_NOISE).any():
        raise ImageError(
            "it holds fractions, as probabilities and interpolated masks do: cut it at a"
            " threshold, as in mask > 0.5"
        )
    fits_a_byte = labels.min(initial=0) >= 0 and labels.max(initial=0) <= 255
    return np.asarray(labels, np.uint8 if fits_a_byte else np.int64)


def _as_mask(values: Array, chosen: int | None) -> Array:
    if values.dtype == np.bool_ and chosen is None:
        return values
    inside: Array = values != 0 if chosen is None else values == chosen
    count = np.count_nonzero(inside)
    if chosen is None and (
        not count or count == np.count_nonzero(values == values.flat[inside.argmax()])
    ):
        return inside
    if chosen is not None and count:
        return inside
    labels = np.unique(values[values != 0]).tolist()
    listed = ", ".join(map(str, labels[:LABELS_SHOWN])) + (", ..." if labels[LABELS_SHOWN:] else "")
    if chosen is not None:
        raise ImageError(
            f"it has no label {chosen}, which the manifest's Label column asks for (it has"
            f" {listed or 'none'}): if that column holds classes, name it 'class'"
        )
    raise ImageError(
        f"it has several labels ({listed}): give it as objects (--objects, objects=, or a"
        " manifest's column 'objects') for a row each, or choose one with the columns Image, Mask"
        " and Label"
    )


def _pieces(values: Array) -> Array:
    """As in a black-and-white image, each piece that is joined by its sides is an object."""
    from scipy import ndimage

    return np.asarray(ndimage.label(values)[0]) if values.size else values
