"""DICOM series and files of several frames, as volumes."""

import os
import shutil
from pathlib import Path

import numpy as np
import pydicom
import pytest
import tifffile

from texfeat import ImageError, extract

from ...builders import dicom, write
from ...scans import CT, IMAGE, MASK, TUMOUR, Scan, assert_same_rows, of_arrays
from ...support import shared
from ..formats.test_dicom import item

SHUFFLED = [f"IM{k}" for k in (7, 2, 9, 1, 5, 3, 8, 4, 6)]
BACKWARDS = [f"IM{k}" for k in range(13, 4, -1)]


@pytest.fixture
def mask():
    return MASK.nifti("mask.nii.gz")


def contours(name, kind):
    data = item(SOPClassUID=kind, SOPInstanceUID="1.2.9")
    data.save_as(name, implicit_vr=True, enforce_file_format=True)
    return name


def frames(name, scan, order):
    groups = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[*scan.origin + k * scan.steps[0]])])
        for k in order
    ]
    for group, k in zip(groups, order, strict=True):
        rescale = item(RescaleSlope=1, RescaleIntercept=-10 * k)
        group.PixelValueTransformationSequence = [rescale]
    common = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[0.8, 0.7])],
    )
    stored = np.array([scan.voxels[k] + 10 * k for k in order], np.int16)
    tags = {"PerFrameFunctionalGroupsSequence": groups, "SharedFunctionalGroupsSequence": [common]}
    return dicom(name, stored, **tags)


def test_slices_are_sorted_by_position(mask):
    IMAGE.series("ct", SHUFFLED, lambda k: {"InstanceNumber": 4 * k % 9, "SliceThickness": 5})
    table = extract("ct", masks=mask)
    assert_same_rows(table)
    assert table.rows[0]["source"] == "ct"
    assert_same_rows(extract([f"ct/{name}" for name in sorted(SHUFFLED)], masks=mask))
    assert_same_rows(extract("ct/IM*", masks=mask))


@pytest.mark.parametrize("order", [(1, 0, 2), (2, 0, 1)])
def test_coronal_and_sagittal_series(order, mask):
    assert_same_rows(extract(IMAGE.permuted(*order).flipped(1).series("mr"), masks=mask))


def test_each_slice_has_its_own_rescale(mask):
    slopes = np.array([1, 1, 0.5, 2, 1, 0.125, 1, 1, 3])
    IMAGE.series("pet", tags_of=lambda k: {"RescaleSlope": slopes[k], "RescaleIntercept": -k})
    expected = of_arrays(CT * slopes[:, None, None] - np.arange(9)[:, None, None])
    assert_same_rows(extract("pet", masks=mask), expected)


def test_padding_is_left_out(mask):
    padded = np.where(np.arange(17) < 5, np.int16(-2000), CT)
    Scan(padded).series("ct", tags_of=lambda k: {"PixelPaddingValue": -2000 if k else None})
    padded = np.ma.masked_equal(padded, -2000)
    assert_same_rows(extract("ct", masks=mask), of_arrays(padded))
    assert of_arrays(padded).rows[0]["pixels"] == TUMOUR[..., 5:].sum()


@pytest.mark.parametrize("missing", [1, 4, 7])
def test_a_gap_is_refused(missing, mask):
    os.remove(f"{IMAGE.series('ct')}/{missing:02}.dcm")
    gap = rf"{missing - 1:02}.dcm and {missing + 1:02}.dcm are 5 mm apart, and others 2.5 mm"
    with pytest.raises(ImageError, match=gap):
        extract("ct", masks=mask)


@pytest.mark.parametrize("kept", [0, 140, 400, 900])
def test_a_damaged_slice_is_reported(kept):
    last = Path(IMAGE.series("ct"), "08.dcm")
    write(last, last.read_bytes()[:kept])
    Path("list.csv").write_text("path\nct\n")
    for source in ("ct", "list.csv"):
        with pytest.raises(ImageError, match=r"08\.dcm"):
            extract(source, volumes=True)


def test_series_in_one_folder_are_kept_apart(mask):
    IMAGE.series("study", [f"a{k}" for k in range(9)])
    Scan(CT // 2).series("study", [f"b{k}" for k in range(9)], uid="1.2.4")
    table = extract("study", masks=mask)
    assert_same_rows(table, of_arrays([CT, CT // 2]))
    assert [row["source"] for row in table.rows] == ["a0", "b0"]
    Path("list.csv").write_text(f"path,mask\nstudy,{mask}\n")
    with pytest.raises(ImageError, match=r"2 DICOM series \(files: 9 from a0, 9 from b0\)"):
        extract("list.csv")


def test_a_scout_is_no_slice_of_its_series(mask):
    Scan(CT[:1], IMAGE.steps[[1, 0, 2]]).series(IMAGE.series("ct"), ["scout.dcm"])
    table = extract("ct", masks=mask, on_error="nan")
    np.testing.assert_array_equal(table.values[:1], of_arrays().values)
    assert [each["source"] for each in table.failures] == ["scout.dcm"]


def test_slices_at_one_place_are_volumes_in_time(mask):
    Scan(CT // 2).series("dce", [f"a{k}" for k in range(9)], lambda k: {"InstanceNumber": 10 + k})
    IMAGE.series("dce")
    assert_same_rows(extract("dce", masks=mask), of_arrays([CT, CT // 2]))
    os.remove("dce/a3")
    with pytest.raises(ImageError, match="do not make whole volumes"):
        extract("dce", masks=mask)


def test_a_copy_of_a_slice_counts_once(mask):
    shutil.copy(f"{IMAGE.series('ct')}/03.dcm", "ct/03 (1).dcm")
    assert_same_rows(extract("ct", masks=mask))


def test_the_frames_of_one_file_are_sorted_and_rescaled(mask):
    assert_same_rows(extract(frames("a.dcm", IMAGE, [4, 8, 0, 2, 1, 3, 7, 6, 5]), masks=mask))
    with pytest.raises(ImageError, match="frame 2 and frame 3 are 5 mm apart"):
        extract(frames("a.dcm", IMAGE, [0, 1, 2, 4, 5, 6]), masks=mask)


def test_frames_without_places_are_in_order():
    dicom("a.dcm", CT, PixelSpacing=[0.8, 0.7], SpacingBetweenSlices=2.5)
    assert_same_rows(extract("a.dcm", masks=TUMOUR, volumes=True))


def test_slices_without_places_are_refused():
    IMAGE.series("ct", tags_of=lambda k: {"ImagePositionPatient": None})
    with pytest.raises(ImageError, match="does not say where it lies"):
        extract("ct", volumes=True)


@pytest.mark.parametrize("kind", ["RTSTRUCT", "SEG"])
def test_contours_and_segmentations_are_refused(kind, mask):
    uids = {"RTSTRUCT": pydicom.uid.RTStructureSetStorage, "SEG": pydicom.uid.SegmentationStorage}
    name = contours(f"{IMAGE.series('ct')}/own.dcm", uids[kind])
    Path("list.csv").write_text(f"path,mask\nct,{name}\n")
    for source, masks in (("ct", name), ("ct", None), ("list.csv", None)):
        with pytest.raises(ImageError, match=f"DICOM {kind}, .* export it as a NIfTI or NRRD"):
            extract(source, masks=masks, volumes=True)
    assert_same_rows(extract("ct", masks=mask))


@pytest.mark.parametrize("names", [None, SHUFFLED])
def test_a_stack_of_masks_follows_the_positions(names):
    tifffile.imwrite("mask.tif", TUMOUR)
    for stack in (TUMOUR, "mask.tif"):
        assert_same_rows(extract(IMAGE.series("ct", names), masks=stack, volumes=True))


@pytest.mark.parametrize("volumes", [False, True])
@pytest.mark.parametrize(
    "backwards", [{"names": BACKWARDS}, {"tags_of": lambda k: {"InstanceNumber": 9 - k}}]
)
def test_a_stack_of_masks_never_lands_upside_down(backwards, volumes):
    IMAGE.series("ct", **backwards)
    for regions in ({"masks": TUMOUR}, {"objects": TUMOUR}):
        with pytest.raises(ImageError, match="could land upside down"):
            extract("ct", volumes=volumes, **regions)


def test_a_stack_of_masks_for_slices_and_for_frames():
    counts = [row["pixels"] for row in extract(IMAGE.series("ct"), "glcm", masks=TUMOUR).rows]
    assert counts == TUMOUR.sum(axis=(1, 2)).tolist()
    with pytest.raises(ImageError, match="could land upside down"):
        extract(IMAGE.series("shuffled", SHUFFLED), masks=TUMOUR)
    with pytest.raises(ImageError, match="could land upside down"):
        extract(frames("a.dcm", IMAGE, range(8, -1, -1)), masks=TUMOUR, volumes=True)


@pytest.mark.parametrize("options", [{}, {"resample": 2, "bin_width": 25}])
def test_a_real_series_is_its_nifti(options):
    folder = shared("data", "volumes")
    mask = folder / "sts002_ct_mask.nii.gz"
    series = extract(folder / "sts002_ct_dicom" / "image", masks=mask, **options)
    assert_same_rows(series, extract(folder / "sts002_ct_image.nii.gz", masks=mask, **options))
    for masks in (None, folder / "sts002_ct_dicom" / "mask"):
        with pytest.raises(ImageError, match="RTSTRUCT"):
            extract(folder / "sts002_ct_dicom", masks=masks, volumes=True)


@pytest.mark.parametrize("uid", ["1.2.3", "1.2.4"])
def test_a_scout_that_says_so_is_passed_over(uid, mask):
    scout, kind = Scan(CT[:1], IMAGE.steps[[1, 0, 2]]), ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    scout.series(IMAGE.series("ct"), ["scout.dcm"], lambda k: {"ImageType": kind}, uid)
    Path("list.csv").write_text(f"path,mask\nct,{mask}\n")
    assert_same_rows(extract("list.csv"))
    assert_same_rows(table := extract("ct", masks=mask))
    assert table.notes == ["1 file was passed over: 1 DICOM scout"]
    assert len(extract("ct/scout.dcm", volumes=True)) == 1


def test_contours_are_named_also_where_slices_are_measured_singly():
    name = "own.dcm"
    data = item(SOPClassUID=pydicom.uid.RTStructureSetStorage, SOPInstanceUID="1.2.9")
    data.Modality = "RTSTRUCT"
    data.save_as(name, implicit_vr=True, enforce_file_format=True)
    with pytest.raises(ImageError, match="RTSTRUCT: export its contours"):
        extract(IMAGE.series("ct"), masks=name)


def test_a_list_of_masks_never_lands_upside_down():
    masks = list(TUMOUR)
    pixels = [row["pixels"] for row in extract(IMAGE.series("ct"), masks=masks).rows]
    assert pixels == TUMOUR.sum(axis=(1, 2)).tolist()
    with pytest.raises(ImageError, match="upside down"):
        extract(IMAGE.series("backwards", BACKWARDS), masks=masks)
