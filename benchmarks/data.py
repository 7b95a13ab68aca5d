"""Inputs for the benchmarks."""

import functools

import cv2
import numpy as np
from skimage import data


@functools.cache
def photos(size, count, seed=0):
    """Square grey crops of a mosaic of scikit-image's sample photographs."""
    rng = np.random.default_rng(seed)
    colour = [data.astronaut(), data.immunohistochemistry()]
    tiles = [cv2.cvtColor(c, cv2.COLOR_RGB2GRAY) for c in colour] + [
        data.camera(),
        data.brick(),
        data.grass(),
        data.gravel(),
    ]
    side = size // 512 + 3
    sheet = np.block([[tiles[i] for i in rng.integers(len(tiles), size=side)] for _ in range(side)])
    return np.stack(
        [
            sheet[y : y + size, x : x + size]
            for y, x in rng.integers(len(sheet) - size, size=(count, 2))
        ]
    )


def disc(size):
    return np.hypot(*(np.indices((size, size)) - size // 2)) < 0.49 * size


def plate(rows=40, cols=50, pitch=36, radius=15):
    """A photograph with 2,000 round objects of about 700 pixels, and its label image."""
    cell = np.hypot(*(np.indices((pitch, pitch)) - pitch // 2)) < radius
    labels = np.kron(np.arange(1, rows * cols + 1, dtype=np.int32).reshape(rows, cols), cell)
    return photos(cols * pitch, 1)[0, : rows * pitch], labels
