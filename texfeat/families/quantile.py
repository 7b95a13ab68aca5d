"""Quantiles of the intensities."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .base import Call, Column, TextureFamily, checked_numbers

PERCENTS = (1, 10, 25, 50, 75, 90, 99)


@dataclass(frozen=True)
class Quantile(TextureFamily):
    """The least intensity that each given share of a region's pixels does not exceed.

    Parameters
    ----------
    percents : sequence of int, optional
        From 0 to 100, by default 1, 10, 25, 50, 75, 90 and 99.

    Examples
    --------
    >>> Quantile([50]).columns()
    [Column(name='quantile_50', meaning='the 50% quantile of the intensities')]
    """

    key = "quantile"
    selector = "percents"

    percents: Sequence[int] | None = None

    def __post_init__(self) -> None:
        self._store(percents=checked_numbers("percents", self.percents, 100))

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        found = re.fullmatch(r"quantile_(\d+)", name)
        return cls([int(found[1])]) if found else None

    def columns(self) -> list[Column]:
        return [
            Column(f"quantile_{k:02d}", f"the {k}% quantile of the intensities")
            for k in self.percents or PERCENTS
        ]

    def calls(self) -> list[Call]:
        ascending = sorted(self.percents or PERCENTS)
        places = [str(ascending.index(k)) for k in self.percents or PERCENTS]
        return [Call({"percents": ascending}, places)]
