"""What every feature family provides, and the options that several share."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from ..array_type import Array
from ..errors import ImagesOnlyError, one_of, several, whole_number
from ..images.prepare.crops import Crop
from .bins import Bins

ANGLES = (0, 45, 90, 135)
# The end of a column's name that says which angles it combines, unless that is all of them.
ANGLES_SUFFIX = r"(_a(?P<angles>\d+(_\d+)*))?"
# Grey, red against green, and yellow against blue, in the order of the kernels.
PLANES = ("y", "u", "v")
# Not a kernel of a plan: the formulas for a volume's shape.
SOLID = "solid"


class Column(NamedTuple):
    name: str
    meaning: str


class Origin(NamedTuple):
    """What a texture column was measured by, and on."""

    family: str
    """Its label."""
    plane: str
    """One of PLANES, two joined by a plus, or a channel such as ``"c0"`` or ``"lab_a"``."""
    scale: int


class Call(NamedTuple):
    """One call of a family's kernel. See its `configure` for the options."""

    options: Mapping[str, float | Sequence[int]]
    statistics: Sequence[str]
    sets: int = 1
    """It gives the statistics this many times, such as once for each angle."""
    kernel: str | None = None
    """By default, the one that has the family's key."""
    plane: str = PLANES[0]
    scale: int = 1


class Family(ABC):
    """A group of columns with its settings. Subclasses are frozen dataclasses."""

    key: ClassVar[str]
    selector: ClassVar[str] = "statistics"
    """The field that chooses among its columns, and that is None for all of them."""
    optional: ClassVar[tuple[str, ...]] = ()
    """The fields that are stored only where they are not at their defaults."""
    prefixes: ClassVar[tuple[str, ...]] = ()
    """What its columns' names start with, if that is not its key."""

    @abstractmethod
    def columns(self) -> list[Column]:
        """The name and the one-line meaning of each column, in order."""

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        """The family whose only column has this name, if there is one."""
        return None

    @classmethod
    def from_text(cls, text: str) -> Self:
        """From what follows the colon in ``key:text``, or from nothing."""
        if text:
            raise ValueError(f"write the settings of {cls.key} in brackets, as in glcm(levels=32)")
        return cls()

    @classmethod
    def setting_names(cls) -> list[str]:
        return [name for name in inspect.signature(cls).parameters if name != "dimensions"]

    @property
    def label(self) -> str:
        """What a table calls the family of these columns."""
        return self.key

    def labels(self) -> list[str]:
        """The same for each column, since a set has those of several families."""
        return [self.label] * len(self.columns())

    def options(self) -> dict[str, Any]:
        """The arguments that make this family again."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in self.optional or value != getattr(type(self), name)
        }

    def settled(self, dimensions: int, lowest: float | None = None) -> Self:
        """For images (2) or volumes (3), with no value under `lowest` in any region."""
        if dimensions == 3:
            raise ImagesOnlyError(
                f"{self.label} is for images, and these are volumes: choose from ibsi, pyradiomics,"
                " firstorder, shape, glcm, glrlm, glszm, gldzm, ngtdm and ngldm"
            )
        return self

    def with_bins(self, bins: Bins) -> Self:
        """Unchanged, if it has no grey levels."""
        return self

    def has_setting(self, name: str) -> bool:
        return name in vars(self)

    def changed(self, **options: Any) -> Self:
        return type(self)(**vars(self) | options)

    def joined(self, other: "Family") -> Self | None:
        """One family with the chosen columns of both, if they differ in nothing else."""
        ours, theirs, unchosen = self.options(), other.options(), {self.selector: None}
        if self.key != other.key or ours | unchosen != theirs | unchosen:
            return None
        return self.changed(**{self.selector: (*ours[self.selector], *theirs[self.selector])})

    def _store(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


class TextureFamily(Family):
    """Measured by the kernel of the same key, on each prepared plane."""

    # A `View` has others.
    plane: str = PLANES[0]
    scale: int = 1
    reads_every_plane: ClassVar[bool] = False

    def column_planes(self) -> list[str]:
        return [self.plane] * len(self.columns())

    def origins(self, channel: str = "") -> list[Origin]:
        """Of each column. `channel` is the suffix of the channel, if that stands in for grey."""
        return [
            Origin(label, channel.lstrip("_") or plane, self.scale)
            for label, plane in zip(self.labels(), self.column_planes(), strict=True)
        ]

    @abstractmethod
    def calls(self) -> list[Call]:
        """Their results are the columns, in order."""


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


def checked_choice(
    name: str, chosen: Any, known: Collection[str], everything: Collection[str] = ()
) -> tuple[str, ...] | None:
    """`everything` is what "all" stands for, if that is not all that are known."""
    if chosen is None:
        return None
    if isinstance(chosen, str) and chosen.strip().lower() == "all":
        return tuple(everything or known)
    return tuple(dict.fromkeys(one_of(name, each, known) for each in several(name, chosen)))


def checked_numbers(name: str, chosen: Any, highest: int) -> tuple[int, ...] | None:
    if chosen is None:
        return None
    one = f"a {name.removesuffix('s')}"
    return tuple(dict.fromkeys(whole_number(one, k, 0, highest) for k in several(name, chosen)))


def angle_sets(angles: Sequence[int], per_angle: bool) -> dict[str, int]:
    """The column suffix and the kernel's direction bits of each set of combined angles."""
    sets = [(angle,) for angle in angles] if per_angle else [tuple(sorted(angles))]
    return {
        ("" if each == ANGLES else "_a" + "_".join(map(str, each))): sum(
            1 << ANGLES.index(angle) for angle in each
        )
        for each in sets
    }


def angles_in(suffix: str | None) -> Sequence[int]:
    """From what ANGLES_SUFFIX matched."""
    return [int(angle) for angle in suffix.split("_")] if suffix else ANGLES
