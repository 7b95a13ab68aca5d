"""Running the folds, with every fitted step inside them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import joblib
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ...array_type import Array
from ..data.blocks import COLUMNS, OTHER
from ..fitting.preparing import Training
from ..fitting.recipe import Recipe
from ..fitting.study import Study
from ..fitting.systems import STACKING, Fitter, is_tuned
from ..folds import Split
from ..networks.voting import classifiers_for
from .results import ALL_FEATURES, Selection


class Entry(NamedTuple):
    """One line of the results."""

    classifier: str
    features: str


# Which columns each entry takes.
Entries: TypeAlias = dict[Entry, Array]


class Outcome(NamedTuple):
    probabilities: dict[Entry, Array]
    """For each row, from the fold that held it out."""
    selections: list[Selection]
    choices: dict[str, Counter[str]]


def list_entries(blocks: Array, names: list[str], by_family: bool) -> Entries:
    families = [block for block in dict.fromkeys(blocks.tolist()) if block != OTHER]
    if by_family and len(families) < 2:
        raise ValueError("comparing families needs the features of at least two")
    entries = {
        Entry(name, ALL_FEATURES): (blocks != COLUMNS) | (name == STACKING) for name in names
    }
    for family in families if by_family else ():
        entries |= {
            Entry(name, family): blocks == family for name in classifiers_for(family, names)
        }
    return entries


def cross_validate(
    study: Study, entries: Entries, splits: list[Split], groups: Array | None = None
) -> Outcome:
    """`groups` take the place of the study's in the inner folds."""
    recipe, progress = study.recipe, study.run.progress
    # Entries that see the same rows and columns share their fitted steps.
    alike: dict[tuple[str, bool, bytes], list[Entry]] = defaultdict(list)
    for entry, columns in entries.items():
        alike[entry.features, is_tuned(entry.classifier, recipe), columns.tobytes()].append(entry)
    tuned = []
    if any(is_tuned(entry.classifier, recipe) for entry in entries):
        bar = tqdm(splits, "Fine-tuning", unit=" folds", leave=False, disable=not progress)
        tuned = [study.tuned_on(train)[0] for train, _ in bar]
    tasks = [(group, fold) for group in alike.values() for fold in range(len(splits))]

    def calls() -> Iterator[object]:
        for group, fold in tasks:
            rows = tuned[fold] if is_tuned(group[0].classifier, recipe) else study.frozen
            rows = rows if groups is None else rows._replace(groups=groups)
            rows = rows.of_columns(entries[group[0]])
            train, test = splits[fold]
            names = [entry.classifier for entry in group]
            yield joblib.delayed(_run_fold)(recipe, names, rows.of_rows(train), rows.features[test])

    shape = len(study.data.labels), len(study.data.classes)
    outcome = Outcome({entry: np.zeros(shape) for entry in entries}, [], defaultdict(Counter))
    done = joblib.Parallel(min(study.run.threads, len(tasks)), return_as="generator")(calls())
    results = tqdm(done, total=len(tasks), unit=" folds", leave=False, disable=not progress)
    for (found, selection, choices), (group, fold) in zip(results, tasks, strict=True):
        for entry, shares in zip(group, found, strict=True):
            # Classes that only a test set has come last, and are never predicted.
            outcome.probabilities[entry][splits[fold][1], : shares.shape[1]] = shares
        if group[0].features == ALL_FEATURES:
            if selection:
                outcome.selections.append(selection)
            for topic, choice in choices.items():
                outcome.choices[topic][choice] += 1
    return outcome


def _run_fold(
    recipe: Recipe, classifiers: list[str], training: Training, tested: Array
) -> tuple[list[Array], Selection | None, dict[str, str]]:
    fitter = Fitter(recipe, training)
    with threadpool_limits(1):  # The same rounding in a worker as in this process.
        found = [fitter.fit(name).predict_proba(tested) for name in classifiers]
    selection = None
    if (prepared := fitter.prepared) and (lasso := prepared.selector):
        kept = lasso.get_support(indices=True).tolist()
        selection = Selection(lasso.errors_, lasso.lambda_, kept, "select" in dict(prepared.steps))
    return found, selection, fitter.choices
