"""Texture maps."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rasterio.control import GroundControlPoint

import texfeat
from texfeat import GLCM, LBP, texture_map

from .. import oracle
from ..builders import geotiff
from ..support import CONTENTS, blob, clouds, noise, photo

SCENE = (clouds((70, 83)) * 4000 + noise((70, 83))).astype(np.uint16)


def stacked(*arguments, **options):
    return np.stack(list(texture_map(*arguments, **options).values()))


def windows(shape, window, step):
    half = window // 2
    for r, c in np.ndindex(-(-shape[0] // step), -(-shape[1] // step)):
        part = np.zeros(shape, bool)
        top, left = max(0, r * step - half), max(0, c * step - half)
        part[top : r * step + half + 1, left : c * step + half + 1] = True
        yield part


def assert_cells(planes, expected, rtol=1e-6):
    """To float32's precision. The root in information_correlation_2 magnifies errors near 0."""
    np.testing.assert_allclose(planes.reshape(len(planes), -1).T, expected, rtol, atol=1e-6)


@given(
    st.sampled_from(list(CONTENTS.values())),
    st.tuples(st.integers(1, 12), st.integers(1, 30)),
    st.sampled_from([3, 5, 7, 41]),
    st.sampled_from([1, 2, 3, 9]),
    st.builds(
        GLCM,
        levels=st.sampled_from([2, 8, 32, 200, 256]),
        distances=st.sampled_from([1, 2, (1, 4)]),
        angles=st.sets(st.sampled_from([0, 45, 90, 135]), min_size=1),
        per_angle=st.booleans(),
        symmetric=st.booleans(),
    ),
    st.booleans(),
)
def test_sliding_equals_counting_each_window(targets, make, shape, window, step, family, masked):
    image, mask = make(shape), noise(shape, 1) >= 60 * masked
    parts = [part & mask for part in windows(shape, window, step)]
    expected = texfeat.extract([image] * len(parts), family, masks=parts).values
    expected[~mask[::step, ::step].ravel()] = np.nan
    for _ in targets():
        assert_cells(stacked(image, family, window, step, mask=mask), expected)


def test_every_family_matches_the_oracle_with_the_whole_images_range():
    planes = stacked(SCENE, ["glcm", "glrlm", "lbp"], window=9, step=16)
    parts = windows(SCENE.shape, 9, 16)
    assert planes.shape == (88, 5, 6)
    assert planes.dtype == np.float32
    assert_cells(planes, [list(oracle.features(SCENE, part=p).values())[:88] for p in parts])


def test_a_huge_window_does_not_overflow():
    image = noise((1100, 1100)) // 128 * 255
    cell = stacked(image, GLCM(256), window=2047, step=600)[:, 1, 1]
    np.testing.assert_allclose(cell, texfeat.extract(image, GLCM(256)).values[0], 1e-6, 1e-6)


def test_a_statistic_alone_equals_the_same_among_all():
    for name, plane in texture_map(SCENE).items():
        np.testing.assert_array_equal(texture_map(SCENE, name)[name], plane)


@pytest.mark.parametrize("value_range", [None, "image", (0, 5000)])
@pytest.mark.parametrize("step", [1, 3, 11])
def test_blocks_and_threads_change_nothing(monkeypatch, value_range, step):
    options = {"features": ["glcm", "focus_hise", LBP(4)], "step": step, "mask": blob(SCENE.shape)}
    whole = stacked(SCENE, value_range=value_range, n_jobs=1, **options)
    monkeypatch.setattr("texfeat.maps.job.BLOCK_PIXELS", 500)
    monkeypatch.setattr("texfeat.images.prepare.scenes.PART_PIXELS", 500)
    np.testing.assert_array_equal(
        stacked(SCENE, value_range=value_range, n_jobs=3, **options), whole
    )


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(
    "layout",
    [{"byteorder": ">"}, {"tile": (16, 32)}, {"tile": (32, 16), "compression": "zlib"},
     {"rowsperstrip": 9, "compression": "lzw", "predictor": True}],
)  # fmt: skip
def test_a_tiff_read_in_parts_equals_the_array(monkeypatch, bands, planar, layout):
    array = np.dstack([SCENE >> k for k in range(bands)])
    stored = np.squeeze(array if planar == "contig" else np.moveaxis(array, 2, 0))
    kind = {"photometric": "rgb", "planarconfig": planar} if bands == 3 else {}
    tifffile.imwrite("a.tif", stored, **kind, **layout)
    expected = stacked([array], "glcm_entropy", channels="each")
    monkeypatch.setattr("texfeat.maps.job.BLOCK_PIXELS", 900)
    monkeypatch.delattr(tifffile.TiffPage, "asarray")
    np.testing.assert_array_equal(stacked("a.tif", "glcm_entropy", channels="each"), expected)


def test_the_command_writes_each_format(run, monkeypatch):
    monkeypatch.setattr("texfeat.maps.job.BLOCK_PIXELS", 900)
    Image.fromarray(photo((40, 50))).save("a.png")
    expected = texture_map("a.png", window=5, step=2)
    for name in ("m.tif", "m.npy", "m.png"):
        assert run("map", "a.png", "-o", name, "--window", 5, "--step", 2).exit_code == 0
    np.testing.assert_array_equal(tifffile.imread("m.tif"), list(expected.values()))
    np.testing.assert_array_equal(np.load("m.npy"), list(expected.values()))
    with open("m.npy.json") as sidecar:
        assert json.load(sidecar)["bands"] == list(expected)
    assert Image.open("m.png").width > 1000
    assert [row["source"] for row in texfeat.extract(".").rows] == ["a.png"]


PROFILE = {"driver": "GTiff", "height": 70, "width": 83, "count": 1, "dtype": "int16"}


@pytest.mark.parametrize("features", ["glcm", "glcm_contrast"])
def test_a_geotiff_keeps_its_place_and_leaves_out_no_data(run, features):
    valid = np.indices(SCENE.shape)[1] < 60
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    with rasterio.open("a.tif", "w", nodata=-9999, tiled=True, **PROFILE, **place) as file:
        file.write(np.where(valid, SCENE.astype(np.int16), -9999), 1)
    assert run("map", "a.tif", "-o", "m.tif", "--step", 4, "--features", features).exit_code == 0
    expected = texture_map(SCENE, features, step=4, mask=valid)
    with rasterio.open("a.tif") as scene, rasterio.open("m.tif") as result:
        assert (result.crs, result.res, result.descriptions) == (
            scene.crs,
            (40, 40),
            tuple(expected),
        )
        assert result.xy(5, 7) == scene.xy(20, 28)
        assert np.isnan(result.nodata)
        np.testing.assert_array_equal(result.read(), list(expected.values()))
    assert np.isnan(expected["glcm_contrast"]).all(0).tolist() == [False] * 15 + [True] * 6
    assert sorted(os.listdir()) == ["a.tif", "m.tif", "m.tif.json"]


def test_a_place_and_a_mask_kept_beside_the_file(run):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    options = {"profile": "BASELINE", "tfw": "YES"}
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open("a.tif", "w", **PROFILE, **place, **options) as file,
    ):
        file.write(SCENE.astype(np.int16), 1)
        file.write_mask(blob(SCENE.shape))
    run("map", "a.tif", "-o", "m.tif")
    with rasterio.open("m.tif") as result:
        assert (result.crs, result.transform) == tuple(place.values())
        np.testing.assert_array_equal(result.read(), stacked(SCENE, mask=blob(SCENE.shape)))


def test_ground_control_points_follow_the_step(run):
    points = [GroundControlPoint(r + 0.5, c + 0.5, c, r) for r, c in [(0, 0), (8, 0), (8, 16)]]
    with rasterio.open("a.tif", "w", gcps=points, crs="EPSG:4326", **PROFILE) as file:
        file.write(SCENE.astype(np.int16), 1)
    run("map", "a.tif", "-o", "m.tif", "--step", 4)
    with rasterio.open("m.tif") as result:
        assert [(p.row, p.col) for p in result.gcps[0]] == [(0.5, 0.5), (2.5, 0.5), (2.5, 4.5)]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("a.tif -o m.tif --window 8", 2, "must be odd"),
        ("a.tif -o m.tif --step 0", 2, "step must be from 1"),
        ("a.tif -o m.jpg", 2, "must end in"),
        ("a.tif -o a.tif", 2, "also an input"),
        ("a.tif -o m.tif --mask small.tif", 1, "the mask is 9×83"),
        ("stack.tif -o m.tif", 1, "several pages"),
        ("cut.tif -o m.tif", 1, "truncated"),
    ],
)
def test_a_map_that_cannot_be_made_says_why(run, words, status, message):
    for name, pixels in (
        ("a", SCENE),
        ("small", SCENE[:9]),
        ("stack", [SCENE] * 2),
        ("cut", SCENE),
    ):
        tifffile.imwrite(f"{name}.tif", np.array(pixels), tile=(16, 16))
    os.truncate("cut.tif", 9000)
    result = run("map", *words.split())
    assert (result.exit_code, len(os.listdir())) == (status, 4)
    assert message in result.stderr


def test_control_points_without_a_coordinate_system(run):
    points = [GroundControlPoint(*each) for each in ((0, 0, 1, 1), (0, 64, 2, 1), (48, 0, 1, 0))]
    geotiff("a.tif", SCENE, gcps=points, crs=rasterio.CRS(), transform=None)
    assert run("map", "a.tif", "-o", "m.tif", "--features", "glcm_contrast").exit_code == 0
    with rasterio.open("m.tif") as result:
        assert [(p.x, p.y) for p in result.gcps[0]] == [(1, 1), (2, 1), (1, 0)]


@pytest.mark.parametrize("step", [1, 3])
def test_a_cell_is_nan_just_where_its_own_pixel_has_no_value(step):
    holes = noise(SCENE.shape) < 10
    for image in (np.where(holes, np.nan, SCENE), np.ma.array(SCENE, mask=holes)):
        planes = stacked(image, ["glcm_contrast", "focus_glva"], step=step)
        np.testing.assert_array_equal(np.isnan(planes), [holes[::step, ::step]] * 2)


def test_the_range_is_reported_and_recorded(run):
    tifffile.imwrite("a.tif", SCENE)
    low, high = np.sort(SCENE, axis=None)[[5, -6]].tolist()  # Without a thousandth at each end.
    assert texture_map("a.tif", "glcm_contrast").value_ranges == [(low, high)]
    said = run("map", "a.tif", "-o", "m.npy").stderr
    assert f"range {low} to {high}" in said and "came from the image itself" in said
    assert json.loads(Path("m.npy.json").read_text())["value_ranges"] == [[low, high]]
    said = run("map", "a.tif", "-o", "m.npy", "--range", 0, 2000).stderr
    assert f"clips {(SCENE > 2000).mean():.1%}" in said and "range 0 to 2000" in said


@pytest.mark.parametrize("kind", ["lossy", "upside down", "plain"])
def test_a_mask_means_to_a_map_what_it_means_to_extract(monkeypatch, kind):
    mask = np.zeros(SCENE.shape, np.uint8)
    mask[41:60, 11:50] = 255
    if kind == "lossy":
        tifffile.imwrite("m.tif", mask, compression="jpeg", tile=(16, 16))
    elif kind == "plain":
        geotiff("m.tif", mask)
    else:
        geotiff("m.tif", mask[::-1], transform=rasterio.Affine(10, 0, 5e5, 0, 10, 4e6 - 700))
    monkeypatch.setattr("texfeat.maps.job.BLOCK_PIXELS", 500)
    monkeypatch.setattr("texfeat.images.prepare.scenes.PART_PIXELS", 500)
    np.testing.assert_array_equal(
        stacked(geotiff("a.tif", SCENE), "glcm_contrast", window=3, mask="m.tif"),
        stacked(SCENE, "glcm_contrast", window=3, mask=mask),
    )
