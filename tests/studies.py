"""Small labelled sets, and quick ways to study them."""

import zipfile

import numpy as np
import pandas as pd

import texfeat
from texfeat.learn.dataset import build_dataset
from texfeat.learn.study import read_inputs

from .support import noise, photo, save

RNG = np.random.default_rng


TABLE = pd.DataFrame(
    {
        "Patient_ID": [f"P{k // 2}" for k in range(24)],
        "record": range(100, 124),
        "weight": [np.nan, *(1000.5 + 3.25 * k for k in range(23))],
        "finding": ["None", "Fever", "fever ", None] * 6,
        "outcome": ["yes", "yes", "no", "no"] * 6,
    }
)
IMAGES = np.stack([(photo, noise)[k % 2]((24, 24), k) for k in range(12)])
LABELS = ["smooth", "rough"] * 6


def evaluate(*arguments, **options):
    defaults = {"classifiers": "nb", "folds": 3, "select": False, "n_jobs": 1}
    return texfeat.learn.evaluate(*arguments, **defaults | options)


def dataset(source, target=None, groups=None, **options):
    return build_dataset(
        read_inputs(source, options, 1, False, target, None), target, groups, False
    )


def make_folder(pattern="in/{label}/P{patient}_{shot}.png", patients=12, shape=(24, 24)):
    """Two classes, smooth and noisy, with two images of each patient."""
    for patient, shot in np.ndindex(patients, 2):
        label, texture = [("smooth", photo), ("rough", noise)][patient % 2]
        name = pattern.format(label=label, patient=patient, shot=shot, serial=2 * patient + shot)
        save(name, texture(shape, 2 * patient + shot))


def mean_auc(make, **options):
    """Over several draws of the data, since one AUC of 100 rows is itself noisy."""
    runs = [evaluate(*make(RNG(seed)), folds=5, **options) for seed in range(4)]
    return np.mean([[result["auc"] for result in run.results] for run in runs], axis=0)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
