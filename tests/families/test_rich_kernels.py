"""The families of "rich", planes and scales, against the oracle on every instruction set."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texfeat
from texfeat import GLCM, GLRLM, LBP, Focus, Quantile, View

from .. import oracle, oracle_rich
from ..support import CONTENTS, assert_matches, blob, colour_photo, noise, photo

FAMILIES = ["xcorr", "quantile", "clbp", "scattering"]


def new_families(planes, scale=1):
    grey = planes("y", scale)
    return (
        oracle_rich.xcorr(planes, scale)
        | oracle_rich.quantiles(grey)
        | oracle_rich.clbp(grey)
        | oracle_rich.scattering(grey)
    )


def check(targets, image, mask=None, value_range=None, scale=1, max_side=None):
    planes = oracle_rich.Planes(image, mask, value_range, max_side=max_side)
    expected = new_families(planes, scale)
    features = [f"{name}(scale={scale})" for name in FAMILIES]
    for _ in targets():
        found = texfeat.extract(
            [image], features, masks=mask, value_range=value_range, max_side=max_side
        )
        assert_matches(found, expected)


def in_colour(make, shape):
    plane = make(shape)
    return np.dstack([plane, np.roll(plane, 1, 1), np.roll(plane, 2, 0)])


def test_a_worked_clbp():
    """The differences are 1, 1, 0, 0, 0, 0, 0 and 6. Their mean is 1."""
    image = np.uint8([[5, 5, 4], [5, 5, 4], [5, 5, 11]])
    assert texfeat.extract(image, "clbp")[f"clbp_{20 * 6 + 2 * 3 + 1}"] == 1


def test_a_worked_scattering():
    """A ramp of 3 a column has the energies 3, 3/√2, 0 and 3/√2, but for its two ends."""
    ramp = np.tile(np.arange(0, 30_000, 3), (9, 1))
    table = texfeat.extract(ramp, "scattering", value_range=(0, 255 * 128))
    mean = (3 + 3 * np.sqrt(2)) / 4 / 128 + 0.02
    expected = np.log([mean, 0.02 / mean, (3 / 128 + 0.02) / mean])
    np.testing.assert_allclose(table.values[0, :3], expected, atol=1e-4)


def test_worked_correlations():
    """Red alone varies, so U and V are Y over again."""
    image = np.zeros((40, 50, 3))
    image[..., 0] = photo((40, 50))
    table = texfeat.extract(image, "xcorr")
    for name in ("y_value_u_value", "y_slope_v_slope", "u_bend_v_bend", "y_saddle_u_saddle"):
        assert table[f"xcorr_{name}"] == pytest.approx(1, abs=1e-3)
    assert texfeat.extract(image[..., ::-1], "xcorr_y_value_v_value").values == pytest.approx(-1)


@pytest.mark.parametrize("content", CONTENTS)
def test_every_width_across_the_vector_boundaries(content, targets):
    for width in [*range(1, 36), 63, 64, 65, 66, 67, 127, 129, 130, 511, 513, 515, 1030]:
        check(targets, in_colour(CONTENTS[content], (3 + width % 7, width)))


@pytest.mark.parametrize("shape", [(1, 9), (2, 2), (57, 3), (48, 48), (131, 99), (700, 9)])
@pytest.mark.parametrize("scale", [1, 2, 8])
def test_heights_and_scales(shape, scale, targets):
    check(targets, colour_photo(shape), scale=scale)
    check(targets, photo(shape), scale=scale)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
@pytest.mark.parametrize("value_range", [None, (3, 90), "image"])
def test_pixel_types(dtype, value_range, targets):
    image = (colour_photo((53, 70)) * 0.47).astype(dtype)
    check(targets, image, None, value_range)
    check(targets, image, blob((53, 70)), value_range, scale=2)


def test_tiny_units_are_not_lost_under_the_floors():
    image = colour_photo((60, 70)).astype(float)
    usual, tiny = (texfeat.extract(image * unit, ["xcorr", "scattering"]) for unit in (1, 2**-30))
    tiny.values[0, tiny.names.index("scattering_mean")] += 30 * np.log(2)
    np.testing.assert_allclose(tiny.values, usual.values, atol=1e-12)


@pytest.mark.parametrize("wild", [1e7, -3e38])
def test_one_wild_pixel_leaves_every_feature_finite(wild):
    image = np.float32(colour_photo((60, 70)))
    image[0, 0] = image[30, 30] = wild
    assert np.isfinite(texfeat.extract(image, FAMILIES).values).all()


def test_a_faint_texture_on_a_large_offset(targets):
    check(targets, noise((50, 60)) % 4 + np.uint32(3_000_000_000))


@given(
    shape=st.tuples(st.integers(3, 70), st.integers(3, 90)),
    seed=st.integers(0, 99),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    scale=st.sampled_from([1, 2, 4]),
    max_side=st.none() | st.integers(3, 50),
    holes=st.sampled_from([0, 0.02, 0.4]),
)
def test_any_region(shape, seed, dtype, scale, max_side, holes, targets):
    mask = (blob(shape, seed) | (seed % 3 == 0)) & (noise(shape, seed) >= 256 * holes)
    mask[1, 1] = True
    check(targets, colour_photo(shape, seed).astype(dtype), mask, None, scale, max_side)


@pytest.mark.parametrize("masked", [False, True])
def test_a_region_in_several_bands(masked, targets):
    shape = 490, 1100
    image, mask = colour_photo(shape), blob(shape) if masked else None
    check(targets, image, mask)
    one, two = (texfeat.extract(image, FAMILIES, masks=mask, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.values, two.values)


@pytest.mark.parametrize("plane", "yuv")
@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize(
    ("dtype", "value_range"), [("u1", None), ("u1", (10, 200)), ("u2", None), ("f4", (0, 300))]
)
def test_the_other_families_on_any_plane_and_scale(plane, scale, dtype, value_range, targets):
    shape = 75, 90
    image, mask = colour_photo(shape).astype(dtype), blob(shape) | blob(shape, 1)
    region = oracle_rich.Planes(image, mask, value_range)(plane, scale)
    expected = oracle.glcm(region) | oracle.glrlm(region) | oracle.lbp(region)
    expected |= oracle.focus(region) | oracle_rich.quantiles(region)
    features = [View(each(), plane, scale) for each in (GLCM, GLRLM, LBP, Focus, Quantile)]
    for _ in targets():
        table = texfeat.extract(image, features, masks=mask, value_range=value_range)
        assert_matches(table, expected, span=255)


@given(
    values=st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.0, 1.0, 1 + 2**-52]), min_size=1),
    percents=st.sets(st.integers(0, 100), min_size=1).map(sorted),
)
def test_quantiles_of_any_values(values, percents):
    expected = oracle_rich.quantiles(oracle.Region([values]), percents)
    found = texfeat.extract([np.array([values])], Quantile(percents))
    assert found.values[0].tolist() == list(expected.values())


def test_the_whole_set(targets):
    image = colour_photo((230, 250))
    planes = oracle_rich.Planes(image, max_side=224)
    expected = oracle_rich.rich(planes)
    for _ in targets():
        table = texfeat.extract(image, "rich")
        assert table.names == list(expected)
        assert_matches(table, expected)
