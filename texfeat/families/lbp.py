"""Uniform local binary patterns."""

import functools
import math
from dataclasses import dataclass
from numbers import Real

from .. import _core
from ..errors import flag, one_of, whole_number
from .base import TextureFamily

WEIGHT_SCALE = 2**14

Tap = tuple[int, int, int]  # row, column, weight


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

    References
    ----------
    Ojala, Pietikäinen and Mäenpää (2002), "Multiresolution gray-scale and rotation invariant
    texture classification with local binary patterns".

    Examples
    --------
    >>> len(LBP().columns())
    59
    >>> LBP(points=16, radius=2, mapping="riu2").columns()[7]
    ('lbp_07_p16_r2_riu2', 'share of uniform patterns with 7 of 16 bits set')
    """

    key = "lbp"

    points: int = 8
    radius: float = 1
    mapping: str = "u2"
    square: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.radius, Real) or not 1 <= float(self.radius) <= _core.MAX_RADIUS:
            raise ValueError(f"radius must be from 1 to {_core.MAX_RADIUS}, not {self.radius!r}")
        radius = float(self.radius)
        self._store(
            points=whole_number("points", self.points, 4, _core.MAX_POINTS),
            radius=int(radius) if radius.is_integer() else radius,
            mapping=one_of("LBP mapping", self.mapping, ("u2", "riu2")),
            square=flag("square", self.square),
        )
        if self.square and (self.points, self.radius) != (8, 1):
            raise ValueError("square=True is the 3×3 neighbourhood: it needs points=8 and radius=1")

    def columns(self) -> list[tuple[str, str]]:
        suffix = "".join([
            "" if self.points == LBP.points else f"_p{self.points}",
            "" if self.radius == LBP.radius else f"_r{self.radius}".replace(".", "p"),
            "" if self.mapping == LBP.mapping else f"_{self.mapping}",
            "_square" if self.square else "",
        ])  # fmt: skip
        if self.mapping == "u2":
            bins = [f"the pattern {code:0{self.points}b}" for code in sorted(self._uniform_codes())]
        else:
            bins = [
                f"uniform patterns with {ones} of {self.points} bits set"
                for ones in range(self.points + 1)
            ]
        bins.append("the patterns that are not uniform")
        return [(f"lbp_{k:02d}{suffix}", f"share of {what}") for k, what in enumerate(bins)]

    def kernel_settings(self) -> _core.LbpSettings:
        ring = _core.LbpRing.SAMPLED
        if (self.points, self.radius) == (8, 1):
            ring = _core.LbpRing.SQUARE_3X3 if self.square else _core.LbpRing.CIRCLE_3X3
        return _core.LbpSettings(ring, math.ceil(self.radius), _samples(self.points, self.radius))

    def add_to(self, plan: _core.Plan) -> None:
        codes = self._uniform_codes()
        if self.mapping == "u2":
            rank = {code: k for k, code in enumerate(sorted(codes))}
            bins = [rank[code] for code in codes]
        else:
            bins = [code.bit_count() for code in codes]
        plan.add_lbp(self.kernel_settings(), [*bins, max(bins) + 1])

    def _uniform_codes(self) -> list[int]:
        """In the kernel's order: no ones, each arc by its first bit and its length, all ones."""
        full = 2**self.points - 1
        arcs = [
            (2**ones - 1) << first for first in range(self.points) for ones in range(1, self.points)
        ]
        return [0, *((arc | arc >> self.points) & full for arc in arcs), full]


@functools.lru_cache
def _samples(points: int, radius: float) -> list[list[Tap]]:
    turns = (2 * math.pi * k / points for k in range(points))
    return [_bilinear_taps(-radius * math.sin(turn), radius * math.cos(turn)) for turn in turns]


def _bilinear_taps(row: float, col: float) -> list[Tap]:
    """Whole-number weights, so that a tie is a tie wherever the pixel lies."""

    def neighbours(offset: float) -> list[tuple[int, float]]:
        before, past = divmod(round(offset, 9), 1)
        return [(int(before), 1 - past), (int(before) + 1, past)]

    taps = [
        (r, c, round(WEIGHT_SCALE * row_share * col_share))
        for r, row_share in neighbours(row)
        for c, col_share in neighbours(col)
    ]
    return [tap for tap in taps if tap[2]]
