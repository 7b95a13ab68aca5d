"""DICOM files."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ...array_type import Array
from ...errors import ImageError, import_extra
from ..picture import Loss, OpenFile, Picture, as_pages, check_size
from ..places import Numbers, PatientPlace

if TYPE_CHECKING:
    from pydicom import Dataset

# By whether the encoding is implicit, and whether it is little-endian.
PLAIN_SYNTAXES = {
    (True, True): "1.2.840.10008.1.2",
    (False, True): "1.2.840.10008.1.2.1",
    (False, False): "1.2.840.10008.1.2.2",
}
LOSSY_JPEG_SYNTAXES = ("1.2.840.10008.1.2.4.50", "1.2.840.10008.1.2.4.51")


def read_dicom(file: OpenFile) -> Iterator[Picture]:
    """One picture per frame, in the modality's units, with higher values brighter."""
    import_extra("pydicom", "dicom", "reading DICOM")
    header = read_data_set(file.stream, stop_before_pixels=True)
    if "Rows" not in header:
        is_contours = header.get("Modality") == "RTSTRUCT"
        remedy = ", but an RTSTRUCT: export its contours as a label map" if is_contours else ""
        raise ImageError(f"this DICOM file holds no image{remedy}")
    check_size((header.Rows, header.Columns))
    data = read_data_set(file.stream, stop_before_pixels=False)
    count = int(data.get("NumberOfFrames") or 1)
    frames = _frames(data, count)
    is_image = file.reading.role == "image"
    pictures = (
        (_as_image if is_image else _as_region)(stored, data, number)._replace(
            valid=_not_padding(stored, data),
            loss=_loss_of(data),
            place=place_of(data, number),
            spacing=numbers_of(data, number, "PixelMeasuresSequence", "PixelSpacing", 2),
        )
        for number, stored in enumerate(frames)
    )
    return as_pages(pictures, count)


def read_data_set(stream: BinaryIO, stop_before_pixels: bool) -> "Dataset":
    import pydicom

    stream.seek(0)
    data = pydicom.dcmread(stream, stop_before_pixels=stop_before_pixels, force=True)
    if "TransferSyntaxUID" not in data.file_meta:
        implicit, little_endian = data.original_encoding
        syntax = PLAIN_SYNTAXES[bool(implicit), bool(little_endian)]
        data.file_meta.TransferSyntaxUID = pydicom.uid.UID(syntax)
    return data


def _frames(data: "Dataset", count: int) -> Iterable[Array]:
    from pydicom.encaps import generate_frames
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.utils import iter_pixels

    syntax = data.file_meta.TransferSyntaxUID
    if syntax in LOSSY_JPEG_SYNTAXES and data.BitsStored > 8:  # pydicom's decoders stop at 8 bits.
        import imagecodecs

        encoded = generate_frames(data.PixelData, number_of_frames=count)
        return map(imagecodecs.jpeg8_decode, encoded)
    if not get_decoder(syntax).is_available:
        raise ImageError(f"no decoder is installed for its compression ({syntax.name})")
    return iter_pixels(data) if count > 1 else [data.pixel_array]


def _as_image(stored: Array, data: "Dataset", frame: int) -> Picture:
    from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

    if data.PhotometricInterpretation == "PALETTE COLOR":
        return Picture(apply_color_lut(stored, data)[..., :3], numbers=stored)
    is_inverted = data.PhotometricInterpretation == "MONOCHROME1"
    rescale = _group_of(data, frame, "PixelValueTransformationSequence")
    if rescale.get("ModalityLUTSequence"):
        values = apply_modality_lut(stored, rescale)
        if not is_inverted:
            return Picture(values)
        # A table need not be straight, so inverting before it would change the contrast.
        ends = apply_modality_lut(np.array([-(1 << 20), 1 << 20]), rescale)
        return Picture(ends.max() - values + ends.min())
    values = _inverted(stored, data) if is_inverted else stored
    slope = float(rescale.get("RescaleSlope") or 1)
    intercept = float(rescale.get("RescaleIntercept") or 0)
    if (slope, intercept) == (1, 0):
        return Picture(values)
    return Picture(values.astype(np.float64) * slope + intercept)


def _as_region(stored: Array, data: "Dataset", frame: int) -> Picture:
    """A mask is often a copy of its image's header, whose rescale is not meant for it."""
    if data.PhotometricInterpretation == "PALETTE COLOR":
        return _as_image(stored, data, frame)
    if data.PhotometricInterpretation == "MONOCHROME1":
        return Picture((stored.max() or 1) - stored, numbers=stored)
    if most := data.get("MaximumFractionalValue"):
        stored = stored / most
    segment = _segment_of(data, frame)
    return Picture(stored, numbers=stored * np.uint16(segment) if segment else None)


def _inverted(stored: Array, data: "Dataset") -> Array:
    if stored.dtype.kind == "u":
        top: int = 2**data.BitsStored - 1
        return top - stored
    return -1 - stored


def _group_of(data: "Dataset", frame: int, sequence: str) -> "Dataset":
    """The data set with some tags of a frame. Enhanced objects keep them in functional groups."""
    per_frame = data.get("PerFrameFunctionalGroupsSequence") or []
    groups = [*per_frame[frame : frame + 1], *data.get("SharedFunctionalGroupsSequence", [])]
    return next((item for group in groups for item in group.get(sequence, [])), data)


def _segment_of(data: "Dataset", frame: int) -> int:
    group = _group_of(data, frame, "SegmentIdentificationSequence")
    return int(group.get("ReferencedSegmentNumber") or 0)


def numbers_of(data: "Dataset", frame: int, sequence: str, tag: str, count: int) -> Numbers:
    """None of them, unless the tag has just so many."""
    values = np.ravel(_group_of(data, frame, sequence).get(tag) or ())
    return tuple(map(float, values)) if len(values) == count else ()


def place_of(data: "Dataset", frame: int) -> PatientPlace | None:
    numbers = functools.partial(numbers_of, data, frame)
    if not (position := numbers("PlanePositionSequence", "ImagePositionPatient", 3)):
        return None
    return PatientPlace(
        str(data.get("FrameOfReferenceUID") or ""),
        position,
        numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6),
        numbers("PixelMeasuresSequence", "PixelSpacing", 2),
        _segment_of(data, frame),
    )


def _loss_of(data: "Dataset") -> Loss:
    syntax = data.file_meta.TransferSyntaxUID
    if syntax in LOSSY_JPEG_SYNTAXES:
        return Loss.CERTAIN
    # A mask inherits the tag for lossy compression from its image, so that proves nothing.
    is_either = syntax.is_compressed and not re.search("(?<!Near-)Lossless", syntax.name)
    return Loss.POSSIBLE if is_either or data.get("LossyImageCompression") == "01" else Loss.NONE


def _not_padding(stored: Array, data: "Dataset") -> Array | None:
    padding = data.get("PixelPaddingValue")
    if not isinstance(padding, int):
        return None
    # Files often give a negative value as unsigned, so it is cast to the pixels' own type.
    ends = np.array([padding, data.get("PixelPaddingRangeLimit", padding)])
    low, high = np.sort(ends.astype(stored.dtype))
    return np.asarray((stored < low) | (stored > high))
