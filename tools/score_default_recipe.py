"""The accuracy of the default recipe of `train` on class folders, over five seeds.

python tools/score_default_recipe.py FOLDER...
"""

import sys

import numpy as np

import texfeat

for folder in sys.argv[1:]:
    table = texfeat.extract(folder)
    runs = [texfeat.learn.evaluate(table, classifiers="svm", seed=seed) for seed in range(5)]
    accuracies = np.array([run.results[0]["accuracy"] for run in runs])
    print(f"{folder}: mean {accuracies.mean():.3f} of {accuracies.round(3)}")
