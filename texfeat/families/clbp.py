"""Completed local binary patterns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .base import Call, Column, TextureFamily, checked_numbers

CLASSES = 10
BINS = 2 * CLASSES * CLASSES


@dataclass(frozen=True)
class CLBP(TextureFamily):
    """The joint histogram of completed local binary patterns on the 3×3 square, which sums to 1.

    A pixel has two patterns: the neighbours that are at least as bright as it, and those that
    differ from it by at least the region's mean difference. A pattern's class is its number of
    set bits if it is uniform, and otherwise 9. The bin is 20 times the first class, plus twice the
    second, plus 1 if the pixel is at least the region's mean.

    Parameters
    ----------
    bins : sequence of int, optional
        The bins to give, from 0 to 199, by default all.

    References
    ----------
    Guo, Zhang and Zhang (2010), "A completed modeling of local binary pattern operator for texture
    classification".

    Examples
    --------
    >>> CLBP([65]).columns()[0].meaning
    'share of bright pixels with 3 neighbours as bright and 2 far from them'
    """

    key = "clbp"
    selector = "bins"

    bins: Sequence[int] | None = None

    def __post_init__(self) -> None:
        self._store(bins=checked_numbers("bins", self.bins, BINS - 1))

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        found = re.fullmatch(r"clbp_(\d+)", name)
        return cls([int(found[1])]) if found else None

    def columns(self) -> list[Column]:
        return [Column(f"clbp_{k:03d}", _meaning(k)) for k in self.bins or range(BINS)]

    def calls(self) -> list[Call]:
        return [Call({}, [str(k) for k in self.bins or range(BINS)])]


def _meaning(number: int) -> str:
    classes, is_bright = divmod(number, 2)
    signs, sizes = ("scattered" if k == CLASSES - 1 else k for k in divmod(classes, CLASSES))
    shade = "bright" if is_bright else "dark"
    return f"share of {shade} pixels with {signs} neighbours as bright and {sizes} far from them"
