"""What each interface costs.

All 116 features, as a multiple of the time of one call on a stacked array, with the time for an
image. Paths are of BMP files, which take next to no decoding.
"""

from functools import partial

import numpy as np
import pytest
from PIL import Image

import texfeat

from .data import photos

SHOWS_COSTS = True
extract = partial(texfeat.extract, n_jobs=1)


def from_paths(images, folder):
    for k, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{k:04}.bmp")
    return partial(extract, folder)


INTERFACES = {
    "A list": lambda images, _: partial(extract, list(images)),
    "A call for each image": lambda images, _: lambda: [extract(a).values[0] for a in images],
    "The transformer": lambda images, _: partial(
        texfeat.TextureFeatures(n_jobs=1).transform, images
    ),
    "Paths": from_paths,
}


@pytest.mark.parametrize(("size", "count"), [(32, 512), (225, 64), (2001, 2), (8000, 1)])
@pytest.mark.parametrize("interface", INTERFACES)
def test_interface(race, tmp_path, interface, size, count):
    images = np.ascontiguousarray(photos(size, count))
    ours, plain = INTERFACES[interface](images, tmp_path), partial(extract, images)
    race(interface, f"{size}×{size}", ours, plain, per=count, rtol=0, atol=0, rounds=5)
