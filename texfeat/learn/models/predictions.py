"""What a model says of some rows."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from ...array_type import Array
from ...files.atomic import replacing
from ...files.records import write_records
from ...tables.rows import Row

# What a model of one class calls a row whose novelty is over 1.
NOVEL = "novel"


@dataclass(repr=False)
class Predictions:
    """A class, its probabilities and a novelty for each row. A row that failed has None and NaN.

    A model of one class gives that class or ``"novel"``, and NaN for a probability.
    """

    labels: list[str | None]
    probabilities: Array
    classes: list[str]
    rows: list[Row]
    failures: list[Row]
    features: Array
    """What the classifier was given, in the order of the model's names."""
    novelty: Array
    """How unlike the training rows each row is. Of held-out training rows, 99% are under 1."""
    true_labels: list[str | None] | None = None
    """Where the data has labels of its own."""
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    @property
    def scores(self) -> dict[str, float]:
        """Over the rows that have both a label of their own and a prediction. Empty if none has.

        ``accuracy``, ``balanced_accuracy``, and ``auc`` where the classes allow one. For a model of
        one class, a row of any other is rightly called novel, and the AUC is that of the novelty.
        """
        scored = self._scored_rows()
        if not scored or not self.true_labels:
            return {}
        truth = np.array([self.true_labels[k] for k in scored])
        found = np.array([self.labels[k] for k in scored])
        if len(self.classes) == 1:
            truth = np.where(truth == self.classes[0], truth, NOVEL)
            evidence = {self.classes[0]: -self.novelty[scored]}
        else:
            evidence = dict(zip(self.classes, self.probabilities[scored].T, strict=True))
        is_right = truth == found
        scores = {
            "accuracy": is_right.mean(),
            "balanced_accuracy": np.mean([is_right[truth == name].mean() for name in set(truth)]),
        }
        areas = [
            roc_auc_score(truth == name, values)
            for name, values in evidence.items()
            if 0 < (truth == name).sum() < len(truth)
        ]
        if areas:
            scores["auc"] = np.mean(areas)
        return {name: float(value) for name, value in scores.items()}

    def summary(self) -> list[str]:
        """Lines on the classes given, the novel rows, the scores and the notes."""
        tally = Counter(label for label in self.labels if label is not None)
        counts = ", ".join(f"{label} {number:,}" for label, number in tally.most_common())
        lines = [f"{_rows(len(self.labels))} ({counts or 'all failed'})."]
        if tally:
            lines.append(
                f"Novelty is over 1 in {(self.novelty > 1).sum():,} of {_rows(tally.total())}."
                " Of rows like those of training, about 1% would be."
            )
        if scores := self.scores:
            words = {"balanced_accuracy": "balanced accuracy", "auc": "AUC"}
            listed = ", ".join(
                f"{words.get(key, key)} {value:.3f}" for key, value in scores.items()
            )
            lines.append(f"Against the labels of {_rows(len(self._scored_rows()))}: {listed}.")
        unknown = sorted({name for name in self.true_labels or () if name} - set(self.classes))
        if unknown and len(self.classes) > 1:
            lines.append(
                f"Note: labels that the model lacks, such as {unknown[0]}, count as wrong."
            )
        lines += [f"Note: {note}." for note in self.notes]
        failed = {failure["source"] for failure in self.failures}
        notes = [r["note"] for r in self.rows if "note" in r and r.get("source") not in failed]
        if notes:
            lines.append(f"Note on {_rows(len(notes))}, such as: {notes[0]}.")
        return lines

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file."""
        with replacing(Path(path)) as (draft,):
            write_records(draft, [self._record(k) for k in range(len(self.rows))])

    def _scored_rows(self) -> list[int]:
        return [k for k, truth in enumerate(self.true_labels or ()) if truth and self.labels[k]]

    def _record(self, k: int) -> Row:
        record = {key: value for key, value in self.rows[k].items() if key != "note"}
        record["prediction"] = self.labels[k]
        if len(self.classes) > 1:
            shares = zip(self.classes, self.probabilities[k].tolist(), strict=True)
            record |= {f"p_{name}": share for name, share in shares}
        record["novelty"] = float(self.novelty[k])
        if self.true_labels:
            record["label"] = self.true_labels[k]
        if "note" in self.rows[k]:
            record["note"] = self.rows[k]["note"]
        return record


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
