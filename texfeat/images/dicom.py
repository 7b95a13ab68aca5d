"""DICOM files."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from ..array_type import Array
from ..errors import ImageError, import_extra
from .picture import Picture, admit


def read_dicom(file: BinaryIO, indices: bool) -> Iterator[Picture]:
    """One picture per frame, in the modality's units, with higher values brighter."""
    pydicom = import_extra("pydicom", "dicom", "reading DICOM")
    header = pydicom.dcmread(file, stop_before_pixels=True)
    if "Rows" not in header:
        raise ImageError("this DICOM file holds no image")
    admit((header.Rows, header.Columns))
    several = int(header.get("NumberOfFrames") or 1) > 1
    syntax = header.file_meta.TransferSyntaxUID
    if not pydicom.pixels.get_decoder(syntax).is_available:
        raise ImageError(f"no decoder is installed for its compression ({syntax.name})")
    file.seek(0)
    data = pydicom.dcmread(file)
    for number, stored in enumerate(
        pydicom.pixels.iter_pixels(data) if several else [data.pixel_array]
    ):
        pixels = stored
        if header.PhotometricInterpretation == "PALETTE COLOR" and not indices:
            pixels = pydicom.pixels.apply_color_lut(stored, header)
        elif not indices:
            rescale = _rescale_of(header, number)
            if header.PhotometricInterpretation == "MONOCHROME1":
                pixels = _inverted(stored, header)
            if _changes_values(rescale):
                pixels = pydicom.pixels.apply_modality_lut(pixels, rescale)
        yield Picture(pixels, _not_padding(stored, header), number if several else None)


def _inverted(stored: Array, header: Any) -> Array:
    if stored.dtype.kind == "u":
        top: int = 2**header.BitsStored - 1
        return top - stored
    return -1 - stored


def _rescale_of(header: Any, frame: int) -> Any:
    """The data set with a frame's rescale. Enhanced objects keep it in their functional groups."""
    groups = [
        *header.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1],
        *header.get("SharedFunctionalGroupsSequence", []),
    ]
    nested = (item for g in groups for item in g.get("PixelValueTransformationSequence", []))
    return next(nested, header)


def _changes_values(rescale: Any) -> bool:
    line = (rescale.get("RescaleSlope") or 1, rescale.get("RescaleIntercept") or 0)
    return line != (1, 0) or "ModalityLUTSequence" in rescale


def _not_padding(stored: Array, header: Any) -> Array | None:
    padding = header.get("PixelPaddingValue")
    if not isinstance(padding, int):
        return None
    # Files often give a negative value as unsigned, so it is cast to the pixels' own type.
    ends = np.array([padding, header.get("PixelPaddingRangeLimit", padding)])
    low, high = np.sort(ends.astype(stored.dtype))
    return np.asarray((stored < low) | (stored > high))
