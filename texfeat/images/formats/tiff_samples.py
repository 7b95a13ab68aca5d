"""What a TIFF page's tags say of its samples: colours, alpha, palette, polarity and units."""

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from ...array_type import Array
from ...errors import ImageError
from ..picture import Loss, Picture, Reading, as_shown, split_alpha, through_palette

JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY)
# Words in the names of the compressions that can be lossy or not.
EITHER_COMPRESSIONS = ("JPEG", "JP2000", "WEBP", "LERC")
INK_AND_LAB = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.YCBCR)
CAMERA_RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
IMAGEJ_SIGNED = -32768, 1


def interpret(pixels: Array, key: TiffPage, reading: Reading) -> Picture:
    if key.photometric in CAMERA_RAW:
        raise ImageError("this is a camera's raw mosaic: develop it to a TIFF or PNG first")
    picture = _without_alpha(pixels, key, reading)
    picture = picture._replace(loss=loss_of(key), is_rgb=_has_colours(key))
    # In ImageJ's files, a palette or white-is-zero only says how measurements were displayed.
    if key.parent.is_imagej:
        return calibrated(picture, key.parent, reading)
    if key.photometric == PHOTOMETRIC.PALETTE and key.colormap is not None:
        palette = key.colormap.T
        if pixels.itemsize == 1:
            palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        return through_palette(picture, palette)
    if pixels.dtype.kind not in "ub":
        return picture
    if not isinstance(key.bitspersample, int):  # The decoder has spread packed colours out.
        return picture
    is_inverted = key.photometric == PHOTOMETRIC.MINISWHITE
    return as_shown(
        picture, key.bitspersample, is_inverted and "PhotometricInterpretation" in key.tags
    )


def calibrated(picture: Picture, tiff: TiffFile, reading: Reading) -> Picture:
    """ImageJ's straight-line calibration, which is also how it stores signed 16-bit values."""
    about = tiff.imagej_metadata or {}
    line = about.get("c0", 0), about.get("c1", 1)
    if about.get("cf") != 0 or line == (0, 1):
        return picture
    if line == IMAGEJ_SIGNED and picture.pixels.dtype.type is np.uint16:
        return picture._replace(pixels=(picture.pixels ^ np.uint16(0x8000)).view(np.int16))
    if reading.role != "image":
        return picture
    return picture._replace(pixels=picture.pixels * np.float64(line[1]) + line[0])


def loss_of(key: TiffPage) -> Loss:
    if key.compression in JPEG_COMPRESSIONS:
        return Loss.CERTAIN
    name = getattr(key.compression, "name", "")
    return Loss.POSSIBLE if any(word in name for word in EITHER_COMPRESSIONS) else Loss.NONE


def needs_pillow(key: TiffPage) -> bool:
    decoded_to_rgb = key.compression in JPEG_COMPRESSIONS and key.photometric == PHOTOMETRIC.YCBCR
    has_no_decoder = key.compression not in TIFF.DECOMPRESSORS  # Fax, in an older imagecodecs.
    return has_no_decoder or (key.photometric in INK_AND_LAB and not decoded_to_rgb)


def _has_colours(key: TiffPage) -> bool:
    is_tagged_so = key.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    return is_tagged_so and not _has_planes_named_channels(key)


def _has_planes_named_channels(key: TiffPage) -> bool:
    """Zeiss's LSM files, and tifffile's own, tag planes as RGB that they describe as stains."""
    tiff = key.parent
    is_described = key.axes == "SYX" and (tiff.is_lsm or tiff.is_shaped)
    return is_described and tiff.series[0].axes.endswith("CYX")


def _without_alpha(pixels: Array, key: TiffPage, reading: Reading) -> Picture:
    extras = key.extrasamples
    kinds = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    position = next((k for k, kind in enumerate(extras, -len(extras)) if kind in kinds), None)
    if position is None or pixels.ndim == 2 or _has_planes_named_channels(key):
        return Picture(pixels)
    premultiplied = extras[position] == EXTRASAMPLE.ASSOCALPHA
    # tifffile calls a fourth band or plane alpha, unless it is told otherwise.
    by_tifffile = key.parent.is_shaped or key.software == "tifffile.py"
    if by_tifffile and key.photometric == PHOTOMETRIC.RGB and not premultiplied:
        if key.axes == "SYX" and not reading.by_channel:
            raise ImageError(
                "its four planes are tagged as RGB with alpha, as tifffile tags any stack of four:"
                " for channels set channels to 'each', for pages save it with"
                " photometric='minisblack', and for a photo save it with its colours last"
            )
        if key.axes == "SYX" or pixels.dtype != np.uint8:
            return Picture(pixels)
    return split_alpha(pixels, position, premultiplied)
