import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage import measure

import texfeat
from texfeat import OptionError, Shape

from ..support import blob
from .test_ibsi import measured, ragged

SPACING = (2.5, 0.7, 1.1)


def mesh_vertices(outline, spacing):
    """The centres of the faces between inside and outside."""
    padded = np.pad(outline, 1).astype(int)
    faces = [np.argwhere(np.diff(padded, axis=k)) + np.eye(3)[k] / 2 for k in range(3)]
    return np.vstack(faces) * spacing


def widest_in_planes(points, axis):
    planes = (points[points[:, axis] == place] for place in np.unique(points[:, axis]))
    return max(pdist(plane).max(initial=0) for plane in planes)


@given(st.integers(1, 40), st.sampled_from([1, 3, 20, 63, 64, 70]), st.integers(0, 1000))
def test_objects_against_scikit_image(targets, rows, cols, seed):
    labels = ndimage.label(blob((rows, cols), seed))[0] % 4  # Some objects are in several pieces.
    for _ in targets():
        table = texfeat.extract([np.zeros_like(labels)], Shape("all"), objects=[labels])
        for values, region in zip(table.values, measure.regionprops(labels), strict=True):
            contours = measure.find_contours(np.pad(region.image, 1), 0.5)
            top, left, bottom, right = region.bbox
            wanted = {
                "area": region.area,
                "perimeter": sum(np.hypot(*np.diff(each, axis=0).T).sum() for each in contours),
                "centroid_row": region.centroid[0],
                "centroid_col": region.centroid[1],
                "major_axis": region.axis_major_length,
                "minor_axis": region.axis_minor_length,
                "eccentricity": region.eccentricity,
                "solidity": region.solidity,
                "touches_border": 0 in (top, left, rows - bottom, cols - right),
                "contour_area": abs(
                    sum(c[:-1, 0] @ c[1:, 1] - c[1:, 0] @ c[:-1, 1] for c in contours) / 2
                ),
                "max_diameter": pdist(np.vstack(contours)).max(),
            }
            found = {name: values[table.names.index(f"shape_{name}")] for name in wanted}
            assert found == pytest.approx({k: float(v) for k, v in wanted.items()}, 1e-9, 1e-6)


@given(
    st.tuples(st.integers(1, 6), st.integers(1, 9), st.sampled_from([1, 4, 17, 66])),
    st.integers(0, 1000),
)
def test_volumes_against_their_points(targets, shape, seed):
    voxels, inside, outline = ragged(shape, seed, fill=0.5)
    centres, vertices = np.argwhere(outline) * SPACING, mesh_vertices(outline, SPACING)
    weighted = np.average(np.argwhere(inside) * SPACING, axis=0, weights=voxels[inside])
    axes = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(centres.T, ddof=0).reshape(3, 3)).clip(0))
    hull = ConvexHull(vertices)
    for _ in targets():
        found = measured(Shape("all"), voxels, inside, outline, SPACING)
        volume, area = found["shape_volume"], found["shape_surface_area"]
        wanted = {
            "voxel_volume": outline.sum() * np.prod(SPACING),
            "centre_of_mass_shift": np.linalg.norm(weighted - centres.mean(0)),
            "integrated_intensity": voxels[inside].mean() * volume,
            "max_diameter": pdist(vertices).max(),
            "max_diameter_slice": widest_in_planes(vertices, 0),
            "max_diameter_column": widest_in_planes(vertices, 1),
            "max_diameter_row": widest_in_planes(vertices, 2),
            "major_axis_over_n": axes[2],
            "minor_axis_over_n": axes[1],
            "least_axis_over_n": axes[0],
            "solidity": volume / hull.volume,
            "hull_area_density": area / hull.area,
            "box_volume_density": volume / np.ptp(vertices, axis=0).prod(),
        }
        assert {k: found[f"shape_{k}"] for k in wanted} == pytest.approx(wanted, 1e-9, 1e-5)


def test_the_mesh_of_one_voxel_is_an_octahedron():
    found = measured(Shape(), np.ones((1, 1, 1)), np.ones((1, 1, 1), bool))
    assert found["shape_volume"] == pytest.approx(1 / 6)
    assert found["shape_surface_area"] == pytest.approx(3**0.5)
    assert np.isnan(found["shape_flatness"])


def test_the_mesh_against_marching_cubes():
    """Tables differ in the rarer cubes, so a smooth shape agrees closely but not exactly."""
    outline = (
        np.linalg.norm((np.indices((30, 40, 50)).T - [14, 19, 24]) / [13, 17, 22], axis=3).T < 1
    )
    vertices, faces, *_ = measure.marching_cubes(outline, 0.5, spacing=SPACING)
    found = measured(Shape(), np.ones(outline.shape), outline, spacing=SPACING)
    volume = abs(np.linalg.det(vertices[faces].astype(float)).sum()) / 6
    assert found["shape_volume"] == pytest.approx(volume, 1e-3)
    assert found["shape_surface_area"] == pytest.approx(
        measure.mesh_surface_area(vertices, faces), 1e-3
    )


def test_a_shape_is_the_same_however_it_is_turned():
    outline = np.random.default_rng(0).random((12, 13, 14)) < 0.5  # It has every kind of cube.
    wanted = measured(Shape(), outline + 1.0, outline, spacing=SPACING)
    for order in itertools.permutations(range(3)):
        turned = outline[::-1].transpose(order)
        spacing = tuple(SPACING[axis] for axis in order)
        assert measured(Shape(), turned + 1.0, turned, spacing=spacing) == pytest.approx(wanted)


def test_a_measure_of_the_other_kind_of_input_is_refused():
    with pytest.raises(OptionError, match="shape_sphericity is a measure of volumes"):
        texfeat.extract([np.ones((4, 4))], "shape_sphericity")
    with pytest.raises(OptionError, match="shape_perimeter is a measure of images"):
        Shape(["perimeter"]).settled(3)
