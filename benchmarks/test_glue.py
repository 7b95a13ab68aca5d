"""Against the glue.

The glue (`benchmarks/glue.py`) is a tuned combination of OpenCV, NumPy, PyWavelets and Numba for
the same features. A stronger one, with a compiled LBP and wavelets by BLAS, is not in this suite:
against it all 116 at 224×224 were 9.9 times as fast with AVX-512, and 5.9 times with AVX2.
In brackets is texfeat's time for an image. The last two
columns force narrower kernels on texfeat alone, at 224×224. Above 32 levels, GLCM is bound by one
table increment for each pair, as the glue is. An older processor gains less: in a separate run
of release 0.1.0 on a Zen 1, whose AVX2 units are half as wide, all 116 were 5.4 times as fast.
"""

from functools import partial

import pytest

import texfeat

from . import glue
from .data import photos

CASES = {
    "All 116": (glue.everything, ["glcm", "glrlm", "lbp", "focus"]),
    **{f"GLCM, {n} levels": (partial(glue.glcm, levels=n), texfeat.GLCM(n)) for n in (8, 32, 256)},
    "GLRLM": (glue.glrlm, "glrlm"),
    "LBP": (glue.lbp, "lbp"),
    "Focus": (glue.focus, "focus"),
}


def against_glue(race, case, column, images):
    theirs, features = CASES[case]
    ours = partial(texfeat.extract, images, features, n_jobs=1)
    race(case, column, ours, lambda: [theirs(image) for image in images], per=len(images))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("size", "count"), [(32, 256), (224, 32), (2000, 1), (2048, 1)])
def test_size(race, size, count, case):
    against_glue(race, case, f"{size}×{size}", photos(size, count))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("target", ["avx2", "baseline"])
def test_target(race, use_target, target, case):
    use_target(target)
    against_glue(race, case, f"`{target}`", photos(224, 32))
