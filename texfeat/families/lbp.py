"""Uniform local binary patterns."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

from ..errors import flag, one_of, whole_number
from .base import Call, Column, TextureFamily, checked_numbers

MAX_POINTS, MAX_RADIUS = 32, 128
WEIGHT_SCALE = 2**14
COLUMN = re.compile(
    r"lbp_(?P<bin>\d+)(_p(?P<points>\d+))?(_r(?P<radius>\d+(p\d+)?))?(_(?P<mapping>riu2))?"
    r"(?P<square>_square)?"
)


class Tap(NamedTuple):
    """A pixel that a sample weighs."""

    sample: int
    row: int
    col: int
    weight: int


@dataclass(frozen=True)
class LBP(TextureFamily):
    """The histogram of uniform local binary patterns, which sums to 1.

    Bit k of a pixel's code is set when sample k, at 360 k / `points` degrees anticlockwise from
    east, is at least the pixel. A code is uniform if its bits change at most twice round the
    circle. Pixels nearer to the border than `radius` get no code.

    Parameters
    ----------
    points : int
        Samples on the circle, 4 to 32.
    radius : float
        Of the circle, 1 to 128 pixels. Samples between pixels are bilinear.
    mapping : {"u2", "riu2"}
        ``"u2"`` has a bin for each uniform code, in ascending order. The rotation-invariant
        ``"riu2"`` has one for each number of set bits. Both end with a bin for all other codes.
    square : bool
        Take the eight neighbouring pixels as they are. Only for 8 points at radius 1.
    bins : sequence of int, optional
        The bins to give, from 0, by default all.

    References
    ----------
    Ojala, Pietikäinen and Mäenpää (2002), "Multiresolution gray-scale and rotation invariant
    texture classification with local binary patterns".

    Examples
    --------
    >>> len(LBP().columns())
    59
    >>> LBP(points=16, radius=2, mapping="riu2").columns()[7]
    Column(name='lbp_07_p16_r2_riu2', meaning='share of uniform patterns with 7 of 16 bits set')
    """

    key = "lbp"
    selector = "bins"

    points: int = 8
    radius: float = 1
    mapping: str = "u2"
    square: bool = False
    bins: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.radius, Real) or not 1 <= float(self.radius) <= MAX_RADIUS:
            raise ValueError(f"radius must be from 1 to {MAX_RADIUS}, not {self.radius!r}")
        radius = float(self.radius)
        self._store(
            points=whole_number("points", self.points, 4, MAX_POINTS),
            radius=int(radius) if radius.is_integer() else radius,
            mapping=one_of("LBP mapping", self.mapping, ("u2", "riu2")),
            square=flag("square", self.square),
        )
        if self.square and (self.points, self.radius) != (8, 1):
            raise ValueError("square=True is the 3×3 neighbourhood: it needs points=8 and radius=1")
        self._store(bins=checked_numbers("bins", self.bins, self._bin_count() - 1))

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        if not (found := COLUMN.fullmatch(name)):
            return None
        return cls(
            points=int(found["points"] or cls.points),
            radius=float((found["radius"] or "1").replace("p", ".")),
            mapping=found["mapping"] or cls.mapping,
            square=bool(found["square"]),
            bins=[int(found["bin"])],
        )

    def options(self) -> dict[str, Any]:
        """The whole histogram's settings name no bins."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def columns(self) -> list[Column]:
        suffix = "".join([
            "" if self.points == LBP.points else f"_p{self.points}",
            "" if self.radius == LBP.radius else f"_r{self.radius}".replace(".", "p"),
            "" if self.mapping == LBP.mapping else f"_{self.mapping}",
            "_square" if self.square else "",
        ])  # fmt: skip
        if self.mapping == "u2":
            bins = [f"the pattern {code:0{self.points}b}" for code in self._uniform_codes()]
        else:
            bins = [
                f"uniform patterns with {ones} of {self.points} bits set"
                for ones in range(self.points + 1)
            ]
        bins.append("the patterns that are not uniform")
        return [Column(f"lbp_{k:02d}{suffix}", f"share of {bins[k]}") for k in self._chosen_bins()]

    def calls(self) -> list[Call]:
        samples, rows, cols, weights = zip(*_taps(self.points, self.radius), strict=True)
        taps = {"tap_samples": samples, "tap_rows": rows, "tap_cols": cols, "tap_weights": weights}
        ring = {"points": self.points, "border": math.ceil(self.radius), "square": self.square}
        options: dict[str, int | Sequence[int]] = {
            **ring,
            **taps,
            "rotation_invariant": self.mapping == "riu2",
        }
        return [Call(options, [str(k) for k in self._chosen_bins()])]

    def _bin_count(self) -> int:
        return self.points * (self.points - 1) + 3 if self.mapping == "u2" else self.points + 2

    def _chosen_bins(self) -> Sequence[int]:
        return self.bins or range(self._bin_count())

    def _uniform_codes(self) -> list[int]:
        full = 2**self.points - 1
        arcs = [
            (2**ones - 1) << first for first in range(self.points) for ones in range(1, self.points)
        ]
        return sorted([0, *((arc | arc >> self.points) & full for arc in arcs), full])


@functools.lru_cache
def _taps(points: int, radius: float) -> list[Tap]:
    turns = (2 * math.pi * k / points for k in range(points))
    return [
        tap
        for sample, turn in enumerate(turns)
        for tap in _bilinear_taps(sample, -radius * math.sin(turn), radius * math.cos(turn))
    ]


def _bilinear_taps(sample: int, row: float, col: float) -> list[Tap]:
    """Whole-number weights, so that a tie is a tie wherever the pixel lies."""

    def neighbours(offset: float) -> list[tuple[int, float]]:
        before, past = divmod(round(offset, 9), 1)
        return [(int(before), 1 - past), (int(before) + 1, past)]

    taps = [
        Tap(sample, r, c, round(WEIGHT_SCALE * row_share * col_share))
        for r, row_share in neighbours(row)
        for c, col_share in neighbours(col)
    ]
    return [tap for tap in taps if tap.weight]
