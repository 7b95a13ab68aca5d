"""What `explain` found, and its files."""

import json
import os
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...array_type import Array
from ...extraction.ownership import check_outputs
from ...files.atomic import replacing
from ...files.sidecars import sidecar_of
from ...tables.rows import Row
from ...version import __version__
from .shapley import Contribution

SUMMARY = "summary.png"
MAX_STEM = 80


@dataclass(repr=False)
class Explanation:
    """Why one row got its class."""

    row: Row
    prediction: str
    probability: float | None
    """A model of one class gives none, and its novelty is what is explained."""
    novelty: float
    base: float | None = None
    """The mean of what is explained, over the model's background. Contributions add up from it."""
    contributions: list[Contribution] = field(default_factory=list)
    """SHAP values, the largest first."""
    picture: Array | None = None
    grad_cams: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """For each network that sways the class, what it saw and a coarse map over that."""
    lime: tuple[Array, Array] | None = None
    """The superpixel of each pixel of `picture`, and the weight of each superpixel."""

    @property
    def title(self) -> str:
        named = {key: value for key, value in self.row.items() if key != "note"}
        return ", ".join(f"{v}" if k == "source" else f"{k} {v}" for k, v in named.items())

    @property
    def quantity(self) -> str:
        return "novelty" if self.probability is None else "probability"

    @property
    def amount(self) -> float:
        return self.novelty if self.probability is None else self.probability

    def to_dict(self) -> dict[str, Any]:
        return {
            "row": self.row,
            "prediction": self.prediction,
            "probability": self.probability,
            "novelty": self.novelty,
            "base": self.base,
            "shap": [each._asdict() for each in self.contributions],
            "grad_cam": {name: heat.tolist() for name, (_, heat) in self.grad_cams.items()},
        }


@dataclass(repr=False)
class Explanations:
    """The outcome of `explain`."""

    rows: list[Explanation]
    failures: list[Row]
    left_out: int
    """The images or rows past the limit."""

    def importance(self) -> dict[str, float]:
        """Each input's mean absolute SHAP value, the largest first."""
        totals: dict[str, float] = {}
        for each in self.rows:
            for name, _, shap in each.contributions:
                totals[name] = totals.get(name, 0) + abs(shap) / len(self.rows)
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write a PNG for each row, and one of `importance`, each with a .json of its numbers."""
        from .drawing import draw_importance, draw_row

        pages: dict[Path, Explanation | None] = {
            Path(folder, _file_name(each.title)): each for each in self.rows
        }
        if importance := self.importance():
            pages[Path(folder, SUMMARY)] = None
        files = [file for path in pages for file in (path, sidecar_of(path))]
        check_outputs(files, overwrite=overwrite, makes_folders=True)
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, each in pages.items():
            figure = draw_row(each) if each else draw_importance(importance, self.rows)
            numbers = each.to_dict() if each else {"importance": importance}
            with replacing(path, sidecar_of(path)) as (picture, sidecar):
                figure.savefig(picture, format="png")
                sidecar.write_text(json.dumps({"texfeat": __version__} | numbers, default=str))
        return list(pages)


def _file_name(title: str) -> str:
    """The same for a row in every run. The checksum parts titles with the same letters."""
    words = re.sub(r"[^A-Za-z0-9]+", "_", title)[-MAX_STEM:].strip("_")
    return f"{words}_{zlib.crc32(ascii(title).encode()):08x}.png"
