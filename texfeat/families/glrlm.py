"""Grey-level run lengths."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core
from ..errors import flag, whole_number
from .base import ANGLES, TextureFamily, angle_sets, checked_angles, checked_choice, positions

# In the order of csrc/kernels/glrlm.cpp.
STATISTICS = {
    "short_run_emphasis": "mean of 1 / length² over the runs",
    "long_run_emphasis": "mean of length² over the runs",
    "gray_level_nonuniformity": "sum of the squared run counts per level, over all runs",
    "run_percentage": "runs per pixel and direction",
    "run_length_nonuniformity": "sum of the squared run counts per length, over all runs",
    "low_gray_level_run_emphasis": "mean of 1 / level² over the runs",
    "high_gray_level_run_emphasis": "mean of level² over the runs",
}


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
    [('glrlm_run_percentage_a0_90', 'runs per pixel and direction')]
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
    def only(cls, statistics: Sequence[str]) -> "GLRLM":
        return cls(statistics=statistics)

    def columns(self) -> list[tuple[str, str]]:
        levels = "" if self.levels == GLRLM.levels else f"_l{self.levels}"
        scale = "" if self.relative else "_abs"
        return [
            (f"glrlm_{name}{levels}{scale}{angles}", STATISTICS[name])
            for angles in angle_sets(self.angles, self.per_angle)
            for name in self.statistics or STATISTICS
        ]

    def kernel_settings(self) -> _core.GlrlmSettings:
        return _core.GlrlmSettings(self.levels, self.relative)

    def add_to(self, plan: _core.Plan) -> None:
        sets = list(angle_sets(self.angles, self.per_angle).values())
        plan.add_glrlm(self.kernel_settings(), sets, positions(self.statistics, STATISTICS))
