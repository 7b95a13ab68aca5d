"""Volumes as masks and as label images."""

from pathlib import Path

import nibabel
import numpy as np
import pytest

from texfeat import ImageError, extract

from ...scans import CT, IMAGE, SHAPE, TUMOUR, Scan, assert_same_rows, of_arrays

LABELS = TUMOUR * np.select([np.arange(17) < 6, np.arange(17) < 9], [7, 2], 70_000)
ASCENDING = [2, 7, 70_000]


def each_label(**options):
    return of_arrays([CT] * 3, [label == LABELS for label in ASCENDING], **options)


@pytest.mark.parametrize("options", [{}, {"resample": 0.6, "include_sigma": 2}])
def test_each_label_gives_a_row(options):
    labels = Scan(LABELS.astype(np.int32)).flipped(1).nrrd("labels.nrrd")
    table = extract(IMAGE.nifti("a.nii"), objects=labels, **options)
    assert_same_rows(table, each_label(**options))
    assert [row["object"] for row in table.rows] == ASCENDING


def test_a_mask_of_several_labels_is_not_merged():
    with pytest.raises(ImageError, match=r"several labels \(2, 7, 70000\): give it as objects"):
        of_arrays(mask=LABELS)


@pytest.mark.parametrize("value", [True, np.uint8(255), np.int16(-3), np.float32(4)])
def test_a_mask_of_one_value_is_one_region(value):
    assert_same_rows(of_arrays(mask=TUMOUR.astype(bool) * value))


def test_labels_are_rounded():
    noisy = LABELS + np.random.default_rng(0).normal(0, 1e-4, SHAPE)
    noisy[0, 0, 0] = np.nan
    assert_same_rows(of_arrays(mask=None, objects=noisy), each_label())
    # Asked for integers, nibabel stores floats with a slope and an intercept.
    nibabel.Nifti1Image(3.0 * TUMOUR.T, IMAGE.ras, dtype=np.int16).to_filename("m.nii")
    assert nibabel.load("m.nii").dataobj.slope != 1
    table = extract(IMAGE.nifti("a.nii"), objects="m.nii")
    assert_same_rows(table)
    assert table.rows[0]["object"] == 3


def test_probabilities_are_refused():
    with pytest.raises(ImageError, match="it holds fractions"):
        of_arrays(mask=TUMOUR * np.linspace(0.5, 1, 17))


def test_a_mask_cuts_objects():
    table = of_arrays(mask=np.broadcast_to(np.arange(17) > 6, SHAPE), objects=LABELS)
    counts = [np.count_nonzero(LABELS[..., 7:] == label) for label in ASCENDING]
    assert [row["pixels"] for row in table.rows] == counts and counts[1] == 0


def test_the_pieces_of_a_black_and_white_volume_are_objects():
    pieces = np.zeros(SHAPE, bool)
    pieces[1:3, 1:3, 1:3] = pieces[3:6, 3:6, 3:6] = True
    assert [row["pixels"] for row in of_arrays(mask=None, objects=pieces).rows] == [8, 27]


@pytest.mark.parametrize("options", [{}, {"resample": 1}])
def test_nothing_to_measure(options):
    table = of_arrays(mask=0 * TUMOUR, **options)
    assert np.isnan(table.values).all()
    assert table.rows[0]["pixels"] == 0 and table.rows[0]["note"]
    table = of_arrays(mask=None, objects=0 * TUMOUR, **options)
    assert len(table) == 0 and "no objects" in table.notes[0]


def test_a_pyradiomics_manifest_chooses_a_label():
    IMAGE.nrrd("a.nrrd"), Scan(LABELS.astype(np.int32)).nrrd("m.nrrd")
    lines = [f"a.nrrd,m.nrrd,{label}" for label in ASCENDING]
    Path("list.csv").write_text("\n".join(["Image,Mask,Label", *lines]))
    table = extract("list.csv")
    assert_same_rows(table, each_label())
    assert [row["object"] for row in table.rows] == ASCENDING and "Label" not in table.rows[0]
    Path("list.csv").write_text("Image,Mask,Label\na.nrrd,m.nrrd,\na.nrrd,m.nrrd,2\n")
    with pytest.raises(ImageError, match=r"no label 1, .*it has 2, 7, 70000"):
        extract("list.csv")


@pytest.mark.parametrize(
    "text", ["Image,Mask,Label\n{0},0\n{0},1", "image,mask,label\n{0},2\n{0},1"]
)
def test_other_label_columns_are_classes(text):
    Path("list.csv").write_text(
        text.format(f"{IMAGE.nrrd('a.nrrd')},{Scan(TUMOUR).nrrd('m.nrrd')}")
    )
    table = extract("list.csv")
    assert_same_rows(table, of_arrays([CT, CT]))
    assert table.rows[1].get("Label", table.rows[1].get("label")) == "1"
