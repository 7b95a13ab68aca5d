"""The accuracy of the default recipe on four public sets, as a mean of three seeds, in Markdown.

    python tools/score_default_recipe.py DATA [--features NAME]... [--classifier NAME] [--only SET]

DATA holds msld/original, msid, grocery (with train and test), tiles and tiles.csv.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import texfeat

SEEDS = range(3)
STUDIES: dict[str, dict[str, Any]] = {
    "msld/original": {"groups": "^[^_]+"},
    "msid": {"groups": "none", "folds": 5},
    "grocery": {},
    "tiles.csv": {"groups": "tile"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--features", action="append")
    parser.add_argument("--classifier", default="ridge")
    parser.add_argument("--only", choices=STUDIES)
    given = parser.parse_args()
    print("| Data | Accuracy | Range | Mean confidence |\n" + "|---" * 4 + "|")
    for name in [given.only] if given.only else STUDIES:
        options = STUDIES[name] | {"features": given.features, "classifiers": given.classifier}
        runs = [texfeat.learn.evaluate(given.data / name, seed=seed, **options) for seed in SEEDS]
        accuracies = [run.results[0]["accuracy"] for run in runs]
        confidence = np.mean([run.results[0].probabilities.max(1) for run in runs])
        span = f"{min(accuracies):.3f} to {max(accuracies):.3f}"
        print(f"| {name} | {np.mean(accuracies):.3f} | {span} | {confidence:.3f} |", flush=True)


if __name__ == "__main__":
    main()
