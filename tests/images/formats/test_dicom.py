"""DICOM files, and segmentations of them."""

import os

import imagecodecs
import numpy as np
import pydicom
import pydicom.fileset
import pytest

import texfeat
from texfeat import ImageError

from ...builders import BOX, DEEP, GREY, SHAPE, STACK, assert_reads_as, dicom, pixel_counts
from ...support import blob

FRAMES = STACK.astype(np.uint16)
# Frame k has 100 (k + 1) pixels.
STRIPS = np.uint8([np.pad(np.ones((10, 10 * k)), ((0, 30), (0, 56 - 10 * k))) for k in range(1, 6)])


def item(**tags):
    data = pydicom.Dataset()
    data.update(tags)
    return data


def placed(name, frames, heights, segments=None, left=0, **tags):
    groups = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[left, 0, z])]) for z in heights
    ]
    for group, number in zip(groups, segments or (), strict=False):
        group.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=number)]
    return dicom(
        name, np.ascontiguousarray(frames), PerFrameFunctionalGroupsSequence=groups, **tags
    )


def write_dicom(pixels, photometric="MONOCHROME2", **tags):
    return dicom("a.dcm", pixels, photometric, 12, **tags)


def test_dicom_is_rescaled_and_inverted_once():
    rescale = {"RescaleSlope": 2, "RescaleIntercept": -1024}
    assert_reads_as(write_dicom(DEEP), DEEP)
    assert_reads_as(write_dicom(DEEP, **rescale), DEEP * 2.0 - 1024)
    inverse = {"PresentationLUTShape": "INVERSE"}
    assert_reads_as(write_dicom(4095 - DEEP, "MONOCHROME1", **inverse), DEEP)
    assert_reads_as(write_dicom(4095 - DEEP, "MONOCHROME1", **rescale), DEEP * 2.0 - 1024)
    assert_reads_as(write_dicom(STACK.astype(np.uint16)), STACK.astype(np.uint16))


def test_dicom_without_a_suffix_is_found_and_its_padding_left_out():
    pixels = np.where(blob(GREY.shape), GREY.astype(np.int16), np.int16(-2000))
    data = pydicom.dcmread(write_dicom(pixels))
    data.add_new("PixelPaddingValue", "US", 63536)
    os.mkdir("scan")
    data.save_as("scan/IM0001", implicit_vr=False, enforce_file_format=False)
    assert_reads_as("scan", pixels, masks=blob(GREY.shape))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [({"RescaleSlope": 0.5}, DEEP * 0.5), ({"RescaleIntercept": -9}, DEEP - 9.0)],
)
def test_a_slope_or_an_intercept_applies_alone(tags, expected):
    assert_reads_as(write_dicom(DEEP, **tags), expected)


def test_monochrome1_is_inverted_after_its_lookup_table():
    table = np.rint(4095 * np.log1p(np.arange(4096)) / np.log(4096)).astype("<u2")
    lut = pydicom.Dataset()
    lut.add_new("LUTDescriptor", "US", [4096, 0, 16])
    lut.add_new("LUTData", "OW", table.tobytes())
    assert_reads_as(write_dicom(DEEP, "MONOCHROME1", ModalityLUTSequence=[lut]), 4095 - table[DEEP])


def test_twelve_bit_lossy_jpeg():
    encoded = imagecodecs.jpeg8_encode(DEEP, bitspersample=12)
    data = pydicom.dcmread(write_dicom(DEEP))
    data.file_meta.TransferSyntaxUID = pydicom.uid.JPEGExtended12Bit
    data.PixelData = pydicom.encaps.encapsulate([bytes(encoded)])
    data.save_as("a.dcm")
    assert_reads_as("a.dcm", imagecodecs.jpeg8_decode(encoded))


def test_dicom_is_known_by_its_content():
    os.mkdir("in")
    for name in ("a.dcm", "b.IMA", "c.scan", "1.2.840.5"):
        dicom(f"in/{name}", DEEP)
    bare = pydicom.dcmread("in/a.dcm")
    bare.preamble = None
    del bare.file_meta
    bare.save_as("in/implicit", implicit_vr=True, little_endian=True)
    bare.save_as("in/explicit.img", implicit_vr=False, little_endian=True)
    assert_reads_as("in", [DEEP] * 6)


def test_the_index_of_a_disc_is_passed_over():
    study = {"StudyDate": "20200101", "StudyTime": "1200", "StudyID": "1", "Modality": "OT"}
    series = {"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.2.3", "SeriesNumber": 1}
    tags = study | series | {"PatientID": "1", "PatientName": "X", "InstanceNumber": 1}
    disc = pydicom.fileset.FileSet()
    disc.add(pydicom.dcmread(dicom("one.dcm", DEEP, **tags)))
    disc.write("disc")
    assert assert_reads_as("disc", DEEP).notes[-1] == "1 file was passed over: 1 without a suffix"


def test_the_frames_of_a_segmentation_pair_by_their_places():
    placed("a.dcm", FRAMES, range(5))
    reversed_order = placed("s.dcm", STRIPS[::-1], [4, 3, 2, 1, 0])
    assert pixel_counts("a.dcm", masks=reversed_order) == [100, 200, 300, 400, 500]
    without_empty_frames = placed("s.dcm", STRIPS[[3, 1]], [3, 1])
    assert pixel_counts("a.dcm", masks=without_empty_frames) == [0, 200, 0, 400, 0]


def test_frames_at_one_place_pair_in_order():
    series = placed("a.dcm", FRAMES, [7] * 5)
    assert pixel_counts(series, masks=placed("s.dcm", STRIPS, [7] * 5)) == [100, 200, 300, 400, 500]


def test_segments_are_one_mask_or_several_objects():
    placed("a.dcm", FRAMES[:2], range(2))
    placed("s.dcm", [STRIPS[0], BOX // 255, STRIPS[2]], [0, 0, 1], segments=[2, 5, 2])
    assert pixel_counts("a.dcm", masks="s.dcm") == [300, 300]
    rows = texfeat.extract("a.dcm", objects="s.dcm").rows
    assert [(r["page"], r["object"], r["pixels"]) for r in rows] == [
        (0, 2, 100),
        (0, 5, 200),
        (1, 2, 300),
    ]
    with pytest.raises(ImageError, match="overlap"):
        texfeat.extract("a.dcm", objects=placed("s.dcm", STRIPS[:2], [0, 0], segments=[1, 2]))


@pytest.mark.parametrize(
    "other",
    [{"left": 3}, {"ImageOrientationPatient": [-1, 0, 0, 0, 1, 0]}, {"FrameOfReferenceUID": "1.3"}],
)
def test_a_segmentation_of_another_place_is_refused(other):
    tags = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "FrameOfReferenceUID": "1.2"}
    placed("a.dcm", FRAMES, range(5), **tags)
    with pytest.raises(ImageError, match="where the image has none"):
        texfeat.extract("a.dcm", masks=placed("s.dcm", STRIPS, range(5), **tags | other))


def test_a_mask_is_what_a_viewer_shows_of_it():
    inverted = dicom("i.dcm", 1 - BOX // 255, "MONOCHROME1")
    with_its_images_rescale = dicom("r.dcm", BOX, RescaleIntercept=-1024, RescaleSlope=1)
    for name in (inverted, with_its_images_rescale):
        assert pixel_counts(np.ones(SHAPE), masks=name) == [200]


def test_one_segmentation_serves_a_series_of_slices():
    os.mkdir("series")
    for k in range(4):
        dicom(f"series/{k}.dcm", FRAMES[k], ImagePositionPatient=[0, 0, k])
    placed("s.dcm", STRIPS[[2, 0]], [2, 0])
    assert pixel_counts("series", masks="s.dcm") == [100, 0, 300, 0]
    for mask in (placed("s.dcm", STRIPS[:2], [0, 1], left=3), placed("one.dcm", STRIPS[0], [9])):
        with pytest.raises(ImageError, match="where the image has none"):
            texfeat.extract("series", masks=mask)
    placed("series/s.dcm", STRIPS, range(5), SOPClassUID=pydicom.uid.SegmentationStorage)
    assert len(texfeat.extract("series")) == 4
