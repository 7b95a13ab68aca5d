"""The accuracy of the default recipe of `train` on class folders, over five seeds.

python tools/score_default_recipe.py FOLDER... [--features NAME]...
"""

import argparse

import numpy as np

import texfeat

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folders", nargs="+")
parser.add_argument("--features", action="append")
given = parser.parse_args()
for folder in given.folders:
    table = texfeat.extract(folder, given.features)
    runs = [texfeat.learn.evaluate(table, classifiers="svm", seed=seed) for seed in range(5)]
    accuracies = np.array([run.results[0]["accuracy"] for run in runs])
    print(f"{folder}: mean {accuracies.mean():.3f} of {accuracies.round(3)}")
