"""How many of MSLD's augmented copies are found once their names say nothing.

Usage: python -m benchmarks.copies DATA, the folder that holds msld.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import texfeat

# By the number that ends each file's name.
CHANGES = {2: "turned", 3: "shifted", 5: "sheared", 10: "very noisy", 13: "zoomed or blurred"}


def main(data):
    paths = np.random.default_rng(0).permutation(sorted(data.glob("msld/augmented/*/*.jpg")))
    images = [np.asarray(Image.open(path)) for path in paths]
    labels = [path.parent.name for path in paths]
    found = texfeat.learn.evaluate(images, labels)
    rows = pd.DataFrame([path.stem.rsplit("_", 1) for path in paths], columns=["photo", "change"])
    rows = rows.assign(change=rows.change.astype(int), group=found.dataset.groups)
    originals = rows[rows.change == 0].set_index("photo").group
    copies = rows[rows.change > 0]
    is_found = copies.group == copies.photo.map(originals)
    print(f"Grouped with their original: {is_found.mean():.1%} of {len(copies):,} copies")
    for number, name in CHANGES.items():
        print(f"  {name}: {is_found[copies.change == number].mean():.0%}")
    print(f"Accuracy: {found.results[0]['accuracy']:.3f}")
    for name, groups in ("by photo", rows.photo), ("ungrouped", "none"):
        other = texfeat.learn.evaluate(images, labels, groups=groups)
        print(f"  {name}: {other.results[0]['accuracy']:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
