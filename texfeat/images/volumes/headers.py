"""What DICOM files say of themselves, and which of them are one series."""

import math
import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import ImageError, import_extra
from ...files.sidecars import first_bytes
from ..formats.dicom import numbers_of, place_of, read_data_set
from ..formats.opening import checked_size, reporting_damage
from ..formats.table import DICOM, START_BYTES, format_of
from ..places import SAME_DIRECTION_AND_SPACING, Numbers, PatientPlace

if TYPE_CHECKING:
    from pydicom import Dataset

CONTOURS = {
    "1.2.840.10008.5.1.4.1.1.481.3": "RTSTRUCT",
    "1.2.840.10008.5.1.4.1.1.66.4": "SEG",
    "1.2.840.10008.5.1.4.1.1.66.5": "SEG",
    "1.2.840.10008.5.1.4.1.1.66.7": "SEG",
}
# What tells apart the slices that lie at one place, from the weightiest on.
TIME_TAGS = ("TemporalPositionIdentifier", "EchoNumbers", "AcquisitionNumber", "InstanceNumber")


class Header(NamedTuple):
    path: str
    series: str = ""
    instance: str = ""
    shape: tuple[int, ...] = ()
    """Rows and columns, if it holds an image."""
    places: Sequence[PatientPlace | None] = ()
    """One for each frame."""
    spacing: Numbers = ()
    """That of its slices, rows and columns, with NaN for what it does not say."""
    time: Numbers = ()
    """Its TIME_TAGS."""
    contours: str | None = None
    """RTSTRUCT or SEG."""
    is_scout: bool = False
    """Whether it says that it is a localizer, from which a scan is planned."""

    @property
    def orientation(self) -> Numbers:
        return self.places[0].orientation if self.places and self.places[0] else ()


def is_dicom(path: str) -> bool:
    is_named = path.lower().endswith(tuple(f".{each}" for each in DICOM.suffixes.split()))
    return is_named or format_of(first_bytes(path, START_BYTES)) is DICOM


def read_header(path: str) -> Header:
    with reporting_damage():
        import_extra("pydicom", "dicom", "reading DICOM")
        checked_size(path)
        with open(path, "rb") as stream:
            data = read_data_set(stream, stop_before_pixels=True)
        kind = data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID")
        if kind in CONTOURS or data.get("Modality") in CONTOURS.values():
            return Header(path, contours=CONTOURS.get(str(kind)) or data.Modality)
        if "Columns" in data:
            return _image_header(path, data)
        if not kind or "Image Storage" in kind.name:
            raise ImageError("the DICOM file is damaged or truncated: it holds no image")
        return Header(path)


def split_series(headers: Iterable[Header]) -> list[list[Header]]:
    """A scout can share its series with the slices, but not their shape and direction."""
    found: dict[tuple[object, ...], list[list[Header]]] = {}
    for header in filter(lambda each: each.shape, headers):
        is_slice = len(header.places) == 1 and header.places[0] is not None
        # The frames of one file are a volume of their own.
        whose = os.path.dirname(header.path) if is_slice else header.path
        alike = found.setdefault((whose, header.series, header.shape), [])
        own = next((each for each in alike if _are_parallel(each[0], header)), None)
        if own is None:
            alike.append(own := [])
        own.append(header)
    return [series for alike in found.values() for series in alike]


def without_scouts(headers: Collection[Header]) -> list[Header]:
    """Unless they are the only images."""
    has_others = any(each.shape and not each.is_scout for each in headers)
    return [each for each in headers if not (has_others and each.is_scout)]


def runs_backwards(ordered: Sequence[Header]) -> bool:
    """Whether the names or the instance numbers of these slices fall from first to last."""
    names = [_natural(each.path) for each in ordered]
    numbers = [each.time[-1] for each in ordered]
    return (names[0] != names[-1] and names == sorted(names, reverse=True)) or (
        numbers[0] != numbers[-1] and numbers == sorted(numbers, reverse=True)
    )


def refusal_of(contours: str) -> ImageError:
    return ImageError(
        f"it is a DICOM {contours}, which cannot be read for volumes yet: export it as a NIfTI or"
        " NRRD label map on the image's grid, as 3D Slicer does"
    )


def _image_header(path: str, data: "Dataset") -> Header:
    def measure(tag: str, count: int) -> Numbers:
        return numbers_of(data, 0, "PixelMeasuresSequence", tag, count)

    count = int(data.get("NumberOfFrames") or 1)
    described = len(data.get("PerFrameFunctionalGroupsSequence") or ())
    # Older files of several frames say only where the first lies.
    is_placed = count in (1, described)
    between = measure("SpacingBetweenSlices", 1) or measure("SliceThickness", 1) or (math.nan,)
    return Header(
        path=path,
        series=str(data.get("SeriesInstanceUID") or ""),
        instance=str(data.get("SOPInstanceUID") or ""),
        shape=(int(data.Rows), int(data.Columns)),
        places=[place_of(data, frame) for frame in range(count)] if is_placed else [None, None],
        spacing=(abs(between[0]), *(measure("PixelSpacing", 2) or (math.nan, math.nan))),
        time=tuple(float(np.ravel(data.get(tag) or 0)[0]) for tag in TIME_TAGS),
        is_scout="LOCALIZER" in (data.get("ImageType") or ()),
    )


def _are_parallel(first: Header, second: Header) -> bool:
    ours, theirs = first.orientation, second.orientation
    return len(ours) == len(theirs) and math.dist(ours, theirs) < SAME_DIRECTION_AND_SPACING


def _natural(name: str) -> list[str]:
    """Sorts IM2 before IM10."""
    return [part.zfill(64) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
