"""Regenerate examples/: small synthetic textures, one class to a folder, and scenes of them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

EXAMPLES = Path(__file__).parents[1] / "examples"
SIDE = 64
PER_CLASS = 12


def clouds(rng: np.random.Generator, side: int) -> NDArray[np.float64]:
    return gaussian_filter(rng.normal(size=(side, side)), rng.uniform(1.5, 4))


def spots(rng: np.random.Generator, side: int) -> NDArray[np.float64]:
    centres = rng.random((side, side)) < rng.uniform(0.005, 0.02)
    return -gaussian_filter(centres * 1.0, rng.uniform(1, 2))


def stripes(rng: np.random.Generator, side: int) -> NDArray[np.float64]:
    rows, cols = np.indices((side, side))
    turn, period = rng.uniform(0, np.pi), rng.uniform(6, 16)
    across = rows * np.sin(turn) + cols * np.cos(turn) + 10 * clouds(rng, side)
    return np.sin(2 * np.pi * across / period)


def mosaic(rng: np.random.Generator, side: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Fields of the three textures at one brightness, and each pixel's class from 1."""
    centres = (np.indices((4, 4)).reshape(2, -1).T + rng.uniform(0.3, 0.7, (16, 2))) * side / 4
    waves = gaussian_filter(rng.normal(size=(side, side, 2)), (8, 8, 0))
    places = np.indices((side, side)).T + 100 * waves
    classes = rng.permutation(np.arange(16) % 3)[KDTree(centres).query(places)[1]]
    fields = [gaussian_filter(rng.normal(size=(side, side)), 2.5)]
    fields.append(-gaussian_filter((rng.random((side, side)) < 0.02) * 1.0, 1.3))
    fields.append(np.sin(np.indices((side, side)).sum(0) / 2 + 30 * waves[..., 0]))
    grey = 128 + 32 * np.choose(classes, [(f - f.mean()) / f.std() for f in fields])
    return grey.clip(0, 255).astype(np.uint8), (classes + 1).astype(np.uint8)


def dabs(classes: NDArray[np.uint8]) -> Image.Image:
    """A disc of each class here and there, as if painted with a palette."""
    side = len(classes)
    offsets = np.indices(classes.shape) % (side // 4) - side // 8
    labels = Image.fromarray(classes * (np.hypot(*offsets) < side / 18))
    labels.putpalette(bytes.fromhex("000000 56b4e9 009e73 e69f00"))
    return labels


def main() -> None:
    rng = np.random.default_rng(0)
    for texture in (clouds, spots, stripes):
        folder = EXAMPLES / "textures" / texture.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(PER_CLASS):
            field = texture(rng, SIDE)
            grey = 128 + rng.uniform(20, 45) * (field - field.mean()) / field.std()
            grey += rng.normal(0, rng.uniform(1, 6), grey.shape)
            Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(folder / f"{number:02}.png")

    rows, cols = np.indices((256, 256))
    zones = np.where(np.hypot(rows - 150, cols - 110) < 70, 2, cols + 0.4 * rows > 200)
    fields = [texture(rng, 256) for texture in (clouds, spots, stripes)]
    scene = 128 + 32 * np.choose(zones, [(f - f.mean()) / f.std() for f in fields])
    Image.fromarray(scene.clip(0, 255).astype(np.uint8)).save(EXAMPLES / "scene.png")

    (north, classes), (south, _) = mosaic(rng, 320), mosaic(rng, 320)
    (EXAMPLES / "fields").mkdir(exist_ok=True)
    Image.fromarray(north).save(EXAMPLES / "fields" / "north.png")
    Image.fromarray(south).save(EXAMPLES / "fields" / "south.png")
    dabs(classes).save(EXAMPLES / "fields" / "north_labels.png")


if __name__ == "__main__":
    main()
