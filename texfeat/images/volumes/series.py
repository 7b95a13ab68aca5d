"""A DICOM series, or the frames of one file, as a volume."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from ...array_type import Array
from ...errors import ImageError
from ..formats.opening import read_pictures
from ..picture import Picture, Reading
from ..places import SAME_POSITION_MM, PatientPlace
from .geometry import Geometry, as_spacing, placed_geometry
from .headers import (
    Header,
    is_dicom,
    read_header,
    refusal_of,
    runs_backwards,
    split_series,
    without_scouts,
)
from .volume import Volume, check_volume_size, stacked

# The share of the distance between slices by which rounding may have moved one.
OFF_STEP = 0.1
SERIES_SHOWN = 6


class Frame(NamedTuple):
    header: Header
    number: int
    place: PatientPlace


def files_in(folder: str) -> list[str]:
    """At any depth, without the hidden ones."""
    files = []
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        files += [os.path.join(here, name) for name in names if not name.startswith(".")]
    return sorted(files)


def read_series(files: Sequence[str], reading: Reading) -> list[Volume]:
    """`files` hold one series. Where slices share their places, it has several volumes."""
    headers = _one_series(files, reading)
    count = sum(len(header.places) for header in headers)
    check_volume_size((count, *headers[0].shape), itemsize=2)
    if headers[0].places == [None]:
        raise ImageError("it is one slice that does not say where it lies, so it is no volume")
    if None in headers[0].places:
        pictures, digest = _pictures_of(headers, reading)
        volume = stacked(list(pictures.values()))
        geometry = volume.geometry._replace(spacing=as_spacing(headers[0].spacing))
        return [volume._replace(geometry=geometry, digest=digest)]
    stacks = in_stacks(headers)
    geometries = [_geometry_of(frames) for frames in stacks]
    pictures, digest = _pictures_of(headers, reading)
    volumes = []
    for frames, geometry in zip(stacks, geometries, strict=True):
        volume = stacked([pictures[each.header.path, each.number] for each in frames], geometry)
        volumes.append(volume._replace(has_two_orders=has_two_orders(frames), digest=digest))
    return volumes


def in_stacks(headers: Sequence[Header]) -> list[list[Frame]]:
    """The frames of each volume, by their positions along the normal of their plane."""
    # A file that was copied under another name is still one slice.
    distinct = {
        (each.instance or each.path, number, place): Frame(each, number, place)
        for each in headers
        for number, place in enumerate(each.places)
        if place
    }
    frames = list(distinct.values())
    if not all(each.place.orientation and each.place.spacing for each in frames):
        raise ImageError("its slices do not state their orientation and their pixel spacing")
    if not all(each.place.has_axes_of(frames[0].place) for each in frames):
        raise ImageError("its slices differ in orientation, pixel spacing or frame of reference")
    heights = np.array([each.place.position for each in frames]) @ _axes_of(frames[0].place)[0]
    order = np.argsort(heights, kind="stable")
    # Positions are rounded by far less than a pixel, however small that is.
    same = min(SAME_POSITION_MM, min(frames[0].place.spacing) / 10)
    levels = np.split(order, np.flatnonzero(np.diff(heights[order]) > same) + 1)
    by_time = [
        {(frames[k].header.time, frames[k].number): frames[k] for k in each} for each in levels
    ]
    if {*map(len, levels), *map(len, by_time)} != {len(levels[0])}:
        raise ImageError(
            "several of its slices lie at one position, and they do not make whole volumes: keep"
            " the files of one acquisition"
        )
    in_time = ([each[time] for time in sorted(each)] for each in by_time)
    return [list(stack) for stack in zip(*in_time, strict=True)]


def has_two_orders(frames: Sequence[Frame]) -> bool:
    return frames[0].number > frames[-1].number or runs_backwards([f.header for f in frames])


def _one_series(files: Sequence[str], reading: Reading) -> list[Header]:
    def header_of(path: str) -> Header:
        try:
            return read_header(path)
        except ImageError as error:
            raise _naming(path, error) if len(files) > 1 else error from error.__cause__

    headers = [header_of(path) for path in files if is_dicom(path)]
    found = split_series(without_scouts(headers))
    contours = [each.contours for each in headers if each.contours]
    if contours and (reading.role != "image" or not found):
        raise refusal_of(contours[0])
    if not found:
        raise ImageError("it holds no DICOM image")
    if len(found) > 1:
        listed = ", ".join(
            f"{len(each)} from {os.path.basename(each[0].path)}" for each in found[:SERIES_SHOWN]
        )
        raise ImageError(
            f"it holds {len(found)} DICOM series (files: {listed}): give each a folder of its own"
        )
    return found[0]


def _geometry_of(frames: Sequence[Frame]) -> Geometry:
    first = frames[0]
    positions = np.array([each.place.position for each in frames])
    normal, down, across = _axes_of(first.place)
    thickness = first.header.spacing[0]
    is_known = len(frames) > 1 or thickness > 0
    step = normal * (thickness if is_known else 1)
    if len(frames) > 1:
        step = (positions[-1] - positions[0]) / (len(frames) - 1)
        _check_even(frames, positions - positions[0] - np.outer(range(len(frames)), step), step)
    steps = np.array([step, down * first.place.spacing[0], across * first.place.spacing[1]])
    shape = len(frames), *first.header.shape
    geometry = placed_geometry(shape, steps, positions[0], [thickness, *first.place.spacing])
    return geometry if is_known else geometry._replace(spacing=None)


def _check_even(frames: Sequence[Frame], errors: Array, step: Array) -> None:
    if np.linalg.norm(errors, axis=1).max() <= OFF_STEP * np.linalg.norm(step):
        return
    distances = np.linalg.norm(np.diff(errors, axis=0) + step, axis=1)
    usual = np.sort(distances)[(len(distances) - 1) // 2]
    worst = int(np.abs(distances - usual).argmax())
    names = (
        f"frame {each.number}"
        if len(each.header.places) > 1
        else os.path.basename(each.header.path)
        for each in frames[worst : worst + 2]
    )
    raise ImageError(
        f"its slices have a gap or are unevenly spaced: {' and '.join(names)} are"
        f" {distances[worst]:.4g} mm apart, and others {usual:.4g} mm. Add any that are missing, or"
        " resample it"
    )


def _axes_of(place: PatientPlace) -> Array:
    """The directions of the slices, the rows and the columns."""
    across, down = np.reshape(place.orientation, (2, 3))
    axes = np.array([np.cross(across, down), down, across])
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    if not (math.isfinite(lengths.sum()) and lengths.all()):
        raise ImageError("the orientation of its slices is not valid")
    return np.asarray(axes / lengths)


def _pictures_of(
    headers: Sequence[Header], reading: Reading
) -> tuple[dict[tuple[str, int], Picture], str]:
    """By file and frame, each with its own rescale, and a hash of them all."""
    pictures, digests = {}, set()
    for path in (header.path for header in headers):
        try:
            for number, (picture, digest) in enumerate(read_pictures(path, reading, False)):
                pictures[path, number] = picture._replace(pixels=_narrowed(picture.pixels))
                digests.add(digest)
        except ImageError as error:
            raise _naming(path, error) if len(headers) > 1 else error from error.__cause__
    return pictures, xxhash.xxh3_64_hexdigest("".join(sorted(digests)).encode())


def _narrowed(pixels: Array) -> Array:
    """Rescaling makes floats, but those of a CT fit in a quarter of the memory."""
    if pixels.dtype.kind != "f":
        return pixels
    with np.errstate(invalid="ignore"):
        narrow = pixels.astype(np.int16)
    return narrow if np.array_equal(narrow, pixels) else pixels


def _naming(path: str, error: ImageError) -> ImageError:
    return ImageError(f"{os.path.basename(path)}: {error}")
