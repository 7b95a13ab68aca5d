"""What masks, deep pixels and a second core change, against the plain 8-bit call on one core."""

from functools import partial

import numpy as np
import pytest

import texfeat

from .data import disc, photos

IMAGES = photos(224, 64)
FEATURES = {"all": ["glcm", "glrlm", "lbp", "focus"]} | {
    name: name for name in ("glcm", "glrlm", "lbp", "focus")
}


def call(images, case, n_jobs=1, **options):
    return partial(texfeat.extract, images, FEATURES[case], n_jobs=n_jobs, **options)


@pytest.mark.parametrize("case", FEATURES)
def test_mask(race, case):
    mask = disc(224)
    other_surroundings = call(np.where(mask, IMAGES, 0), case, masks=mask)()
    race(
        call(IMAGES, case, masks=mask),
        call(IMAGES, case),
        per=len(IMAGES),
        compare=lambda masked, _: (masked, other_surroundings),
    )


@pytest.mark.parametrize("case", FEATURES)
@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_deep(race, dtype, case):
    deep = call(IMAGES.astype(dtype) * 257, case, value_range=(0, 65535))
    race(deep, call(IMAGES, case), per=len(IMAGES))


def test_two_cores(race):
    images = photos(224, 512)
    race(call(images, "all", n_jobs=2), call(images, "all"), per=len(images), rtol=0, atol=0)


def test_two_cores_on_one_image(race):
    image = photos(4000, 1)
    race(call(image, "all", n_jobs=2), call(image, "all"), rtol=0, atol=0)
