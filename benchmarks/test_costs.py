"""What content, masks and deep pixels cost.

As a multiple of the time for 8-bit photographs on one core. Deep pixels come with a range.
"""

from functools import partial

import numpy as np
import pytest

import texfeat

from .data import disc, photos

SHOWS_COSTS = True
IMAGES = photos(224, 64)
FEATURES = {
    "All 116": ["glcm", "glrlm", "lbp", "focus"],
    "GLCM": "glcm",
    "GLCM, 256 levels": texfeat.GLCM(256),
    "GLRLM": "glrlm",
    "LBP": "lbp",
    "Focus": "focus",
}
CONTENTS = {
    "Flat": np.full_like(IMAGES, 93),
    "Noise": np.random.default_rng(0).integers(0, 256, IMAGES.shape, np.uint8),
    "Stripes": np.broadcast_to(np.uint8(np.arange(224) // 8 % 2 * 255), IMAGES.shape).copy(),
}


def call(images, case, n_jobs=1, **options):
    return partial(texfeat.extract, images, FEATURES[case], n_jobs=n_jobs, **options)


@pytest.mark.parametrize("case", FEATURES)
@pytest.mark.parametrize("content", CONTENTS)
def test_content(race, content, case):
    images = CONTENTS[content]
    expected = call(list(images), case)()
    ours, plain = call(images, case), call(IMAGES, case)
    race(content, case, ours, plain, per=len(images), compare=lambda found, _: (found, expected))


@pytest.mark.parametrize("case", FEATURES)
def test_mask(race, case):
    mask = disc(224)
    other_surroundings = call(np.where(mask, IMAGES, 0), case, masks=mask)()
    race(
        "A mask",
        case,
        call(IMAGES, case, masks=mask),
        call(IMAGES, case),
        per=len(IMAGES),
        compare=lambda masked, _: (masked, other_surroundings),
    )


@pytest.mark.parametrize("case", FEATURES)
@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_deep(race, dtype, case):
    deep = call(IMAGES.astype(dtype) * 257, case, value_range=(0, 65535))
    race(dtype, case, deep, call(IMAGES, case), per=len(IMAGES))


def test_two_cores(race):
    images = photos(224, 512)
    race(
        "Two cores",
        "All 116",
        call(images, "All 116", n_jobs=2),
        call(images, "All 116"),
        per=len(images),
        rtol=0,
        atol=0,
    )


def test_two_cores_on_one_image(race):
    image = photos(4000, 1)
    race(
        "Two cores on one 4000×4000 image",
        "All 116",
        call(image, "All 116", n_jobs=2),
        call(image, "All 116"),
        rtol=0,
        atol=0,
    )
