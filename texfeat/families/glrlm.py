"""Grey-level run lengths."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .. import _core
from ..errors import flag, whole_number
from .base import (
    ANGLES,
    ANGLES_SUFFIX,
    Call,
    Column,
    TextureFamily,
    angle_sets,
    angles_in,
    checked_angles,
    checked_choice,
)

STATISTICS = {
    "short_run_emphasis": "mean of 1 / length² over the runs",
    "long_run_emphasis": "mean of length² over the runs",
    "gray_level_nonuniformity": "sum of the squared run counts per level, over all runs",
    "run_percentage": "runs per pixel and direction",
    "run_length_nonuniformity": "sum of the squared run counts per length, over all runs",
    "low_gray_level_run_emphasis": "mean of 1 / level² over the runs",
    "high_gray_level_run_emphasis": "mean of level² over the runs",
}
COLUMN = re.compile(
    rf"glrlm_(?P<statistic>{'|'.join(STATISTICS)})(_l(?P<levels>\d+))?(?P<absolute>_abs)?"
    + ANGLES_SUFFIX
)


@dataclass(frozen=True)
class GLRLM(TextureFamily):
    """7 statistics of the grey-level run-length matrix.

    A run is a longest stretch of one level along a row, column or diagonal. The runs of all the
    directions are pooled before the statistics are taken.

    Parameters
    ----------
    levels : int
        Grey levels, 2 to 256.
    relative : bool
        Spread the levels over each region's own minimum to maximum. If false, they are GLCM's.
    angles : sequence of int
        Any of 0, 45, 90 and 135.
    per_angle : bool
        Give each angle its own columns, instead of pooling.
    statistics : sequence of str, optional
        The statistics to compute, by default all.

    References
    ----------
    Galloway (1975), "Texture analysis using gray level run lengths".

    Examples
    --------
    >>> GLRLM(angles=[0, 90], statistics=["run_percentage"]).columns()
    [Column(name='glrlm_run_percentage_a0_90', meaning='runs per pixel and direction')]
    """

    key = "glrlm"

    levels: int = 16
    relative: bool = True
    angles: Sequence[int] = ANGLES
    per_angle: bool = False
    statistics: Sequence[str] | None = None

    def __post_init__(self) -> None:
        self._store(
            levels=whole_number("levels", self.levels, 2, _core.MAX_LEVELS),
            relative=flag("relative", self.relative),
            angles=checked_angles(self.angles),
            per_angle=flag("per_angle", self.per_angle),
            statistics=checked_choice("GLRLM statistic", self.statistics, STATISTICS),
        )

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        if not (found := COLUMN.fullmatch(name)):
            return None
        return cls(
            levels=int(found["levels"] or cls.levels),
            relative=not found["absolute"],
            angles=angles_in(found["angles"]),
            statistics=[found["statistic"]],
        )

    def columns(self) -> list[Column]:
        levels = "" if self.levels == GLRLM.levels else f"_l{self.levels}"
        scale = "" if self.relative else "_abs"
        return [
            Column(f"glrlm_{name}{levels}{scale}{angles}", STATISTICS[name])
            for angles in angle_sets(self.angles, self.per_angle)
            for name in self.statistics or STATISTICS
        ]

    def calls(self) -> list[Call]:
        sets = list(angle_sets(self.angles, self.per_angle).values())
        statistics = self.statistics or list(STATISTICS)
        options = {"levels": self.levels, "relative": self.relative}
        return [Call({**options, "directions": sets}, statistics, len(sets))]
