"""GLCM maps at 512×512 and 32 levels, on one core."""

import logging
from functools import partial

import numpy as np
import pytest
import SimpleITK
from flash_radiomics import RadiomicsFeatureExtractor

import texfeat

from .data import photos

IMAGE = photos(512, 1)[0]
# Those of its statistics that texfeat has too. Its MCC alone would take most of a minute.
SHARED = """Autocorrelation ClusterProminence ClusterShade Contrast Correlation DifferenceEntropy
    DifferenceVariance Dissimilarity Id Idm Idmn Idn Imc1 Imc2 JointEnergy JointEntropy
    MaximumProbability SumAverage SumEntropy SumSquares SumVariance"""


def contrast(window):
    return texfeat.texture_map(IMAGE, texfeat.GLCM(32), window, n_jobs=1)["glcm_contrast_l32"]


def test_flash_radiomics_map(race):
    logging.getLogger("flash_radiomics").setLevel(logging.ERROR)
    options = {"binWidth": 8, "kernelRadius": 3, "force2D": True, "force2Ddimension": 0}
    extractor = RadiomicsFeatureExtractor(backend="cpu", num_threads=1, **options)
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(glcm=SHARED.split())
    image, mask = (SimpleITK.GetImageFromArray(a[np.newaxis]) for a in (IMAGE, np.ones_like(IMAGE)))

    def theirs():
        planes = extractor.execute(image, mask, spatialMode=True)
        return SimpleITK.GetArrayFromImage(planes["original_glcm_Contrast"])[0]

    race(partial(contrast, 7), theirs, rounds=5)


@pytest.mark.parametrize("window", [15, 31, 63])
def test_wider_window_against_7(race, window):
    half = window // 2
    crop = IMAGE[256 - half : 257 + half, 256 - half : 257 + half]
    expected = texfeat.extract(crop, texfeat.GLCM(32))["glcm_contrast_l32"]
    race(
        partial(contrast, window),
        partial(contrast, 7),
        compare=lambda wide, _: (wide[256, 256], expected),
        rounds=3,
    )
