"""The rarer formats, and the rarer things that common ones can say."""

import os
import sys

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

import texfeat
from texfeat import ImageError

from ...builders import DEEP, GREY, RGB, SHAPE, STACK, assert_reads_as, dicom, pages, write
from ...support import blob, noise, save

DEEP_RGB = np.dstack([DEEP, DEEP[::-1], DEEP[:, ::-1]])
EXACT_CODECS = {
    "jp2": imagecodecs.jpeg2k_encode,
    "j2k": lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k"),
    "jxl": lambda pixels: imagecodecs.jpegxl_encode(pixels, lossless=True),
    "jxr": imagecodecs.jpegxr_encode,
    "jls": imagecodecs.jpegls_encode,
    "jpg": lambda pixels: imagecodecs.jpeg8_encode(
        pixels, lossless=True, outcolorspace="rgb" if pixels.ndim == 3 else None
    ),
}


@pytest.mark.parametrize("suffix", ["ppm", "tga", "pcx", "sgi", "qoi", "dds", "dib", "jp2"])
def test_what_pillow_writes_is_found_and_read(suffix):
    save(f"in/a.{suffix}", RGB)
    assert_reads_as("in", RGB)


@pytest.mark.parametrize("suffix", EXACT_CODECS)
def test_what_imagecodecs_writes_keeps_its_depth(suffix):
    for pixels in (GREY, RGB, DEEP, DEEP_RGB):
        write(f"a.{suffix}", EXACT_CODECS[suffix](pixels))
        assert_reads_as(".", pixels)


@pytest.mark.parametrize("suffix", [*EXACT_CODECS, "avif", "pgm"])
def test_half_such_a_file_is_a_failure(suffix):
    others = {
        "avif": imagecodecs.avif_encode,
        "pgm": lambda a: b"P5 90 90 4095\n" + bytes(2 * a.size),
    }
    data = (EXACT_CODECS | others)[suffix](noise((90, 90)))
    with pytest.raises(ImageError, match="truncated"):
        texfeat.extract(write(f"a.{suffix}", data[: len(data) // 2]))


@pytest.mark.parametrize(("magic", "pixels"), [(b"P5", DEEP), (b"P6", DEEP_RGB)])
def test_netpbm_keeps_twelve_bits_as_they_are(magic, pixels):
    header = magic + b"\n# 1 comment\n56 40\n4095\n"
    assert_reads_as(write("a.pnm", header + pixels.astype(">u2").tobytes()), pixels)


def test_twelve_bit_jpeg():
    data = imagecodecs.jpeg8_encode(DEEP, bitspersample=12)
    assert_reads_as(write("a.jpg", data), imagecodecs.jpeg8_decode(data))


def test_avif_keeps_its_depth_and_is_turned_upright():
    assert_reads_as(write("a.avif", imagecodecs.avif_encode(DEEP_RGB, bitspersample=12)), DEEP_RGB)
    exif = Image.Exif()
    exif[274] = 6
    save("b.avif", RGB, exif=exif, quality=100, subsampling="4:4:4")
    assert abs(pages("b.avif")[0].pixels.astype(int) - np.rot90(RGB, -1)).mean() < 1


def test_every_image_of_a_heic_file_gives_a_row():
    images = pillow_heif.from_pillow(Image.fromarray(RGB))
    images.add_from_pillow(Image.fromarray(255 - RGB))
    images.save("a.heic", quality=-1, chroma=444)
    for picture, expected in zip(pages("a.heic"), [RGB, 255 - RGB], strict=True):
        assert abs(picture.pixels.astype(int) - expected).mean() < 1
    assert [row["page"] for row in texfeat.extract("a.heic").rows] == [0, 1]


def test_a_missing_extra_is_named(monkeypatch):
    pillow_heif.from_pillow(Image.fromarray(RGB)).save("a.heic")
    dicom("a.dicom", DEEP)
    for module, extra in [("pillow_heif", "heic"), ("pydicom", "dicom")]:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(ImageError, match=rf"texfeat\[{extra}\]"):
            texfeat.extract(f"a.{extra}")


@pytest.mark.parametrize(
    "mode", ["L", "LA", "P", "PA", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB"]
)
def test_a_pillow_image_in_any_mode_gives_the_numbers_of_its_rgb(mode):
    through = {"PA": "P", "RGBa": "RGBA"}.get(mode, "RGB")
    image = Image.fromarray(RGB).convert(through).convert(mode)
    shown = image.convert("RGBA" if mode == "RGBa" else "RGB")
    assert_reads_as(image, np.asarray(shown)[..., :3])


def test_a_palette_with_alpha():
    image = Image.fromarray(RGB).quantize(9)
    with_alpha = image.convert("PA")
    with_alpha.putalpha(Image.fromarray(blob(SHAPE)).convert("L"))
    with_alpha.save("a.tif")
    assert_reads_as("a.tif", np.asarray(image.convert("RGB")), masks=blob(SHAPE))


@pytest.mark.parametrize("suffix", ["tif", "png", "gif", "bmp"])
def test_a_grey_palette_is_one_channel(suffix):
    image = Image.fromarray(255 - GREY)
    image.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
    image.save(f"a.{suffix}")
    assert_reads_as(f"a.{suffix}", GREY, channels="each")


def test_associated_alpha_is_undone():
    alpha = np.full((*SHAPE, 1), 85, np.uint8)
    stored = np.dstack([RGB // 3, alpha])
    tifffile.imwrite("a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    assert_reads_as("a.tif", RGB // 3 * 3)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("c0=-32768.0\nc1=1.0", (DEEP.astype(int) - 32768).astype(np.int16)),
        ("c0=3\nc1=0.5", DEEP / 2 + 3),
    ],
)
def test_imagej_calibration(line, expected):
    tifffile.imwrite("a.tif", DEEP, description=f"ImageJ=1.53t\ncf=0\n{line}\n", metadata=None)
    assert_reads_as("a.tif", expected)


@pytest.mark.parametrize("options", [{"imagej": True, "metadata": {"axes": "TYX"}}, {}])
def test_a_cut_stack_with_one_described_page_is_a_failure(options):
    tifffile.imwrite("a.tif", np.tile(STACK, (10, 1, 1)), truncate=True, **options)
    os.truncate("a.tif", os.path.getsize("a.tif") * 9 // 10)
    for measure in (texfeat.extract, texfeat.texture_map):
        with pytest.raises(ImageError, match="truncated"):
            measure("a.tif")


def test_a_raw_mosaic_is_refused():
    tifffile.imwrite("a.dng", DEEP, photometric="cfa")
    with pytest.raises(ImageError, match="raw mosaic"):
        texfeat.extract("a.dng")


@pytest.mark.parametrize("shape", [(8, 16), (40, 56), (90, 160), (33, 33), (700, 3), (5, 9000)])
@pytest.mark.parametrize("kind", ["bare", "boxed", "radiance"])
def test_the_size_is_checked_before_jpeg_xl_or_radiance_is_decoded(kind, shape, monkeypatch):
    if kind == "radiance":
        data = imagecodecs.rgbe_encode(np.ones((*shape, 3), np.float32))
    else:
        data = imagecodecs.jpegxl_encode(noise(shape), usecontainer=kind == "boxed", effort=1)
    assert pages(write("a", data))[0].pixels.shape[:2] == shape
    monkeypatch.setattr(texfeat._core, "MAX_PIXELS", 100)
    monkeypatch.setattr(imagecodecs, "jpegxl_decode", None)
    monkeypatch.setattr(imagecodecs, "rgbe_decode", None)
    with pytest.raises(ImageError, match="is {}×{}.* past the limit".format(*shape)):
        pages("a")
