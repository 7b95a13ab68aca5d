"""Small labelled sets, and quick ways to study them."""

import zipfile

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

import texfeat
from texfeat.learn.fitting.recipe import Recipe
from texfeat.learn.fitting.study import Study

from ..support import noise, photo, save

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
    defaults = {"classifiers": "nb", "folds": 3, "n_jobs": 1}
    return texfeat.learn.evaluate(*arguments, **defaults | options)


def dataset(source, target=None, groups=None, **options):
    reading = {k: options.pop(k) for k in ("test", "columns", "decimal", "sheet") if k in options}
    return Study(source, target, groups, {"nb": None}, Recipe(), options, 1, False, **reading).data


def texture(seed, sigma=1.0, side=48):
    field = gaussian_filter(RNG(seed).normal(size=(side, side)), sigma)
    return np.clip(128 + 40 * field / field.std(), 0, 255).astype(np.uint8)


def shot(subject, number, side=48):
    """Another view of one subject. Subjects differ at random in grain, level and contrast."""
    *grain, level, contrast = RNG(subject).uniform((0.5, 0.5, 70, 10), (2.5, 2.5, 180, 35))
    field = gaussian_filter(RNG([subject, number]).normal(size=(side, side)), grain)
    return np.clip(level + contrast * field / field.std(), 0, 255).astype(np.uint8)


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
