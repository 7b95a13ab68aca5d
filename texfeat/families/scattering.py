"""A scattering transform on 3×3 filters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .base import Call, Column, TextureFamily, checked_choice

FIRST_ORDER = {
    "mean": "log of the mean edge energy in the four directions",
    "weakest": "log of the weakest direction's edge energy over the mean",
    "strongest": "log of the strongest direction's edge energy over the mean",
}
TURNS = {"parallel": "along", "oblique": "at 45° to", "crossed": "across"}
FACTORS = (2, 4, 8, 16)


def statistics_up_to(largest_factor: int) -> dict[str, str]:
    return FIRST_ORDER | {
        f"{turn}_x{factor}": f"log of how much edge energy varies {words} its own direction,"
        f" {factor} times coarser"
        for factor in FACTORS
        if factor <= largest_factor
        for turn, words in TURNS.items()
    }


STATISTICS = statistics_up_to(FACTORS[-1])


@dataclass(frozen=True)
class Scattering(TextureFamily):
    """How much edge energy there is in each direction, and how unevenly it is spread.

    With neighbours p and q on either side of a smoothed pixel z, the energy is
    ``|p - q| / 2 + |p + q - 2z|``. The first order is its mean in each direction. The second halves
    each direction's energy one to four times, and takes the energies of that.

    Parameters
    ----------
    statistics : sequence of str, optional
        The columns to give, by default all 15.

    References
    ----------
    Bruna and Mallat (2013), "Invariant scattering convolution networks".

    Examples
    --------
    >>> [column.name for column in Scattering().columns()][2:5]
    ['scattering_strongest', 'scattering_parallel_x2', 'scattering_oblique_x2']
    """

    key = "scattering"

    statistics: Sequence[str] | None = None

    def __post_init__(self) -> None:
        self._store(statistics=checked_choice("scattering statistic", self.statistics, STATISTICS))

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        statistic = name.removeprefix("scattering_")
        return cls([statistic]) if statistic in STATISTICS else None

    def columns(self) -> list[Column]:
        return [Column(f"scattering_{k}", STATISTICS[k]) for k in self.statistics or STATISTICS]

    def calls(self) -> list[Call]:
        return [Call({}, self.statistics or list(STATISTICS))]
