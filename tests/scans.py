"""One small scan, and writers of it in every format. They share no code with the readers."""

from pathlib import Path
from typing import NamedTuple

import nibabel
import nrrd
import numpy as np
from scipy.spatial.transform import Rotation

import texfeat

from .builders import dicom
from .support import clouds

SHAPE, SPACING, ORIGIN = (9, 14, 17), (2.5, 0.8, 0.7), (-31.5, 12.25, 140.0)
CT = (clouds(SHAPE, sigma=1) * 900 - 300).astype(np.int16)
# It has no symmetry, so that a mask that lands the wrong way round takes other voxels.
TUMOUR = np.zeros(SHAPE, np.uint8)
TUMOUR[1:6, 2:9, 3:12] = clouds((5, 7, 9), seed=1, sigma=1) > 0.3
OBLIQUE = Rotation.from_euler("xyz", (17, -9, 25), degrees=True).as_matrix()


class Scan(NamedTuple):
    """Voxel (z, y, x) lies at `origin + z steps[0] + y steps[1] + x steps[2]`, in LPS."""

    voxels: np.ndarray
    steps: np.ndarray = np.diag(SPACING)[:, ::-1]
    origin: np.ndarray = np.array(ORIGIN)

    def flipped(self, *axes):
        steps, origin = self.steps.copy(), self.origin.copy()
        for axis in axes:
            origin += steps[axis] * (self.voxels.shape[axis] - 1)
            steps[axis] *= -1
        return Scan(np.flip(self.voxels, axes), steps, origin)

    def permuted(self, *order):
        return Scan(self.voxels.transpose(order), self.steps[list(order)], self.origin)

    def cropped(self, *box):
        corner = [each.start for each in box]
        return Scan(self.voxels[box], self.steps, self.origin + corner @ self.steps)

    def rotated(self, rotation=OBLIQUE):
        return self._replace(steps=self.steps @ rotation.T)

    def moved(self, *millimetres):
        return self._replace(origin=self.origin + millimetres)

    @property
    def ras(self):
        affine = np.eye(4)
        affine[:3] = np.column_stack([*self.steps[::-1], self.origin]) * [[-1], [-1], [1]]
        return affine

    def nifti(self, name, kind=nibabel.Nifti1Image):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        kind(self.voxels.T, self.ras, dtype=self.voxels.dtype).to_filename(name)
        return name

    def nrrd(self, name, signs=(1, 1, 1), **fields):
        header = {
            "space": "left-posterior-superior",
            "space directions": self.steps[::-1] * signs,
            "space origin": self.origin * signs,
        }
        nrrd.write(name, self.voxels.T, header | fields)
        return name

    def series(self, folder, names=None, tags_of=lambda k: {}, uid="1.2.3"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        lengths = np.linalg.norm(self.steps, axis=1)
        _, down, across = self.steps / lengths[:, np.newaxis]
        for k, pixels in enumerate(self.voxels):
            tags = {
                "SeriesInstanceUID": uid,
                "InstanceNumber": k + 1,
                "ImagePositionPatient": _decimals(self.origin + k * self.steps[0]),
                "ImageOrientationPatient": _decimals([*across, *down]),
                "PixelSpacing": _decimals(lengths[1:]),
                "SliceThickness": f"{lengths[0]:.6f}",
            }
            name = f"{k:02}.dcm" if names is None else names[k]
            dicom(f"{folder}/{name}", np.ascontiguousarray(pixels), **tags | tags_of(k))
        return folder


IMAGE, MASK = Scan(CT), Scan(TUMOUR)


def _decimals(numbers):
    return [f"{each:.8f}" for each in numbers]


def of_arrays(voxels=CT, mask=TUMOUR, features=None, **options):
    """What every way to give the scan must agree with."""
    options = {"masks": mask, "spacing": SPACING} | options
    return texfeat.extract(voxels, features, volumes=True, **options)


def assert_same_rows(table, expected=None, rtol=0):
    expected = of_arrays() if expected is None else expected
    assert table.names == expected.names
    assert np.isfinite(expected.values).mean() > 0.9
    np.testing.assert_allclose(table.values, expected.values, rtol, 1e-9 * bool(rtol))
    assert [row["pixels"] for row in table.rows] == [row["pixels"] for row in expected.rows]
