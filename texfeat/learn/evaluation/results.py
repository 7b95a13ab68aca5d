"""What an evaluation found."""

import json
import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...array_type import Array
from ...files.atomic import replacing
from ...files.records import write_records
from ...tables.rows import Row
from ...version import __version__
from ..data.dataset import Dataset
from ..fitting.recipe import Recipe
from .metrics import METRICS, confusion

ALL_FEATURES = "all"
# What stands for the classifier where the training set has one class.
NOVELTY = "novelty"


class Selection(NamedTuple):
    """What LASSO found in one fold."""

    errors: Array
    chosen_lambda: float
    kept: list[int]
    applied: bool


@dataclass
class Result:
    """One classifier on one set of features. ``result["auc"]`` gives a score."""

    classifier: str
    features: str
    scores: dict[str, float]
    intervals: dict[str, list[float]]
    fold_accuracies: list[float]
    probabilities: Array
    """For each row, from the fold that held it out."""

    def __getitem__(self, metric: str) -> float:
        return self.scores[metric]


@dataclass(repr=False)
class Evaluation:
    """The outcome of `evaluate`. Print it for a table, and `save` it for a report."""

    FILES: ClassVar = "report.html", "predictions.csv", "metrics.json"
    """Those that `save` writes."""

    results: list[Result]
    dataset: Dataset
    """The rows that were scored. Of a given split, those are its test rows."""
    recipe: Recipe
    folds: Array
    """The fold that held out each row."""
    positive: int | None
    selections: list[Selection]
    choices: dict[str, Counter[str]]
    """What fusion and voting chose, and in how many folds."""
    notes: list[str]
    more_facts: dict[str, str] = field(default_factory=dict)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(np.bincount(self.dataset.labels).max() / len(self.dataset.labels))

    def facts(self) -> dict[str, str]:
        """How the study was done, in words."""
        data = self.dataset
        sizes = zip(
            data.classes, np.bincount(data.labels, minlength=len(data.classes)), strict=True
        )
        folds = "" if data.split else f" in {self.folds.max() + 1} folds"
        facts = {
            "Rows": f"{len(data.labels):,} with {len(data.names):,} features: "
            + ", ".join(f"{name} ({size:,})" for name, size in sizes),
            **({"Tested on": data.split} if data.split else {}),
            "Groups": f"{data.groups.max() + 1:,}{folds}: {data.grouping}",
            **self.more_facts,
            "Positive class": "each in turn, averaged"
            if self.positive is None
            else data.classes[self.positive],
            "Baseline": f"{self.baseline:.3f} accuracy from always answering the commonest class",
        }
        if self.selections:
            kept = int(np.median([len(selection.kept) for selection in self.selections]))
            facts["LASSO"] = f"kept a median of {kept} features"
        if self.selections and self.recipe.select == "auto":
            applied = sum(selection.applied for selection in self.selections)
            facts["LASSO"] += f"; it clearly helped, and so was applied, in {applied} of the folds"
        for topic, counts in self.choices.items():
            facts[topic] = "; ".join(
                f"{choice} in {n} of the folds" for choice, n in counts.most_common(3)
            )
        return facts

    def title_of(self, result: Result) -> str:
        compared = any(other.features != result.features for other in self.results)
        return f"{result.classifier} on {result.features}" if compared else result.classifier

    def __repr__(self) -> str:
        table = [["", "accuracy (95%)", *METRICS[1:-1], "auc (95%)"]]
        for result in self.results:
            cells = [f"{result[metric]:.3f}" for metric in METRICS]
            for k in (0, -1):
                cells[k] += " ({:.2f}-{:.2f})".format(*result.intervals[METRICS[k]])
            table.append([self.title_of(result), *cells])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [f"{name}: {fact}" for name, fact in self.facts().items()] + [""]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join(lines + [""] * bool(self.notes) + [f"Note: {n}." for n in self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The contents of metrics.json."""
        data = self.dataset
        return {
            "texfeat": __version__,
            "rows": len(data.labels),
            "classes": data.classes,
            "positive": None if self.positive is None else data.classes[self.positive],
            "groups": int(data.groups.max()) + 1,
            "grouping": data.grouping,
            "split": data.split,
            "facts": self.facts(),
            "folds": int(self.folds.max()) + 1,
            "baseline": self.baseline,
            "recipe": asdict(self.recipe),
            "choices": dict(self.choices),
            "settings": data.settings,
            "failures": data.failures,
            "notes": self.notes,
            "results": [
                {"classifier": result.classifier, "features": result.features, **result.scores}
                | {"intervals": result.intervals, "fold_accuracies": result.fold_accuracies}
                | {"confusion": confusion(data.labels, result.probabilities).tolist()}
                for result in self.results
            ],
        }

    def predictions(self) -> list[Row]:
        """Each row's label, group and fold, and what each classifier said with it held out."""
        data = self.dataset
        rows = [
            row | {"label": data.classes[label], "group": int(group), "fold": int(fold)}
            for row, label, group, fold in zip(
                data.rows, data.labels, data.groups, self.folds, strict=True
            )
        ]
        for result in self.results:
            title = self.title_of(result).replace(" on ", "_")
            for row, shares in zip(rows, result.probabilities, strict=True):
                row[title] = data.classes[shares.argmax()]
                row |= {
                    f"{title}_p_{c}": p for c, p in zip(data.classes, shares.tolist(), strict=True)
                }
        return rows

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, predictions.csv and metrics.json into `folder`."""
        from .report import render_report

        Path(folder).mkdir(parents=True, exist_ok=True)
        with replacing(*(Path(folder, name) for name in self.FILES)) as (report, table, metrics):
            report.write_text(render_report(self), encoding="utf-8")
            write_records(table, self.predictions())
            # JSON has no NaN, which is the AUC of a test set of one class.
            found = json.loads(json.dumps(self.to_dict()), parse_constant=lambda _: None)
            metrics.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")
