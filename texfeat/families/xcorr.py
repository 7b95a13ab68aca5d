"""Correlations across the planes of an image, and across filters."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .base import PLANES, Call, Column, TextureFamily, checked_choice

MAPS = ("value", "slope", "bend", "saddle")
# In the kernel's order.
PAIRS = {
    "_".join(first + second): (first, second)
    for first, second in itertools.combinations(itertools.product(PLANES, MAPS), 2)
}
MEANINGS = {
    name: f"correlation of {plane.upper()}'s {kind} with {other.upper()}'s {other_kind}"
    for name, ((plane, kind), (other, other_kind)) in PAIRS.items()
}
NUMBERS = {name: str(k) for k, name in enumerate(PAIRS)}


@dataclass(frozen=True)
class XCorr(TextureFamily):
    """The 66 Pearson correlations among four maps of each of the planes Y, U and V.

    The maps of a smoothed plane are its ``value``, the root of its gradient's size (``slope``), the
    signed root of its Laplacian (``bend``), and the root of the difference between its principal
    curvatures (``saddle``). A flat map, such as a grey image's chroma, has correlations of 0.

    Parameters
    ----------
    pairs : sequence of str, optional
        The columns to give, such as ``"y_value_u_slope"``, by default all.

    Examples
    --------
    >>> XCorr().columns()[4]
    Column(name='xcorr_y_value_u_slope', meaning="correlation of Y's value with U's slope")
    """

    key = "xcorr"
    selector = "pairs"
    reads_every_plane = True

    pairs: Sequence[str] | None = None

    def __post_init__(self) -> None:
        self._store(pairs=checked_choice("xcorr pair", self.pairs, MEANINGS))

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        pair = name.removeprefix("xcorr_")
        return cls([pair]) if pair in PAIRS else None

    def columns(self) -> list[Column]:
        return [Column(f"xcorr_{name}", MEANINGS[name]) for name in self.pairs or PAIRS]

    def column_planes(self) -> list[str]:
        pairs = (PAIRS[name] for name in self.pairs or PAIRS)
        return ["+".join(dict.fromkeys(plane for plane, _ in pair)) for pair in pairs]

    def calls(self) -> list[Call]:
        return [Call({}, [NUMBERS[name] for name in self.pairs or PAIRS])]
