"""One frame for every volume, and masks that are placed exactly or refused."""

import itertools

import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from texfeat import ImageError, extract

from ...scans import CT, IMAGE, MASK, SHAPE, SPACING, TUMOUR, Scan, assert_same_rows, of_arrays

ORDERS = st.sampled_from(list(itertools.permutations(range(3))))
FLIPS = st.sets(st.integers(0, 2))
BOX = slice(1, 7), slice(1, 9), slice(3, 13)


@pytest.mark.parametrize("options", [{}, {"resample": 1.1, "interpolation": "cubic"}])
def test_a_scan_gives_one_row_in_every_format(options):
    images = [
        IMAGE.nifti("a.nii"),
        IMAGE.nifti("a.nii.gz"),
        IMAGE.nifti("b.nii.gz", nibabel.Nifti2Image),
        IMAGE.nrrd("lps.nrrd"),
        IMAGE.nrrd("ras.nrrd", (-1, -1, 1), space="right-anterior-superior"),
        IMAGE.nrrd("las.nrrd", (1, -1, 1), space="LAS", encoding="raw"),
        IMAGE.series("series"),
    ]
    masks = MASK.nifti("m.nii.gz"), MASK.nrrd("m.nrrd"), MASK.series("m")
    expected = of_arrays(**options)
    for image, mask in itertools.product(images, masks):
        table = extract(image, masks=mask, volumes=True, **options)
        assert_same_rows(table, expected)
        assert table.rows[0]["spacing"] == ("1.1x1.1x1.1" if options else "2.5x0.8x0.7")


@given(ORDERS, FLIPS, ORDERS, FLIPS, st.booleans())
def test_the_order_of_storage_changes_nothing(order, flips, mask_order, mask_flips, is_cropped):
    mask = MASK.cropped(*BOX) if is_cropped else MASK
    mask = mask.flipped(*mask_flips).permuted(*mask_order).nrrd("m.nrrd")
    image = IMAGE.flipped(*flips).permuted(*order).nifti("a.nii")
    # These depend on which axis is which, and on which way the grid is centred.
    options = {"features": "ibsi(aggregation='2D_avg')", "resample": (None, 1, 0.5)}
    assert_same_rows(extract(image, masks=mask, **options), of_arrays(**options))


def test_a_mask_in_the_wrong_handedness_is_refused():
    mask = MASK.nrrd("m.nrrd", space="right-anterior-superior")
    with pytest.raises(ImageError, match=r"the mask m\.nrrd: .*(outside the image|not on)"):
        extract(IMAGE.nifti("a.nii"), masks=mask)


def test_an_oblique_scan_is_measured_on_its_own_grid():
    image, mask = IMAGE.rotated(), MASK.rotated().cropped(*BOX).flipped(0).permuted(2, 0, 1)
    for name in (image.nifti("a.nii"), image.nrrd("a.nrrd"), image.series("series")):
        assert_same_rows(extract(name, masks=mask.nifti("m.nii")))


def test_a_scan_at_45_degrees_has_one_frame_however_it_is_stored():
    turn = Rotation.from_euler("x", 45, degrees=True).as_matrix()
    image, mask = IMAGE.rotated(turn), MASK.rotated(turn).nrrd("m.nrrd")
    stored = image, image.permuted(1, 0, 2), image.permuted(2, 1, 0).flipped(1, 2)
    rows = [extract(each.nrrd("a.nrrd"), masks=mask).rows[0] for each in stored]
    assert len({row["spacing"] for row in rows}) == 1
    assert {row["pixels"] for row in rows} == {TUMOUR.sum()}


def test_noise_in_a_header_is_accepted():
    mask = MASK.moved(1e-3, -2e-3, 5e-3)._replace(steps=MASK.steps * (1 + 1e-5))
    assert_same_rows(extract(IMAGE.nifti("a.nii"), masks=mask.nrrd("m.nrrd")))


@pytest.mark.parametrize(
    "mask",
    [
        MASK.moved(0.07, 0, 0),
        MASK.moved(0, 0, 1.25),
        MASK._replace(steps=MASK.steps * 1.01),
        MASK._replace(voxels=TUMOUR[::2], steps=MASK.steps * [[2], [1], [1]]),
        MASK.rotated(Rotation.from_euler("z", 1, degrees=True).as_matrix()),
        MASK.moved(0.3, 0, 0)._replace(voxels=0 * TUMOUR),
    ],
)
def test_any_other_grid_is_refused_with_both_geometries(mask):
    image = r"the image is 9×14×17 voxels \(z, y, x\) of 2.5x0.8x0.7 mm, from \(-31.5, 12.25, 140\)"
    with pytest.raises(ImageError, match=rf"not on the image's grid. It is .* mm, from .*{image}"):
        extract(IMAGE.nifti("a.nii"), masks=mask.nifti("m.nii"))


def test_a_mask_may_be_larger_than_its_image_but_may_not_mark_more():
    image = IMAGE.cropped(*BOX).nifti("a.nii")
    assert_same_rows(extract(image, masks=MASK.nifti("m.nii")))
    with pytest.raises(ImageError, match="marks voxels that lie outside the image"):
        extract(image, masks=MASK.moved(0, 0, 5).nifti("m.nii"))


def test_a_mask_without_a_place_pairs_as_the_image_is_stored():
    image, mask = (each.flipped(0).permuted(0, 2, 1) for each in (IMAGE, MASK))
    tifffile.imwrite("m.tif", mask.voxels)
    for each in (mask.voxels, "m.tif"):
        assert_same_rows(extract(image.nifti("a.nii"), masks=each))
    with pytest.raises(
        ImageError, match=r"It is 14×17×9 voxels \(z, y, x\), and the image is 9×17"
    ):
        extract("a.nii", masks=mask.voxels.T)


def test_an_image_without_a_place_takes_its_mask_as_that_is_stored():
    mask = MASK._replace(steps=-MASK.steps).nifti("m.nii")
    assert_same_rows(extract(CT, masks=mask, spacing=SPACING))


def test_a_sheared_grid_is_refused():
    tilted = IMAGE._replace(steps=IMAGE.steps + np.array([[0, 0.6, 0], [0, 0, 0], [0, 0, 0]]))
    for name in (tilted.nifti("a.nii"), tilted.nrrd("a.nrrd"), tilted.series("series")):
        with pytest.raises(ImageError, match="not at right angles, as after a gantry tilt"):
            extract(name, volumes=True)


def test_a_mask_of_one_slice_lands_on_its_slice():
    one = MASK.cropped(slice(3, 4), slice(0, 14), slice(0, 17))
    expected = np.zeros(SHAPE, bool)
    expected[3] = TUMOUR[3]
    mask = Scan(one.voxels, one.steps * [[0.4], [1], [1]], one.origin).nrrd("m.nrrd")
    table = extract(IMAGE.flipped(0).nifti("a.nii"), "firstorder", masks=mask)
    assert_same_rows(table, of_arrays(mask=expected, features="firstorder"))
