"""Masks, objects and tiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texfeat
from texfeat import GLCM, GLRLM, LBP, ImageError

from .. import oracle
from ..support import HARALICK, assert_matches, blob, clouds, noise, photo

FOUR_LEVELS = {"value_range": (0, 3)}


def one(image, family, **options):
    return texfeat.extract(image, family, **options).values.item()


@given(
    st.tuples(st.integers(2, 70), st.integers(2, 140)),
    st.integers(0, 99),
    st.sampled_from(["blob", "specks", "sparse"]),
    st.sampled_from(["uint8", "uint16"]),
)
def test_any_mask_matches_the_oracle(targets, shape, seed, kind, dtype):
    image = photo(shape, seed).astype(dtype)
    speckle = noise(shape, seed + 1)
    mask = {"blob": blob(shape, seed), "specks": speckle > 40, "sparse": speckle > 245}[kind]
    mask[-1, 0] = True
    expected = oracle.features(image, mask)
    sampled = oracle.lbp(oracle.Region(image, mask), 10, 1.5)
    for _ in targets():
        table = texfeat.extract(image, masks=mask)
        assert_matches(table, expected, span=None if dtype == "uint8" else 255)
        assert table.rows[0]["pixels"] == mask.sum()
        assert ("note" in table.rows[0]) == np.isnan(table.values).any()
        assert_matches(texfeat.extract(image, LBP(10, 1.5), masks=mask), sampled)


def test_a_mask_across_many_tiles(targets):
    image, mask = photo((260, 560)), clouds((260, 560), 5, sigma=25) > 0.45
    expected = oracle.features(image, mask)
    for _ in targets():
        assert_matches(texfeat.extract(image, masks=mask), expected)


@given(st.integers(0, 99), st.sampled_from([np.nan, np.inf, -1e300, 77]))
def test_pixels_outside_the_mask_do_not_matter(seed, junk):
    image, mask = clouds((40, 50), seed), blob((40, 50), seed)
    table = texfeat.extract([image, np.where(mask, image, junk)], masks=mask)
    np.testing.assert_array_equal(table.values[0], table.values[1])


def test_a_rectangle_is_the_crop():
    image, mask = photo((60, 70)), np.zeros((60, 70), np.uint8)
    mask[7:41, 13:66] = 255
    features = ["glcm", "glrlm", "lbp", "focus", LBP(5, 2.2)]
    np.testing.assert_array_equal(
        texfeat.extract(image, features, masks=mask).values,
        texfeat.extract(image[7:41, 13:66], features).values,
    )


def test_values_that_are_missing_lie_outside():
    image, mask = clouds((40, 50)).astype(np.float32), blob((40, 50))
    holes = np.where(mask, image, np.where(noise((40, 50)) > 128, np.nan, -np.inf))
    table = texfeat.extract([holes.astype(np.float32), np.ma.array(image, mask=~mask)])
    for row in range(2):
        assert_matches(table, oracle.features(image, mask), row, span=1)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_objects_match_the_oracle_and_share_one_range(dtype, targets):
    labels = np.array([0, 70000, 1, 256, -4])[(clouds((60, 150), 3, sigma=5) * 4.99).astype(int)]
    image = np.where(labels, photo((60, 150)) // 2 + 50, noise((60, 150))).astype(dtype)
    mask = noise((60, 150)) > 10
    for _ in targets():
        table = texfeat.extract(image, objects=labels, masks=mask)
        assert [row["object"] for row in table.rows] == [-4, 1, 256, 70000]
        for k, row in enumerate(table.rows):
            part = labels == row["object"]
            assert row["pixels"] == (part & mask).sum()
            expected = oracle.features(image, mask & (labels != 0), part=part)
            assert_matches(table, expected, k, span=None if dtype == "uint8" else 255)


@pytest.mark.parametrize("dtype", ["uint8", "int16", ">u2", "uint64", "float32"])
def test_labels_of_any_type(dtype):
    image, mask = photo((30, 40)), blob((30, 40))
    table = texfeat.extract(image, objects=mask.astype(dtype))
    np.testing.assert_array_equal(table.values, texfeat.extract(image, masks=mask).values)
    assert table.rows == [{"source": 0, "object": 1, "pixels": mask.sum()}]


def test_labels_must_be_whole():
    with pytest.raises(ImageError, match="whole numbers"):
        texfeat.extract(noise((9, 9)), objects=clouds((9, 9)))


def test_an_image_without_objects_has_no_rows_and_says_so():
    table = texfeat.extract(noise((9, 9)), objects=np.zeros((9, 9), int))
    assert table.shape == (0, 116)
    assert "1 label image has no objects" in table.notes[0]


def test_an_object_lost_to_resizing_keeps_its_row():
    labels = np.zeros((40, 40), int)
    labels[0, 0], labels[10:30, 10:30] = 5, 9
    table = texfeat.extract([photo((40, 40))] * 2, objects=labels, size=10)
    assert [(row["object"], row["pixels"]) for row in table.rows] == [(5, 0), (9, 25)] * 2
    assert np.isnan(table.values).all(1).tolist() == [True, False] * 2


def test_tiles_are_crops_that_share_the_image_range():
    image = (clouds((50, 70)) * 4000).astype(np.uint16)
    table = texfeat.extract(image, tile=(32, 30))
    corners = [(row["tile_row"], row["tile_col"]) for row in table.rows]
    assert corners == [(r, c) for r in (0, 32) for c in (0, 30, 60)]
    for k, (r, c) in enumerate(corners):
        part = np.zeros(image.shape, bool)
        part[r : r + 32, c : c + 30] = True
        assert table.rows[k]["pixels"] == part.sum()
        assert_matches(table, oracle.features(image, part=part), k, span=4000)


def test_regions_do_not_depend_on_the_thread_count():
    image, labels = photo((400, 400)), np.arange(100).reshape(10, 10).repeat(40, 0).repeat(40, 1)
    for options in ({"objects": labels}, {"tile": 37}):
        first, *others = (texfeat.extract(image, n_jobs=n, **options) for n in (1, 2, 5))
        for other in others:
            np.testing.assert_array_equal(other.values, first.values)
            assert other.rows == first.rows


@pytest.mark.parametrize(
    ("statistic", "options", "expected"),
    [
        ("contrast", {"angles": 45}, 4 / 9),
        ("contrast", {"angles": 135}, 16 / 9),
        ("contrast", {"angles": 135, "distances": 2}, 6.5),
        ("contrast", {"angles": 0}, 7 / 12),
        ("difference_variance", {"angles": 0}, 0.40972),
        ("sum_variance", {"angles": 0}, 3.5764),
    ],
)
def test_haralicks_example_by_hand(statistic, options, expected):
    family = GLCM(4, statistics=statistic, **options)
    value = one(HARALICK, family, masks=np.ones((4, 4)), **FOUR_LEVELS)
    assert value == pytest.approx(expected, rel=1e-5)


def test_background_makes_no_pairs():
    assert one([[5, 5, 0], [5, 5, 0]], "glcm_contrast", masks=[[1, 1, 0], [1, 1, 0]]) == 0


def test_a_run_ends_at_the_mask():
    family = GLRLM(angles=0, statistics=["short_run_emphasis", "run_percentage"])
    table = texfeat.extract([[1, 1, 1, 1]], family, masks=[[1, 1, 0, 1]])
    assert table.values.tolist() == [[0.625, 2 / 3]]


def test_nothing_to_count_is_nan_with_a_reason():
    far = texfeat.extract(HARALICK, GLCM(4, distances=5), **FOUR_LEVELS)
    assert np.isnan(far.values).all()
    assert "no pair" in far.rows[0]["note"]

    speck = texfeat.extract(HARALICK, objects=np.pad([[1]], (1, 2)))
    finite = [name for name in speck.names if not np.isnan(speck[name])]
    assert finite == speck.names[22:29]
    assert all(family in speck.rows[0]["note"] for family in ("GLCM", "LBP", "focus"))

    empty = texfeat.extract(HARALICK, masks=np.zeros((4, 4)))
    assert np.isnan(empty.values).all()
    assert empty.rows == [{"source": 0, "pixels": 0, "note": "the region has no pixels"}]


def test_lbp_ties_do_not_depend_on_brightness_or_position():
    dark = photo((50, 60)) // 40
    codes = texfeat.lbp_codes(dark, 16, 2)
    np.testing.assert_array_equal(texfeat.lbp_codes(dark + 100, 16, 2), codes)
    np.testing.assert_array_equal(texfeat.lbp_codes(dark[7:, 11:], 16, 2), codes[7:, 11:])


def test_masks_must_fit_their_images():
    images = noise((3, 20, 30))
    with pytest.raises(ImageError, match=r"20×30 .* the mask is 30×20"):
        texfeat.extract(images, masks=np.ones((30, 20)))
    with pytest.raises(ValueError, match="fewer masks than images"):
        texfeat.extract(images, masks=np.ones((2, 20, 30)))
    with pytest.raises(ValueError, match="more label images than images"):
        texfeat.extract(images, objects=np.ones((4, 20, 30), int))
