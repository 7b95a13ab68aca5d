"""Small image files of many kinds, and what texfeat reads from them."""

import io

import numpy as np
import pydicom
import rasterio
from PIL import Image

import texfeat
from texfeat.images.formats.opening import read_pictures

from .support import noise, photo

SHAPE = 40, 56
GREY = photo(SHAPE)
RGB = np.dstack([photo(SHAPE, seed) for seed in range(3)])
DEEP = GREY.astype(np.uint16) * 15 + noise(SHAPE) % 15
STACK = np.stack([photo(SHAPE, seed) for seed in range(5)])
BOX = np.pad(np.full((10, 20), 255, np.uint8), ((11, 19), (11, 25)))
"""200 pixels of white on black, off the centre and off a JPEG's blocks."""


def pages(path):
    return [picture for picture, _ in read_pictures(str(path))]


def assert_reads_as(path, pixels, masks=None, **options):
    table = texfeat.extract(path, **options)
    np.testing.assert_array_equal(
        table.values, texfeat.extract(pixels, masks=masks, **options).values
    )
    return table


def write(name, data):
    with open(name, "wb") as file:
        file.write(data)
    return name


def encoded(pixels, kind, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def pixel_counts(*arguments, **options):
    return [row.get("pixels") for row in texfeat.extract(*arguments, **options).rows]


def geotiff(name, bands, **options):
    """Bands come first. By default its pixels are 10 m wide, with north up."""
    bands = bands[None] if bands.ndim == 2 else bands
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    count, height, width = bands.shape
    options = {"driver": "GTiff", "dtype": bands.dtype} | place | options
    with rasterio.open(name, "w", width=width, height=height, count=count, **options) as file:
        file.write(bands)
    return name


def dicom(name, pixels, photometric="MONOCHROME2", bits=None, **tags):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    data.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    data.update(tags)
    data.save_as(name, enforce_file_format=True)
    return name


def save_network(folder, architecture, seed=0, **options):
    """A small network with random weights, as a user's folder."""
    import timm
    import torch

    torch.manual_seed(seed)
    network = timm.create_model(architecture, **options)
    timm.models.save_for_hf(network, folder, safe_serialization=True)
    return str(folder)
