"""What every feature family provides, and the options that several share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from .. import _core
from ..array_type import Array
from ..errors import one_of, several
from ..images.crops import Crop

ANGLES = (0, 45, 90, 135)


class Family(ABC):
    """A group of columns with its settings. Subclasses are frozen dataclasses."""

    key: ClassVar[str]

    @abstractmethod
    def columns(self) -> list[tuple[str, str]]:
        """The name and the one-line meaning of each column, in order."""

    def options(self) -> dict[str, Any]:
        """The arguments that make this family again."""
        return vars(self)

    def _store(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


class TextureFamily(Family):
    """Measured by the kernels, on the prepared grey image or on each chosen channel."""

    @abstractmethod
    def add_to(self, plan: _core.Plan) -> None:
        """Append the kernel calls that fill these columns."""

    @classmethod
    def only(cls, statistics: Sequence[str]) -> "TextureFamily":
        """The family at its defaults, with only the columns ``<key>_<statistic>``."""
        if [f"{cls.key}_{each}" for each in statistics] == [name for name, _ in cls().columns()]:
            return cls()
        raise ValueError(f"{cls.key} comes whole: ask for {cls.key!r}")


class ColourFamily(Family):
    """Measured on the upright colour image as it was decoded, or on a region's bounding box."""

    @abstractmethod
    def measure(self, crops: Sequence[Crop], threads: int) -> Array:
        """A row for each crop. Several threads may call this at once."""


def checked_angles(angles: Any) -> tuple[int, ...]:
    for angle in (given := several("angles", angles)):
        if angle not in ANGLES:
            raise ValueError(f"angles are in degrees, and one of 0, 45, 90 and 135, not {angle!r}")
    return tuple(dict.fromkeys(int(angle) for angle in given))


def checked_choice(name: str, chosen: Any, meanings: Mapping[str, str]) -> tuple[str, ...] | None:
    if chosen is None:
        return None
    return tuple(dict.fromkeys(one_of(name, each, meanings) for each in several(name, chosen)))


def positions(chosen: Iterable[str] | None, meanings: Mapping[str, str]) -> list[int]:
    """Where the kernel puts each chosen statistic."""
    return [list(meanings).index(name) for name in chosen or meanings]


def angle_sets(angles: Sequence[int], per_angle: bool) -> dict[str, int]:
    """The column suffix and the kernel's direction bits of each set of combined angles."""
    sets = [(angle,) for angle in angles] if per_angle else [tuple(sorted(angles))]
    return {
        ("" if each == ANGLES else "_a" + "_".join(map(str, each))): sum(
            1 << ANGLES.index(angle) for angle in each
        )
        for each in sets
    }
