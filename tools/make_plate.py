"""Generate examples/plate/, and draw docs/plate.png from its table. Nothing in it is measured."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

import texfeat

ROOT = Path(__file__).parents[1]
PLATE = ROOT / "examples" / "plate"
PATTERN = r"(?P<well>[A-H]\d+)_s(?P<site>\d)_(?P<channel>[A-Z]+)"
WELLS = {f"{row}0{col}": ("control", "treated")[col % 2] for row in "BC" for col in (2, 3, 4, 5)}
COLOURS = {"control": "#0072b2", "treated": "#e69f00"}
SIDE, PITCH = 108, 36
DARK = 200


def site(rng: np.random.Generator, size: float, grain: float) -> dict[str, NDArray[np.uint16]]:
    """Two stains of a 12-bit camera, and the cells' labels. `grain` is the GFP's, in pixels."""
    rows, cols = np.indices((SIDE, SIDE))
    dapi, gfp, labels = np.zeros((3, SIDE, SIDE))
    centres = np.mgrid[PITCH // 2 : SIDE : PITCH, PITCH // 2 : SIDE : PITCH].reshape(2, -1).T
    for label, centre in enumerate(centres[np.sort(rng.permutation(len(centres))[:8])], 1):
        down, across = centre + rng.uniform(-3, 3, 2)
        offsets = (cols - across + 1j * (rows - down)) * np.exp(1j * rng.uniform(0, np.pi))
        radius = np.hypot(offsets.real, offsets.imag * rng.uniform(1, 1.4))
        radius /= size * rng.uniform(0.85, 1.15)
        speckle = gaussian_filter(rng.normal(size=radius.shape), grain * rng.uniform(0.8, 1.25))
        labels[radius < 1] = label
        dapi += (radius < 0.45) * rng.uniform(1800, 3000)
        gfp += (radius < 1) * rng.uniform(400, 600) * np.exp(0.3 * speckle / speckle.std())
    stains = {"DAPI": gaussian_filter(dapi, 1), "GFP": gaussian_filter(gfp, 0.5)}
    lit = {name: DARK + rng.poisson(light) for name, light in stains.items()}
    return {name: each.astype(np.uint16) for name, each in (lit | {"cells": labels}).items()}


def write_plate() -> None:
    rng = np.random.default_rng(0)
    for folder in ("images", "labels"):
        (PLATE / folder).mkdir(parents=True, exist_ok=True)
    for well, kind in WELLS.items():
        size, grain = (10.5, 1.7) if kind == "control" else (12, 1.0)
        size, grain = size * rng.normal(1, 0.03), grain * rng.normal(1, 0.08)
        for number in (1, 2):
            for name, pixels in site(rng, size, grain).items():
                folder = PLATE / ("labels" if name == "cells" else "images")
                Image.fromarray(pixels).save(folder / f"{well}_s{number}_{name}.png")
    lines = [f"{well},{kind}\n" for well, kind in WELLS.items()]
    (PLATE / "map.csv").write_text("".join(["well,treatment\n", *lines]))


def draw() -> None:
    table = texfeat.extract(PLATE / "images", "cell", objects=PLATE / "labels", pattern=PATTERN)
    cells = table.to_pandas()
    figure = Figure(figsize=(11, 2.9), dpi=90, layout="constrained")
    *panels, plot = figure.subplots(1, 4, width_ratios=[1, 1, 1, 1.4])
    files = ["images/B03_s1_DAPI.png", "images/B03_s1_GFP.png", "labels/B03_s1_cells.png"]
    for panel, file in zip(panels, files, strict=True):
        pixels = np.array(Image.open(PLATE / file))
        panel.imshow(pixels > 0 if panel is panels[2] else pixels, cmap="gray")
        panel.set_title(file, fontsize=10)
        panel.set_axis_off()
    for _, cell in cells.query("well == 'B03' and site == '1'").iterrows():
        centre = cell["shape_centroid_col"], cell["shape_centroid_row"]
        panels[2].text(*centre, str(cell["object"]), ha="center", va="center")
    for kind, own in cells.groupby(cells["well"].map(WELLS)):
        plot.scatter(own["shape_area"], own["glcm_correlation_GFP"], 14, COLOURS[kind], label=kind)
    plot.set(xlabel="shape_area", ylabel="glcm_correlation_GFP")
    plot.set_title(f"the plate's {len(cells)} cells", fontsize=10)
    plot.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
    figure.savefig(ROOT / "docs" / "plate.png")


if __name__ == "__main__":
    write_plate()
    draw()
