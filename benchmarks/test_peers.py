"""Against other libraries.

texfeat computes all its statistics in every case: 22 of GLCM, against scikit-image's 6, mahotas's
13 and 4 of flash-radiomics. That is called through its classes, its fastest way. PyRadiomics
has no wheel for this Python. The objects are 2,000 of about 700 pixels.
"""

from functools import partial

import flash_radiomics
import mahotas
import numpy as np
import pytest
import pyximport
from cp_measure.core.numba.measuretexture import get_texture
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

import texfeat

from .data import photos, plate

IMAGES = photos(224, 16)
extract = partial(texfeat.extract, n_jobs=1)


def contrast_only(ours, theirs):
    return ours[:, 1], theirs[:, 1]


@pytest.mark.parametrize("levels", [8, 32, 256])
def test_scikit_image_glcm(race, levels):
    def theirs(image):
        turns = np.radians([0, 45, 90, 135])
        counts = graycomatrix(image // (256 // levels), [1], turns, levels, symmetric=True)
        names = ["ASM", "contrast", "correlation", "dissimilarity", "homogeneity", "entropy"]
        return [graycoprops(counts, name).mean() for name in names]

    ours = partial(extract, IMAGES, texfeat.GLCM(levels))
    race(
        f"GLCM, {levels} levels",
        "scikit-image",
        ours,
        lambda: list(map(theirs, IMAGES)),
        per=len(IMAGES),
        compare=contrast_only,
    )


@pytest.mark.parametrize("levels", [8, 32, 256])
def test_mahotas_haralick(race, levels):
    def theirs():
        return [mahotas.features.haralick(a // (256 // levels), return_mean=True) for a in IMAGES]

    race(
        f"GLCM, {levels} levels",
        "mahotas",
        partial(extract, IMAGES, texfeat.GLCM(levels)),
        theirs,
        per=len(IMAGES),
        compare=contrast_only,
    )


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (16, 2), (24, 3)])
def test_scikit_image_lbp(race, points, radius):
    def theirs(image):
        bins = local_binary_pattern(image, points, radius, "uniform")[
            radius:-radius, radius:-radius
        ]
        return np.bincount(bins.astype(np.intp).ravel(), minlength=points + 2) / bins.size

    ours = partial(extract, IMAGES, texfeat.LBP(points, radius, "riu2"))
    # Its floating-point samples fall on either side of a tie, and photographs have many.
    race(
        f"LBP ({points}, {radius})",
        "scikit-image",
        ours,
        lambda: list(map(theirs, IMAGES)),
        per=len(IMAGES),
        atol=0.01,
    )


def by_flash_radiomics(family, statistics):
    def first_statistic(image):
        found = family(image, np.ones_like(image), binWidth=8, backend="cpu", num_threads=1)
        for name in statistics:
            found.enableFeatureByName(name)
        return found.execute()[statistics[0]]

    return lambda: list(map(first_statistic, IMAGES))


def test_flash_radiomics_glcm(race):
    statistics = ["Contrast", "JointEntropy", "Correlation", "Idm"]
    race(
        "GLCM, 32 levels",
        "flash-radiomics",
        partial(extract, IMAGES, texfeat.GLCM(32)),
        by_flash_radiomics(flash_radiomics.RadiomicsGLCM, statistics),
        per=len(IMAGES),
        compare=lambda ours, theirs: (ours[:, 1], theirs),
    )


def test_flash_radiomics_glrlm(race):
    race(
        "GLRLM",
        "flash-radiomics",
        partial(extract, IMAGES, texfeat.GLRLM(32, relative=False, per_angle=True)),
        by_flash_radiomics(flash_radiomics.RadiomicsGLRLM, ["ShortRunEmphasis"]),
        per=len(IMAGES),
        compare=lambda ours, theirs: (ours[:, ::7].mean(1), theirs),
    )


def test_plain_cython_glrlm(race):
    pyximport.install(language_level=3)
    from .plain_runs import run_lengths

    def theirs(image):
        low, span = int(image.min()), int(np.ptp(image))
        table = (-(-16 * (np.arange(256) - low) // span)).clip(1, 16).astype(np.uint8) - 1
        by_length = run_lengths(table[image], 16).sum(0)
        squares = np.arange(1.0, len(by_length) + 1) ** 2
        return np.array([by_length @ (1 / squares), by_length @ squares]) / by_length.sum()

    race(
        "GLRLM",
        "A Cython loop",
        partial(extract, IMAGES, "glrlm"),
        lambda: list(map(theirs, IMAGES)),
        per=len(IMAGES),
        compare=lambda ours, theirs: (ours[:, :2], theirs),
    )


@pytest.mark.parametrize("levels", [32, 256])
def test_cp_measure_objects(race, levels):
    image, labels = plate()
    # cp_measure takes level 0 for background, and has its own thresholds. These values fall on the
    # same levels in both.
    level = (image // (256 // levels)).clip(1, levels - 2)
    pixels = np.ceil(level * (255 / (levels - 1))) / 255

    def theirs():
        columns = get_texture(labels, pixels, scale=1, gray_levels=levels)
        return np.mean([v for name, v in columns.items() if name.startswith("Contrast")], axis=0)

    ours = partial(extract, pixels, texfeat.GLCM(levels), objects=labels, value_range=(0, 1))
    race(
        f"GLCM of objects, {levels} levels",
        "cp_measure",
        ours,
        theirs,
        compare=lambda ours, theirs: (ours[:, 1], theirs),
    )
