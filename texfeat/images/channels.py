"""Channels that have names, and those that come from files or pages of their own."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..array_type import Array
from ..errors import ImageError
from .picture import Picture, check_size, describe_shape
from .places import Grid, Place, needs_moving

# The group of a pattern that names the channel.
CHANNEL = "channel"
WORD = re.compile(r"[^\W_]+")


class ChannelFiles(NamedTuple):
    """One image, with a file for each channel. All the images of a run have the same names."""

    names: tuple[str, ...]
    files: tuple[tuple[str, ...], ...]
    """For each name. None, or several, is a fault only if that channel is measured."""

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.files for path in paths]

    def chosen(self, names: Sequence[str]) -> dict[str, str]:
        """The file of each of these channels, or else of them all."""
        found = {}
        for k in positions_of(names or self.names, self.names, len(self.names)):
            name, paths = self.names[k], self.files[k]
            if not paths:
                raise ImageError(f"it has no file for the channel {name}")
            if len(paths) > 1:
                raise ImageError(
                    f"it has {len(paths)} files for the channel {name}, such as {paths[0]} and"
                    f" {paths[1]}: keep one, or give the pattern a named group that parts them"
                )
            found[name] = paths[0]
        if len(set(found.values())) < len(found):
            raise ImageError(
                "two of its channels name one file: if that holds them all, list it once, and set"
                " channels to 'each'"
            )
        return found


@functools.lru_cache(4096)
def name_key(name: str) -> str:
    """The same for all the spellings of a name.

    >>> name_key("Near infrared"), name_key("near_Infrared"), name_key("02")
    ('near_infrared', 'near_infrared', '2')
    """
    return str(int(name)) if name.isdecimal() else "_".join(WORD.findall(name)).casefold()


def suffix_of(channel: int | str) -> str:
    """What the names of its columns end in."""
    return f"_c{channel}" if isinstance(channel, int) else "_" + "_".join(WORD.findall(channel))


def usable_names(names: Iterable[str | None], count: int) -> tuple[str, ...]:
    """A file's names for its channels, if each of them has one of its own."""
    listed = tuple((name or "").strip() for name in names)
    return listed if len(listed) == len({*map(name_key, listed)} - {""}) == count else ()


def positions_of(channels: Sequence[int | str], names: Sequence[str], count: int) -> list[int]:
    """Among `count` channels. A number past the last can be a name, such as a wavelength."""
    by_key = {name_key(name): k for k, name in enumerate(names)}
    positions = []
    for channel in channels:
        is_position = isinstance(channel, int) and channel < count
        position = int(channel) if is_position else by_key.get(name_key(str(channel)))
        if position is None:
            listed = ", ".join(names) or f"{count}, from 0"
            listed += ", without names" if isinstance(channel, str) and not names else ""
            raise ImageError(f"it has no channel {channel}: it has {listed}")
        positions.append(position)
    return positions


def shared_place(grids: Sequence[Grid], names: Sequence[str]) -> Place | None:
    """Channels are never resampled to each other, since that would change their texture."""
    first = next((k for k, grid in enumerate(grids) if grid.place), 0)
    for name, grid in zip(names, grids, strict=True):
        if grid.shape != grids[first].shape:
            shapes = describe_shape(grid.shape), describe_shape(grids[first].shape)
            fault = f"{name} is {shapes[0]}, and {names[first]} is {shapes[1]}"
        elif _lies_elsewhere(grid, grids[first]):
            fault = f"{name} does not lie where {names[first]} does"
        else:
            continue
        raise ImageError(
            f"its channels are on different grids ({fault}): bring them to one, or choose some"
        )
    return grids[first].place


def joined(pictures: Sequence[Picture], names: tuple[str, ...] = ()) -> Picture:
    """Each becomes a channel, and keeps its own type and its own pixels without a value."""
    called = names or [f"page {k}" for k in range(len(pictures))]
    place = shared_place([Grid(each.pixels.shape[:2], each.place) for each in pictures], called)
    planes = [_one_channel(*each) for each in zip(pictures, called, strict=True)]
    check_size((*planes[0].shape, len(planes)))
    valid = None
    if any(each.valid is not None for each in pictures):
        valid = _side_by_side([_has_value(each) for each in pictures])
    types = tuple(plane.dtype.newbyteorder("=") for plane in planes)
    return Picture(
        _side_by_side(planes),
        valid,
        page=pictures[0].page,
        loss=max((each.loss for each in pictures), key=lambda loss: loss.value),
        is_rgb=False,
        place=place,
        is_scaled=any(each.is_scaled for each in pictures),
        spacing=pictures[0].spacing,
        channel_names=names,
        channel_types=types if len(set(types)) > 1 else (),
    )


def _lies_elsewhere(grid: Grid, target: Grid) -> bool:
    try:
        return needs_moving(grid, target)
    except ImageError:
        return True


def _one_channel(picture: Picture, name: str) -> Array:
    """A stain that was saved in a tint has its whole range in the brightest of the colours."""
    if picture.pixels.ndim == 2:
        return picture.pixels
    if picture.channel_count > 1 and not (picture.channel_count == 3 and picture.is_rgb):
        raise ImageError(f"its channel {name} has {picture.channel_count} channels itself")
    return np.asarray(picture.pixels.max(2))


def _has_value(picture: Picture) -> Array:
    if picture.valid is None:
        return np.ones(picture.pixels.shape[:2], bool)
    return picture.valid if picture.valid.ndim == 2 else np.asarray(picture.valid.any(2))


def _side_by_side(planes: Sequence[Array]) -> Array:
    """Channels are measured one by one, so each stays in one piece of memory."""
    return np.moveaxis(np.stack(planes), 0, -1)
