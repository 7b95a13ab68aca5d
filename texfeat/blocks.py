"""Rows on their way from the kernels to a table, and what is counted about them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .array_type import Array
from .rows import Row
from .settings import Settings


@dataclass(slots=True)
class Tally:
    """What became of one source, or of many."""

    sources: int = 0
    rows: int = 0
    rows_with_gaps: int = 0
    without_objects: int = 0
    pixel_types: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)
    """Which of masks and objects were used."""
    failures: list[Row] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.sources += other.sources
        self.rows += other.rows
        self.rows_with_gaps += other.rows_with_gaps
        self.without_objects += other.without_objects
        self.failures += other.failures
        if other.pixel_types != self.pixel_types:
            self.pixel_types = sorted({*self.pixel_types, *other.pixel_types})
        if other.regions != self.regions:
            self.regions = sorted({*self.regions, *other.regions})

    def describe(self, settings: Settings) -> dict[str, Any]:
        """The fields of a table, other than its values and rows."""
        used = {kind: kind in self.regions for kind in ("masks", "objects")}
        return {
            "names": settings.names.copy(),
            "failures": self.failures,
            "settings": settings.to_dict() | used,
            "notes": self.notes(settings),
            "pixel_types": self.pixel_types,
        }

    def notes(self, settings: Settings) -> list[str]:
        notes = []
        value_range = settings.preparation.value_range
        deep = [name for name in self.pixel_types if name not in ("uint8", "bool")]
        if value_range == "image":
            notes.append("the value range came from each image's own minimum and maximum")
        elif deep and value_range is None:
            notes.append(
                f"the range of grey levels came from each {' or '.join(deep)} image itself:"
                " give a value range (--range, value_range=) to put the images on one scale"
            )
        if len(self.pixel_types) > 1:
            notes.append(
                f"the images mix pixel types ({', '.join(self.pixel_types)}),"
                " so their features may be on different scales"
            )
        if self.without_objects:
            many = "image has" if self.without_objects == 1 else "images have"
            notes.append(f"{self.without_objects:,} label {many} no objects, and so no rows")
        return notes


@dataclass
class Block:
    """The rows of some consecutive sources."""

    pieces: list[Array] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)

    def values(self, columns: int) -> Array:
        if len(self.pieces) == 1:
            return self.pieces[0]
        return np.concatenate([np.empty((0, columns)), *self.pieces])
