"""The values that IBSI and PyRadiomics publish, from their files and through `extract`."""

import functools

import numpy as np
import pandas as pd
import pytest

import texfeat
from texfeat import extract

from ..support import shared

PLANAR = "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb"
SOLID = "3D_avg", "3D_comb"
LUNG = {"include": (-500, 400)}
# IBSI's aggregations, the options, and the number of voxels whose values count.
CONFIGURATIONS = {
    "digital_phantom": (PLANAR + SOLID, {"bin_width": 1}, 74),
    "config_A": (PLANAR, LUNG | {"bin_width": 25}, 114_596),
    "config_B": (PLANAR, LUNG | {"resample": (None, 2, 2)}, 27_359),
    "config_C": (SOLID, {"resample": 2, "include": (-1000, 400), "bin_width": 25}, 45_981),
    "config_D": (SOLID, {"resample": 2, "include_sigma": 3}, 44_465),
    "config_E": (
        SOLID,
        {"resample": 2, "interpolation": "cubic", "include": (-1000, 400), "include_sigma": 3},
        44_484,
    ),
}
OTHER_FAMILIES = ["diagnostics", "intensity_volume_histogram", "local_intensity"]
OTHER_TAGS = ["morph_moran_i", "morph_geary_c"]
# The other shape features come from a mesh, which differs with the table of marching cubes.
FREE_OF_THE_MESH = "morph_(vol_approx|com$|pca_)"
OF_THE_MESH = ["MeshVolume", "SurfaceArea", "Sphericity", "SurfaceVolumeRatio"]
# These were published with 2000 added to each value.
SHIFTED = ["Energy", "TotalEnergy", "RootMeanSquared"]
VARIANTS = {
    "default": {},
    "2d": {"features": "pyradiomics(aggregation='2_5D_avg')"},
    "combined": {"features": "pyradiomics(aggregation='3D_comb')"},
    "FBN": {"bin_count": 64},
    "flatRegion": {"bin_width": 5000, "include": (0, None)},
    "normalization": {"bin_width": 5, "normalize": 100},
    "resegmentation": {"include_sigma": 3},
}


@functools.cache
def ibsi_results(dataset):
    """The published table, with texfeat's values in `ours`."""
    aggregations, options, voxels = CONFIGURATIONS[dataset]
    phantom = dataset if dataset == "digital_phantom" else "ct_phantom"
    image, mask = (shared("data", "ibsi", f"{phantom}_{n}.nii.gz") for n in ("image", "mask"))
    ours = {}
    for aggregation in aggregations:
        table = extract(image, texfeat.IBSI(aggregation=aggregation), masks=mask, **options)
        assert table.rows[0]["pixels"] == voxels
        ours |= zip(table.names, table.values[0], strict=True)
    table = pd.read_csv(shared("data", "ibsi", "ibsi1_reference_values.csv"), index_col="tag")
    table = table[(table.dataset == dataset) & ~table.family.isin(OTHER_FAMILIES)].drop(OTHER_TAGS)
    assert set(ours) == set(table.index)
    return table.assign(ours=pd.Series(ours))


@pytest.mark.parametrize("dataset", CONFIGURATIONS)
def test_ibsi_within_its_tolerances(dataset):
    table = ibsi_results(dataset)
    rounded = table.ours.map(lambda value: float(f"{value:.3g}"))
    errors = np.minimum((table.ours - table.value).abs(), (rounded - table.value).abs())
    wrong = table[~(errors <= table.tolerance + 1e-12 * table.value.abs())]
    assert wrong.empty, wrong[["ours", "value", "tolerance"]].to_string()


@pytest.mark.parametrize("dataset", CONFIGURATIONS)
def test_ibsi_precisely(dataset):
    table = ibsi_results(dataset)
    table = table[(table.family != "morphology") | table.index.str.match(FREE_OF_THE_MESH)]
    wrong = table[~np.isclose(table.ours, table.precise, 1e-5, 1e-12)]
    assert wrong.empty, wrong[["ours", "precise"]].to_string()


def of_case(case, features, **options):
    image, mask = (shared("data", "volumes", f"{case}_{n}.nrrd") for n in ("image", "label"))
    return extract(image, features, masks=mask, **options)


def published(case, variant):
    table = pd.read_csv(shared("data", "volumes", "pyradiomics_baseline.csv"))
    return table[(table.case == case) & (table.variant == variant)]


def assert_agrees(table, expected, names):
    is_of_mesh = expected.feature.isin(OF_THE_MESH)
    expected = expected.assign(ours=[table[name][0] for name in names])
    wrong = ~np.isclose(expected.ours, expected.value, np.where(is_of_mesh, 5e-3, 1e-6), 1e-9)
    assert len(expected) >= 39
    assert not wrong.any(), expected[wrong][["family", "feature", "ours", "value"]].to_string()


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", ["brain1", "breast1"])
def test_pyradiomics_under_its_names(case, variant):
    expected = published(case, variant)
    if variant == "default":
        expected = expected[~expected.feature.isin(SHIFTED)]
    table = of_case(case, **{"features": "pyradiomics"} | VARIANTS[variant])
    assert_agrees(table, expected, "original_" + expected.family + "_" + expected.feature)


@pytest.mark.parametrize(("variant", "aggregation"), [("2d", "2_5D_avg"), ("combined", "3D_comb")])
@pytest.mark.parametrize("case", ["brain1", "breast1"])
def test_pyradiomics_other_aggregations_under_the_names_of_ibsi(case, variant, aggregation):
    expected = published(case, variant).query("same_as_ibsi == 'yes'")
    features = texfeat.IBSI(texfeat.Bins(width=25, start="multiple"), aggregation)
    assert_agrees(of_case(case, features), expected, expected.ibsi_tag)


def test_pyradiomics_on_a_ct():
    folder = shared("data", "volumes")
    expected = pd.read_csv(folder / "sts002_ct_pyradiomics_computed.csv")
    table = extract(folder / "sts002_ct_*.nii.gz", "pyradiomics")
    assert table.shape == (1, len(expected)) == (1, 107)
    assert_agrees(table, expected, "original_" + expected.family + "_" + expected.feature)
