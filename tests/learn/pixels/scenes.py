"""Small scenes whose classes are known."""

import numpy as np

from texfeat import learn

# Cheap, and enough to tell these classes apart.
QUICK = {"features": ["firstorder_mean", "firstorder_variance"], "windows": [3, 5], "n_jobs": 1}
CELL = 32
COLOURS = np.array([[60, 100, 180], [60, 100, 180], [170, 140, 70]])
ROUGHNESS = np.array([2, 16, 2])


def fields(seed=0, cells=(3, 4), numbers=(1, 2, 3)):
    """Rows × columns × 3 bands, each pixel's class, and a patch of labels in each field.

    The first two classes differ only in texture.
    """
    rows, columns = np.indices(np.multiply(cells, CELL))
    classes = (rows // CELL + columns // CELL + seed) % 3
    noise = np.random.default_rng(seed).normal(size=(*classes.shape, 3))
    image = (COLOURS[classes] + ROUGHNESS[classes, None] * noise).round().astype(np.uint8)
    truth = np.array(numbers, np.min_scalar_type(max(numbers)))[classes]
    return image, truth, truth * is_deep(truth.shape, 12)


def is_deep(shape, depth=3):
    """Away from the fields' edges."""
    offsets = np.indices(shape) % CELL
    return ((offsets >= depth) & (offsets < CELL - depth)).all(0)


def accuracy(numbers, truth):
    return (numbers == truth)[is_deep(truth.shape)].mean()


def bands_first(image):
    return np.moveaxis(image, 2, 0)


def train(image, labels, **options):
    return learn.train(image, pixels=labels, **QUICK | options)


def evaluate(image, labels, **options):
    return learn.evaluate(image, pixels=labels, **QUICK | options)
