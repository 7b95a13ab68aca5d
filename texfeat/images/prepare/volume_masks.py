"""Giving each volume of a source its mask and its labels."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import ImageError
from ..picture import Picture, Reading, Role
from ..sources.source import Source
from ..volumes.labels import Labels, Patch, labels_in, on_grid_of
from ..volumes.opening import read_volumes
from ..volumes.volume import Volume


class Masked(NamedTuple):
    volume: Volume
    """As it is stored."""
    mask: Patch | None
    """On the volume's grid in the standard frame, as the objects are."""
    objects: Patch | None


def masked_volumes(source: Source, reading: Reading, folder: str = "") -> list[Masked]:
    """A mask of one volume serves all those of a 4-D image. Relative paths start at `folder`."""
    if isinstance(source.image, ImageError):
        raise source.image
    # These come first and are cut to their boxes, so that only one whole grid is ever in memory.
    masks = _read(source.mask, "mask", folder, source.label)
    objects = _read(source.objects, "label image", folder, None)
    volumes = read_volumes(source.volume, reading, folder, source.slices)
    with _blaming(source.mask, "mask"):
        placed_masks = _placed(masks, volumes)
    with _blaming(source.objects, "label image"):
        placed_objects = _placed(objects, volumes)
    return list(map(Masked, volumes, placed_masks, placed_objects))


def _read(given: str | Picture | None, role: Role, folder: str, label: int | None) -> list[Labels]:
    if given is None:
        return []
    with _blaming(given, role):
        return [labels_in(each, role, label) for each in read_volumes(given, Reading(role), folder)]


def _placed(labels: list[Labels], volumes: list[Volume]) -> list[Patch | None]:
    if not labels:
        return [None] * len(volumes)
    if len(labels) not in (1, len(volumes)):
        raise ImageError(
            f"it has {len(labels)} volumes or layers, and the image has {len(volumes)}: give one,"
            " or one for each"
        )
    return [on_grid_of(volume, labels[k % len(labels)]) for k, volume in enumerate(volumes)]


@contextlib.contextmanager
def _blaming(given: str | Picture | None, role: Role) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        name = f"the {role} {given}" if isinstance(given, str) else f"the {role}"
        raise ImageError(f"{name}: {error}") from error
