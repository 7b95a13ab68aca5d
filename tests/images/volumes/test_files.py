"""NIfTI, NRRD, stacks of pages and arrays."""

import gzip
import sys
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
import xarray

from texfeat import ImageError, extract
from texfeat.images.picture import Reading
from texfeat.images.volumes.opening import read_volumes

from ...builders import GREY, write
from ...scans import CT, IMAGE, MASK, SHAPE, SPACING, TUMOUR, Scan, assert_same_rows, of_arrays
from ...support import noise, save

TIMES = np.stack([CT, CT // 2, -CT])


def with_header(name, **fields):
    """Change a header's bytes, past nibabel's own corrections."""
    content = Path(name).read_bytes()
    header = nibabel.Nifti1Header(content[:348], check=False)
    for key, value in fields.items():
        header[key] = value
    return write(name, header.binaryblock + content[348:])


@pytest.mark.parametrize("options", [{}, {"resample": 1}, {"normalize": 10}])
@pytest.mark.parametrize(("slope", "intercept"), [(1, -1024), (0.25, 3), (-2, 0)])
def test_nifti_is_scaled(slope, intercept, options):
    name = with_header(IMAGE.nifti("a.nii"), scl_slope=slope, scl_inter=intercept)
    expected = of_arrays(CT * float(slope) + intercept, **options)
    assert_same_rows(extract(name, masks=TUMOUR, **options), expected)


@pytest.mark.parametrize("slope", [0, np.nan])
def test_a_slope_of_nothing_is_no_slope(slope):
    name = with_header(IMAGE.nifti("a.nii"), scl_slope=slope, scl_inter=5)
    assert_same_rows(extract(name, masks=TUMOUR))


@pytest.mark.parametrize(("code", "unit", "per_mm"), [(1 + 8, "m", 1e-3), (3, "um", 1e3)])
def test_lengths_become_millimetres(code, unit, per_mm):
    scan = Scan(CT, IMAGE.steps * per_mm, IMAGE.origin * per_mm)
    nifti = with_header(scan.nifti("a.nii"), xyzt_units=code)
    for name in (nifti, scan.nrrd("a.nrrd", **{"space units": [unit] * 3})):
        assert_same_rows(extract(name, masks=MASK.nrrd("m.nrrd")), rtol=1e-6)


def test_the_sform_comes_before_the_qform():
    image = nibabel.Nifti1Image(CT.T, None)
    image.set_qform(IMAGE.moved(0, 0, 5).ras, 1)
    image.set_sform(IMAGE.ras, 2)
    image.to_filename("a.nii")
    assert_same_rows(extract("a.nii", masks=MASK.nrrd("m.nrrd")))
    shifted = extract(with_header("a.nii", sform_code=0), masks=MASK.moved(0, 0, 5).nrrd("m.nrrd"))
    assert_same_rows(shifted)


def test_a_left_handed_qform():
    scan = IMAGE.flipped(0)
    image = nibabel.Nifti1Image(scan.voxels.T, None)
    image.set_qform(scan.ras, 1)
    image.to_filename("a.nii")
    assert_same_rows(extract("a.nii", masks=MASK.nrrd("m.nrrd")))


def test_files_with_a_spacing_but_no_place():
    with_header(IMAGE.nifti("a.nii"), sform_code=0, qform_code=0)
    nrrd.write("a.nrrd", CT.T, {"spacings": SPACING[::-1]})
    for name in ("a.nii", "a.nrrd"):
        assert_same_rows(extract(name, masks=MASK.nifti("m.nii")))
        with pytest.raises(ImageError, match="not on the image's grid"):
            extract(name, masks=MASK._replace(steps=2 * MASK.steps).nifti("m.nii"))


def test_a_given_spacing_is_only_for_input_without_one():
    table = extract(IMAGE.nifti("a.nii"), masks=TUMOUR, spacing=9)
    assert_same_rows(table)
    assert "a spacing of their own" in table.notes[0]
    bare = of_arrays(spacing=None)
    assert "spacing" not in bare.rows[0] and "had no spacing" in bare.notes[0]
    assert bare["morph_vol_approx"] == TUMOUR.sum()
    with pytest.raises(ImageError, match="no spacing to resample from"):
        of_arrays(spacing=None, resample=2)


@pytest.mark.parametrize("dtype", [">i2", "<f4", ">f8", "<i8"])
@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
def test_types_and_encodings(dtype, encoding):
    scan = Scan(CT.astype(dtype))
    assert_same_rows(extract(scan.nrrd("a.nrrd", encoding=encoding), masks=TUMOUR))
    header = nibabel.Nifti1Header(endianness=dtype[0])
    nibabel.Nifti1Image(scan.voxels.T, scan.ras, header, dtype=dtype).to_filename("a.nii.gz")
    assert_same_rows(extract("a.nii.gz", masks=TUMOUR))


def test_a_file_of_four_axes_gives_a_row_for_each_volume():
    nibabel.Nifti1Image(TIMES.T, IMAGE.ras).to_filename("a.nii.gz")
    header = {"space": "LPS", "space origin": IMAGE.origin}
    directions = [[np.nan] * 3, *IMAGE.steps[::-1]]
    nrrd.write("a.nrrd", np.moveaxis(TIMES.T, 3, 0), header | {"space directions": directions})
    nrrd.write("b.nrrd", TIMES.T, header | {"space directions": np.roll(directions, -1, 0)})
    tifffile.imwrite("a.tif", TIMES, metadata={"axes": "TZYX"})
    tifffile.imwrite(
        "b.tif", TIMES.swapaxes(0, 1), photometric="minisblack", metadata={"axes": "ZTYX"}
    )
    np.save("a.npy", TIMES)
    for name in ("a.nii.gz", "a.nrrd", "b.nrrd", "a.tif", "b.tif", "a.npy"):
        table = extract(name, masks=MASK.nifti("m.nii"), spacing=SPACING)
        assert_same_rows(table, of_arrays(TIMES))
        assert [row["page"] for row in table.rows] == [0, 1, 2]


def test_a_mask_of_four_axes_has_one_volume_for_each():
    masks = np.stack([TUMOUR, TUMOUR[::-1], 1 - TUMOUR])
    nibabel.Nifti1Image(TIMES.T, IMAGE.ras).to_filename("a.nii")
    nibabel.Nifti1Image(masks.T, IMAGE.ras).to_filename("m.nii")
    assert_same_rows(extract("a.nii", masks="m.nii"), of_arrays(TIMES, masks))
    with pytest.raises(ImageError, match="it has 3 volumes or layers, and the image has 1"):
        extract(IMAGE.nifti("b.nii"), masks="m.nii")


def test_files_of_two_axes_are_one_slice():
    nibabel.Nifti1Image(CT[3].T, IMAGE.ras).to_filename("a.nii")
    nrrd.write("a.nrrd", CT[3].T, {"space dimension": 2, "space directions": np.diag([0.7, 0.8])})
    for name, thick in (("a.nii", 2.5), ("a.nrrd", 1)):
        table = extract(name, "firstorder", masks=TUMOUR[3:4])
        assert_same_rows(
            table, of_arrays(CT[3:4], TUMOUR[3:4], "firstorder", spacing=(thick, 0.8, 0.7))
        )
        assert table.rows[0]["spacing"] == f"{thick}x0.8x0.7"


def test_gzip_of_several_members():
    content = Path(IMAGE.nifti("a.nii")).read_bytes()
    parts = (content[first : first + 300] for first in range(0, len(content), 300))
    assert_same_rows(extract(write("a.nii.gz", b"".join(map(gzip.compress, parts))), masks=TUMOUR))
    assert_same_rows(extract(write("b.nii.gz", gzip.compress(content + bytes(9))), masks=TUMOUR))
    header, _, data = Path(IMAGE.nrrd("a.nrrd")).read_bytes().partition(b"\n\n")
    data = gzip.decompress(data)
    write("a.nrrd", header + b"\n\n" + gzip.compress(data[:999]) + gzip.compress(data[999:]))
    assert_same_rows(extract("a.nrrd", masks=TUMOUR))


@pytest.mark.parametrize("lead", [1 << 20, 0])
@pytest.mark.parametrize("level", [0, 1])
def test_inflating_in_place_survives_data_that_does_not_shrink(level, lead, monkeypatch):
    monkeypatch.setattr("texfeat.images.volumes.payload.LEAD_BYTES", lead)
    voxels = noise((40, 256, 256))
    voxels[:20] = 0
    content = Path(Scan(voxels).nifti("a.nii")).read_bytes()
    (volume,) = read_volumes(write("a.nii.gz", gzip.compress(content, level)), Reading())
    np.testing.assert_array_equal(volume.voxels, voxels)


@pytest.mark.parametrize("kept", [0.01, 0.06, 0.5, 0.999])
def test_a_truncated_file_fails(kept):
    names = [IMAGE.nifti("a.nii"), IMAGE.nifti("a.nii.gz"), IMAGE.nrrd("a.nrrd")]
    names += [IMAGE.nrrd(f"{each}.nrrd", encoding=each) for each in ("raw", "bzip2")]
    for name in names:
        content = Path(name).read_bytes()
        write(name, content[: int(kept * len(content))])
    short = Path("a.nii").read_bytes()
    table = extract([*names, write("whole_gzip.nii.gz", gzip.compress(short))], on_error="nan")
    assert len(table.failures) == 6 and np.isnan(table.values).all()
    assert all(
        "damaged" in each["reason"] or "truncated" in each["reason"] for each in table.failures
    )


def test_a_changed_byte_fails():
    content = bytearray(gzip.compress(Path(IMAGE.nifti("a.nii")).read_bytes(), 0))
    content[2000] ^= 1
    with pytest.raises(ImageError, match="damaged"):
        extract(write("a.nii.gz", content))


def test_a_volume_past_the_limit_is_refused_from_its_header():
    with_header(IMAGE.nifti("a.nii"), dim=[3, 2000, 2000, 2000, 1, 1, 1, 1])
    write("a.nrrd", Path(IMAGE.nrrd("a.nrrd")).read_bytes().replace(b"17 14 9", b"2000 2000 2000"))
    for name in ("a.nii", "a.nrrd"):
        with pytest.raises(ImageError, match="2000×2000×2000, past the limit"):
            extract(name)
    with pytest.raises(ImageError, match=r"resampled, the region would be .* past the limit"):
        of_arrays(resample=0.001)


def test_what_is_not_read_says_what_to_do():
    nibabel.Nifti1Pair(CT.T, IMAGE.ras).to_filename("pair.hdr")
    colours = np.zeros(SHAPE, [(name, "u1") for name in "RGB"])
    nibabel.Nifti1Image(colours, IMAGE.ras).to_filename("colours.nii")
    save("a.png", GREY)
    for name, reason in {
        "pair.hdr": r"saved as one \.nii",
        "colours.nii": "colours",
        IMAGE.nrrd("a.nhdr"): r"save it as one \.nrrd",
        Scan(CT.astype(np.complex64)).nifti("complex.nii"): "complex",
        with_header(IMAGE.nifti("flat.nii"), srow_x=0): "no valid size",
        "a.png": "one 2-D image, and no volume",
    }.items():
        with pytest.raises(ImageError, match=reason):
            extract(name, volumes=True)


@pytest.mark.parametrize(("module", "name"), [("nibabel", "a.nii"), ("nrrd", "a.nrrd")])
def test_the_extra_is_named(module, name, monkeypatch):
    IMAGE.nifti("a.nii"), IMAGE.nrrd("a.nrrd")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImageError, match=r"install texfeat\[volumes\]"):
        extract(name)


def test_a_tiff_has_the_spacing_of_imagej_or_of_ome():
    about = {"axes": "ZYX", "spacing": 2500, "unit": "um"}
    tifffile.imwrite("a.tif", CT, imagej=True, resolution=((1, 700), (1, 800)), metadata=about)
    sizes = {f"PhysicalSize{axis}": 1000 * each for axis, each in zip("ZYX", SPACING, strict=True)}
    tifffile.imwrite("a.ome.tif", CT, metadata={"axes": "ZYX"} | sizes)
    for name in ("a.tif", "a.ome.tif"):
        assert_same_rows(extract(name, masks=TUMOUR, volumes=True))


def test_pages_written_one_by_one_are_a_volume_if_they_are_alike():
    for page in CT:
        tifffile.imwrite("a.tif", page, append=True)
    assert_same_rows(of_arrays("a.tif"))
    tifffile.imwrite("a.tif", CT[0, :5], append=True)
    with pytest.raises(ImageError, match=r"differ in shape \(14×17 and 5×17\)"):
        of_arrays("a.tif")


def test_each_channel_of_a_volume_has_its_columns():
    stains = np.stack([CT, CT // 3], axis=1)
    tifffile.imwrite("a.tif", stains, imagej=True, metadata={"axes": "ZCYX"})
    expected = np.hstack([of_arrays(each).values for each in (CT, CT // 3)])
    named = xarray.DataArray(stains.T, dims=("x", "y", "c", "z"))
    for given, axis in (("a.tif", None), (stains, 1), (named, None)):
        table = of_arrays(given, channels="each", channel_axis=axis)
        np.testing.assert_array_equal(table.values, expected)
        assert table.names[-1].endswith("_c1")
    with pytest.raises(ImageError, match="it has 2 channels"):
        of_arrays("a.tif")


def test_a_colour_volume_is_measured_in_grey():
    colours = noise((3, 20, 20, 3))
    grey = ((colours @ [19595, 38470, 7471] + 32768) >> 16).astype(np.uint8)
    assert_same_rows(of_arrays(colours, None), of_arrays(grey, None))


def test_arrays_come_alone_in_batches_and_from_generators():
    def refilled():
        buffer = np.empty_like(CT)
        for each in TIMES:
            buffer[:] = each
            yield buffer

    expected = np.vstack([of_arrays(each).values for each in TIMES])
    for given in (TIMES, list(TIMES), refilled()):
        np.testing.assert_array_equal(of_arrays(given).values, expected)
    with pytest.raises(ImageError, match=r"a volume is \(z, y, x\)"):
        of_arrays(CT[0])


def test_the_layers_of_a_segmentation_are_not_taken_for_times():
    nibabel.Nifti1Image(TIMES.T, IMAGE.ras).to_filename("times.nii")
    header = nrrd.read_header(MASK.nrrd("one.seg.nrrd", Segment0_Layer="0"))
    assert_same_rows(extract(IMAGE.nifti("a.nii"), masks="one.seg.nrrd"))
    header["space directions"] = np.vstack([np.full(3, np.nan), header["space directions"]])
    nrrd.write("three.seg.nrrd", np.stack([TUMOUR.T] * 3), header)
    for image in ("a.nii", "times.nii"):
        with pytest.raises(ImageError, match="3D Slicer segmentation of 3 layers"):
            extract(image, objects="three.seg.nrrd")
