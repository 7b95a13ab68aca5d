"""How often novelty raises a false alarm, and how well it finds other images.

Usage: python -m benchmarks.novelty DATA, the folder that holds tiles, msld and grocery.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

import texfeat


def report(title, usual, groups, others):
    """A model of four fifths of the groups scores the rest of them, and all the other images."""
    alarms, found, areas = [], [], []
    for kept, held in GroupKFold(5).split(usual, groups=groups):
        model = texfeat.learn.train(list(usual[kept]), ["usual"] * len(kept), groups=groups[kept])
        same, foreign = (model.predict(list(paths)).novelty for paths in (usual[held], others))
        alarms.extend(same > 1)
        found.extend(foreign > 1)
        areas.append(roc_auc_score([0] * len(same) + [1] * len(foreign), [*same, *foreign]))
    print(f"| {title} | {np.mean(alarms):.1%} | {np.mean(found):.0%} | {np.mean(areas):.2f} |")


def main(data):
    tiles = pd.read_csv(data / "tiles.csv")
    paths, is_free = np.array([data / path for path in tiles.path]), tiles.path.str.contains("Free")
    skin = np.array(sorted(data.glob("msld/original/*/*.jpg")))
    patients = np.array([path.name.partition("_")[0] for path in skin])
    fruit = np.array(sorted(data.glob("grocery/*/*/*.jpg")))
    report("Tiles | Skin", paths, tiles.tile.to_numpy(), skin)
    report("Fruit | Skin", fruit, np.arange(len(fruit)), skin)
    report("Skin | Fruit", skin, patients, fruit)
    report(
        "Sound tiles | Flawed tiles",
        paths[is_free],
        tiles.tile[is_free].to_numpy(),
        paths[~is_free],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
