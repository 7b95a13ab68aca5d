"""Resampling, normalising and re-segmentation, against SciPy on the whole grid."""

import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texfeat import ImageError, OptionError, extract
from texfeat.images.prepare.processed_volume import ProcessedVolume
from texfeat.images.prepare.processing import Processing
from texfeat.images.volumes.geometry import Geometry
from texfeat.images.volumes.labels import Patch
from texfeat.images.volumes.volume import Volume

from ...builders import BOX, DEEP, GREY, RGB, dicom
from ...scans import CT, SPACING, TUMOUR, Scan, assert_same_rows, of_arrays
from ...support import clouds


def whole_grid(values, old, new, order):
    steps = np.float32(new).astype(float) / np.float32(old)
    counts = np.ceil(np.round(np.array(values.shape) / steps, 4))
    axes = [
        (size - 1 - step * (count - 1)) / 2 + step * np.arange(count)
        for size, step, count in zip(values.shape, steps, counts, strict=True)
    ]
    points = np.meshgrid(*axes, indexing="ij")
    return ndimage.map_coordinates(values.astype(float), points, order=order, mode="nearest")


def region_of(voxels, mask, threads=1, **options):
    processing = Processing(volumes=True, spacing=SPACING, **options)
    volume = ProcessedVolume(Volume(voxels, Geometry(voxels.shape)), processing)
    return volume.region(Patch(mask).trimmed(), threads)


@given(
    st.tuples(st.integers(1, 6), st.integers(1, 9), st.integers(1, 90)),
    st.tuples(*(st.sampled_from([old, old / 2, old * 2, 1.0, 1.3]) for old in SPACING)),
    st.sampled_from(["linear", "cubic"]),
    st.integers(0, 99),
)
def test_a_part_is_resampled_as_the_whole_is(shape, new, interpolation, seed):
    random = np.random.default_rng(seed)
    voxels, mask = random.normal(500, 100, shape), np.zeros(shape, bool)
    part = tuple(slice(first := random.integers(side), first + 7) for side in shape)
    mask[part] = random.random(mask[part].shape) < 0.8
    region = region_of(voxels, mask, resample=new, interpolation=interpolation)
    outline = whole_grid(mask, SPACING, new, 1) >= 0.5 - 1e-6
    assert region.outline.sum() == outline.sum()
    for box in ndimage.find_objects(outline.astype(int)):
        np.testing.assert_array_equal(region.outline, outline[box])
        expected = whole_grid(voxels, SPACING, new, 1 if interpolation == "linear" else 3)
        np.testing.assert_allclose(region.voxels, expected[box], rtol=1e-10)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_threads_change_nothing(interpolation):
    voxels = np.random.default_rng(0).random((30, 90, 90))
    options = {"resample": (1.0,), "interpolation": interpolation}
    alone, together = (region_of(voxels, voxels > 0.2, n, **options) for n in (1, 3))
    np.testing.assert_array_equal(alone.voxels, together.voxels)
    np.testing.assert_array_equal(alone.outline, together.outline)


def test_values_are_rounded_only_if_all_the_image_has_whole_ones():
    exact = whole_grid(CT, SPACING, (1.07,) * 3, 1)
    everywhere, almost = np.ones(CT.shape, bool), CT.astype(float)
    almost[-1, -1, -1] += 0.5
    for whole in (CT, CT.astype(np.float32)):
        rounded = region_of(whole, everywhere, resample=(1.07,)).voxels
        assert not (rounded % 1).any() and np.abs(rounded - exact).max() < 0.5 + 1e-9
    assert (region_of(almost, TUMOUR != 0, resample=(1.07,)).voxels % 1).any()


def test_single_precision_adds_no_sample():
    shape = region_of(np.zeros((2, 100, 100)), np.ones((2, 100, 100), bool), resample=(1.0,))
    assert shape.voxels.shape == (5, 80, 70)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_a_flat_volume_stays_flat(interpolation):
    table = of_arrays(np.full(CT.shape, 0.1), resample=1, interpolation=interpolation)
    assert table.rows[0]["levels"] == 1
    assert "1 of 1 regions had one grey level" in table.notes[0]


def test_a_spline_does_not_wrap_round_in_eight_bits():
    edge = np.broadcast_to(np.uint8(np.arange(17) > 8) * 255, CT.shape)
    voxels = region_of(edge, edge >= 0, resample=(0.3,), interpolation="cubic").voxels
    expected = np.rint(whole_grid(edge, SPACING, (0.3,) * 3, 3))
    assert expected.max() > 255
    np.testing.assert_allclose(voxels, expected.clip(0, 255), atol=1)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_a_hole_takes_only_its_own_samples(interpolation):
    smooth = clouds(CT.shape) + 50
    holed = smooth.copy()
    holed[4, 7, 8] = np.nan
    options = {"resample": (1.0,), "interpolation": interpolation}
    region, intact = (region_of(each, smooth > 0, **options) for each in (holed, smooth))
    touched = whole_grid(np.isnan(holed), SPACING, (1,) * 3, 1) > 0
    np.testing.assert_array_equal(region.inside, ~touched)
    np.testing.assert_allclose(region.voxels[~touched], intact.voxels[~touched], atol=0.02)
    assert region.outline.all()


@pytest.mark.parametrize("resample", [None, 1.07])
def test_normalising_is_over_the_whole_image(resample):
    voxels = np.tile(CT, (1, 30, 30)).astype(float)
    voxels[-1, -50:] = np.nan
    mask = np.pad(TUMOUR, [(0, 0), (0, 29 * 14), (0, 29 * 17)])
    scores = 100 * (voxels - np.nanmean(voxels)) / np.nanstd(voxels, ddof=1)
    table = of_arrays(voxels, mask, normalize=100, resample=resample, include=(-90, 80))
    assert_same_rows(table, of_arrays(scores, mask, resample=resample, include=(-90, 80)), 1e-9)
    with pytest.raises(ImageError, match="cannot be normalised"):
        of_arrays(np.full(CT.shape, 0.1), normalize=1)


def test_resegmentation_takes_the_range_and_then_the_deviations():
    values = CT[TUMOUR != 0]
    low, high = np.sort(values)[[10, -40]].tolist()
    ranged = values[(values >= low) & (values <= high)]
    kept = ranged[np.abs(ranged - ranged.mean()) <= 1.2 * ranged.std()]
    for options, expected in (
        ({"include": (low, high)}, ranged),
        ({"include": (low, None)}, values[values >= low]),
        ({"include": (-np.inf, high)}, values[values <= high]),
        ({"include": (low, high), "include_sigma": 1.2}, kept),
    ):
        table = of_arrays(**options)
        assert table.rows[0]["pixels"] == len(expected) < len(values)
        np.testing.assert_allclose(table["stat_mean"], expected.mean())
        assert table["morph_volume"] == of_arrays()["morph_volume"]


def test_a_region_that_loses_all_its_values_keeps_its_shape():
    table = of_arrays(include=(5000, 6000), include_sigma=3)
    assert np.isnan(table["stat_mean"]) and table["morph_volume"] == of_arrays()["morph_volume"]
    assert table.rows[0]["pixels"] == 0 and table.rows[0]["note"]


def test_bins_of_a_width_start_at_the_included_range():
    values = CT[TUMOUR != 0]
    assert of_arrays(bin_width=25).rows[0]["levels"] == np.ptp(values) // 25 + 1
    table = of_arrays(bin_width=25, include=(-1000, None))
    assert table["ih_max"] == (values.max() + 1000) // 25 + 1
    assert of_arrays(bin_count=12)["ih_max"] == 12


@pytest.mark.parametrize("image", [GREY, RGB, DEEP])
@pytest.mark.parametrize("masks", [None, BOX])
def test_an_image_that_processing_leaves_alone_keeps_its_features(image, masks):
    table = extract(image, masks=masks, include=(-1, None))
    np.testing.assert_allclose(table.values, extract(image, masks=masks).values, 1e-9, 1e-12)


def test_an_image_is_processed_as_one_slice():
    values = DEEP + 0.25
    inside = whole_grid(BOX > 0, (0.5, 0.8), (1, 1), 1) >= 0.5 - 1e-6
    resampled = whole_grid(values, (0.5, 0.8), (1, 1), 1)
    table = extract(values, "firstorder", masks=BOX, spacing=(0.5, 0.8), resample=1)
    np.testing.assert_allclose(table.values, extract(resampled, "firstorder", masks=inside).values)
    assert table.rows[0]["spacing"] == "1x1"
    own = extract(dicom("a.dcm", DEEP, PixelSpacing=[0.5, 0.8]), "glcm", resample=1)
    assert own.rows[0]["pixels"] == resampled.size
    kept = extract(GREY, "glcm", objects=BOX // 255 * 9, include=(50, 200))
    assert kept.rows[0]["pixels"] == np.count_nonzero((GREY >= 50) & (GREY <= 200) & (BOX > 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spacing": 0}, "spacing must be above 0"),
        ({"spacing": (1, 1)}, r"one length or \(z, y, x\)"),
        ({"resample": (None, None, None)}, "resample must be one length"),
        ({"resample": -2}, "resample must be above 0"),
        ({"interpolation": "sinc"}, "choose from linear, cubic"),
        ({"normalize": True}, "normalize must be a number"),
        ({"include": (4, 1)}, "low then high"),
        ({"include": 3}, "low then high"),
        ({"include_sigma": np.nan}, "include_sigma must be a number"),
        ({"bin_count": 8, "bin_width": 2}, "not both"),
        ({"tile": 4}, "tile cannot be combined with volumes"),
        ({"size": 4}, "size cannot be combined"),
        ({"max_side": 4}, "max_side cannot be combined"),
        ({"features": "rich"}, "is for images, and these are volumes"),
        ({"preprocess": "median"}, "preprocess cannot be combined"),
        ({"features": "lbp"}, "(?i)lbp"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(OptionError, match=message):
        of_arrays(**options)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("resample", [None, (1.0,), (4.0,)])
@pytest.mark.parametrize("normalize", [None, 100])
def test_only_the_part_that_is_needed_is_kept(interpolation, resample, normalize):
    voxels, mask = clouds((6, 90, 150), sigma=1), np.zeros((6, 90, 150), bool)
    mask[1:4, 40:51, 70:83] = True
    voxels[2, 39, 75] = np.nan
    options = {"resample": resample, "interpolation": interpolation, "normalize": normalize}
    expected, copy = region_of(voxels, mask, **options), voxels.copy()
    whole, patch = weakref.ref(copy), Patch(mask).trimmed()
    processing = Processing(volumes=True, spacing=SPACING, **options)
    volume = ProcessedVolume(Volume(copy, Geometry(copy.shape)), processing)
    del copy
    volume.keep_only(patch.box)
    assert whole() is None
    np.testing.assert_equal(volume.region(patch, 1), expected)


@pytest.mark.parametrize("role", ["masks", "objects"])
def test_a_whole_scan_is_let_go_before_its_regions_are_resampled(role, monkeypatch):
    voxels, mask = np.zeros((40, 256, 256), np.float32), np.zeros((40, 256, 256), np.uint8)
    mask[10:20, 90:120, 90:120] = 1
    files = Scan(voxels).nifti("a.nii"), Scan(mask).nifti("m.nii")
    region, held = ProcessedVolume.region, []

    def watched(*arguments):
        held.append(max(each.size for each in tracemalloc.take_snapshot().traces))
        return region(*arguments)

    monkeypatch.setattr(ProcessedVolume, "region", watched)
    tracemalloc.start()
    try:
        extract(files[0], "firstorder_mean", resample=1, **{role: files[1]})
    finally:
        tracemalloc.stop()
    assert 0 < max(held) < voxels.nbytes / 2


@pytest.mark.parametrize("value_range", [(-200, 400), (-97, 613), (-1000, 3000), (50, 401)])
def test_bins_start_at_the_included_range_also_when_intensities_are_scaled(value_range):
    (low, high), values = value_range, CT[TUMOUR != 0].astype(float)
    for lowest in np.unique(values)[:60:3]:
        scaled = (values[values >= lowest].clip(low, high) - low) * 255 / (high - low)
        levels = (scaled - scaled.min()) // 25.0173 + 1
        given = {"value_range": value_range, "include": (lowest, None), "bin_width": 25.0173}
        assert of_arrays(features="ih_mean", **given)["ih_mean"] == pytest.approx(levels.mean())


@pytest.mark.parametrize("value_range", [None, "image", (100, 3000)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "bool"])
def test_a_spacing_leaves_the_levels_that_objects_share(dtype, value_range):
    image = np.random.default_rng(0).integers(0, 60, (50, 90)) * (1 + np.arange(90) // 30)
    image = (image % 2 if dtype == "bool" else image * (1 if dtype == "uint8" else 20)).astype(
        dtype
    )
    labels = np.zeros(image.shape, np.uint8)
    labels[5:45, 2:28], labels[5:45, 32:58] = 1, 2
    options = {"features": ["glcm", "focus_hise"], "objects": [labels], "value_range": value_range}
    plain, spaced = (
        extract([image], **options),
        extract([image], spacing=2, **options),
    )
    np.testing.assert_allclose(spaced.values, plain.values, 1e-9, 1e-12)
