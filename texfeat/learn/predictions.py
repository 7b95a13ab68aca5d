"""What a model says of some rows."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..array_type import Array
from ..rows import Row
from ..storage.atomic import replacing
from ..storage.records import write_records


@dataclass
class Predictions:
    """A class and its probabilities for each row. A row that failed has None and NaN."""

    labels: list[str | None]
    probabilities: Array
    classes: list[str]
    rows: list[Row]
    failures: list[Row]
    features: Array
    """What the classifier was given, in the order of the model's names."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file."""
        records = [
            {key: value for key, value in row.items() if key != "note"}
            | {"prediction": label}
            | {f"p_{name}": p for name, p in zip(self.classes, shares.tolist(), strict=True)}
            | ({"note": row["note"]} if "note" in row else {})
            for row, label, shares in zip(self.rows, self.labels, self.probabilities, strict=True)
        ]
        with replacing(Path(path)) as (draft,):
            write_records(draft, records)
