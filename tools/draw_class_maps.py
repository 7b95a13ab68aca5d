"""Redraw the picture in docs/scenes.md from examples/fields/."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from texfeat import learn

ROOT = Path(__file__).parents[1]
FIELDS = ROOT / "examples" / "fields"


def main() -> None:
    model = learn.train(FIELDS / "north.png", pixels=FIELDS / "north_labels.png")
    found = model.class_map(FIELDS / "south.png")
    palette, labels = found.legend.palette(), np.array(Image.open(FIELDS / "north_labels.png"))

    figure = Figure(figsize=(12.4, 3.2), dpi=90, layout="constrained")
    labelled, new, classes, sureness = panels = figure.subplots(1, 4)
    for panel, name in (labelled, "north.png"), (new, "south.png"):
        panel.imshow(np.array(Image.open(FIELDS / name)), cmap="gray", vmin=0, vmax=255)
    labelled.imshow(np.dstack([palette[labels], np.uint8(200) * (labels != 0)]))
    classes.imshow(palette[found.numbers])
    figure.colorbar(sureness.imshow(found.probabilities.max(0), vmin=1 / 3, vmax=1))
    titles = "north.png and its labels", "south.png", "its class map", "the highest probability"
    for panel, title in zip(panels, titles, strict=True):
        panel.set_axis_off()
        panel.set_title(title)
    figure.savefig(ROOT / "docs" / "scenes.png")


if __name__ == "__main__":
    main()
