"""Other people's implementations and published values, where the definitions coincide."""

import csv

import mahotas
import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

import texfeat
from texfeat import GLCM, GLRLM, LBP

from ..support import noise, photo, shared

IMAGE = photo((70, 90))


@pytest.mark.parametrize(("ours", "theirs"), [(0, 0), (45, 135), (90, 90), (135, 45)])
def test_scikit_image_glcm(ours, theirs):
    counts = graycomatrix(IMAGE, [1], [np.radians(theirs)], symmetric=True)
    np.testing.assert_array_equal(texfeat.glcm_matrix(IMAGE, 256, angle=ours), counts[..., 0, 0])
    same = {"inverse_difference_moment": "homogeneity", "angular_second_moment": "ASM"}
    same |= {name: name for name in ("contrast", "dissimilarity", "correlation", "variance")}
    table = texfeat.extract(IMAGE, GLCM(256, angles=ours, statistics=list(same)))
    expected = [graycoprops(counts, name).item() for name in same.values()]
    np.testing.assert_allclose(table.values[0], expected, rtol=1e-9)


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (4, 1), (16, 2), (24, 3)])
def test_scikit_image_lbp(points, radius):
    image = noise((60, 60))
    inner = np.s_[radius:-radius, radius:-radius]
    theirs = local_binary_pattern(image, points, radius)[inner]
    # Its floating-point samples can fall on either side of a tie.
    assert (texfeat.lbp_codes(image, points, radius) != theirs).mean() < 0.002
    bins = local_binary_pattern(image, points, radius, "uniform")[inner].astype(int)
    shares = np.bincount(bins.ravel(), minlength=points + 2) / bins.size
    table = texfeat.extract(image, LBP(points, radius, "riu2"))
    np.testing.assert_allclose(table.values[0], shares, atol=0.002)


def test_mahotas_haralick():
    theirs = mahotas.features.haralick(IMAGE >> 3).mean(0)
    bits = np.log(2)
    expected = {
        "angular_second_moment": theirs[0],
        "contrast": theirs[1],
        "correlation": theirs[2],
        "variance": theirs[3],
        "inverse_difference_moment": theirs[4],
        "sum_average": theirs[5] + 2,  # Its levels start at 0.
        "sum_variance": theirs[6],
        "sum_entropy": theirs[7] * bits,
        "entropy": theirs[8] * bits,
        "difference_entropy": theirs[10] * bits,
        "information_correlation_1": theirs[11],
    }
    table = texfeat.extract(IMAGE, GLCM(32, statistics=list(expected)))
    np.testing.assert_allclose(table.values[0], list(expected.values()), rtol=1e-9)


IBSI_GLCM = {
    "max_probability": "joint_max",
    "variance": "joint_var",
    "entropy": "joint_entr",
    "dissimilarity": "dissimilarity",
    "difference_variance": "diff_var",
    "difference_entropy": "diff_entr",
    "sum_average": "sum_avg",
    "sum_variance": "sum_var",
    "sum_entropy": "sum_entr",
    "angular_second_moment": "energy",
    "contrast": "contrast",
    "inverse_difference": "inv_diff",
    "inverse_difference_normalized": "inv_diff_norm",
    "inverse_difference_moment": "inv_diff_mom",
    "inverse_difference_moment_normalized": "inv_diff_mom_norm",
    "correlation": "corr",
    "autocorrelation": "auto_corr",
    "cluster_shade": "clust_shade",
    "cluster_prominence": "clust_prom",
    "information_correlation_1": "info_corr1",
}
IBSI_GLRLM = {
    "short_run_emphasis": "sre",
    "long_run_emphasis": "lre",
    "gray_level_nonuniformity": "glnu",
    "run_percentage": "r_perc",
    "run_length_nonuniformity": "rlnu",
    "low_gray_level_run_emphasis": "lgre",
    "high_gray_level_run_emphasis": "hgre",
}


@pytest.mark.parametrize(
    ("family", "tags", "pattern"),
    [
        (GLCM(6, statistics=list(IBSI_GLCM)), IBSI_GLCM, "cm_{}_2D_avg"),
        (GLRLM(6, relative=False), IBSI_GLRLM, "rlm_{}_2D_comb"),
        (GLRLM(6, relative=False, per_angle=True), IBSI_GLRLM, "rlm_{}_2D_avg"),
    ],
)
def test_ibsi_phantom(family, tags, pattern):
    folder = shared("data", "ibsi")
    phantom = np.load(folder / "phantom.npz")
    with open(folder / "ibsi_1_reference_values_digital_phantom.csv", encoding="utf-8") as file:
        published = {row["tag"]: row["reference value"] for row in csv.DictReader(file)}
    slices = list(phantom["image"])
    table = texfeat.extract(slices, family, masks=phantom["mask"], value_range=(1, 6))
    means = table.values.reshape(-1, len(tags)).mean(0)
    for (name, tag), value in zip(tags.items(), means, strict=True):
        in_their_units = value / np.log(2) if "entropy" in name else value
        assert float(f"{in_their_units:.3g}") == float(published[pattern.format(tag)]), name
