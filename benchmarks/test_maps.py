"""Texture maps.

All 22 GLCM statistics at 32 levels, at every pixel of 512×512. ITK computes 8.
"""

from functools import partial
from timeit import repeat

import itk
import numpy as np
import pytest

import texfeat

from .data import photos

IMAGE = photos(512, 1)[0].clip(0, 254)  # ITK leaves out the top of its range.


def contrast(window):
    return texfeat.texture_map(IMAGE, texfeat.GLCM(32), window, n_jobs=1)["glcm_contrast_l32"]


def test_itk_map(race):
    """ITK computes 8 statistics, of the four directions' pairs pooled, and pads the border."""
    itk.MultiThreaderBase.SetGlobalDefaultNumberOfThreads(1)

    def theirs():
        texture = itk.CoocurrenceTextureFeaturesImageFilter.New(itk.image_from_array(IMAGE))
        texture.SetNumberOfBinsPerAxis(32)
        texture.SetHistogramMinimum(0)
        texture.SetHistogramMaximum(255)
        texture.SetNeighborhoodRadius([3, 3])
        texture.Update()
        return itk.array_from_image(texture.GetOutput())[..., 4]

    by_angle = texfeat.texture_map(IMAGE, texfeat.GLCM(32, per_angle=True, statistics="contrast"))
    pooled = np.average(list(by_angle.values()), axis=0, weights=[42, 36, 42, 36])
    inner = np.s_[3:-3, 3:-3]
    race(
        "Window 7, against ITK",
        "Result",
        partial(contrast, 7),
        theirs,
        rounds=5,
        compare=lambda _, itks: (pooled[inner], itks[inner]),
    )


@pytest.mark.parametrize("window", [15, 31, 63])
def test_wider_window_against_7(record, window):
    half = window // 2
    crop = IMAGE[256 - half : 257 + half, 256 - half : 257 + half]
    expected = texfeat.extract(crop, texfeat.GLCM(32))["glcm_contrast_l32"]
    np.testing.assert_allclose(contrast(window)[256, 256], expected, 1e-3)
    wide, narrow = (min(repeat(partial(contrast, w), number=1, repeat=3)) for w in (window, 7))
    record(f"Window {window}", "Result", text=f"{wide / narrow:.1f} times as long as window 7")
