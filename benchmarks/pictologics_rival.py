"""Runs pictologics, which needs Python 3.12 or later, for a benchmark in another process.

Its argument is a .npz file. For each line of family names on the standard input, it prints the
features' values and the seconds that they took.
"""

import json
import sys
import time

import numpy as np
from pictologics import Image
from pictologics.features import intensity, morphology, texture
from pictologics.preprocessing import discretise_image

LEVELS = 32

voxels, inside, spacing = (np.load(sys.argv[1])[name] for name in ("voxels", "inside", "spacing"))
mask = inside.astype(np.uint8)
images = [Image(each, tuple(spacing), (0, 0, 0)) for each in (mask, voxels.astype(float))]


def discretise():
    return discretise_image(images[1].array, "FBN", roi_mask=mask, n_bins=LEVELS)


levels = discretise()


def measure(families):
    if families == ["statistics"]:
        return intensity.calculate_intensity_features(images[1].array[inside])
    if families == ["intensity_histogram"]:
        return intensity.calculate_intensity_histogram_features(discretise()[inside], LEVELS)
    if families == ["morphology"]:
        return morphology.calculate_morphology_features(*images)
    return texture.calculate_all_texture_features(levels, mask, LEVELS, families=families)


for line in sys.stdin:
    start = time.perf_counter()
    found = measure(line.split())
    seconds = time.perf_counter() - start
    print(json.dumps([{name: float(value) for name, value in found.items()}, seconds]), flush=True)
