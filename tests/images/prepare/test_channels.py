"""Channels are colours only when the file says so."""

import numpy as np
import pytest
import tifffile
import xarray

import texfeat
from texfeat import ImageError

from ...builders import DEEP, RGB, SHAPE, STACK, assert_reads_as
from ...support import blob, save

STAINS = STACK[:3].astype(np.uint16)
STAINS_LAST = np.moveaxis(STAINS, 0, 2)
GREYS = {"photometric": "minisblack"}


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (STAINS, GREYS | {"ome": True, "metadata": {"axes": "CYX"}}),
        (STAINS, {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}}),
        (STAINS, {"imagej": True, "truncate": True, "metadata": {"axes": "CYX"}}),
        (STAINS, {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "CYX"}}),
        (STAINS, GREYS | {"planarconfig": "separate"}),
        (STAINS_LAST, GREYS | {"planarconfig": "contig", "metadata": None}),
        (STAINS_LAST, GREYS),
    ],
)
def test_three_stains_need_channels(stored, options):
    tifffile.imwrite("a.tif", stored, **options)
    for measure in (texfeat.extract, texfeat.texture_map):
        with pytest.raises(ImageError, match=r"3 channels.*set channels"):
            measure("a.tif")
    assert_reads_as("a.tif", STAINS_LAST, channels="each")


def test_three_planes_named_as_slices_are_pages():
    options = {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "ZYX"}}
    tifffile.imwrite("a.tif", STAINS, **options)
    assert_reads_as("a.tif", STAINS)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("metadata", [{}, None])
def test_four_planes_tagged_as_rgba_are_ambiguous(dtype, metadata):
    planes = STACK[:4].astype(dtype)
    tifffile.imwrite("a.tif", planes, photometric="rgb", planarconfig="separate", metadata=metadata)
    with pytest.raises(ImageError, match=r"channels to 'each'.*minisblack"):
        texfeat.extract("a.tif")
    assert_reads_as("a.tif", [np.dstack(list(planes))], channels="each")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_alpha_is_not_a_channel(name):
    save(name, np.dstack([RGB, blob(SHAPE) * np.uint8(255)]))
    assert_reads_as(name, RGB, masks=blob(SHAPE), channels="each")


@pytest.mark.parametrize("axis", ["band", "channel"])
def test_the_named_axis_of_an_xarray_holds_channels(axis):
    image = xarray.DataArray(STAINS, dims=[axis, "y", "x"])
    for given in (image, [image], image.transpose("y", "x", axis)):
        assert_reads_as(given, STAINS_LAST, channels="each")
        with pytest.raises(ImageError, match="set channels"):
            texfeat.extract(given)
    assert_reads_as(image[:1], STAINS[0])
    assert_reads_as(image.assign_coords({axis: ["red", "green", "blue"]}), STAINS_LAST)
    batch = xarray.concat([image, image], "time")
    table = assert_reads_as(batch, [STAINS_LAST] * 2, channels="each")
    found = texfeat.TextureFeatures(channels="each").fit_transform(batch)
    np.testing.assert_array_equal(found, table.values)


@pytest.mark.parametrize("attribute", ["_FillValue", "nodata", "nodatavals"])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_the_no_data_value_of_an_xarray(attribute, dtype):
    no_data = -9999 if dtype == "int16" else -9999.9
    band = np.where(blob(SHAPE), DEEP.astype(float), no_data).astype(dtype)
    attributes = {attribute: (no_data,) if attribute == "nodatavals" else no_data}
    image = xarray.DataArray(band[None], dims=["band", "y", "x"], attrs=attributes)
    for given in (image, image[0], iter([image])):
        assert_reads_as(given, band, masks=blob(SHAPE))


def test_an_xarray_of_any_rank_and_order():
    cube = xarray.DataArray(STAINS_LAST, dims=["y", "x", "time"])
    assert_reads_as(cube, STAINS)
    assert_reads_as(cube.rename(time="rgb"), STAINS_LAST)
    stains = xarray.DataArray(
        STAINS[None, :, None], dims=list("TCZYX"), coords={"C": ["RFP", "GFP", "BFP"]}
    )
    assert_reads_as(stains, STAINS_LAST, channels="each")
    with pytest.raises(ImageError, match="set channels"):
        texfeat.extract(stains)


def test_each_band_of_an_xarray_has_its_own_no_data_value():
    image = xarray.DataArray(STAINS[:2], dims=["band", "y", "x"], attrs={"nodatavals": (0, 255)})
    table = texfeat.extract(image, "focus_hisr", channels="each")
    assert table.values.tolist() == [
        [np.ptp(b[b != v]) for b, v in zip(STAINS, (0, 255), strict=False)]
    ]
