"""The explanations of several rows, and their files."""

import json
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from ...extraction.ownership import check_outputs
from ...files.atomic import replacing
from ...files.sidecars import sidecar_of
from ...tables.rows import Row
from ...version import __version__
from .explanation import Explanation

SUMMARY = "summary.png"
MAX_STEM = 80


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
        from .drawing import draw_importance, draw_row  # Matplotlib is slow to import.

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
