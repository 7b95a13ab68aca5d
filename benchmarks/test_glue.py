"""Against the best assembly of existing libraries, on one core."""

from functools import partial

import pytest

import texfeat

from . import glue
from .data import photos

CASES = {
    "all": (glue.everything, ["glcm", "glrlm", "lbp", "focus"]),
    **{f"glcm{n}": (partial(glue.glcm, levels=n), texfeat.GLCM(n)) for n in (8, 32, 256)},
    "glrlm": (glue.glrlm, "glrlm"),
    "lbp": (glue.lbp, "lbp"),
    "focus": (glue.focus, "focus"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("size", "count"), [(32, 256), (224, 32), (2000, 1)])
def test_glue(race, size, count, case):
    images, (theirs, features) = photos(size, count), CASES[case]
    ours = partial(texfeat.extract, images, features, n_jobs=1)
    race(ours, lambda: [theirs(image) for image in images], per=count)
